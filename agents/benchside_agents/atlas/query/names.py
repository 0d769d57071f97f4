"""Finds the stored values that a name means. A value that is really there always wins, and none is corrected."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from rapidfuzz import process
from rapidfuzz.distance import OSA

from benchside import Context, entities, graphs, tables
from benchside.entities import How, Link
from benchside.tables import Atlas, Column, Scalar, TableLayout
from benchside_agents.atlas.query.expressions import quote
from benchside_agents.atlas.query.selection import on_panels

MOST_CANDIDATES = 6
MOST_KNOWN = 100_000
MOST_LINKED = 2000
_MOST_CACHED = 64
_known: dict[tuple[str, str, str], dict[str, list[str]]] = {}
_aliased: dict[tuple[str, ...], dict[str, set[str]]] = {}


@dataclass
class Meaning:
    values: list[Scalar] = field(default_factory=list)
    """Every stored spelling, if it is sure. A gene that a panel covers has one, even if nobody has a finding in it."""
    note: str = ""
    """Such as "LKB1 is STK11"."""
    candidates: list[str] = field(default_factory=list)
    """To ask about, never to assume."""
    real: str = ""
    """Its name in a graph, if it surely is a thing that the column lacks."""


def meanings(ctx: Context, atlas: Atlas, table: TableLayout, column: Column, text: Scalar) -> Meaning:
    """By value in any case, by label, and then by an alias in a graph that the user can see."""
    if values := stored(ctx, atlas, table, column, [text])[text]:
        return Meaning(values)
    if column.type != "text":
        return Meaning()
    known, mention = _texts(ctx, atlas, table, column), str(text).strip()
    links = _links(ctx, column, [mention])[mention] if column.entity else []
    sure = {name.lower(): name for name in _sure(links)}
    if len(sure) == 1:
        [(key, name)] = sure.items()
        if key in known:
            return Meaning(list(known[key]), f"{mention} is {known[key][0]}.")
        aliases = _aliases(ctx, atlas, table, column)
        if older := [value for value, named in aliases.items() if key in named]:
            if len(older) > 1 or len(aliases[older[0]]) > 1:
                return Meaning(candidates=older[:MOST_CANDIDATES])
            return Meaning(list(known[older[0].lower()]), f"{mention} is recorded here as {older[0]}.")
        note = f"{mention} is {name}." if key != mention.lower() else ""
        return Meaning([name], note) if _covers_everything(ctx, atlas, table, column) else Meaning(note=note, real=name)
    offered = [candidate.name for link in links for candidate in link.candidates]
    near = process.extract(mention.lower(), list(known), scorer=OSA.distance, score_cutoff=1 + len(mention) // 8)
    offered += [known[key][0] for key, _, _ in near]
    offered += [spellings[0] for key, spellings in known.items() if len(mention) > 2 and mention.lower() in key]
    return Meaning(candidates=list({name.lower(): name for name in offered}.values())[:MOST_CANDIDATES])


def alias(ctx: Context, text: str) -> Meaning | None:
    """The gene that an atlas records under another symbol than this one."""
    for atlas in tables.atlases(ctx) if len(text.split()) == 1 else ():
        genes = ((t, c) for t in atlas.layout.tables for c in t.columns if c.entity == "Gene" and not t.auxiliary)
        for table, column in genes:
            if (meant := meanings(ctx, atlas, table, column, text)).values:
                return meant if meant.note else None
    return None


def stored(
    ctx: Context, atlas: Atlas, table: TableLayout, column: Column, given: Sequence[Scalar]
) -> dict[Scalar, list[Scalar]]:
    """The spellings of each value that the column, or its panels, really have."""
    wanted: dict[Scalar, list[Scalar]] = {value: [] for value in given}
    for value in given:
        # A label or word stands for its value in every spelling.
        wanted[value] = [known.value for known in column.matching(value)]
        with suppress(ValueError):
            wanted[value] = wanted[value] or [column.parse(value)]
    if column.type != "text":
        declared = [value.value for value in column.values]
        free = column.quantity or not column.listed or column.type in ("boolean", "date")
        return {value: [each for each in found if free or each in declared] for value, found in wanted.items()}
    keys = sorted({str(each).lower() for found in wanted.values() for each in found})
    known = _texts(ctx, atlas, table, column)
    if sum(map(len, known.values())) >= MOST_KNOWN:
        name = quote(column.name)
        query = f"SELECT DISTINCT {name} FROM {quote(table.name)} WHERE lower({name}) = ANY(%(keys)s)"
        known = _by_key(value for (value,) in tables.read(ctx, atlas, query, {"keys": keys}).rows)
    return {
        value: list(dict.fromkeys(spelling for each in found for spelling in known.get(str(each).lower(), [])))
        for value, found in wanted.items()
    }


def namesakes(ctx: Context, atlas: Atlas, table: TableLayout, column: Column, value: str) -> list[str]:
    """Other stored values that may name the same thing, as when a study mixes a gene's old and new symbols."""
    aliases, known = _aliases(ctx, atlas, table, column), _texts(ctx, atlas, table, column)
    newer = sorted(name for alias, named in aliases.items() if alias.lower() == value.lower() for name in named)
    older = [alias for alias, named in aliases.items() if value.lower() in named]
    return [*older, *(known[name][0] for name in newer if name in known)]


def commonest(ctx: Context, atlas: Atlas, table: TableLayout, column: Column) -> list[str]:
    return [spellings[0] for spellings in _texts(ctx, atlas, table, column).values()]


def _texts(ctx: Context, atlas: Atlas, table: TableLayout, column: Column) -> dict[str, list[str]]:
    """The commonest values first, and then the genes that are only on a panel. A version never changes."""
    place = (atlas.source.id, table.name, column.name)
    if (known := _known.get(place)) is not None:
        return known
    name, coverage = quote(column.name), table.coverage
    if column.listed:
        found = [str(value.value) for value in sorted(column.values, key=lambda value: -value.count)]
    else:
        query = f"SELECT {name} FROM {quote(table.name)} WHERE {name} IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1"
        found = [value for (value,) in tables.read(ctx, atlas, f"{query} LIMIT {MOST_KNOWN}").rows]
    if coverage and on_panels(table, column):
        query = f"SELECT DISTINCT {quote(coverage.member)} FROM {quote(coverage.members)} ORDER BY 1"
        found += [value for (value,) in tables.read(ctx, atlas, query).rows if value is not None]
    if len(_known) >= _MOST_CACHED:
        _known.clear()
    known = _known[place] = _by_key(dict.fromkeys(found))
    return known


def _by_key(values: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for value in values:
        found.setdefault(value.lower(), []).append(value)
    return found


def _covers_everything(ctx: Context, atlas: Atlas, table: TableLayout, column: Column) -> bool:
    if (coverage := table.coverage) is None or not on_panels(table, column):
        return False
    query = f"SELECT 1 FROM {quote(coverage.members)} WHERE {quote(coverage.member)} IS NULL LIMIT 1"
    return bool(list(tables.read(ctx, atlas, query).rows))


def _links(ctx: Context, column: Column, mentions: Sequence[str]) -> dict[str, list[Link]]:
    """One link for each graph. All visible graphs count, even while an atlas is picked."""
    found = {mention: list[Link]() for mention in mentions}
    for graph in graphs.visible(ctx, every=True):
        for mention, matches in entities.find(graph, mentions).items():
            fitting = [match for match in matches if column.entity.lower() in match.node.type.lower()]
            found[mention].append(entities.weigh(mention, fitting))
    return found


def _sure(links: Sequence[Link]) -> list[str]:
    """Only the best kind of match counts, so a symbol in one graph beats a synonym in another. A slip is never sure."""
    matches = [candidate for link in links for candidate in link.candidates]
    best = min((candidate.match.how for candidate in matches), default=How.NEAR)
    return [candidate.name for candidate in matches if candidate.match.how == best] if best < How.TYPO else []


def _aliases(ctx: Context, atlas: Atlas, table: TableLayout, column: Column) -> dict[str, set[str]]:
    """The stored values that are only synonyms, with the names that each may stand for: MLL2 for KMT2D."""
    known_graphs = [graph.source.id for graph in graphs.visible(ctx, every=True)]
    place = (atlas.source.id, table.name, column.name, *known_graphs)
    if (found := _aliased.get(place)) is not None:
        return found
    known, found = _texts(ctx, atlas, table, column), {}
    values = [spellings[0] for spellings in known.values()][:MOST_LINKED]
    for value, links in _links(ctx, column, values).items():
        named = {name.lower() for name in _sure(links)}
        if named and value.lower() not in named:
            found[value] = named
    if len(_aliased) >= _MOST_CACHED:
        _aliased.clear()
    _aliased[place] = found
    return found
