"""Finds papers by their words, by their meaning, or by both."""

from dataclasses import dataclass
from typing import Literal

from benchside import Context

Method = Literal["hybrid", "words", "meaning"]


@dataclass(frozen=True)
class Hit:
    paper: int
    """Its `id` in `literature_papers`."""
    score: float


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    """The best of those that match, best first. Empty if nothing is close."""
    total: int
    """How many match."""
    searched: int
    """How many papers the user has in those years."""
    notes: list[str]
    """What the user must be told, such as that only words were searched."""


def search(
    ctx: Context,
    text: str,
    *,
    since: int | None = None,
    until: int | None = None,
    limit: int | None = 20,
    method: Method = "hybrid",
) -> Found:
    """The papers on a topic. Both years count, and no `limit` gives all that match."""
    raise NotImplementedError


def similar(
    ctx: Context, paper: int, *, since: int | None = None, until: int | None = None, limit: int | None = 20
) -> Found:
    """The papers most like one, which is itself left out."""
    raise NotImplementedError
