"""Decides which entity a mention means, or that the user must."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from benchside.data.entities import keys, lookup, nearness
from benchside.data.entities.lookup import How, Match, Node
from benchside.platform.store.database import Database

MOST_CANDIDATES = 6
_POINTS_FOR_STANDING = 5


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
    """Nothing says which type is meant, and another could be."""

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
    own = [match for match in matches if label in (None, match.node.type)]
    as_typed = {match.node.type for match in own if match.term == mention and match.how == How.NAME}
    for match in own:
        kind, name = match.node.type, match.node.name
        cased = lookup.case_counts(kind, name)
        if cased and kind in as_typed and match.how == How.NAME and name != mention:
            match = replace(match, how=How.RELATED)
        groups.setdefault((kind, name if cased else keys.key(name)), []).append(match)
    ordered = sorted(groups.values(), key=lambda group: group[0].how >= How.RELATED)
    return Link(mention, tuple(Candidate(tuple(m.node for m in group), group[0]) for group in ordered))


def link(db: Database, source: str, mention: str, matches: Sequence[Match], label: str | None = None) -> Link:
    """Weigh what `lookup.find` found. Where that is not sure, add near names to choose from."""
    found = weigh(mention, matches, label)
    if found.sure:
        return found
    seen = {match.node for match in matches}
    near = nearness.near(db, source, mention, [label] if label else [], 2 * MOST_CANDIDATES)
    wider = weigh(mention, [*matches, *(match for match in near if match.node not in seen)], label)
    return Link(mention, wider.candidates[: max(MOST_CANDIDATES, len(found.candidates))])


def among(
    db: Database,
    source: str,
    mention: str,
    matches: Sequence[Match],
    standing: Mapping[str, float],
    shadowed: Collection[str] = (),
) -> Link:
    """Link a mention that has no question around it, to a node of any of these types.

    Between types, the one of higher standing comes first. It is sure only if just one type has such a name, and
    that type is not `shadowed`: one whose things another type may hold under other names.
    """
    matches = [match for match in matches if match.node.type in standing]
    named = {match.node.type for match in matches if match.how < How.RELATED}
    if not named:
        matches += nearness.near(db, source, mention, list(standing), 5 * MOST_CANDIDATES)

    def rank(match: Match) -> tuple[int, float]:
        lead = math.log(standing[match.node.type])
        return (0, -lead) if match.how < How.RELATED else (match.how, -match.score - _POINTS_FOR_STANDING * lead)

    ordered = sorted(lookup.ranked(matches), key=rank)
    # A few bare letters stand for something in every field.
    abbreviated = (
        len(standing) > 1 and mention.isalpha() and len(mention) < 5 and any(m.how == How.SYNONYM for m in ordered[:1])
    )
    contested = len(named) > 1 or not named.isdisjoint(shadowed) or abbreviated
    return Link(mention, weigh(mention, ordered).candidates[:MOST_CANDIDATES], contested)


def shadowed_types(db: Database, source: str, standing: Mapping[str, float]) -> set[str]:
    """The types that have a tenth or more of the names of a type of higher standing."""
    rows = db.all(
        """WITH names AS (SELECT DISTINCT type, key FROM entity_terms
                          WHERE source = %s AND kind = 'name' AND type = ANY(%s)),
                sizes AS (SELECT type, count(*) AS size FROM names GROUP BY type)
           SELECT one.type AS lower, other.type AS higher
           FROM names one JOIN names other USING (key) JOIN sizes ON sizes.type = other.type
           WHERE one.type <> other.type GROUP BY 1, 2, size HAVING count(*) * 10 >= size""",
        [source, list(standing)],
    )
    return {row["lower"] for row in rows if standing[row["lower"]] < standing[row["higher"]]}
