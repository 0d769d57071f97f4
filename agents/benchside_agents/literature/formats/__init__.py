"""Reads a file of papers as a stream, in whichever format its content has."""

import gzip
import importlib
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from benchside import Problem
from benchside_agents.literature.formats.records import Record
from benchside_agents.literature.formats.stream import Stream

NAMES = {"pubmed": "PubMed XML", "jsonl": "JSON Lines", "ris": "RIS", "bibtex": "BibTeX"}
_SIGNS = {
    "pubmed": r"\A\s*<(?s:.*?)(?:Pubmed(?:Book)?Article|MedlineCitation)",
    "jsonl": r"\A\s*\{\s*[\"}]",
    "ris": r"(?m)^[ \t]*TY[ \t\xa0]+[-–—]",
    "bibtex": r"(?m)^[ \t]*@[ \t]*[A-Za-z]+[ \t]*[{(]",
}
_HINTS = {
    r"\A\s*\Z": "It is empty.",
    r"\A\s*PMID- ": "It is in PubMed's text format. Export it as PubMed XML, or as RIS from a reference manager.",
    r"\A\s*\[": "It looks like one JSON list. JSON Lines has one paper on each line.",
    r"\A%PDF": "It is a PDF. Export its reference from a reference manager.",
    r"\APK\x03\x04": "It is a zip archive. Unpack it first.",
}


def recognise(name: str, content: IO[bytes]) -> str:
    """The name of the file's format, from its start alone."""
    with _opened(name, content) as (form, _):
        return NAMES[form]


def read(name: str, content: IO[bytes]) -> Iterator[Record]:
    """A fault in one record is in that record. A fault in the file is a Problem."""
    with _opened(name, content) as (form, stream):
        # The parsers are installed only where jobs run.
        yield from importlib.import_module(f"{__name__}.{form}").read(stream)


@contextmanager
def _opened(name: str, content: IO[bytes]) -> Iterator[tuple[str, Stream]]:
    try:
        stream = Stream(content)
        if stream.head.startswith(b"\x1f\x8b"):
            stream = Stream(gzip.GzipFile(fileobj=io.BufferedReader(stream.without_records())))
        head = stream.head.decode(stream.encoding, "replace").replace("\r", "\n")
        form = next((form for form, sign in _SIGNS.items() if re.search(sign, head)), None)
        if form is None:
            hint = next((hint for sign, hint in _HINTS.items() if re.search(sign, head)), "")
            raise Problem(f"It is not RIS, BibTeX, PubMed XML or JSON Lines. {hint}".strip())
        yield form, stream
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise Problem(f"{name}: The gzip file is damaged or cut short.") from None
    except Problem as problem:
        raise type(problem)(f"{name}: {problem}") from None
