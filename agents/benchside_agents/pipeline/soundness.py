"""Checks that a manifest's fields agree with each other and with its folder. Each fault starts with its field."""

import re
from collections.abc import Iterator
from string import Formatter

from benchside.data.runs.order import SNAKEFILES
from benchside_agents.pipeline.manifest import CONDITION, RESERVED, SMALLER_GROUP, TABLE, Output, Pipeline

_FACTS = {
    "contrast": ("factor", "test", "reference", "groups"),
    "design": ("design", "adjustment", "unadjusted"),
}


def missing_files(pipeline: Pipeline) -> Iterator[str]:
    if pipeline.engine is None and not any((pipeline.folder / name).is_file() for name in SNAKEFILES):
        yield "there is no Snakefile beside it"
    for number, output in enumerate(pipeline.outputs):
        if output.spec and not (pipeline.folder / output.spec).is_file():
            yield f"outputs.{number}.spec: there is no file {output.spec} beside it"


def faults(pipeline: Pipeline) -> Iterator[str]:
    if pipeline.name == "status":
        yield "name: `status` is taken"
    yield from _inputs(pipeline)
    yield from _parameters(pipeline)
    yield from _template("heading", pipeline.heading, _facts(pipeline))
    yield from _template("summary", pipeline.summary, None)
    yield from _template("method", pipeline.method, None)
    for label, text in pipeline.plan.items():
        if (only := CONDITION.search(label)) and only[1] not in pipeline.parameters:
            yield f"plan.{label}: there is no parameter {only[1]}"
        yield from _template(f"plan.{label}", text, _facts(pipeline))
    for number, output in enumerate(pipeline.outputs):
        yield from _output(pipeline, f"outputs.{number}", output)


def _facts(pipeline: Pipeline) -> set[str]:
    return {
        *("dataset", "dataset_title", "dataset_version", "samples"),
        *pipeline.parameters,
        *(f"{name}_{fact}" for name in pipeline.inputs for fact in ("from", "rows")),
        *(fact for kind, facts in _FACTS.items() if pipeline.parameter(kind) for fact in facts),
    }


def _template(where: str, text: str, known: set[str] | None) -> Iterator[str]:
    try:
        names = [re.split(r"[.\[]", name)[0] for _, name, _, _ in Formatter().parse(text) if name is not None]
    except ValueError as error:
        yield f"{where}: {error}. Write a brace that is meant as text twice"
        return
    for name in names:
        if known is not None and name not in known:
            yield f"{where}: {{{name}}} is none of {', '.join(sorted(known))}"


def _inputs(pipeline: Pipeline) -> Iterator[str]:
    for name, spec in pipeline.inputs.items():
        if name in RESERVED or name in pipeline.parameters:
            yield f"inputs.{name}: this name is taken"
        if spec.kind in ("counts", "samples", "gene_names") and pipeline.input(spec.kind) != name:
            yield f"inputs.{name}.kind: only one input may be of the kind {spec.kind}"
        if spec.extension and spec.kind != "file":
            yield f"inputs.{name}.extension: only the kind `file` has one"
        if spec.columns and spec.kind not in ("table", "genes", "samples"):
            yield f"inputs.{name}.columns: only the kinds `table`, `genes` and `samples` have them"
        part = pipeline.inputs.get(spec.whole_of or "")
        if spec.whole_of and not (part and part.kind == spec.kind == "genes" and spec.optional and not part.whole_of):
            yield f"inputs.{name}.whole_of: this must be an optional `genes` input, and name another of that kind"


def _parameters(pipeline: Pipeline) -> Iterator[str]:
    for name, spec in pipeline.parameters.items():
        where, sheet = f"parameters.{name}", pipeline.input("samples")
        if name in RESERVED:
            yield f"{where}: this name is taken"
        if spec.type in _FACTS and pipeline.parameter(spec.type) != name:
            yield f"{where}.type: only one parameter may be a {spec.type}"
        if spec.type in _FACTS and sheet not in pipeline.needs:
            yield f"{where}.type: a {spec.type} needs an input of the kind `samples` that is not optional"
        owner = pipeline.inputs.get(spec.of or sheet or "")
        if spec.type == "column" and not (owner and owner.kind in ("samples", "table", "genes")):
            yield f"{where}.of: a column belongs to an input of the kind `samples`, `table` or `genes`"
        if spec.default == SMALLER_GROUP and spec.type == "integer" and not pipeline.parameter("contrast"):
            yield f"{where}.default: `{SMALLER_GROUP}` needs a contrast"
        for needed in (each.partition(".")[0] for listed in spec.requires.values() for each in listed):
            if needed not in pipeline.inputs:
                yield f"{where}.requires: there is no input {needed}"


def _output(pipeline: Pipeline, where: str, output: Output) -> Iterator[str]:
    yield from _template(f"{where}.title", output.title, None)
    if output.media_type != TABLE and (output.spec or output.entities or output.subsets or output.numbers):
        yield f"{where}.file: only a tab-separated table has numbers, entities, subsets or a spec"
    for name, subset in output.subsets.items():
        yield from _template(f"{where}.subsets.{name}.says", subset.says, _facts(pipeline))
        for column, sign, value in subset.where:
            parameter = pipeline.parameters.get(str(value))
            number = isinstance(value, float) or (parameter and parameter.type in ("integer", "number"))
            if number and column not in output.numbers:
                yield f"{where}.subsets.{name}.where: {column} is not among `numbers`"
            if not number and sign != "=":
                yield f"{where}.subsets.{name}.where: {value} is neither a number nor a numeric parameter"
