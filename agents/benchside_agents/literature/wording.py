"""The phrases that every answer shares."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import quote

from benchside import Problem, escape

MOST_TITLE = 300


@dataclass(frozen=True)
class Years:
    """Both ends are included."""

    since: int | None = None
    until: int | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise Problem(f"No year is both {self.since} or later and {self.until} or earlier.")

    @classmethod
    def of(cls, since: int | None, until: int | None, after: int | None, before: int | None, year: int | None) -> Self:
        firsts = [each for each in (since, after and after + 1, year) if each]
        lasts = [each for each in (until, before and before - 1, year) if each]
        return cls(max(firsts, default=None), min(lasts, default=None))

    @property
    def says(self) -> str:
        if self.since and self.until:
            return f", published in {self.since}" + (f"–{self.until}" if self.until != self.since else "")
        if self.since:
            return f", published in {self.since} or later"
        return f", published in {self.until} or earlier" if self.until else ""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(shown: int, total: int, best: str = "best") -> str:
    """So that a cut list is never taken for the whole."""
    return "" if shown >= total else f" The table has only the {best} {shown:,}."


def kept(shown: int, total: int) -> str:
    """For a method."""
    return "All were kept." if shown >= total else f"The first {shown:,} of {total:,} were kept."


def titled(title: str, shown: int, total: int, best: str = "best") -> str:
    """A cut list says so in its title, which is all that a chart, a follow-up or a report knows of it."""
    cut = "" if shown >= total else f": the {best} {shown:,} of {total:,}"
    return title[: MOST_TITLE - len(cut)] + cut


def quoted(text: str) -> str:
    return f"“{text}”"


def link(text: str, url: str) -> str:
    return f"[{escape(text)}]({quote(url, safe=':/?&=#%+,;@')})"


def named(paper: Mapping[str, Any]) -> str:
    """Plain text, for a title or a choice."""
    return f"{quoted(paper['title'])} ({paper['year'] or 'no year'})"


def cited(paper: Mapping[str, Any]) -> str:
    """Markdown: the paper, with its DOI as a link."""
    doi = paper["doi"]
    return f"{escape(named(paper))}, {link(doi, 'https://doi.org/' + quote(doi)) if doi else 'no DOI'}"
