"""Decides which entity a mention means, or that the user must."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from benchside.entities import keys, lookup, nearness
from benchside.entities.lookup import How, Match, Node
from benchside.store.database import Database

MOST_CANDIDATES = 6


@dataclass(frozen=True)
class Candidate:
    """One name. A source may hold a thing twice under it, so it may have several nodes, all of one type."""

    nodes: tuple[Node, ...]
    match: Match

    @property
    def name(self) -> str:
        return self.nodes[0].name

    @property
    def type(self) -> str:
        return self.nodes[0].type

    @property
    def ids(self) -> list[str]:
        return [node.id for node in self.nodes]


@dataclass(frozen=True)
class Link:
    mention: str
    candidates: tuple[Candidate, ...]
    """Best first."""
    contested: bool = False
    """Things of several types have this name, and nothing says which type is meant."""

    @property
    def sure(self) -> Candidate | None:
        """The best candidate, if it may be assumed and no other name matches as well."""
        if self.contested or not self.candidates or self.candidates[0].match.how >= How.RELATED:
            return None
        best, *rivals = self.candidates
        if rivals and rivals[0].match.how == best.match.how:
            return None
        # A name that is only nearly what was typed does not beat another thing's synonym that is exactly that.
        as_typed = (r.match.how == How.SYNONYM and keys.key(r.match.term) == keys.key(self.mention) for r in rivals)
        return None if best.match.how == How.FORM and any(as_typed) else best


def weigh(mention: str, matches: Sequence[Match], label: str | None = None) -> Link:
    """Group ranked matches by name, keeping to one type if the question implies it."""
    groups: dict[tuple[str, str], list[Match]] = {}
    for match in matches:
        if label in (None, match.node.type):
            groups.setdefault((match.node.type, keys.key(match.node.name)), []).append(match)
    return Link(mention, tuple(Candidate(tuple(m.node for m in group), group[0]) for group in groups.values()))


def link(db: Database, source: str, mention: str, matches: Sequence[Match], label: str | None = None) -> Link:
    """Weigh what `lookup.find` found. Where that is not sure, add near names to choose from."""
    found = weigh(mention, matches, label)
    if found.sure:
        return found
    seen = {match.node for match in matches}
    near = nearness.near(db, source, mention, [label] if label else [], 2 * MOST_CANDIDATES)
    wider = weigh(mention, [*matches, *(match for match in near if match.node not in seen)], label)
    return Link(mention, wider.candidates[: max(MOST_CANDIDATES, len(found.candidates))])


def among(db: Database, source: str, mention: str, matches: Sequence[Match], standing: Mapping[str, float]) -> Link:
    """Link a mention that has no question around it, to a node of any of these types.

    It is sure only if just one type has such a name. Between types, the one of higher standing comes first.
    """
    matches = [match for match in matches if match.node.type in standing]
    named = {match.node.type for match in matches if match.how < How.RELATED}
    if len(named) == 1 and (found := weigh(mention, matches)).sure:
        return found
    if not named:
        matches += nearness.near(db, source, mention, list(standing), 2 * MOST_CANDIDATES)
    ordered = sorted(
        lookup.ranked(matches), key=lambda m: (m.how >= How.RELATED, -standing[m.node.type] * (m.how < How.RELATED))
    )
    return Link(mention, weigh(mention, ordered).candidates[:MOST_CANDIDATES], contested=len(named) > 1)
