"""Reads an earlier table, or an attached file that holds one, as rows of cells."""

import math
from collections.abc import Generator
from contextlib import closing
from functools import partial

from benchside import ArtifactCard, BadArguments, Cell, Context, Ref, grids, thread

_MISSING = ("", "na", "nan", "n/a", "#n/a", "null")


def columns(ctx: Context, card: ArtifactCard) -> list[str]:
    if card.kind != "file":
        return card.columns
    with closing(_grid(ctx, card)) as grid:
        return [name or "name" for name in next(grid)]


def rows(ctx: Context, card: ArtifactCard) -> Generator[list[Cell], None, None]:
    if card.kind != "file":
        yield from thread.cells(ctx, card, Ref(artifact=card.id))
        return
    with closing(_grid(ctx, card)) as grid:
        next(grid)
        yield from ([_cell(text) for text in row] for row in grid)


def number(cell: Cell) -> float | None:
    """Infinities are stored as text."""
    if isinstance(cell, str):
        return {"inf": math.inf, "-inf": -math.inf}.get(cell.casefold())
    return None if isinstance(cell, bool) else cell


def _grid(ctx: Context, card: ArtifactCard) -> grids.Rows:
    opener, name = partial(ctx.open, Ref(artifact=card.id)), thread.name_of(card)
    if len(sheets := grids.sheets(opener, name)) != 1:
        raise BadArguments(f"{name} has {len(sheets)} sheets. Attach the one that you mean as a file of its own.")
    with closing(grids.cells(opener, name, sheets[0])) as cells:
        yield from grids.table(cells, name)


def _cell(text: str) -> Cell:
    """A comma may part thousands or decimals, and an id may start with a zero, so both stay text."""
    if text.casefold() in _MISSING:
        return None
    if not grids.is_number(text) or "," in text or (text.isdigit() and len(text) > 1 and text[0] == "0"):
        return text
    return int(text) if text.lstrip("+-").isdigit() else float(text)
