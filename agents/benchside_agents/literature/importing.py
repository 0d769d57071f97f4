"""The jobs that import files of papers and index them. A waiting job holds this module's path, so it stays here."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import IO

from pydantic import BaseModel

from benchside import Context, Problem, Ref
from benchside_agents.literature import formats
from benchside_agents.literature.formats.records import Record
from benchside_agents.literature.library import corpus, vectors

MOST_RECORDS = 200_000
_BATCH = 250


class _Placed(BaseModel):
    number: int
    file: str
    position: int
    record: Record


def import_files(ctx: Context, files: list[Ref], owner: str) -> None:
    """Every file is read to its end before any paper is written, so a damaged file changes nothing."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as spool:
        try:
            total = _read(ctx, files, spool)
        except Problem as problem:
            raise Problem(f"Nothing was imported. {problem}") from None
        ctx.sql("DELETE FROM literature_outcomes WHERE at < now() - interval '7 days'")
        done = {row["number"] for row in ctx.sql("SELECT number FROM literature_outcomes WHERE import = %s", [ctx.key])}
        waiting, written = (each for each in _titled_first(spool) if each.number not in done), len(done)
        while batch := list(islice(waiting, _BATCH)):
            ctx.progress(f"Adding papers: {written:,} of {total:,}")
            _write(ctx, owner, batch)
            # Each time the count doubles, or the planner would go on treating the tables as empty.
            if written.bit_length() < (written := written + len(batch)).bit_length():
                _analyse(ctx)
    index(ctx, [owner])


def index(ctx: Context, owners: list[str]) -> dict[str, int]:
    # It may have been installed since the migration.
    ctx.sql("DO $$ BEGIN CREATE EXTENSION IF NOT EXISTS vector; EXCEPTION WHEN OTHERS THEN NULL; END $$")
    count = sum(vectors.fill(ctx, owner) for owner in owners)
    _analyse(ctx)
    return {"papers": count}


def _analyse(ctx: Context) -> None:
    ctx.sql(
        """ANALYZE literature_papers, literature_identifiers, literature_references, literature_authors,
                   literature_concepts, literature_vectors"""
    )


def _read(ctx: Context, files: Sequence[Ref], spool: IO[str]) -> int:
    number = 0
    for file in files:
        name, usable, fault = ctx.artifact(file).title, False, ""
        with ctx.open(file) as content:
            for position, record in enumerate(formats.read(name, content), 1):
                ctx.progress(f"Reading {name}: record {position:,}")
                if (number := number + 1) > MOST_RECORDS:
                    raise Problem(f"One import takes up to {MOST_RECORDS:,} records. Import the files in parts.")
                if not (record.fault or record.paper.identifiers):
                    record.fault = "It has no title."
                usable, fault = usable or not record.fault, fault or record.fault
                spool.write(
                    _Placed(number=number, file=name, position=position, record=record).model_dump_json() + "\n"
                )
        if not usable:
            raise Problem(
                f"{name}: No record can be used. Record 1: {fault}" if fault else f"{name}: It has no papers."
            )
    return number


def _titled_first(spool: IO[str]) -> Iterator[_Placed]:
    """A record with no title can only add to a paper, which may come later in the files."""
    for titled in (True, False):
        spool.seek(0)
        yield from (each for each in map(_Placed.model_validate_json, spool) if bool(each.record.paper.title) == titled)


def _write(ctx: Context, owner: str, batch: Sequence[_Placed]) -> None:
    with ctx.transaction():
        outcomes = iter(corpus.add(ctx, owner, [each.record.paper for each in batch if not each.record.fault]))
        rows = []
        for each in batch:
            record = each.record
            outcome = corpus.Outcome("skipped", record.fault) if record.fault else next(outcomes)
            note = " ".join([outcome.note, *record.notes]).strip()
            rows.append(
                [each.number, each.file, each.position, outcome.kind, record.paper.title, record.paper.doi, note]
            )
        ctx.sql(
            """INSERT INTO literature_outcomes (import, number, file, record, outcome, title, doi, note)
               SELECT %s, (r ->> 0)::integer, r ->> 1, (r ->> 2)::integer, r ->> 3, r ->> 4, r ->> 5, r ->> 6
               FROM jsonb_array_elements(%s::jsonb) r ON CONFLICT DO NOTHING""",
            [ctx.key, json.dumps(rows)],
        )
