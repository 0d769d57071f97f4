"""BibTeX and BibLaTeX."""

import logging
import re
from collections.abc import Iterator

from bibtexparser.entrypoint import parse_string
from bibtexparser.middlewares.names import split_multiple_persons_names
from bibtexparser.model import Block, Entry, ParsingFailedBlock, String
from pylatexenc.latex2text import LatexNodes2Text, MacroTextSpec, get_default_latex_context_db

from benchside_agents.literature.formats.records import LONGEST_ABSTRACT, Record, build, linked_doi, split_terms
from benchside_agents.literature.formats.stream import Stream
from benchside_agents.literature.library import names

_START = re.compile(r"[ \t]*@[ \t]*[A-Za-z]+[ \t]*[{(]")
_MACROS = get_default_latex_context_db()
_SIGNS = {"textless": "<", "textgreater": ">", "textasciitilde": "~", "LaTeX": "LaTeX", "TeX": "TeX"}
_MACROS.add_context_category("signs", [MacroTextSpec(name, sign) for name, sign in _SIGNS.items()], prepend=True)
_LATEX = LatexNodes2Text(_MACROS)
# The report has each fault.
logging.getLogger("bibtexparser").setLevel(logging.ERROR)


def read(stream: Stream) -> Iterator[Record]:
    strings: dict[str, str] = {}
    for block in _blocks(stream):
        if isinstance(block, ParsingFailedBlock):
            block = block.ignore_error_block or block  # A repeated key or field is no reason to lose a paper.
        if isinstance(block, String):
            strings[block.key.lower()] = _value(block.value, strings)
        elif isinstance(block, Entry):
            fields: dict[str, str] = {}
            for field in block.fields:
                # The parser takes a comment at the end of a line for part of the next field's name.
                name, value = "".join(field.key.lower().split()[-1:]), _value(str(field.value), strings)
                fields[name] = f"{fields[name]}, {value}" if name == "keywords" in fields else fields.get(name) or value
            try:
                yield _record(fields)
            except (RecursionError, ValueError, LookupError, TypeError, AttributeError):
                yield Record(fault=f"The LaTeX in the entry {block.key[:100]} cannot be read.")
        elif isinstance(block, ParsingFailedBlock):
            start = " ".join((block.raw or "").replace("\0", "").split())[:60]
            yield Record(fault=f"The entry “{start}” lacks a brace, a quote, a comma or an equals sign.")


def _blocks(stream: Stream) -> Iterator[Block]:
    """The parser takes a string, so it is given one entry at a time."""
    lines: list[str] = []
    for line in stream.lines():
        if _START.match(line):
            yield from parse_string("".join(lines), parse_stack=[]).blocks
            lines = []
            stream.next_record()
        if not re.match(r"\s*%+\s*(@|\w+\s*=|\}\s*$)", line):  # An entry or a field that is commented out.
            lines.append(line)
    yield from parse_string("".join(lines), parse_stack=[]).blocks


def _value(written: str, strings: dict[str, str]) -> str:
    """Without its braces or quotes, with each @string put in and the parts around each # joined."""
    parts, depth, quoted, start = [], 0, False, 0
    for sign in re.finditer(r'\\.|[{}"#]', written):
        depth += {"{": 1, "}": -1}.get(sign[0], 0)
        quoted ^= sign[0] == '"' and not depth
        if sign[0] == "#" and not (depth or quoted):
            parts.append(written[start : sign.start()].strip())
            start = sign.end()
    value = ""
    for part in [*parts, written[start:].strip()]:
        # Strings that double each other would otherwise fill the memory.
        if len(value) <= LONGEST_ABSTRACT:
            value += part[1:-1] if part[:1] in '{"' else strings.get(part.lower(), part)
    return value


def _plain(latex: str) -> str:
    if len(latex) > 2 * LONGEST_ABSTRACT or not re.search(r"[\\{}$~]|--|``|''", latex):
        return latex
    # Exports leave these bare, where LaTeX would drop them or the rest of the line: "5% of ~40 R&D sites".
    latex = re.sub(r"(?<!\\)([%&#])", r"\\\1", latex)
    latex = re.sub(r"(?<![^\s(])~", r"{\\textasciitilde}", latex)
    if len(re.findall(r"(?<!\\)\$", latex)) % 2 or re.search(r"(?<!\\)\$\d[^$\\]*\s\$\d", latex):
        latex = re.sub(r"(?<!\\)\$", r"\\$", latex)
    return str(_LATEX.latex_to_text(latex))


def _record(fields: dict[str, str]) -> Record:
    def raw(*wanted: str) -> str:
        return next((fields[name] for name in wanted if fields.get(name)), "")

    def bare(*wanted: str) -> str:
        return re.sub(r"\\url|\\textunderscore ?|[{}\\]", lambda m: "_" * ("under" in m[0]), raw(*wanted))

    people = [name for name in split_multiple_persons_names(" ".join(raw("author").split())) if name != "others"]
    return build(
        title=": ".join(filter(None, [_plain(raw("title")), _plain(raw("subtitle"))])),
        abstract=_plain(raw("abstract")),
        date=raw("year", "date"),
        venue=_plain(raw("journal", "journaltitle", "booktitle", "school", "institution", "publisher")),
        doi=bare("doi") or linked_doi([bare("url")]),
        pmid=bare("pmid") or (bare("eprint") if raw("eprinttype").lower() in ("pubmed", "pmid") else ""),
        # A name all in braces is an organisation's, and is not turned round.
        authors=[(_plain(n) if re.fullmatch(r"\{[^{}]*\}", n) else names.person(_plain(n)), "") for n in people],
        keywords=split_terms(_plain(raw("keywords", "keyword", "author_keywords"))),
    )
