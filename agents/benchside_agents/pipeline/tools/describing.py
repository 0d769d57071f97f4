"""Tools that say which pipelines and data sets there are, what suits a purpose, and what a parameter means."""

from collections.abc import Iterator
from operator import mul
from typing import Any

from benchside import Answer, Context, Offer, Table, escape, files, runs
from benchside.files import DataSet
from benchside.reader import grammar, words
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.inputs import origins
from benchside_agents.pipeline.inputs.origins import suited
from benchside_agents.pipeline.manifest import Parameter, Pipeline
from benchside_agents.pipeline.plans import design

# A cosine similarity, above which a pipeline is worth naming as the nearest.
_NEAR = 0.5


def list_pipelines(ctx: Context, about: str | None = None) -> Answer:
    """List the pipelines. It says what each needs. `about` searches them for a purpose, such as "pathway analysis"."""
    found = catalogue.read(runs.folders(ctx))
    shown, lines = found.pipelines, list[str]()
    if about:
        topic = f"“{escape(about[:200])}”"
        if shown := [each for each in found.pipelines if _mentions(each, about)]:
            lines.append(f"For {topic}: {', '.join(f'**{escape(each.title)}**' for each in shown)}.")
        elif shown := _nearest(ctx, found.pipelines, about):
            lines.append(f"No pipeline's description mentions {topic}. The nearest is **{escape(shown[0].title)}**.")
        else:
            shown = found.pipelines
            lines.append(f"No pipeline here is for {topic}. These are all that there are.")
    lines += [f"**{escape(folder.name)}** cannot be used. {escape(fault)}" for folder, fault in found.faults.items()]
    data = files.datasets(ctx)
    rows = [
        [each.name, each.description, ", ".join(each.needs), ", ".join(d.name for d in data if suited(each, d))]
        for each in shown
    ]
    return Answer("\n\n".join(lines), Table(["pipeline", "description", "needs", "data sets"], rows, title="Pipelines"))


def _stems(text: str) -> set[str]:
    return {word.stem for word in words.split(text.replace("-", " ")) if word.folded not in grammar.FILLER}


def _mentions(pipeline: Pipeline, about: str) -> bool:
    wanted = _stems(about) - _stems(" ".join([*catalogue.PIPELINE, *catalogue.RUN, "doing", "data"]))
    own = _stems(" ".join([*pipeline.names, *pipeline.subjects, pipeline.description]))
    return bool(wanted) and wanted <= own


def _nearest(ctx: Context, pipelines: list[Pipeline], about: str) -> list[Pipeline]:
    texts = [(each, text) for each in pipelines for text in (each.description, *each.names[1:])]
    asked, *vectors = ctx.embed([about[:500], *(text for _, text in texts)])
    scores = [sum(map(mul, asked, vector)) for vector in vectors]
    return [texts[scores.index(max(scores))][0]] if max(scores, default=0) >= _NEAR else []


def describe_pipeline(ctx: Context, pipeline: str, parameter: str | None = None) -> Answer | str:
    """Say what a pipeline does and list its inputs and parameters, or explain one of them."""
    found = catalogue.find(ctx, pipeline)
    return _part(found, parameter) if parameter else _whole(found)


def _whole(pipeline: Pipeline) -> Answer:
    rows: list[list[Any]] = [
        [name, f"input: {spec.kind}", "optional" if spec.optional else None, spec.description]
        for name, spec in pipeline.inputs.items()
    ]
    rows += [
        [name, " or ".join(spec.choices) or spec.type, _default(spec), spec.description]
        for name, spec in pipeline.parameters.items()
    ]
    lines = [f"**{escape(pipeline.title)}**. {escape(pipeline.description)}"]
    lines += [f"Its steps: {escape('; '.join(pipeline.steps.values()))}."] if pipeline.steps else []
    lines.append(f"It makes {escape(', '.join(output.file for output in pipeline.outputs))}.")
    table = Table(["parameter", "type", "default", "description"], rows, title=f"Parameters of {pipeline.name}")
    return Answer("\n\n".join(lines), *([table] if rows else []))


def _default(spec: Parameter) -> Any:
    return "optional" if spec.default is None and spec.optional else spec.default


def _part(pipeline: Pipeline, wanted: str) -> str:
    known = {name: spec.words for name, spec in (pipeline.inputs | pipeline.parameters).items()}
    name = design.match(wanted, known, f"an input or a parameter of {pipeline.name}")
    opening = f"**{escape(name)}**, in {escape(pipeline.title)}:"
    if given := pipeline.inputs.get(name):
        columns = f"It needs the columns {', '.join(given.columns)}." if given.columns else ""
        return f"{opening} {escape(' '.join(filter(None, [given.description, columns])) or 'an input.')}"
    spec = pipeline.parameters[name]
    limits = [
        f"{word} {limit:g}" for word, limit in (("from", spec.minimum), ("up to", spec.maximum)) if limit is not None
    ]
    facts = [
        spec.description or f"a {spec.type}.",
        f"It is one of: {', '.join(spec.choices)}." if spec.choices else "",
        f"The default is {spec.default}." if spec.default is not None else "",
        f"It may be {' '.join(limits)}." if limits else "",
    ]
    return f"{opening} {escape(' '.join(filter(None, facts)))}"


def list_datasets(ctx: Context) -> Table | str:
    """List the data sets that pipelines can run on."""
    rows = [[data.name, len(data.layout.samples), data.layout.description] for data in files.datasets(ctx)]
    if not rows:
        return "There are no data sets for pipelines to run on."
    return Table(["data set", "samples", "description"], rows, title="Data sets for pipelines")


def describe_dataset(ctx: Context, dataset: str) -> Answer:
    """Describe a data set, and show its sample sheet."""
    data = origins.data_set(ctx, dataset)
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


def offers(ctx: Context) -> Iterator[Offer]:
    found = files.datasets(ctx)
    for pipeline in catalogue.pipelines(ctx):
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
