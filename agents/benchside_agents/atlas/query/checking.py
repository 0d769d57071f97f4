"""Checks a request against an atlas's layout. Nothing here reads data, so a reader may try many requests."""

from collections.abc import Iterable, Sequence

from benchside import BadArguments, NotFound
from benchside.tables import Atlas, Column, Scalar, TableLayout, plain
from benchside.wording import capitalised, some
from benchside_agents.atlas.query.routes import Route, routes, table_named
from benchside_agents.atlas.query.selection import (
    EQUALITIES,
    Condition,
    Listing,
    Measure,
    Rows,
    Selected,
    Statistic,
    Step,
    Summarising,
    Test,
)
from benchside_agents.atlas.request import Criterion, Filter, Selection, Summary, Variable

_VALUES_TAKEN = {"missing": 0, "present": 0, "between": 2, "not between": 2}


def listed(names: Iterable[str]) -> str:
    return some(name[:100] for name in names) or "none"


def table(atlas: Atlas, name: str) -> TableLayout:
    tables = atlas.layout.tables
    found = [t for t in tables if t.name == plain(name)] or [
        t for t in tables if plain(name) in map(plain, filter(None, [t.plural, t.row, t.file]))
    ]
    if len(found) != 1:
        raise NotFound(f"{atlas.name} has no table called {name[:100]}. It has {listed(t.name for t in tables)}.")
    return found[0]


def units(atlas: Atlas) -> list[TableLayout]:
    """The tables that a question which names none may be about: those whose rows belong to no others."""
    children = {join.table for join in atlas.layout.joins}
    asked = [t for t in atlas.layout.tables if not t.auxiliary]
    return [t for t in asked if t.name not in children] or asked


def column(layout: TableLayout, name: str) -> Column:
    match layout.named(name):
        case [found]:
            return found
        case []:
            raise NotFound(
                f"{layout.name} has no column {name[:100]}. It has {listed(c.name for c in layout.columns)}."
            )
        case several:
            raise BadArguments(f"{name} could be {' or '.join(f'{c.name} ({c.shown})' for c in several)}. Name one.")


def selection(atlas: Atlas, of: Selection) -> Selected:
    """`among` and `cohort` are only named here: their members are fetched by `resolve`."""
    if of.table is None and len(units(atlas)) > 1:
        raise BadArguments(f"Say which table of {atlas.name} is meant: {listed(t.name for t in units(atlas))}.")
    found = Selected(atlas, table(atlas, of.table) if of.table else units(atlas)[0], of)
    alternatives: dict[int, Step] = {}
    for criterion in of.where:
        step = Step([]) if criterion.either is None else alternatives.setdefault(criterion.either, Step([]))
        if not step.tests:
            found.steps.append(step)
        step.tests.append(_test(found, criterion))
    labels = [f"the cohort {of.cohort}" if of.cohort else "", f"those in {of.among.artifact}" if of.among else ""]
    found.scope = [Step([Test(Rows(found.table, Route()), label=label)]) for label in labels if label]
    return found


def variable(selected: Selected, given: Variable) -> Measure:
    kinds = [given.column is not None, given.has is not None, bool(given.cohorts)]
    if sum(kinds) > 1 or not (any(kinds) or given.table):
        raise BadArguments("A variable takes one of column, has and cohorts, or a table alone to count its rows.")
    if given.has:
        test = _test(selected, given.has)
        found = Measure(test.rows, test=test, also=[_test(selected, each) for each in given.also])
    elif given.cohorts:
        own = Rows(selected.table, Route())
        found = Measure(own, cohorts={name: Test(own, label=f"the cohort {name}") for name in given.cohorts})
    else:
        rows = _rows(selected, given.table, given.where, [given.column] if given.column else [])
        found = Measure(rows, column(rows.table, given.column) if given.column else None)
        if not rows.route.several and (given.where or not given.column):
            raise BadArguments(f"Each {selected.table.row} has one row in {rows.table.name}: name a column, no filter.")
    if given.where and (given.has or given.cohorts):
        raise BadArguments("A variable's `where` goes with a column or a table, not with has or cohorts.")
    if given.also and not given.has:
        raise BadArguments("A variable's `also` goes with has.")
    if given.cut and not found.quantity:
        raise BadArguments(f"{capitalised(found.says())} is not a quantity, so it cannot be split at a number.")
    found.cut = sorted(set(given.cut)) or None if isinstance(given.cut, list) else given.cut
    found.levels = list(given.levels)
    return found


def summary(
    atlas: Atlas,
    of: Selection,
    by: Sequence[Variable] = (),
    statistics: Sequence[Summary] = (),
    top: int | None = None,
    ascending: bool = False,
    share_of: Selection | None = None,
) -> Summarising:
    found = Summarising(selection(atlas, with_denominator(of, share_of)), top=top, ascending=ascending)
    selected = found.selected
    if share_of is not None:
        base = selection(atlas, share_of.model_copy(update={"table": share_of.table or selected.table.name}))
        if base.table.name != selected.table.name:
            raise BadArguments(f"A share of {base.table.plural} must count {base.table.plural} too.")
        selected.scope += base.steps
        selected.steps = [step for step in selected.steps if step not in base.steps]
        if statistics or not selected.steps:
            raise BadArguments("A share needs a criterion that its denominator lacks, and takes no other statistic.")
        found.share = True
    found.by = list({given.model_dump_json(): variable(selected, given) for given in by}.values())
    found.statistics = [_statistic(selected, given) for given in statistics]
    if top and not by:
        raise BadArguments("`top` ranks groups. For the top rows, list them.")
    if any(m.by_gene for m in found.by) and (statistics or found.share or sum(m.several for m in found.by) > 1):
        raise BadArguments(
            "Frequencies by gene take no other statistic, share or column with several values. "
            "Group by whether one gene is affected instead."
        )
    return found


def with_denominator(of: Selection, share_of: Selection | None) -> Selection:
    """`of`, in the place and within the cohort or earlier result that the denominator names."""
    if share_of is None:
        return of
    if (of.among and of.among != share_of.among) or (of.cohort and of.cohort != share_of.cohort):
        raise BadArguments("In a share, give the cohort or earlier result in the denominator too.")
    place = {"atlas": of.atlas or share_of.atlas, "table": of.table or share_of.table}
    return of.model_copy(update=place | {"among": share_of.among, "cohort": share_of.cohort})


def within(of: Selection, share_of: Selection | None) -> Selection:
    """The numerator of a share, as one selection."""
    base = share_of.where if share_of else []
    taken = max((abs(criterion.either or 0) for criterion in [*base, *of.where]), default=0)
    own = [c if c.either is None else c.model_copy(update={"either": c.either + 2 * taken + 1}) for c in of.where]
    return of.model_copy(update={"where": [*base, *(c for c in own if c not in base)]}) if base else of


def listing(
    atlas: Atlas,
    of: Selection,
    columns: Sequence[Variable] = (),
    sort: Variable | None = None,
    descending: bool = False,
    top: int | None = None,
) -> Listing:
    selected = selection(atlas, of)
    if any(given.levels for given in [*columns, *([sort] if sort else [])]) or (sort and sort.cut):
        raise BadArguments("A list is narrowed by criteria, not by levels, and is sorted by a column that is not cut.")
    shown = [variable(selected, given) for given in columns]
    return Listing(selected, shown, variable(selected, sort) if sort else None, descending, top)


def _statistic(selected: Selected, given: Summary) -> Statistic:
    measure = variable(selected, Variable(column=given.column, table=given.table, where=given.where))
    found, function = measure.column, given.function
    if found and found.censored_by and function in ("mean", "median", "sd") and not given.as_recorded:
        raise BadArguments(
            f"{capitalised(found.shown)} is a censored time, so its plain {function} is not an estimate of survival. "
            "Ask for its Kaplan-Meier curve and median survival."
        )
    dated = found is not None and found.type == "date" and function in ("min", "max")
    if not (measure.quantity or function == "distinct" or dated):
        raise BadArguments(f"{capitalised(measure.says())} is not a quantity, so it has no {function}. Count by it.")
    return Statistic(function, measure)


def _test(selected: Selected, given: Criterion) -> Test:
    rows = _rows(selected, given.table, given.filters)
    if not rows.route.several and (given.at_least > 1 or not given.filters):
        raise BadArguments(
            f"Each {selected.table.row} has one row in {rows.table.name}, so a criterion on it needs a filter "
            "and no at_least."
        )
    return Test(rows, given.negated, given.at_least)


def _rows(selected: Selected, name: str | None, filters: Sequence[Filter], also: Sequence[str] = ()) -> Rows:
    """With no table named, the unit's own or else the only related one that has the columns."""
    atlas, unit = selected.atlas, selected.table
    reached, names = routes(atlas, unit), [*also, *(given.column for given in filters)]
    layout = table(atlas, name) if name else unit
    if name is None and not all(map(unit.named, names)):
        related = (table_named(atlas, other) for other in reached)
        fitting = [t for t in related if not t.auxiliary and all(map(t.named, names))]
        if len(fitting) > 1:
            raise BadArguments(f"{listed(names)} is in {' and '.join(t.name for t in fitting)}. Name the table.")
        layout = next(iter(fitting), unit)
    if layout.name not in reached:
        raise BadArguments(f"The table {layout.name} is not joined to {unit.name} in {atlas.name}.")
    return Rows(layout, reached[layout.name], [_condition(layout, given) for given in filters])


def _condition(layout: TableLayout, given: Filter) -> Condition:
    found, operator = column(layout, given.column), given.operator
    if given.other:
        return _two_columns(found, column(layout, given.other), given)
    if given.point:
        if operator not in ("<", "<=", ">", ">=") or given.values or given.ref or not found.quantity:
            raise BadArguments(f"A quantity is compared with its {given.point} by <, <=, > or >=, and no values.")
        return Condition(found, operator, [], given, point=given.point)
    if given.ref:
        if operator not in EQUALITIES or given.values:
            raise BadArguments(f"A reference stands for the values of “in” or “not in” on {found.name}.")
        return Condition(found, operator, [], given, f"those in {given.ref.artifact}")
    taken = _VALUES_TAKEN.get(operator, 1)
    if not given.values if operator in ("in", "not in") else len(given.values) != taken:
        wanted = "at least 1" if operator in ("in", "not in") else taken
        raise BadArguments(f"The filter “{operator}” on {found.name} takes {wanted} value(s).")
    if any("\x00" in str(value) for value in given.values):
        raise BadArguments(f"A value for {found.name} holds a NUL character.")
    if operator == "contains" and found.type != "text":
        raise BadArguments(f"{found.name} is not text, so it contains nothing. Compare it instead.")
    if operator in (*EQUALITIES, "contains"):
        return Condition(found, operator, list(given.values), given)
    values = [_bound(found, value) for value in given.values]
    if len(values) == 2 and sorted(values) != values:
        raise BadArguments(f"The range of {found.name} runs backwards: give the lower end first.")
    return Condition(found, operator, values, given)


def _two_columns(one: Column, other: Column, given: Filter) -> Condition:
    if given.operator not in ("<", "<=", ">", ">=") or given.values or given.ref:
        raise BadArguments("Two columns are compared with <, <=, > or >=, and no values.")
    if not ((one.quantity and other.quantity) or one.type == other.type == "date"):
        raise BadArguments(f"{one.name} and {other.name} must both be quantities, or both dates.")
    if one.units and other.units and one.units[0] != other.units[0]:
        raise BadArguments(f"{one.name} is in {one.units[0]} and {other.name} in {other.units[0]}.")
    return Condition(one, given.operator, [], given, other=other)


def _bound(found: Column, value: Scalar) -> Scalar:
    if not found.numeric and found.type != "date":
        raise BadArguments(f"The values of {found.name} have no order. List those that you want.")
    try:
        return found.parse(value)
    except ValueError:
        kind = "a number" if found.numeric else "a date such as 2024-01-31"
        raise BadArguments(f"{found.name} is compared with {kind}, not with “{str(value)[:100]}”.") from None
