"""A run's checked inputs, kept so that a rerun reads the same files after their sources have changed or gone."""

import hashlib
from collections.abc import Iterable
from typing import Any, NoReturn

from pydantic import BaseModel

from benchside import Context, Problem, Source, files
from benchside.files import Layout
from benchside.runs import Record
from benchside_agents.pipeline.inputs.frozen import Frozen
from benchside_agents.pipeline.inputs.gather import Inputs
from benchside_agents.pipeline.inputs.origins import Origin
from benchside_agents.pipeline.inputs.samples import Samples
from benchside_agents.pipeline.manifest import Pipeline
from benchside_agents.pipeline.plans.plan import Plan


class Snapshot(BaseModel):
    forms: dict[str, dict[str, Any]]
    """What the manifest asked of each file."""
    files: dict[str, Frozen]
    origins: dict[str, tuple[str, Source]]
    says: dict[str, str]
    arguments: dict[str, Any]
    cohort: str
    sheet: Layout | None


def _forms(pipeline: Pipeline, names: Iterable[str]) -> dict[str, dict[str, Any]]:
    wanted = {*names, *pipeline.needs}
    asked = {"kind", "columns", "extension"}
    return {name: spec.model_dump(include=asked) for name, spec in pipeline.inputs.items() if name in wanted}


def keep(ctx: Context, made: Plan) -> str:
    """Its key in file storage. A sample sheet may be large, so it is not in the run's row."""
    inputs = made.inputs
    snapshot = Snapshot(
        forms=_forms(made.pipeline, inputs.files),
        files=inputs.files,
        origins={name: (origin.name, origin.source) for name, origin in inputs.origins.items()},
        says=inputs.says,
        arguments=inputs.arguments,
        cohort=inputs.cohort,
        sheet=inputs.samples.layout if inputs.samples else None,
    )
    content = snapshot.model_dump_json().encode()
    return files.put(ctx, f"{hashlib.sha256(content).hexdigest()}.snapshot", content)


def check_own(record: Record) -> None:
    if not record.details.snapshot:
        raise Problem(f"{record.run.name} was started by another agent, which alone can show or repeat it.")


def read(ctx: Context, record: Record) -> Snapshot:
    check_own(record)
    if not all(files.exists(ctx, key) for key in [record.details.snapshot, *record.input_keys]):
        raise Problem(f"The inputs of {record.run.name} are gone: they go with the thread that first gave them.")
    with files.open(ctx, record.details.snapshot) as stored:
        return Snapshot.model_validate_json(stored.read())


def restore(ctx: Context, record: Record, pipeline: Pipeline) -> Inputs:
    kept = read(ctx, record)
    if _forms(pipeline, kept.files) != kept.forms:
        raise Problem(f"{pipeline.name} no longer takes the inputs that it took for {record.run.name}. Start it anew.")
    origins = {
        name: Origin(kept.arguments.get(name), "", called, kept.says.get(name, called), source, _frozen)
        for name, (called, source) in kept.origins.items()
    }
    samples = Samples(kept.sheet) if kept.sheet else None
    return Inputs(origins, kept.files, kept.says, kept.arguments, samples, kept.cohort)


def _frozen() -> NoReturn:
    raise Problem("A rerun reads its earlier run's files, never their sources.")
