"""Makes a table of the rows that the user picked from another."""

from collections.abc import Iterator, Sequence

from benchside import Answer, ArtifactCard, BadArguments, Cell, Context, Ref, Table, escape, thread
from benchside.thread import View

MOST_PICKED = 100_000


def select(ctx: Context, card: ArtifactCard, view: View, rows: Sequence[int] | None, without: Sequence[int]) -> Answer:
    picked, dropped = None if rows is None else set(rows), set(without)
    if picked and max(picked) >= card.total:
        raise BadArguments(f"{card.label} has no row {max(picked)}: it has {card.total:,}, counted from 0.")

    def kept() -> Iterator[tuple[int, list[Cell]]]:
        viewed = thread.view(ctx, Ref(artifact=card.id), view)
        return ((at, row) for at, row in viewed if (picked is None or at in picked) and at not in dropped)

    positions = [at for at, _ in kept()]
    if not (count := len(positions)):
        raise BadArguments(f"No row of {card.label} was selected.")
    ranking = card.ranking
    if view.sort is not None:
        ranking = f"by {card.columns[view.sort]}, {'descending' if view.descending else 'ascending'}"
    conditions = " and ".join(_conditions(card, view))
    what = f"{count:,} row{'s' * (count != 1)} {'picked from' if picked or dropped else 'of'} {card.label}"
    what += f" where {conditions}" if conditions else ""
    # It has no query: that of the whole table would not give these rows.
    table = Table(
        card.columns,
        (row for _, row in kept()),
        title=f"{what}: {card.title}"[:300],
        source=card.source,
        entities=card.entities,
        ranking=ranking,
        method=f"A selection was made: {what}.",
        workings={"kind": "selection", "of": card.label, "rows": positions},
        subsets=card.subsets,
    )
    noun = f"those {escape(card.entities[0].type.lower())}s" if card.entities else "that table"
    text = f"Your selection is below. Refer to it by its label, or as “{noun}”."
    return Answer(text, table, reading=f"Keep {what}")


def _conditions(card: ArtifactCard, view: View) -> Iterator[str]:
    if view.search:
        yield f"a cell contains “{view.search}”"
    for each in view.filters:
        column = card.columns[each.column]
        if each.contains:
            yield f"{column} contains “{each.contains}”"
        for sign, bound in (("≥", each.low), ("≤", each.high)):
            if bound is not None:
                yield f"{column} {sign} {bound:.15g}"
