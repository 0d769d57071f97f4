"""The tool that finds some things' rows in an earlier table."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from pydantic import Field

from benchside import Answer, ArtifactCard, BadArguments, Cell, Context, NotFound, Ref, Table, escape, thread
from benchside.wording import some

_MOST_TOLD = 10


def look_up(
    ctx: Context,
    table: Ref,
    names: Annotated[list[str], Field(min_length=1, max_length=200, description="Ids or names, such as symbols.")],
    columns: Annotated[Sequence[str], Field(description="Those to state in words. The table has all.")] = (),
) -> Answer:
    """Find the rows of some genes, patients or other things in an earlier table."""
    card, wanted = ctx.artifact(table), {name.casefold() for name in names}
    if not card.entities or table.top or table.subset:
        raise BadArguments(f"Names are looked up in the whole of a table that lists things, which {card.label} is not.")
    if unknown := [column for column in columns if column not in card.columns]:
        raise BadArguments(f"{card.label} has no column {unknown[0]}. It has: {some(card.columns)}.")

    def matching(part: Ref) -> list[tuple[int, list[Cell]]]:
        return [(at, row) for at, row in enumerate(thread.cells(ctx, card, part)) if wanted & set(_called(card, row))]

    found = matching(table)
    there = {name for _, row in found for name in _called(card, row)}
    lacking = [name for name in names if name.casefold() not in there]
    absent = f"{card.label} ({card.title}) has no row for {', '.join(lacking)}." if lacking else ""
    if not found:
        raise NotFound(absent)
    parts = [(each, [row for _, row in matching(Ref(artifact=card.id, subset=each.name))]) for each in card.subsets]
    main, lines = card.entities[0], []
    for _, row in found[:_MOST_TOLD] if columns or parts else ():
        cells = dict(zip(card.columns, row, strict=True))
        said = [", ".join(f"{column} {shown(cells[column])}" for column in columns)] if columns else []
        said += [f"{each.name} ({each.says})" for each, rows in parts if row in rows]
        said += [f"not {parts[0][0].name} ({parts[0][0].says})"] if parts and row not in parts[0][1] else []
        name = cells.get(main.name_column or "") or cells[main.id_column]
        lines.append(f"- **{escape(str(name))}**: {escape('; '.join(said))}")
    what = f"{some([name for name in names if name not in lacking])} in {card.label}"
    rows = Table(
        card.columns,
        [row for _, row in found],
        title=f"{what}: {card.title}"[:300],
        source=card.source,
        entities=card.entities,
        method=f"The rows of {what} were taken.",
        workings={"kind": "selection", "of": card.label, "rows": [at for at, _ in found]},
    )
    text = "\n\n".join(filter(None, [escape(f"In {card.label} ({card.title}):"), "\n".join(lines), escape(absent)]))
    return Answer(text, rows, reading=f"Look up {', '.join(names)} in {card.label}")


def names_in(ctx: Context, card: ArtifactCard) -> set[str]:
    return {name for row in thread.cells(ctx, card, Ref(artifact=card.id)) for name in _called(card, row)}


def _called(card: ArtifactCard, row: Sequence[Cell]) -> Iterator[str]:
    for column in filter(None, (card.entities[0].id_column, card.entities[0].name_column)):
        if (cell := row[card.columns.index(column)]) is not None:
            yield str(cell).casefold()


def shown(cell: Cell) -> str:
    if isinstance(cell, float):
        return f"{cell:,.0f}" if abs(cell) >= 1000 else f"{cell:.3g}"
    return "has no value" if cell is None else str(cell)
