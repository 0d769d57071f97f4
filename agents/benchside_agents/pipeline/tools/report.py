"""Turns a finished run's files into one answer."""

import csv
import io
import json
from collections.abc import Iterator, Mapping
from typing import Any

from benchside import (
    Answer,
    Chart,
    Context,
    EntityColumn,
    File,
    Job,
    Problem,
    Query,
    Source,
    Subset,
    Table,
    escape,
    files,
)
from benchside_agents.pipeline.manifest import TABLE, Output
from benchside_agents.pipeline.plans.plan import Plan

MISSING = ("", "NA")


def remember(plan: Plan) -> dict[str, Any]:
    """All that the answer needs of the plan. By the time the run ends, its data or its pipeline may have changed."""
    pipeline = plan.pipeline
    return {
        "pipeline": pipeline.name,
        "arguments": plan.arguments,
        "facts": plan.facts,
        "source": plan.source.model_dump(),
        "namespace": plan.namespace,
        "subsets": {o.file: [each.model_dump() for each in plan.subsets(o)] for o in pipeline.outputs},
        "summary": pipeline.summary,
        "method": pipeline.method,
        "version": pipeline.version,
        "outputs": [output.model_dump(mode="json") for output in pipeline.outputs],
        "specs": {o.spec: (pipeline.folder / o.spec).read_text("utf-8") for o in pipeline.outputs if o.spec},
    }


def answer(ctx: Context, job: Job) -> Answer:
    facts = job.data["facts"] | (job.result.get("summary") or {})
    artifacts, faults = [], []
    for output in map(Output.model_validate, job.data["outputs"]):
        key = f"{job.result['folder']}/{output.file}"
        if not files.exists(ctx, key):
            faults += [] if output.optional else [f"The run did not make {escape(output.file)}."]
            continue
        try:
            artifacts.append(_artifact(ctx, key, output, job, facts))
        except Problem as problem:
            # Hours of work must not be lost to one bad cell.
            faults.append(f"{escape(output.file)} is given as a file, since {escape(problem)}")
            artifacts.append(_file(key, output, job, facts))
    text = _filled(job.data["summary"], {name: _markdown(value) for name, value in facts.items()})
    return Answer("\n\n".join([text or f"The run of {job.data['pipeline']} has finished.", *faults]), *artifacts)


def _artifact(ctx: Context, key: str, output: Output, job: Job, facts: Mapping[str, Any]) -> Table | File:
    if output.media_type != TABLE:
        return _file(key, output, job, facts)
    # Read through once, since a fault that is found while the rows are stored would fail the whole answer.
    for _ in _rows(ctx, key, output):
        pass
    rows = _rows(ctx, key, output)
    details: dict[str, Any] = {
        "title": _filled(output.title, facts),
        "source": Source.model_validate(job.data["source"]),
        "query": _provenance(job),
        "method": _method(job, facts),
        "ranking": output.ranking,
    }
    header = next(rows)
    subsets = map(Subset.model_validate, job.data["subsets"][output.file])
    details["subsets"] = [each for each in subsets if all(column in header for column, _, _ in each.where)]
    if named := output.entities:
        namespace = named.namespace or job.data["namespace"]
        details["entities"] = [EntityColumn(**named.model_dump() | {"namespace": namespace})]
    if output.spec:
        return Chart(header, rows, spec=_titled(json.loads(job.data["specs"][output.spec]), facts), **details)
    return Table(header, rows, **details)


def _file(key: str, output: Output, job: Job, facts: Mapping[str, Any]) -> File:
    name, source = output.file.rpartition("/")[2], Source.model_validate(job.data["source"])
    return files.download(key, name, output.media_type, title=_filled(output.title, facts), source=source)


def _provenance(job: Job) -> Query:
    arguments = {name: value for name, value in job.data["arguments"].items() if value is not None}
    recorded = {name: job.result[name] for name in ("sha256", "versions") if name in job.result}
    return Query(
        language="pipeline",
        text="\n".join([job.data["pipeline"], *(f"{name} = {value}" for name, value in arguments.items())]),
        parameters={**arguments, "run": job.id, **recorded},
    )


def _method(job: Job, facts: Mapping[str, Any]) -> str:
    """The manifest's words, if it has any. The parameters themselves are in the query."""
    name = f"the {job.data['pipeline']} pipeline (version {job.data['version']})"
    versions = ", ".join(f"{tool} {version}" for tool, version in (job.result.get("versions") or {}).items())
    if not job.data["method"]:
        return f"The data were analysed with {name}{f', using {versions}' if versions else ''}."
    said = " ".join(_filled(job.data["method"], facts).split())
    return f"{said} This was run as {name}{f', with {versions}' if versions else ''}."


def _markdown(value: Any) -> Any:
    """A list becomes bullets, in a paragraph of their own."""
    if isinstance(value, list):
        return "\n" + "".join(f"\n- {escape(item)}" for item in value) if value else ""
    if isinstance(value, str):
        return " " * value.startswith(" ") + escape(value)
    return value


def _filled(template: str, facts: Mapping[str, Any]) -> str:
    """A template that names a value which the run did not give is shown as it is written."""
    try:
        return template.format_map(facts)
    except (LookupError, AttributeError, TypeError, ValueError):
        return template


def _titled(spec: Any, facts: Mapping[str, Any]) -> Any:
    """Only titles are filled in: elsewhere in a specification, users' text could be read as an expression."""
    if isinstance(spec, list):
        return [_titled(part, facts) for part in spec]
    if not isinstance(spec, dict):
        return spec
    return {
        name: _filled(part, facts) if name == "title" and isinstance(part, str) else _titled(part, facts)
        for name, part in spec.items()
    }


def _rows(ctx: Context, key: str, output: Output) -> Iterator[list[Any]]:
    """The header, then each row."""
    with files.open(ctx, key) as stored:
        reader = csv.reader(io.TextIOWrapper(stored, encoding="utf-8-sig", newline=""), delimiter="\t")
        try:
            header = next(reader, [])
            _check(header, output)
            yield header
            kinds = [_number if name in output.numbers else _text for name in header]
            for row in filter(None, reader):
                if len(row) != len(header):
                    raise Problem(f"its line {reader.line_num} has {len(row)} cells for {len(header)} columns.")
                yield [kind(cell) for kind, cell in zip(kinds, row, strict=True)]
        except (UnicodeDecodeError, csv.Error) as error:
            raise Problem(f"it is not tab-separated UTF-8 text: {error}.") from None


def _check(header: list[str], output: Output) -> None:
    if not header or len(set(header)) < len(header):
        raise Problem("its first line does not give each column a name of its own.")
    for column in (output.entities.id_column, output.entities.name_column) if output.entities else ():
        if column and column not in header:
            raise Problem(f"it has no column {column}.")


def _text(cell: str) -> str | None:
    return cell or None


def _number(cell: str) -> float | None:
    if cell in MISSING:
        return None
    try:
        return int(cell) if cell.isdecimal() else float(cell)
    except ValueError:
        raise Problem(f"a column of numbers holds “{cell[:40]}”.") from None
