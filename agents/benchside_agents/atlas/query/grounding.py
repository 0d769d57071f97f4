"""Finds the atlas, members and stored values that a request names. Nothing is guessed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from benchside import BadArguments, Context, NotFound, Problem, Query, tables
from benchside.tables import Atlas, Cohort, Column, Scalar, TableLayout, plain
from benchside.wording import MOST_NAMED
from benchside_agents.atlas.asking import Unsure, placing, replacing
from benchside_agents.atlas.query import checking, compile, names
from benchside_agents.atlas.query.checking import listed
from benchside_agents.atlas.query.routes import routes
from benchside_agents.atlas.query.selection import (
    EQUALITIES,
    PARTS,
    Condition,
    Listing,
    Measure,
    Rows,
    Selected,
    Step,
    Test,
    on_panels,
)
from benchside_agents.atlas.request import Selection, Variable

_Plan = TypeVar("_Plan")
_SHARES = {"lower quartile": 1 / 4, "upper quartile": 3 / 4, "lower tertile": 1 / 3, "upper tertile": 2 / 3}
_TRUTHS = {"true": "yes", "false": "no"}


def atlases(ctx: Context, name: str | None = None) -> list[Atlas]:
    """Those that the user may ask about, or the one of this name."""
    found = tables.atlases(ctx)
    if name is None:
        return found
    named = [atlas for atlas in found if plain(atlas.name) == plain(name)] or [
        atlas for atlas in found if plain(name) in map(plain, [atlas.source.title, *atlas.layout.words])
    ]
    if not named:
        picked = f" while {ctx.on} is picked" if ctx.on else ""
        raise NotFound(f"There is no atlas called {name[:100]}{picked}. Here: {listed(a.name for a in found)}.")
    return named


def run(ctx: Context, selected: Selected, query: Query) -> tables.Result:
    ctx.check_cancelled()
    return tables.read(ctx, selected.atlas, query.text, query.parameters)


def fit(ctx: Context, of: Selection, build: Callable[[Atlas, Selection], _Plan], saved: Sequence[str] = ()) -> _Plan:
    """What `build` makes of the one atlas and unit that fit. If several do, the user is asked."""
    found = atlases(ctx, of.atlas)
    if not found:
        raise NotFound(f"{ctx.on} is not an atlas." if ctx.on else "No atlas has been loaded.")
    unit = of.table
    if of.among:
        atlas, table, _, _ = _earlier(ctx, found, of)
        found, unit = [atlas], unit or table.name
    for name in [*([of.cohort] if of.cohort else []), *saved]:
        cohort = tables.cohort(ctx, name)
        found, unit = [atlas for atlas in found if cohort.belongs_to(atlas)], unit or cohort.table
        if not found:
            raise BadArguments(f"The cohort {cohort.name} is from {cohort.atlas}, which is not the atlas in use here.")
    fitting: list[tuple[Atlas, TableLayout, _Plan]] = []
    faults: list[Problem] = []
    for atlas in found:
        for name in [unit] if unit else [table.name for table in checking.units(atlas)]:
            try:
                plan = build(atlas, of.model_copy(update={"atlas": atlas.name, "table": name}))
                fitting.append((atlas, checking.table(atlas, name), plan))
            except Problem as fault:
                faults.append(fault)
    if len(fitting) > 1:
        choices = {f"{a.place(t)}: {a.source.title}": placing(a.name, t.name) for a, t, _ in fitting}
        raise Unsure("Which of these do you mean?", choices)
    if fitting:
        return fitting[0][2]
    # Where the names were found, the fault says more than that they were not found elsewhere.
    telling = [fault for fault in faults if not isinstance(fault, NotFound)]
    if telling or len(faults) == 1:
        raise (telling or faults)[0]
    raise NotFound(" ".join(["No one table fits.", *map(str, faults[:4])]))


def place(ctx: Context, of: Selection, variables: Sequence[Variable] = ()) -> Selected:
    """The atlas and unit, checked against the layout alone."""

    def build(atlas: Atlas, placed: Selection) -> Selected:
        selected = checking.selection(atlas, placed)
        for given in variables:
            checking.variable(selected, given)
        return selected

    return fit(ctx, of, build, [name for given in variables for name in given.cohorts])


def ground(ctx: Context, selected: Selected, measures: Sequence[Measure] = (), *, share: bool = False) -> None:
    """Put stored values, members and cut points in the place of the names that were given.

    A cut point that makes groups is that of the units analysed, which for a `share` are its denominator. One that
    selects is that of the units which the selection starts from.
    """
    of = selected.given
    criteria = [step for step in selected.scope if not step.tests[0].label]
    starts = [_cohort(ctx, selected, of.cohort)] if of.cohort else []
    if of.among:
        _, table, keys, said = _earlier(ctx, [selected.atlas], of)
        starts.append(_members(selected, table, keys, said))
    selected.scope = [*(Step([test]) for test in starts), *criteria]
    tested = [test.rows for step in [*criteria, *selected.steps] for test in step.tests]
    measured = [rows for measure in measures for rows in measure.read]
    for rows in [*tested, *measured]:
        for condition in rows.conditions:
            if condition.given and condition.operator in EQUALITIES:
                _values(ctx, selected, rows, condition)
    analysed = [*selected.scope, *([] if share else selected.steps)]
    for steps, every in ((selected.scope[: len(starts)], tested), (analysed, measured)):
        for rows, condition in ((own, each) for own in every for each in own.conditions):
            if condition.point:
                plainly = Measure(Rows(rows.table, rows.route), condition.column)
                condition.values = [*_points(ctx, selected, steps, plainly, condition.point)]
    for measure in measures:
        measure.cohorts = {name: _cohort(ctx, selected, name) for name in measure.cohorts}
        if isinstance(measure.cut, str):
            measure.points = _points(ctx, selected, analysed, replace(measure, cut=None, levels=[]), measure.cut)
        if measure.levels:
            measure.levels = _levels(ctx, selected, measure)
    selected.notes[:] = dict.fromkeys(selected.notes)
    selected.warnings[:] = dict.fromkeys(selected.warnings)


def _points(ctx: Context, selected: Selected, steps: Sequence[Step], measure: Measure, name: str) -> list[float]:
    shares = [n / PARTS[name] for n in range(1, PARTS[name])] if name in PARTS else [_SHARES.get(name, 0.5)]
    [(count, mean, found)] = run(ctx, selected, compile.points(selected, steps, measure, shares)).rows
    if not count:
        raise BadArguments(f"None of the {selected.says()} has a value of {measure.says()}, so it has no {name}.")
    # Rounded, so that a value which is the quantile is not put above it by a last digit.
    points = [float(f"{point:.12g}") for point in ([mean] if name == "mean" else found)]
    counted = (measure.rows.table if measure.several else selected.table).counted(count)
    whom = f"the {counted} with a value{replace(selected, scope=list(steps)).among()}"
    at, verb = ", ".join(f"{point:g}" for point in points), "are" if len(points) > 1 else "is"
    selected.warnings.append(f"The {name} of {measure.says()} {verb} {at}, in {whom}.")
    if len(distinct := sorted(set(points))) < len(points):
        selected.warnings.append(f"Some of them are equal, so there are {len(distinct) + 1} groups.")
    return distinct


def keys(ctx: Context, selected: Selected) -> list[str]:
    """Of the units that match, and one more than a cohort may have if there are that many."""
    table = selected.table
    if table.key is None:
        raise BadArguments(f"The {table.plural} of {selected.atlas.name} have no key, so they cannot form a cohort.")
    plan = Listing(selected, top=tables.MOST_MEMBERS + 1)
    query = compile.rows(plan, [checking.variable(selected, Variable(column=table.key))])
    return [str(key) for (key,) in run(ctx, selected, query).rows]


def _earlier(ctx: Context, found: Sequence[Atlas], of: Selection) -> tuple[Atlas, TableLayout, list[str], str]:
    assert of.among
    among = ctx.entities(of.among)
    for atlas in found:
        for table in atlas.layout.tables:
            if atlas.namespace(table) == among.namespace:
                # Without the earlier table's title, which would nest deeper with each follow-up.
                return atlas, table, [member.id for member in among.members], among.description.split(" (")[0]
    raise BadArguments(
        f"I cannot look for {among.description} in {of.atlas or 'an atlas'}: they are from {among.namespace}, and "
        "rows carry over only within one version of one atlas. Genes or diseases go in a filter's `ref`."
    )


def _members(selected: Selected, table: TableLayout, members: Sequence[str], label: str) -> Test:
    route = routes(selected.atlas, selected.table).get(table.name)
    if route is None or table.key is None:
        raise BadArguments(f"{selected.table.name} is not joined to {table.name}, which {label} is from.")
    key = checking.column(table, table.key)
    try:
        return Test(Rows(table, route, [Condition(key, "in", list(map(key.parse, members)))]), label=label)
    except ValueError:
        raise BadArguments(f"The keys of {table.name} are no longer of the kind that {label} holds.") from None


def _cohort(ctx: Context, selected: Selected, name: str) -> Test:
    atlas = selected.atlas
    cohort = tables.cohort(ctx, name)
    table = cohort_table(atlas, cohort)
    members, label = tables.members(ctx, name), f"the cohort {cohort.name}"
    if cohort.source != atlas.source.id:
        own = Selected(atlas, table, Selection())
        own.scope = [Step([_members(own, table, members, label)])]
        selected.warnings.append(
            f"The cohort {cohort.name} was saved from version {cohort.version} of {atlas.name}. Of its "
            f"{table.counted(cohort.size)}, {len(keys(ctx, own)):,} are still in version {atlas.source.version}, "
            f"going by {cohort.key}."
        )
    return _members(selected, table, members, label)


def cohort_table(atlas: Atlas, cohort: Cohort) -> TableLayout:
    table = next((t for t in atlas.layout.tables if (t.name, t.key) == (cohort.table, cohort.key)), None)
    if table is None or not cohort.belongs_to(atlas):
        raise BadArguments(
            f"The cohort {cohort.name} holds values of {cohort.key} in {cohort.atlas} ({cohort.table}), "
            f"and version {atlas.source.version} of {atlas.name} has no such key."
        )
    return table


def _values(ctx: Context, selected: Selected, rows: Rows, condition: Condition) -> None:
    assert condition.given
    column, ref = condition.column, condition.given.ref
    if ref is None:
        found = _meant(ctx, selected, rows, column, condition.given.values)
        condition.values = list(dict.fromkeys(value for spellings in found for value in spellings))
        return
    things = ctx.entities(ref)
    wanted = [m.name if m.name and column.name != rows.table.key else m.id for m in things.members]
    stored = names.stored(ctx, selected.atlas, rows.table, column, wanted)
    condition.values = list(dict.fromkeys(value for spellings in stored.values() for value in spellings))
    condition.source = things.description.split(" (")[0]
    place = f"{column.shown} in {selected.atlas.place(rows.table)}"
    if not condition.values:
        raise Unsure(f"None of {things.description} occurs in {place}, so there is nothing to count.")
    if absent := [str(name) for name, spellings in stored.items() if not spellings]:
        selected.warnings.append(
            f"{len(stored) - len(absent):,} of those {len(stored):,} occur in {place}. Left out: {listed(absent)}."
        )


def _meant(ctx: Context, selected: Selected, rows: Rows, column: Column, given: Sequence[Scalar]) -> list[list[Scalar]]:
    """The spellings of each value that can be gone by. The others are reported; if there are only such, it asks."""
    atlas, table = selected.atlas, rows.table
    stored = names.stored(ctx, atlas, table, column, given)
    found = []
    absent: dict[Scalar, names.Meaning] = {}
    for value in stored:
        meaning = names.Meaning(stored[value])
        if not meaning.values and len(absent) < MOST_NAMED:
            meaning = names.meanings(ctx, atlas, table, column, value)
        selected.notes += [meaning.note] if meaning.note else []
        if meaning.values:
            found.append(meaning.values)
        else:
            absent[value] = meaning
    used = {str(spellings[0]).lower(): str(spellings[0]) for spellings in found}
    for name in used.values() if column.entity and column.type == "text" else ():
        if others := [n for n in names.namesakes(ctx, atlas, table, column, name) if n.lower() not in used]:
            selected.warnings.append(
                f"This study also has {listed(others)}, which may be another name for {name}. It is not included."
            )
    for value, meaning in absent.items():
        said = _absent(ctx, atlas, table, column, value, meaning)
        if meaning.candidates:
            raise Unsure(f"{said} Did you mean one of these?", {c: replacing(value, c) for c in meaning.candidates})
        if not found:
            few = column.present if column.listed and column.distinct <= names.MOST_CANDIDATES else []
            raise Unsure(said, {v.shown: replacing(value, v.value) for v in few if not column.entity})
        selected.warnings.append(f"{said} It is left out.")
    return found


def _absent(
    ctx: Context, atlas: Atlas, table: TableLayout, column: Column, value: Scalar, meaning: names.Meaning
) -> str:
    said = f"{meaning.note} “{str(value)[:100]}” is absent from {column.shown} in {atlas.place(table)}".strip()
    if table.coverage and on_panels(table, column):
        if meaning.candidates:
            return f"{said}."
        if table.coverage.inferred:
            return f"{said}. The panels' gene lists were not given, so I cannot tell whether it was profiled."
        return f"{said}, and no panel lists it. It is unknown, not wild type."
    if column.listed:
        shown = (f"{v.value} ({v.label})" if v.label else str(v.value) for v in column.present)
        return f"{said}. The values present are {listed(shown)}."
    if column.type != "text":
        return f"{said}. Its values run from {column.low} to {column.high}."
    common = listed(names.commonest(ctx, atlas, table, column)[:MOST_NAMED])
    return f"{said}. Its commonest values are {common}."


def _levels(ctx: Context, selected: Selected, measure: Measure) -> list[Scalar]:
    if measure.column and not measure.cut:
        found = _meant(ctx, selected, measure.rows, measure.column, measure.levels)
        return list({plain(value): value for spellings in found for value in reversed(spellings)}.values())
    if measure.counts_rows and not measure.cut:
        return measure.levels
    known = {plain(name): name for name in measure.groups()}
    wanted = [_TRUTHS.get(plain(level), plain(level)) for level in measure.levels]
    if not set(wanted) <= known.keys():
        raise BadArguments(f"The groups of {replace(measure, levels=[]).says()} are {listed(known.values())}.")
    return [known[level] for level in wanted]
