"""The earlier tables that code is given, and what its results inherit from them."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchside import Context, EntityColumn, Problem, Ref, Source
from benchside.entities import AS_TYPED
from benchside_agents.code.sandbox.limits import Limits
from benchside_agents.code.sandbox.outputs import Output


class Input:
    def __init__(self, ctx: Context, ref: Ref) -> None:
        self._ctx, self.card = ctx, ctx.artifact(ref)
        self.label = self.card.label
        if self.card.kind == "file":
            raise Problem(f"{self.label} is a file, and code reads only tables. Import it into an atlas first.")
        # A step's name means nothing outside its plan.
        self.ref = Ref(artifact=self.label, top=ref.top, subset=ref.subset)
        self.columns = list(self.card.columns)
        """Those that the code is given."""
        self.ids: dict[str, set[str]] = {
            column: set()
            for entity in self.card.entities
            for column in (entity.id_column, entity.name_column)
            if column
        }
        """The ids and the names in the rows read so far."""

    @property
    def says(self) -> str:
        part = " ".join(filter(None, [f"top {self.ref.top}" if self.ref.top else "", self.ref.subset]))
        return f"the {part} rows of {self.label}" if part else self.label

    def count(self) -> int:
        if self.ref.subset:
            return sum(1 for _ in self._ctx.rows(self.ref))
        return min(self.card.total, self.ref.top or self.card.total)

    def rows(self) -> Iterator[dict[str, Any]]:
        for row in self._ctx.rows(self.ref):
            for column, seen in self.ids.items():
                seen.add(str(row[column]))
            yield {column: row[column] for column in self.columns}


def gather(ctx: Context, named: Sequence[Ref], labels: Sequence[str]) -> list[Input]:
    """The tables that the code reads: each one whole, unless a reference narrows it."""
    given: dict[str, Input] = {}
    for ref in named:
        one = Input(ctx, ref)
        if given.setdefault(one.label, one).ref != one.ref:
            raise Problem(
                f"{one.label} can stand for only one part of its table. Take all of it, and filter in the code."
            )
    if unused := [label for label in given if label not in labels]:
        raise Problem(f"The code never reads {unused[0]}. That table is the variable {unused[0]}, a list of dicts.")
    found = []
    for label in labels:
        if label not in given:
            try:
                ctx.artifact(Ref(artifact=label))
            except Problem:
                continue  # It may be a variable of the code's own. If not, Python will say so.
        found.append(given.get(label) or Input(ctx, Ref(artifact=label)))
    return found


def check_size(inputs: Sequence[Input], limits: Limits) -> None:
    sizes = [(one.label, one.count(), len(one.columns)) for one in inputs]
    if sum(rows * columns for _, rows, columns in sizes) > limits.cells:
        each = "; ".join(f"{label} has {rows:,} rows of {columns}" for label, rows, columns in sizes)
        raise Problem(f"Code can be given up to {limits.cells:,} cells, and {each}. Ask for a smaller table first.")


def source(inputs: Sequence[Input]) -> Source | None:
    sources = list({one.card.source.model_dump_json(): one.card.source for one in inputs if one.card.source}.values())
    if len(sources) < 2:
        return next(iter(sources), None)

    def joined(field: str) -> str:
        return "; ".join(f"{each.name}: {getattr(each, field)}" for each in sources if getattr(each, field))

    names = "; ".join(dict.fromkeys(each.name for each in sources))
    return Source(name=names, version=joined("version"), credit=joined("credit"), licence=joined("licence"))


def entities(inputs: Sequence[Input], output: Output) -> list[EntityColumn]:
    """An id column keeps its meaning only while it has its name and holds nothing but the inputs' ids.

    Where only the column of names is left, its things are known by name, as those of a pasted list are.
    """
    known: dict[tuple[str, str, str], tuple[EntityColumn, set[str]]] = {}
    for one in inputs:
        for entity in one.card.entities:
            if entity.name_column and entity.id_column not in output.columns:
                entity = entity.model_copy(update={"id_column": entity.name_column, "namespace": AS_TYPED})
            _, ids = known.setdefault((entity.type, entity.namespace, entity.id_column), (entity, set()))
            ids |= one.ids[entity.id_column]
    kept: dict[str, list[EntityColumn]] = {}
    for entity, ids in known.values():
        held = set(map(str, output.values(entity.id_column))) if entity.id_column in output.columns else set()
        if held and held <= ids:
            name = entity.name_column if entity.name_column in output.columns else None
            kept.setdefault(entity.id_column, []).append(entity.model_copy(update={"name_column": name}))
    # Ids that fit two kinds of thing are not known to be either.
    return [fitting[0] for fitting in kept.values() if len(fitting) == 1]
