"""Tells a model what it can name as an input."""

from collections.abc import Iterator
from contextlib import suppress

from benchside import Context, Problem, Ref
from benchside.files import Layout
from benchside.wording import some
from benchside_agents.pipeline.inputs import gene_sets, origins, recognise, samples
from benchside_agents.pipeline.manifest import Input
from benchside_agents.pipeline.reader.sources import Known

_MOST_FILES = 20
_MOST_COLUMNS = 40


def briefing(ctx: Context) -> str:
    known, lines = Known(ctx), []
    for data in known.data:
        lines.append(f"Data set {data.name}, {len(data.layout.samples)} samples: {data.layout.description}")
        lines += _columns(ctx, data.layout)
    for card in known.files[-_MOST_FILES:]:
        kinds = [kind for kind, _ in recognise.contents(origins.file_opener(ctx, card), card).values()]
        lines.append(f"Attached file {card.label} ({card.title}), which looks like: {', '.join(kinds) or 'no table'}")
        with suppress(Problem):
            if "samples" in kinds:
                origin = origins.of_card(ctx, Input(kind="samples"), card, Ref(artifact=card.id))
                lines += _columns(ctx, samples.read(origin).layout)
    tables = [f"{atlas.name}/{table.name}" for atlas in known.atlases for table in atlas.layout.tables]
    sets = [each.name for each in gene_sets.collections(ctx)]
    for what, names in {"Atlas tables": tables, "Cohorts": known.cohorts, "Gene sets of graphs": sets}.items():
        lines += [f"{what}: {some(names)}."] if names else []
    return "\n".join(lines) or "There are no data sets, and no file is attached."


def _columns(ctx: Context, layout: Layout) -> Iterator[str]:
    for column in layout.columns[:_MOST_COLUMNS]:
        line = f"- {column.say()}{', a quantity' if column.numeric else ''}. {column.description}"
        if column.comparable and not ctx.private_rows:
            line += f" Levels: {some(f'{column.say(level)} n={n}' for level, n in column.sizes.items())}."
            line += f" The usual reference is {column.reference}." if column.reference else ""
        yield line
