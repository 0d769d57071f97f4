"""The Pipeline agent's tools. Each pipeline's manifest gives it a run tool with typed parameters."""

from collections.abc import Iterator
from datetime import UTC
from pathlib import Path
from typing import Any

from benchside import Agent, Answer, Ask, Context, Job, JobEvent, Offer, Preview, Table, Wait, escape, ids
from benchside.sdk.tool import Tool
from benchside_agents.pipeline import catalogue, datasets, design, plan, proposals, report
from benchside_agents.pipeline.catalogue import Pipeline
from benchside_agents.pipeline.datasets import DataSet

agent = Agent(
    "pipeline",
    "Runs analysis pipelines, such as differential expression, on data sets of counts, and reports on the runs",
    prompt=Path(__file__).with_name("prompt.md"),
)
agent._proposes(proposals.propose)

STATES = {
    "QUEUED": "queued",
    "INITIALIZING": "starting",
    "RUNNING": "running",
    "COMPLETE": "finished",
    "EXECUTOR_ERROR": "failed",
    "SYSTEM_ERROR": "failed",
    "CANCELED": "cancelled",
}


def _run_tool(pipeline: Pipeline) -> Tool:
    def preview(ctx: Context, **arguments: Any) -> Preview | Ask:
        made = plan.make(ctx, pipeline, arguments)
        return made if isinstance(made, Ask) else made.preview()

    def run(ctx: Context, **arguments: Any) -> Wait | Ask:
        made = plan.make(ctx, pipeline, arguments)
        if isinstance(made, Ask):
            return made
        job = ctx._launch(made.heading, "benchside_agents.pipeline.engine:run", made.payload())
        text = "The run is submitted. You can go on asking, or leave: the result will appear in this thread."
        return Wait(job, "finished", text=text, data=report.remember(made))

    return Tool(
        pipeline.tool,
        pipeline.description,
        run,
        pipeline.arguments(),
        effect="compute",
        yields=tuple(pipeline.yields),
        previewer=preview,
    )


agent.tools.update({pipeline.tool: _run_tool(pipeline) for pipeline in catalogue.pipelines()})


@agent.continuation
def finished(ctx: Context, job: Job) -> Answer:
    return report.answer(ctx._platform.files, job)


@agent.tool()
def list_pipelines(ctx: Context) -> Table:
    """List the pipelines, and the data sets that each can run on."""
    found = datasets.visible(ctx)
    rows = [
        [pipeline.name, pipeline.description, ", ".join(data.name for data in found if plan.suited(pipeline, data))]
        for pipeline in catalogue.pipelines()
    ]
    return Table(["pipeline", "description", "data sets"], rows, title="Pipelines")


@agent.tool()
def describe_pipeline(ctx: Context, pipeline: str) -> Answer:
    """Say what a pipeline does, and list its inputs and parameters."""
    found = catalogue.find(pipeline)
    rows: list[list[Any]] = [[name, "data set", None, found.inputs[name].description] for name in found.needs]
    rows += [[name, spec.type, spec.default, spec.description] for name, spec in found.parameters.items()]
    return Answer(
        f"**{found.title}**. {found.description}\n\nIts steps: {'; '.join(found.steps.values()).lower()}.",
        Table(["parameter", "type", "default", "description"], rows, title=f"Parameters of {found.name}"),
    )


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


@agent.tool()
def run_status(ctx: Context) -> Answer | str:
    """Say how the pipeline runs of this thread are going."""
    jobs = ctx._platform.db.all(
        "SELECT title, event, created_at FROM jobs WHERE thread = %s AND agent = %s ORDER BY created_at DESC",
        [ids.parse(ctx.thread), agent.name],
    )
    if not jobs:
        return "No run has been started in this thread."
    rows = []
    for job in jobs:
        event = JobEvent.model_validate(job["event"])
        done = f"{sum(step.state == 'done' for step in event.steps)} of {len(event.steps)}" if event.steps else None
        submitted = f"{job['created_at'].astimezone(UTC):%Y-%m-%d %H:%M} UTC"
        rows.append([job["title"], STATES[event.state], done, event.message, submitted])
    return Answer(
        f"{'The run' if len(rows) == 1 else f'The latest of {len(rows)} runs'} in this thread: **{rows[0][1]}**.",
        Table(["run", "state", "steps done", "message", "submitted"], rows, title="Runs in this thread"),
    )


@agent.briefing
def briefing(ctx: Context) -> str:
    lines = []
    for data in datasets.visible(ctx):
        lines.append(f"Data set {data.name}, {len(data.layout.samples)} samples: {data.layout.description}")
        for column in data.layout.columns:
            line = f"- {column.say()}{', a quantity' if column.numeric else ''}. {column.description}"
            if column.comparable and not ctx._private_rows:
                line += f" Levels: {design.listing(f'{column.say(level)} n={n}' for level, n in column.sizes.items())}."
                line += f" The usual reference is {column.reference}." if column.reference else ""
            lines.append(line)
    return "\n".join(lines) or "There are no data sets."


@agent.offers
def offers(ctx: Context) -> Iterator[Offer]:
    found = datasets.visible(ctx)
    for pipeline in catalogue.pipelines():
        examples = [_example(pipeline, data) for data in found if plan.suited(pipeline, data)]
        yield Offer(pipeline.title, pipeline.description, examples[:3])
    for data in found:
        credit = " ".join(filter(None, [data.source.credit, data.source.licence]))
        yield Offer(data.name, data.layout.description, [f"Show the samples in {data.name}"], credit)


def _example(pipeline: Pipeline, data: DataSet) -> str:
    text = f"Run {pipeline.title.lower()} on {data.name}"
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
