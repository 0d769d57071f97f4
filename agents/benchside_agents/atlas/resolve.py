"""Finds the atlas, table, columns and stored values that a tool's arguments name. Nothing is guessed."""

from collections.abc import Iterable, Sequence
from functools import partial

from benchside import Ask, Context, EntitySet, Query
from benchside.errors import BadArguments, NotFound
from benchside.tables import read
from benchside.tables.layout import KIND, Atlas, Column, Scalar, TableLayout, plain
from benchside_agents.atlas import compile
from benchside_agents.atlas.plan import EQUALITIES, Condition, Filter, Plan

MOST_NAMED = 20
_VALUES_TAKEN = {"missing": 0, "present": 0, "between": 2, "not between": 2}


def atlases(ctx: Context, name: str | None = None) -> list[Atlas]:
    """Those that the user may ask about, or the one of this name."""
    found = [Atlas.of(source) for source in ctx._sources(KIND)]
    if name is None:
        return found
    named = [atlas for atlas in found if plain(atlas.name) == plain(name)] or [
        atlas for atlas in found if plain(name) in map(plain, [atlas.source.title, *atlas.layout.words])
    ]
    if not named:
        picked = f" while {ctx.on} is picked" if ctx.on else ""
        raise NotFound(f"There is no atlas called {name[:100]}{picked}. Here: {listing(a.name for a in found)}.")
    return named


def place(
    ctx: Context, atlas: str | None, table: str | None, columns: Sequence[str] = (), among: EntitySet | None = None
) -> Plan | Ask:
    """An empty plan for the one table that fits, or a question if several do."""
    places = [(found, layout) for found in atlases(ctx, atlas) for layout in found.layout.tables]
    if not places:
        raise NotFound(f"{ctx.on} is not an atlas." if ctx.on else "No atlas has been loaded.")
    if table is not None:
        names = listing(layout.name for _, layout in places)
        places = [(a, t) for a, t in places if plain(table) in (t.name, plain(t.plural))]
        if not places:
            raise NotFound(f"There is no table called {table[:100]}. Here: {names}.")
    if among is not None:
        places = [(a, t) for a, t in places if a.namespace(t) == among.namespace]
        if not places:
            raise BadArguments(
                f"I cannot look for {among.description} in {atlas or 'an atlas'}: they are from {among.namespace}, "
                "and rows carry over only within one version of one table."
            )
    fitting = [(a, t) for a, t in places if all(t.named(name) for name in columns)]
    if not fitting and len(places) > 1:
        raise NotFound(f"No one table has {listing(columns)}. Describe an atlas to see its columns.")
    if len(fitting) > 1:
        choices = {f"{a.place(t)}: {a.source.title}": {"atlas": a.name, "table": t.name} for a, t in fitting}
        return Ask("Which of these do you mean?", choices)
    return Plan(*(fitting or places)[0], among=among)


def column(table: TableLayout, name: str) -> Column:
    match table.named(name):
        case [found]:
            return found
        case []:
            names = ", ".join(column.name for column in table.columns)
            raise NotFound(f"{table.name} has no column {name[:100]}. It has {names}.")
        case several:
            raise BadArguments(f"{name} could be {' or '.join(f'{c.name} ({c.shown})' for c in several)}. Name one.")


def run(ctx: Context, plan: Plan, query: Query) -> read.Result:
    ctx.check_cancelled()
    return read.read(ctx._platform.db, plan.atlas, query.text, query.parameters)


def add_filters(ctx: Context, plan: Plan, filters: Iterable[Filter]) -> tuple[list[str], bool]:
    """Returns a sentence for each value that is absent, and whether every filter still has a value to go by."""
    absent, answerable = [], True
    for given in filters:
        found = column(plan.table, given.column)
        taken = _VALUES_TAKEN.get(given.operator, 1)
        if not given.values if given.operator in ("in", "not in") else len(given.values) != taken:
            wanted = "at least 1" if given.operator in ("in", "not in") else taken
            raise BadArguments(f"The filter “{given.operator}” on {found.name} takes {wanted} value(s).")
        if given.operator in EQUALITIES:
            stored = {str(value): _stored(ctx, plan, found, value) for value in given.values}
            if unknown := [value for value, spellings in stored.items() if not spellings]:
                absent.append(_absent(ctx, plan, found, unknown))
            values = list(dict.fromkeys(value for spellings in stored.values() for value in spellings))
            answerable = answerable and bool(values)
        else:
            values = list(map(partial(_bound, found), given.values))
            if len(values) == 2 and sorted(values) != values:
                raise BadArguments(f"The range of {found.name} runs backwards: give the lower end first.")
        plan.conditions.append(Condition(found, given.operator, values))
    return absent, answerable


def _bound(found: Column, value: Scalar) -> Scalar:
    if not found.numeric and found.type != "date":
        raise BadArguments(f"The values of {found.name} have no order. List those that you want.")
    try:
        return found.parse(value)
    except ValueError:
        kind = "a number" if found.numeric else "a date such as 2024-01-31"
        raise BadArguments(f"{found.name} is compared with {kind}, not with “{str(value)[:100]}”.") from None


def _stored(ctx: Context, plan: Plan, found: Column, given: Scalar) -> list[Scalar]:
    known = found.matching(given)
    if found.listed:
        # A label or word stands for its value in every spelling.
        return [same.value for value in known for same in found.matching(value.value) if same.count]
    try:
        wanted = found.parse(known[0].value if known else given)
    except ValueError:
        return []
    rows = run(ctx, plan, compile.spellings(plan, found, wanted)).rows
    return [value if isinstance(value, str) else wanted for (value,) in rows]


def _absent(ctx: Context, plan: Plan, found: Column, values: list[str]) -> str:
    if found.listed:
        there = "The values present are " + listing(
            f"{value.value} ({value.label})" if value.label else str(value.value) for value in found.present
        )
    elif found.low is not None:
        there = f"Its values run from {found.low} to {found.high}"
    else:
        common = run(ctx, plan, compile.commonest(plan, found, MOST_NAMED)).rows
        there = f"Of its {found.distinct:,} values, the commonest are {listing(value for (value,) in common)}"
    quoted = listing(f"“{value[:100]}”" for value in values)
    verb = "is" if len(values) == 1 else "are"
    return f"{quoted} {verb} absent from {found.shown} in {plan.atlas.place(plan.table)}. {there}."


def listing(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - MOST_NAMED:,} more" if len(every) > MOST_NAMED else ""
    return ", ".join(name[:100] for name in every[:MOST_NAMED]) + more or "none"
