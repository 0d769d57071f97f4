"""Makes a Paper of the text that a format has for each field, and notes whatever it could not use."""

import html
import re
import unicodedata
from collections.abc import Iterable

from pydantic import BaseModel

from benchside_agents.literature.library import names
from benchside_agents.literature.library.paper import Author, Paper

LONGEST_TITLE = 2_000
LONGEST_ABSTRACT = 100_000
LONGEST_NAME = 300
_INLINE = re.compile(r"</?(?:jats:)?(?:i|b|u|em|strong|sub|sup|scp?|inf|italic|bold)>", re.IGNORECASE)
_BLOCK = re.compile(r"</?(?:jats:)?(?:p|br|h\d|sec|title) ?/?>", re.IGNORECASE)
_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\u00ad\u200b\ufeff\ud800-\udfff]")


class Record(BaseModel):
    paper: Paper = Paper()
    fault: str = ""
    """Why it is skipped, if it is."""
    notes: list[str] = []


def clean(text: str) -> str:
    """Plain text on one line. Publishers leave some HTML in every format."""
    text = re.sub(r"&#?\w{1,8};", lambda entity: html.unescape(entity[0]), text)
    text = _UNSEEN.sub("", _BLOCK.sub(" ", _INLINE.sub("", text)))
    return " ".join(unicodedata.normalize("NFC", text).split())


def build(
    *,
    title: str,
    abstract: str = "",
    date: str = "",
    venue: str = "",
    doi: str = "",
    pmid: str = "",
    authors: Iterable[tuple[str, str]] = (),
    topics: Iterable[str] = (),
    keywords: Iterable[str] = (),
    references: Iterable[str] = (),
    citation_count: str = "",
) -> Record:
    """Each author is a name, given names first, and an affiliation."""
    notes: list[str] = []
    doi, pmid, date, count = clean(doi), clean(pmid), clean(date), clean(citation_count)
    year = re.search(r"(?<!\d)(1[5-9]\d\d|20\d\d)(?:[01]\d[0-3]\d)?(?!\d)", date)
    cited = [names.identifier(clean(reference)) for reference in references]
    people = [Author(name=clean(name), affiliation=clean(place)) for name, place in authors]
    paper = Paper(
        title=clean(title),
        abstract=clean(abstract),
        year=int(year[1]) if year else None,
        venue=clean(venue),
        doi=names.doi(doi),
        pmid=names.pmid(pmid),
        authors=[author for author in people if _usable(author.name, "author", notes)],
        topics=_terms(topics, notes),
        keywords=_terms(keywords, notes),
        references=list(dict.fromkeys(filter(None, cited))),
        citation_count=int(count.partition(".")[0]) if re.fullmatch(r"[0-9]{1,9}(\.0)?", count) else None,
    )
    read = [("DOI", doi, paper.doi), ("PMID", pmid, paper.pmid), ("year", date, paper.year)]
    for label, given, value in [*read, ("citation count", count, paper.citation_count)]:
        if given and value is None:
            notes.append(f"Left out “{given[:100]}”, which is no {label}.")
    if unnamed := cited.count(None):
        notes.append(f"Left out {unnamed:,} of its references, for want of a DOI or PMID.")
    for field, most in (("title", LONGEST_TITLE), ("venue", LONGEST_TITLE), ("abstract", LONGEST_ABSTRACT)):
        if len(getattr(paper, field)) > most:
            return Record(paper=Paper(title=paper.title[:200]), fault=f"Its {field} has more than {most:,} characters.")
    return Record(paper=paper, notes=notes[:10])


def _usable(name: str, what: str, notes: list[str]) -> bool:
    key = names.fold(name)
    if max(len(name), len(key)) > LONGEST_NAME:
        notes.append(f"Left out the {what} “{name[:50]}…”, which has more than {LONGEST_NAME} characters.")
        return False
    return bool(key)


def _terms(terms: Iterable[str], notes: list[str]) -> list[str]:
    return list({names.fold(term): term for term in map(clean, terms) if _usable(term, "term", notes)}.values())


def split_terms(text: str) -> list[str]:
    """At semicolons if there are any, since a heading such as "Carcinoma, Ductal" has a comma."""
    return text.split(";" if ";" in text else ",")


def linked_doi(links: Iterable[str]) -> str:
    return next((link for link in links if "doi.org/" in link.lower()), "")
