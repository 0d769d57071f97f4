"""The tool that counts, filters and ranks the rows of an earlier table by its numbers."""

import heapq
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from benchside import Answer, ArtifactCard, BadArguments, Cell, Context, Ref, Table, TooLarge, escape
from benchside.wording import counted, some
from benchside_agents.results.tools import sheets
from benchside_agents.results.tools.entries import shown
from benchside_agents.results.tools.rows import MOST_PICKED

Test = Literal["<", "<=", ">", ">=", "=", "!=", "is missing"]
_TESTS: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
_MOST_TOLD = 10


class Measure(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    column: str
    absolute: bool = False

    @property
    def name(self) -> str:
        return f"absolute {self.column}" if self.absolute else self.column

    def of(self, row: dict[str, Cell]) -> float | None:
        value = sheets.number(cell := row[self.column])
        if value is None and cell is not None:
            raise BadArguments(f"{self.column} holds “{str(cell)[:60]}”, which is not read as a number.")
        return abs(value) if value and self.absolute else value


class Condition(Measure):
    test: Test
    value: float = 0

    @property
    def says(self) -> str:
        return f"{self.name} {self.test}" + ("" if self.test == "is missing" else f" {self.value:.6g}")

    def holds(self, row: dict[str, Cell]) -> bool:
        if self.test == "is missing":
            return row[self.column] is None
        return (value := self.of(row)) is not None and _TESTS[self.test](value, self.value)


class Order(Measure):
    descending: bool = False

    @property
    def says(self) -> str:
        return f"by {self.name}, {'highest' if self.descending else 'lowest'} first"


def describe(card: ArtifactCard, where: Sequence[Condition], order: Order | None, top: int | None) -> str:
    which = f" where {' and '.join(each.says for each in where)}" if where else ""
    ranked = f", {order.says}" if order else ""
    return f"Rows of {card.label} ({card.title}){which}{ranked}{f': the first {top:,}' if top else ''}"


def sift(
    ctx: Context,
    table: Ref,
    where: Annotated[Sequence[Condition], Field(max_length=20, description="All must hold.")] = (),
    order: Order | None = None,
    top: PositiveInt | None = None,
) -> Answer:
    """Count, filter or rank the rows of an earlier table or an attached one."""
    card = ctx.artifact(table)
    if table.top or table.subset:
        raise BadArguments("Rows are taken from a whole table. Ask to show that part of it first.")
    columns, used = sheets.columns(ctx, card), [*where, *([order] if order else [])]
    if unknown := [each.column for each in used if columns.count(each.column) != 1]:
        raise BadArguments(f"{card.label} has no one column {unknown[0]}. It has: {some(columns)}.")
    key = columns.index(card.entities[0].id_column) if card.entities else 0
    needed = {each.column for each in used} - {each.column for each in where if each.test == "is missing"}
    total, lacking, matches, things = 0, 0, 0, set[Cell]()

    def matching() -> Iterator[tuple[float, int, list[Cell]]]:
        nonlocal total, lacking, matches
        for total, row in enumerate(sheets.rows(ctx, card), 1):
            cells = dict(zip(columns, row, strict=True))
            if any(cells[column] is None for column in needed):
                lacking += 1
            elif all(each.holds(cells) for each in where):
                matches += 1
                things.add(row[key])
                value = (order.of(cells) or 0) * (-1 if order.descending else 1) if order else 0
                yield value, total - 1, row

    most = min(top or MOST_PICKED, MOST_PICKED)
    found = heapq.nsmallest(most + 1, matching())
    if min(matches, top or matches) > MOST_PICKED:
        raise TooLarge(f"{matches:,} rows match, and up to {MOST_PICKED:,} can be kept. Add a condition or a top.")
    kept, reading = found[:most], describe(card, where, order, top)
    conditions = escape(" and ".join(each.says for each in where))
    said = [f"{card.label} has **{counted(total, 'row')}**."] if not used else []
    said += [f"**{counted(matches, 'row')}** of the {total:,} in {card.label}, with {conditions}."] if where else []
    if said and len(things) != matches:
        said.append(f"They have {len(things):,} different values of {escape(columns[key])}.")
    if order and kept:
        label = columns.index(card.entities[0].name_column or columns[key]) if card.entities else key
        told = [
            f"{row[label] or row[key]} ({shown(row[columns.index(order.column)])})" for *_, row in kept[:_MOST_TOLD]
        ]
        said.append(escape(f"First {order.says}: {', '.join(told)}."))
        said += ["The next row ties with the last one kept."] if found[most:] and found[-1][0] == kept[-1][0] else []
    if lacking:
        without = escape(" or ".join(sorted(needed)))
        said.append(f"Left out for lack of a value of {without}: {counted(lacking, 'row')}.")
    positions = {"kind": "selection", "of": card.label, "rows": [at for _, at, _ in kept]}
    rows = Table(
        columns,
        [row for *_, row in kept],
        title=reading[:300],
        source=card.source,
        entities=card.entities,
        ranking=order.says if order else card.ranking,
        method=f"A selection was made. {reading}.",
        workings=None if card.kind == "file" else positions,
        subsets=card.subsets,
    )
    return Answer(" ".join(said) or f"No row of {card.label} has such a value.", rows, reading=reading)
