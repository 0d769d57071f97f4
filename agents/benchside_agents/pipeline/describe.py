"""Answers questions about the catalogue: what there is, what suits a purpose, and what a parameter means."""

from operator import mul
from typing import Any

from benchside import Answer, Context, Table, escape
from benchside.reader import grammar, words
from benchside_agents.pipeline import catalogue, datasets, design
from benchside_agents.pipeline.manifest import Parameter, Pipeline
from benchside_agents.pipeline.reader.running import PIPELINE, RUN
from benchside_agents.pipeline.reader.sources import suited

# A cosine similarity, above which a pipeline is worth naming as the nearest.
_NEAR = 0.5


def listing(ctx: Context, about: str | None) -> Answer:
    found = catalogue.read(ctx._platform.settings)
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
    data = datasets.visible(ctx)
    rows = [
        [each.name, each.description, ", ".join(each.needs), ", ".join(d.name for d in data if suited(each, d))]
        for each in shown
    ]
    return Answer("\n\n".join(lines), Table(["pipeline", "description", "needs", "data sets"], rows, title="Pipelines"))


def _stems(text: str) -> set[str]:
    return {word.stem for word in words.split(text.replace("-", " ")) if word.folded not in grammar.FILLER}


def _mentions(pipeline: Pipeline, about: str) -> bool:
    wanted = _stems(about) - _stems(" ".join([*PIPELINE, *RUN, "doing", "data"]))
    own = _stems(" ".join([*pipeline.names, *pipeline.subjects, pipeline.description]))
    return bool(wanted) and wanted <= own


def _nearest(ctx: Context, pipelines: list[Pipeline], about: str) -> list[Pipeline]:
    texts = [(each, text) for each in pipelines for text in (each.description, *each.names[1:])]
    asked, *vectors = ctx._platform.embedder.embed([about[:500], *(text for _, text in texts)])
    scores = [sum(map(mul, asked, vector)) for vector in vectors]
    return [texts[scores.index(max(scores))][0]] if max(scores, default=0) >= _NEAR else []


def whole(pipeline: Pipeline) -> Answer:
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


def part(pipeline: Pipeline, wanted: str) -> str:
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
