"""RIS, as reference managers and databases write it."""

import re
from collections.abc import Iterator

from rispy import RisParser

from benchside_agents.literature.formats.records import Record, build, linked_doi
from benchside_agents.literature.formats.stream import Stream
from benchside_agents.literature.library import names

# With one space before the dash, only a common tag counts, since a wrapped line may start "P2 - ".
_TAG = re.compile(r"\s*([A-Z][A-Z0-9])\s{2,}[-–—]\s?(.*)|\s*(TY|ER|TI|T1|AU|PY|AB|DO|KW|JO)\s[-–—](?:\s(.*)|$)")
_VENUES = ("JF", "T2", "JO", "JA", "J2", "BT")
_USED = ("TY", "TI", "T1", "AB", "N2", "PY", "Y1", "DA", "DO", "AU", "A1", "KW", "UR", "L3", "M3", "AN", "DB", "DP")
_TAGS = (*_USED, *_VENUES, "CR", "PM", "C2")
# Every tag as a list, since the parser would otherwise drop all but the first of a tag that is repeated.
_PARSER = RisParser(
    mapping={tag: tag for tag in _TAGS}, list_tags=list(_TAGS), delimiter_tags_mapping={}, skip_unknown_tags=True
)
_CUT = "It has no ER line, so it may be cut short."


def read(stream: Stream) -> Iterator[Record]:
    """The parser reads a whole file at once and drops a record with no end, so it is given one record at a time."""
    lines: list[str] = []
    for line in stream.lines():
        found = _TAG.match(line.rstrip())
        tag, value = (found[1] or found[3], found[2] or found[4] or "") if found else ("", line.strip())
        if tag == "TY" and lines:
            yield _record(lines, _CUT)
            lines = []
        if tag == "ER":
            if lines:
                yield _record(lines)
            lines = []
            stream.next_record()
        elif tag or (lines and value):
            lines.append(f"{tag}  - {value}" if tag else value)
    if lines:
        yield _record(lines, _CUT)


def _record(lines: list[str], fault: str = "") -> Record:
    [tags] = _PARSER.parse_lines(iter(["TY  - GEN", *lines, "ER  - "]))

    def listed(*wanted: str) -> list[str]:
        return next((values for tag in wanted if (values := list(filter(None, tags.get(tag, []))))), [])

    def text(*wanted: str) -> str:
        return " ".join(dict.fromkeys(listed(*wanted)))

    links = listed("UR")
    # An accession number is a PMID only in a record from PubMed, and Scopus alone puts one in C2.
    source = f"{text('DB')} {text('DP')}".lower()
    pmids = [
        *listed("PM"),
        *(listed("AN") if re.search("pubmed|medline|nlm", source) else []),
        *(listed("C2") if "scopus" in source else []),
        *(link for link in links if "pubmed" in link),
    ]
    record = build(
        title=text("TI", "T1"),
        abstract=text("AB", "N2"),
        date=text("PY", "Y1", "DA"),
        venue=text(*_VENUES),
        doi=text("DO") or linked_doi(links) or next(filter(names.doi, [*listed("L3"), *listed("M3")]), ""),
        pmid=next(filter(names.pmid, pmids), ""),
        authors=[(names.person(name), "") for name in listed("AU", "A1")],
        keywords=[term.strip(" *") for line in listed("KW") for term in line.split(";")],
        references=listed("CR"),
    )
    record.fault = record.fault or fault
    return record
