"""Finds and checks pipelines: each is a folder with a workflow and a manifest, looked at anew on every call."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from string import Formatter

import yaml
from pydantic import ValidationError

from benchside import BadSettings, Context, NotFound, runs
from benchside.wording import explain
from benchside_agents.pipeline.manifest import CONDITION, RESERVED, SMALLER_GROUP, TABLE, Output, Pipeline

logger = logging.getLogger(__name__)
FOLDER = Path(__file__).with_name("pipelines")
MANIFEST = "pipeline.yaml"
RUN = ("run", "start", "launch", "perform", "execute", "submit", "compute", "carry out", "identify", "test", "use")
PIPELINE = ("pipeline", "workflow", "analysis", "analyses", "analyse", "analyze")
"""These and RUN are how users speak of any pipeline, so they say nothing of which one is meant."""
_FACTS = {
    "contrast": ("factor", "test", "reference", "groups"),
    "design": ("design", "adjustment", "unadjusted"),
}


@dataclass
class Catalogue:
    pipelines: list[Pipeline] = field(default_factory=list)
    faults: dict[Path, str] = field(default_factory=dict)
    """Why a folder gives no pipeline."""

    def find(self, name: str) -> Pipeline:
        wanted = _plain(name)
        found = [each for each in self.pipelines if _plain(each.name) == wanted] or [
            each for each in self.pipelines if wanted in map(_plain, each.names)
        ]
        if len(found) == 1:
            return found[0]
        for folder, fault in self.faults.items():
            if _plain(folder.name) == wanted:
                raise BadSettings(f"The pipeline {folder.name} cannot be used. {fault}")
        there = ", ".join(each.name for each in found or self.pipelines)
        raise NotFound(
            f"There is {'more than one' if found else 'no'} pipeline called “{name[:100]}”. There is: {there}."
        )


def _plain(name: str) -> str:
    return name.casefold().replace("_", "-")


def load(folder: Path) -> Pipeline:
    """Raises BadSettings, which names the file and the field."""
    file = folder / MANIFEST
    try:
        pipeline = _parse(file, file.read_bytes())
    except OSError as error:
        raise BadSettings(f"{file}: {error.strerror}.") from None
    if fault := next(_missing_files(pipeline), None):
        raise BadSettings(f"{file}: {fault}.")
    return pipeline


@lru_cache(maxsize=256)
def _parse(file: Path, content: bytes) -> Pipeline:
    try:
        declared = yaml.safe_load(content)
        if not isinstance(declared, dict):
            raise BadSettings(f"{file}: it must hold fields, at least name, description and outputs.")
        pipeline = Pipeline.model_validate(declared, context=file.parent)
    except ValidationError as error:
        raise BadSettings(f"{file}: {explain(error).replace('Value error, ', '')}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadSettings(f"{file}{line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadSettings(f"{file}: it is not YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    if fault := next(_faults(pipeline), None):
        raise BadSettings(f"{file}: {fault}.")
    return pipeline


def read(folders: Sequence[Path] = ()) -> Catalogue:
    """The shipped pipelines, then those in these folders. Of two with one name, the first stays."""
    found, roots = Catalogue(), [FOLDER, *folders]
    found.faults = {root: f"{root}, in BENCHSIDE_PIPELINES, is no folder." for root in folders if not root.is_dir()}
    for folder in dict.fromkeys(folder for root in roots for folder in _folders(root.absolute())):
        try:
            pipeline = load(folder)
            if taken := next((each for each in found.pipelines if each.name == pipeline.name), None):
                raise BadSettings(f"{folder / MANIFEST}: name: {pipeline.name} is taken by {taken.folder}.")
            found.pipelines.append(pipeline)
        except BadSettings as fault:
            found.faults[folder] = str(fault)
    for text in found.faults.values():
        _log_once(text)
    return found


def _folders(root: Path) -> list[Path]:
    """A folder with only a Snakefile counts, so that a forgotten manifest is reported."""
    if os.access(root / MANIFEST, os.F_OK):
        return [root]
    marked = {file.parent for name in (MANIFEST, "pipeline.yml", "Snakefile") for file in root.glob(f"*/{name}")}
    return sorted(folder for folder in marked if not folder.name.startswith("."))


@lru_cache(maxsize=256)
def _log_once(fault: str) -> None:
    logger.warning("A pipeline cannot be used. %s", fault)


def pipelines(ctx: Context) -> list[Pipeline]:
    return read(runs.folders(ctx)).pipelines


def find(ctx: Context, name: str) -> Pipeline:
    return read(runs.folders(ctx)).find(name)


def _missing_files(pipeline: Pipeline) -> Iterator[str]:
    if pipeline.engine is None and not any((pipeline.folder / name).is_file() for name in runs.SNAKEFILES):
        yield "there is no Snakefile beside it"
    for number, output in enumerate(pipeline.outputs):
        if output.spec and not (pipeline.folder / output.spec).is_file():
            yield f"outputs.{number}.spec: there is no file {output.spec} beside it"


def _faults(pipeline: Pipeline) -> Iterator[str]:
    """Where the fields of a manifest disagree. Each fault starts with its field."""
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
