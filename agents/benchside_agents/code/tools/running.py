"""From code and its inputs to results that say how they were made."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from benchside import Chart, Context, Query, Table
from benchside_agents.code.sandbox import interpreter, outputs
from benchside_agents.code.sandbox.failures import Failed
from benchside_agents.code.sandbox.limits import Limits
from benchside_agents.code.sandbox.outputs import Output
from benchside_agents.code.sandbox.script import REPLAY_PRELUDE, Script
from benchside_agents.code.tools import inputs as given
from benchside_agents.code.tools.inputs import Input


@dataclass
class Made:
    results: list[Table]
    printed: str
    empty: int
    """How many tables and charts had no rows."""


def run(ctx: Context, script: Script, inputs: Sequence[Input], method: str) -> Made:
    limits = Limits.of(ctx)
    given.check_size(inputs, limits)
    ctx.progress("Running the code")
    try:
        ran = interpreter.run(ctx, script, {one.label: one.rows() for one in inputs}, limits)
        if ctx.private_rows:
            _check_headings(script, inputs, ran.outputs)
        text = script.ending_in_table() if any(output.last for output in ran.outputs) else script.code
        refs = {one.label: one.ref.model_dump(exclude_none=True) for one in inputs}
        queries = [
            Query(language="python", text=text, parameters={"inputs": refs, "prelude": REPLAY_PRELUDE, "output": n})
            for n in range(len(ran.outputs))
        ]
        pairs = zip(ran.outputs, queries, strict=True)
        results = [_result(output, inputs, query, method) for output, query in pairs if output.columns]
    except Failed as failed:
        columns = [f"{one.label} has the columns {', '.join(map(repr, one.columns))}."[:2000] for one in inputs]
        raise failed.problem(script.code, columns) from None
    return Made(results, ran.printed, len(ran.outputs) - len(results))


def _check_headings(script: Script, inputs: Sequence[Input], made: Sequence[Output]) -> None:
    """A model is told a table's column names even when its rows are private, and a pivot puts values there."""
    names = {name for output in made for name in output.columns}.difference(*(one.columns for one in inputs))
    if not all(map(script.spells, names)):
        raise Failed(
            "Rows are private here, so a column's name must be an input's, or be written out in the code. "
            "Keep values in cells, with one row for each."
        )


def _result(output: Output, inputs: Sequence[Input], query: Query, method: str) -> Table:
    output.title = output.title[:200]
    title = output.title or " from ".join(filter(None, ["Computed", " and ".join(one.says for one in inputs)]))
    details: dict[str, Any] = {"title": title, "source": given.source(inputs), "query": query, "method": method}
    if output.drawing:
        # With no entities, "those genes" goes on meaning the table, and not just the genes that could be drawn.
        return Chart(output.columns, output.rows, spec=outputs.spec(output, output.drawing), **details)
    return Table(output.columns, output.rows, entities=given.entities(inputs, output), **details)
