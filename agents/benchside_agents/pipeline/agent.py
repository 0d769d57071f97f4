"""The Pipeline agent's tools. Each pipeline's manifest gives it a run tool with typed parameters."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from benchside import Agent, Answer, Context, NotFound, Offer, Table, Tool, escape
from benchside.reader import Clause, Proposal
from benchside_agents.pipeline import catalogue, datasets, describe, design, proposals, runs
from benchside_agents.pipeline.briefing import briefing
from benchside_agents.pipeline.catalogue import Pipeline
from benchside_agents.pipeline.datasets import DataSet
from benchside_agents.pipeline.reader.sources import suited

agent = Agent(
    "pipeline",
    "Runs pipelines (count QC, differential expression, gene set enrichment, a lab's own) on data sets, attached "
    "files and earlier results, and reports on the runs",
    prompt=Path(__file__).with_name("prompt.md"),
)
runs.tools.register(agent)
_offered: dict[Path, tuple[Pipeline, Tool]] = {}


def _refresh(found: Sequence[Pipeline]) -> None:
    """Give each pipeline its tool. The mapping is replaced whole, since other threads may be going through it."""
    for each in found:
        if _offered.get(each.folder, (None,))[0] is not each:
            _offered[each.folder] = each, runs.submission.tool(each)
    fixed = {name: tool for name, tool in agent.tools.items() if not (name.startswith("run_") and tool.previewer)}
    agent.tools = fixed | {each.tool: _offered[each.folder][1] for each in found}


@agent.health
def _look_again(ctx: Context) -> None:
    """A folder that a lab adds or edits takes effect with the next message."""
    _refresh(catalogue.pipelines(ctx._platform.settings))


@agent.proposes
def _propose(ctx: Context, clause: Clause) -> Iterable[Proposal]:
    _look_again(ctx)
    return runs.proposals.around(proposals.propose)(ctx, clause)


@agent.refresh
def _learn(ctx: Context, tool: str) -> None:
    _look_again(ctx)
    if tool.startswith("run_") and tool not in agent.tools:
        meant = catalogue.find(tool.removeprefix("run_").replace("_", "-"), ctx._platform.settings)
        raise NotFound(f"That pipeline's name is {meant.name}.")


_refresh(catalogue.pipelines())


@agent.tool()
def list_pipelines(ctx: Context, about: str | None = None) -> Answer:
    """List the pipelines with what each needs, or search them for a purpose, such as "pathway analysis"."""
    return describe.listing(ctx, about)


@agent.tool()
def describe_pipeline(ctx: Context, pipeline: str, parameter: str | None = None) -> Answer | str:
    """Say what a pipeline does and list its inputs and parameters, or explain one of them."""
    found = catalogue.find(pipeline, ctx._platform.settings)
    return describe.part(found, parameter) if parameter else describe.whole(found)


@agent.tool()
def list_datasets(ctx: Context) -> Table | str:
    """List the data sets that pipelines can run on."""
    rows = [[data.name, len(data.layout.samples), data.layout.description] for data in datasets.visible(ctx)]
    if not rows:
        return "There are no data sets for pipelines to run on."
    return Table(["data set", "samples", "description"], rows, title="Data sets for pipelines")


@agent.tool()
def describe_dataset(ctx: Context, dataset: str) -> Answer:
    """Describe a data set, and show its sample sheet."""
    data = datasets.find(ctx, dataset)
    layout = data.layout
    lines = [f"**{escape(data.name)}** has {len(layout.samples):,} samples. {escape(layout.description)}", ""]
    lines += [f"- **{escape(each.name)}**: {escape(each.description)}" for each in layout.columns if each.description]
    sheet = Table(
        ["sample", *(column.name for column in layout.columns)],
        zip(layout.samples, *(column.values for column in layout.columns), strict=True),
        title=f"Samples of {data.name}",
        source=data.source.cite(),
    )
    return Answer("\n".join(lines), sheet)


agent.briefing(briefing)


@agent.offers
def offers(ctx: Context) -> Iterator[Offer]:
    found = datasets.visible(ctx)
    for pipeline in catalogue.pipelines(ctx._platform.settings):
        examples = [_example(pipeline, data) for data in found if suited(pipeline, data)]
        yield Offer(
            pipeline.title,
            pipeline.description,
            examples[:3] or [f"Describe the {_in_a_sentence(pipeline.title)} pipeline"],
        )
    for data in found:
        credit = " ".join(filter(None, [data.source.credit, data.source.licence]))
        yield Offer(data.name, data.layout.description, [f"Show the samples in {data.name}"], credit)


def _example(pipeline: Pipeline, data: DataSet) -> str:
    text = f"Run {_in_a_sentence(pipeline.title)} on {data.name}"
    columns = data.layout.columns
    contrast = next((each for column in columns if column.reference for each in design.contrasts(column)), None)
    if contrast is None or not pipeline.parameter("contrast"):
        return text
    test, reference = (
        (contrast.column.levels.get(level) or [level])[0] for level in (contrast.test, contrast.reference)
    )
    text += f", {test} vs {reference}"
    for column in columns if pipeline.parameter("design") else ():
        if column.comparable and design.fits([column, contrast.column]):
            return f"{text}, adjusting for {(column.words or [column.name])[0]}"
    return text


def _in_a_sentence(title: str) -> str:
    return " ".join(word.lower() if word.istitle() else word for word in title.split())
