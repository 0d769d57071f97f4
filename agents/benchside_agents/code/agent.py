"""The agent and its two tools: one runs the Python that it is given, and the other writes its own to draw a chart."""

import re
import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from benchside import Agent, Answer, Ask, Chart, Code, Context, Offer, Problem, Ref, Table, escape
from benchside_agents.code.sandbox.failures import Failed
from benchside_agents.code.sandbox.limits import MOST_CODE_CHARACTERS, Limits
from benchside_agents.code.sandbox.script import Script
from benchside_agents.code.tools import charting, running
from benchside_agents.code.tools.charting import Kind, Summary
from benchside_agents.code.tools.inputs import Input, gather

Column = Annotated[str, Field(min_length=1, max_length=200, description="The name of a column of the table.")]
_EXAMPLE = "Run this Python:\n```python\nprint(2 ** 10)\n```"

agent = Agent(
    "code",
    "Charts the columns of an earlier result, and runs Python over earlier results for what no other agent does, "
    "such as joining, reshaping or deriving columns. It fetches no data of its own",
    prompt=Path(__file__).with_name("prompt.md"),
)


@agent.on_start
def check_settings(ctx: Context) -> None:
    Limits.of(ctx)


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    return [
        Offer("Charts", "Draws the columns of an earlier table: “chart them by year”, “histogram of age in a2”."),
        Offer("Python", "Runs a fenced block of Python, in which an earlier table is a list such as a3."),
    ]


@agent.tool(
    examples={
        "Chart them by year": {"x": "year"},
        "Plot them by year": {"x": "year"},
        "Bar chart of them by year": {"x": "year", "kind": "bar"},
        "Line chart of them by year": {"x": "year", "kind": "line"},
        "Plot a1's score against length": {"y": "score", "x": "length"},
        "Plot score against length in a1": {"y": "score", "x": "length"},
        "Plot score versus length in a1": {"y": "score", "x": "length"},
        "Plot score vs length in a1": {"y": "score", "x": "length"},
        "Chart score by group in a1": {"y": "score", "x": "group"},
        "Bar chart of score by group in a1": {"y": "score", "x": "group", "kind": "bar"},
        "Chart the mean score by group in a1": {"y": "score", "x": "group", "summary": "mean"},
        "Scatter plot of score against length in a1": {"y": "score", "x": "length", "kind": "scatter"},
        "Scatter plot of score vs length in a1": {"y": "score", "x": "length", "kind": "scatter"},
        "Make a bar chart of a1 by year": {"x": "year", "kind": "bar"},
        "Make a histogram of length in a1": {"x": "length", "kind": "histogram"},
        "Histogram of length in a1": {"x": "length", "kind": "histogram"},
        "Draw a histogram of a1's length": {"x": "length", "kind": "histogram"},
    }
)
def plot(
    ctx: Context,
    table: Ref,
    x: Column,
    y: Column | None = None,
    kind: Kind | None = None,
    summary: Summary | None = None,
) -> Answer | Ask:
    """Chart the columns of an earlier table.

    With x alone it counts rows. With y it draws each row, or the `summary` of y for each x. `kind` follows the columns.
    """
    given = Input(ctx, table)
    recipe = charting.choose(ctx, given, x, y, kind, summary)
    if isinstance(recipe, Ask):
        return recipe
    method = f"For the chart of {given.says} ({given.card.title}), {recipe.says}. Rows that lack a value were left out."
    made = running.run(ctx, Script(recipe.code), [given], method)
    for chart in made.results:
        _name_origin(chart, given)
    text = escape(made.printed) if made.results else f"{escape(made.printed)} Nothing is left to draw."
    return Answer(text, *made.results, reading=f"Chart {given.says}: {recipe.says}")


@agent.tool(examples=[_EXAMPLE, "Run this code on them:\n```\nprint(1)\n```", "Execute the script\n```\nprint(1)\n```"])
def run_python(
    ctx: Context,
    code: Code,
    inputs: Annotated[Sequence[Ref], Field(description="Only to narrow a table to its top or a subset.")] = (),
) -> Answer:
    """Run Python code in a sandbox. Each earlier table is the variable of its label, such as a3."""
    if len(code) > MOST_CODE_CHARACTERS:
        raise Problem(f"The code has {len(code):,} characters, and the limit is {MOST_CODE_CHARACTERS:,}.")
    code = textwrap.dedent(re.sub(r"\r\n?", "\n", code)).rstrip()
    try:
        script = Script(code)
    except Failed as failed:
        raise failed.problem(code, []) from None
    tables = gather(ctx, inputs, script.labels())
    over = f" over {' and '.join(table.says for table in tables)}" if tables else ""
    made = running.run(ctx, script, tables, f"The result was computed by a Python script{over}.")
    # A table carries the code as its query. Without one, the code is shown here.
    parts = [] if made.results else [_fenced(code, "python")]
    if made.printed.strip():
        parts += ["It printed:", _fenced(made.printed.rstrip(), "text")]
    if made.empty:
        parts.append(f"{made.empty} of its tables and charts had no rows." if made.results else "It gave no rows.")
    elif not (made.results or made.printed.strip()):
        parts.append("It ran, and showed nothing. Use `table(rows)`, `chart(…)` or `print(…)`.")
    return Answer("\n\n".join(parts), *made.results, reading=f"Run Python{over}")


def _name_origin(chart: Table, given: Input) -> None:
    """The table's title may say that it is only a part, such as the best 20 of 700.

    It stays out of the code, which a model is shown on failure even when titles are private.
    """
    origin = f"{given.label}: {given.card.title}"
    if isinstance(chart, Chart):
        chart.spec = {**chart.spec, "title": {"text": chart.title, "subtitle": textwrap.wrap(origin, 80)}}
    chart.title += f" ({given.card.title})"


def _fenced(text: str, language: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
