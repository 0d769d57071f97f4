"""Chooses the chart that suits some columns, or the question that must be answered first."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import Any, Literal

from benchside import Ask, Context, Problem
from benchside_agents.code.sandbox.limits import Limits
from benchside_agents.code.sandbox.outputs import is_number
from benchside_agents.code.tools import inputs, recipes
from benchside_agents.code.tools.inputs import Input
from benchside_agents.code.tools.recipes import Recipe

Kind = Literal["bar", "line", "scatter", "histogram"]
Summary = Literal["count", "mean", "median", "sum"]
_MOST_CHOICES = 12
_MOST_WHOLE_NUMBERS = 20


def choose(
    ctx: Context, table: Input, x: str, y: str | None, kind: Kind | None, summary: Summary | None
) -> Recipe | Ask:
    across = _column(table, "x", x)
    if isinstance(across, Ask):
        return across
    up = None if y is None else _column(table, "y", y)
    if isinstance(up, Ask):
        return up
    name = next((entity.name_column or entity.id_column for entity in table.card.entities), None)
    # The chart needs no other column, so a wide table is not refused for its width.
    table.columns = list(dict.fromkeys(filter(None, [across, up, name if up else None])))
    inputs.check_size([table], Limits.of(ctx))
    wanted = [across] if up is None else [across, up]
    rows = [[row[c] for c in wanted] for row in table.rows() if all(row[c] not in (None, "") for c in wanted)]
    if not rows:
        raise Problem(f"No row of {table.says} has a value for {' and '.join(wanted)}, so there is nothing to draw.")
    if up is None:
        return _of_one(ctx, table, across, [row[0] for row in rows], kind, summary)
    return _of_two(table, across, up, rows, kind, summary, name)


def _column(table: Input, parameter: str, said: str) -> str | Ask:
    columns = table.card.columns
    for form in (str, str.casefold, _letters):
        if len(found := [column for column in columns if form(column) == form(said)]) == 1:
            return found[0]
        if found:
            break
    near = sorted(found or columns, key=lambda c: -SequenceMatcher(None, _letters(said), _letters(c)).ratio())
    return Ask(
        f"{table.label} has {'more than one' if found else 'no'} column “{said}”. Which do you mean?",
        {column: {parameter: column} for column in near[:_MOST_CHOICES]},
        [parameter] if len(near) > _MOST_CHOICES else [],
    )


def _letters(name: str) -> str:
    return re.sub(r"[\s_.-]", "", name.casefold())


def _is_numeric(values: Sequence[Any]) -> bool:
    """A column of numbers may have some text, such as "NA" or "<0.1", which is then left out and counted."""
    return 2 * sum(map(is_number, values)) > len(values)


def _are_years(column: str, values: Sequence[Any]) -> bool:
    return "year" in column.casefold() and all(re.fullmatch(r"[12]\d{3}", str(_whole(value))) for value in values)


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _of_one(
    ctx: Context, table: Input, x: str, values: list[Any], kind: Kind | None, summary: Summary | None
) -> Recipe | Ask:
    if kind == "scatter" or summary not in (None, "count"):
        others = {column: {"y": column} for column in _measures(ctx, table, x)}
        if not others:
            raise Problem(f"That needs a column of numbers beside {x}, and {table.label} has none.")
        return Ask(f"Which column shall I draw against {x}?", others)
    years, numeric = _are_years(x, values), _is_numeric(values)
    few = all(type(_whole(value)) is int for value in values) and max(values) - min(values) < _MOST_WHOLE_NUMBERS
    if numeric and not (years or few):
        if kind == "line":
            raise Problem(f"A line needs a second column to draw against {x}. Or ask for a histogram of {x}.")
        return recipes.histogram(table.label, x, f"Distribution of {x} in {table.says}")
    if kind == "histogram" and not (years or numeric):
        raise Problem(f"A histogram needs numbers, and {x} holds text. Ask to chart {table.label} by {x} instead.")
    # A table that is already a count for each year would be drawn as a row of ones.
    counted = not (summary or kind == "histogram" or table.card.entities) and len(set(values)) == len(values)
    if counted and (measures := _measures(ctx, table, x)):
        choices = {column: {"y": column} for column in measures} | {"The number of rows": {"summary": "count"}}
        return Ask(f"{table.label} has one row for each {x}. What shall I draw?", choices)
    recipe = recipes.tally if years or few else recipes.categories
    return recipe(table.label, x, "line" if kind == "line" else "bar", f"{_things(ctx, table)} by {x}")


def _things(ctx: Context, table: Input) -> str:
    """Rows go by the name of what they list, if each is a different one and its plural is plain."""
    kind = next((entity.type for entity in table.card.entities), "")
    column = next((entity.id_column for entity in table.card.entities), "")
    plain = kind.istitle() and not kind.endswith(("h", "s", "x", "y"))
    if plain and len({row[column] for row in ctx.rows(table.ref)} - {None}) == table.count():
        return f"{kind}s in {table.says}"
    return f"Rows of {table.says}"


def _measures(ctx: Context, table: Input, x: str) -> list[str]:
    numeric = {column for row in ctx.rows(table.ref) for column, value in row.items() if is_number(value)}
    return [column for column in table.card.columns if column in numeric and column != x][:_MOST_CHOICES]


def _of_two(
    table: Input, x: str, y: str, rows: list[list[Any]], kind: Kind | None, summary: Summary | None, name: str | None
) -> Recipe | Ask:
    if kind == "histogram" or summary == "count":
        return Ask("That counts rows by one column. Which?", {column: {"x": column, "y": None} for column in (x, y)})
    across = [row[0] for row in rows]
    numeric_x = _is_numeric(across)
    if not _is_numeric([row[1] for row in rows]):
        swapped: dict[str, dict[str, Any]] = {f"Draw {x} against {y}": {"x": y, "y": x}} if numeric_x else {}
        counts = {f"Count the rows by {c}": {"x": c, "y": None, "kind": None, "summary": None} for c in (x, y)}
        return Ask(f"{y} holds text, so it has no height. What shall I draw?", swapped | counts)
    distinct = len(set(across))
    categorical = _are_years(x, across) or not numeric_x
    if kind is None:
        barred = categorical and distinct <= recipes.MOST_BARS and (summary or distinct == len(rows))
        kind = "bar" if barred else "scatter"
    if summary:
        title = f"{summary.capitalize()} {y} by {x} in {table.says}"
        return recipes.summaries(table.label, x, y, kind, title, numeric_x=numeric_x, summary=summary)
    if kind != "scatter" and distinct < len(rows):
        choices = {f"Their {how}": {"summary": how} for how in ("mean", "median", "sum")}
        return Ask(
            f"Several rows have the same {x}. What shall I draw of {y}?", choices | {"Every row": {"kind": "scatter"}}
        )
    return recipes.points(table.label, x, y, kind, f"{y} against {x} in {table.says}", numeric_x=numeric_x, name=name)
