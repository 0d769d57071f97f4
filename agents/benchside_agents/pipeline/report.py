"""Turns a finished run's files into one answer."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from benchside import Answer, EntityColumn, File, Job, Query, Source, Table, escape
from benchside.ports import Files
from benchside.sdk.results import Stored
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.catalogue import Output
from benchside_agents.pipeline.plan import Plan

TABLE = "text/tab-separated-values"


def remember(plan: Plan) -> dict[str, Any]:
    """What the answer needs of the plan. By the time the run ends, the data set may have been replaced."""
    return {
        "pipeline": plan.pipeline.name,
        "arguments": plan.arguments,
        "facts": plan.facts,
        "source": plan.data.source.cite().model_dump(),
        "namespace": plan.data.layout.namespace,
    }


def answer(files: Files, job: Job) -> Answer:
    pipeline = catalogue.find(job.data["pipeline"])
    facts = job.data["facts"] | job.result["summary"]
    source = Source.model_validate(job.data["source"])
    query = Query(
        language="snakemake",
        text="\n".join([pipeline.name, *(f"{name} = {value}" for name, value in job.data["arguments"].items())]),
        parameters={
            **job.data["arguments"],
            "run": job.id,
            "sha256": job.result["sha256"],
            "versions": job.result["versions"],
        },
    )
    artifacts: list[Table | File] = []
    for output in pipeline.outputs:
        key, title = f"{job.result['folder']}/{output.file}", output.title.format_map(facts)
        if output.media_type != TABLE:
            artifacts.append(File(output.file, Stored(key), output.media_type, title=title, source=source))
            continue
        rows = _rows(files, key, output)
        named = (
            [EntityColumn(**output.entities.model_dump(), namespace=job.data["namespace"])] if output.entities else []
        )
        artifacts.append(
            Table(next(rows), rows, title=title, source=source, query=query, entities=named, ranking=output.ranking)
        )
    safe = {name: escape(value) if isinstance(value, str) else value for name, value in facts.items()}
    return Answer(pipeline.summary.format_map(safe), *artifacts)


def _rows(files: Files, key: str, output: Output) -> Iterator[list[Any]]:
    """The header, then each row."""
    with files.open(key) as stored:
        reader = csv.reader(io.TextIOWrapper(stored, encoding="utf-8", newline=""), delimiter="\t")
        header = next(reader)
        yield header
        kinds = [float if name in output.numbers else str for name in header]
        for row in reader:
            yield [kind(cell) if cell else None for kind, cell in zip(kinds, row, strict=True)]
