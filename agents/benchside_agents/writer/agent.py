"""The writer's tools."""

import tempfile
from pathlib import Path

from benchside import Agent, Answer, Context, File, Offer, escape
from benchside_agents.writer import formats
from benchside_agents.writer.bundled.bundle import route
from benchside_agents.writer.document import Document, Figure, Grid, counted, joined
from benchside_agents.writer.formats import Format, markdown
from benchside_agents.writer.material import Material, gap, gather
from benchside_agents.writer.parts.exhibits import Pictures
from benchside_agents.writer.request import Covering, Results, Summary
from benchside_agents.writer.tools import composing
from benchside_agents.writer.tools.exporting import Export

agent = Agent(
    "writer",
    "Writes a report, a one-page brief, a summary for an audience or a methods paragraph about results, as Word, HTML "
    "or Markdown, and exports a thread with a notebook that reproduces it",
    prompt=Path(__file__).with_name("prompt.md"),
)


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    """With no examples, since none works before there is a result."""
    return [
        Offer(
            "Documents", "Writes up a thread: “write a report”, “write a one-page brief”, “write a methods paragraph”."
        ),
        Offer("Export", "“Export this” gives the whole tables, the queries, the methods and a notebook."),
    ]


@agent.tool(
    examples=[
        "Write a report",
        "Write a report on the whole thread in HTML",
        "Write a Word document about this",
        "Write a Word report with a methods paragraph",
        "Write up the results",
        "Write this up",
        "Make a full report of the results as a Markdown file",
        "Create a report on our conversation so far",
        "Give me a report on a1",
        "Generate a report with figures and tables",
    ]
)
def report(
    ctx: Context,
    results: Results = (),
    format: Format = "Word",
    covering: Covering = None,
    summary: Summary | None = None,
) -> Answer:
    """Write a report of results. It has each answer, its figures and tables, the methods, references and queries."""
    material, pictures = gather(ctx, results, whole_thread=bool(covering)), Pictures(ctx)
    return _deliver("report", composing.report(pictures, material, summary), material, pictures, format, summary)


@agent.tool(
    examples=[
        "Write a one-page brief",
        "Write a brief on the whole thread in HTML",
        "Make a short brief of the results as a Markdown file",
        "Write a one-page summary",
        "Create a one-pager from this",
    ]
)
def brief(
    ctx: Context,
    results: Results = (),
    format: Format = "Word",
    covering: Covering = None,
    summary: Summary | None = None,
) -> Answer:
    """Write a brief of results. It is about one page: the findings, a figure, a short table and references."""
    material, pictures = gather(ctx, results, whole_thread=bool(covering)), Pictures(ctx)
    return _deliver("brief", composing.brief(pictures, material, summary), material, pictures, format, summary)


@agent.tool(
    examples=[
        "Write a methods paragraph",
        "Write the methods section for the whole thread in HTML",
        "Give me the methods for my paper",
        "Write methods for this",
        "Write a methods paragraph for what was run",
        "Draft a methods paragraph for a1",
    ]
)
def methods(ctx: Context, results: Results = (), format: Format = "Word", covering: Covering = None) -> Answer:
    """Write a methods paragraph. It comes from the results' records, and its file has the exact queries too."""
    material = gather(ctx, results, whole_thread=bool(covering))
    document, shown = composing.methods_section(material)
    reading = f"Write the methods of {material.says}"
    return Answer(markdown.blocks(shown), formats.file(document, "methods", format), reading=reading)


@agent.tool(
    examples=[
        "Export this with a methods paragraph",
        "Export this",
        "Export the thread",
        "Export everything with the full tables, queries and versions",
        "Export our conversation as a zip with a notebook",
        "Export a1 with its methods",
        "Make a reproducible bundle of the results",
    ]
)
def export(ctx: Context, results: Results = (), covering: Covering = None) -> Answer:
    """Export results as a zip. It has whole tables, files, queries, methods, and a notebook.

    The notebook recomputes the tables that it can, and only loads those of pipelines and papers.
    """
    material = gather(ctx, results, whole_thread=bool(covering) or not results)
    bundle, target = Export(ctx, material), tempfile.TemporaryFile()  # noqa: SIM115 (closed once it is stored)
    bundle.write(target)
    tables = [result for result in bundle.results if result["kind"] != "file"]
    files = sum("path" in result for result in bundle.results) - len(tables)
    rows = counted(sum(result["rows"] for result in tables), "row")
    held = [f"{counted(len(tables), 'table')} in full ({rows})"] * bool(tables) + [counted(files, "file")] * bool(files)
    held += ["the queries", "the methods", "a manifest of versions and checksums", "a notebook"]
    said = [f"The export has {joined(held)}."]
    for routes, fate in (
        (("statistics", "selection", "python"), "It recomputes {} offline."),
        (("sql", "cypher"), "Given a connection, it runs the queries of {} again."),
    ):
        if labels := [result["label"] for result in tables if route(result) in routes]:
            said.append(fate.format(joined(labels)))
            tables = [result for result in tables if result["label"] not in labels]
    said += [f"It can only load {joined([result['label'] for result in tables])}."] if tables else []
    said += [result["left_out"] for result in bundle.results if "left_out" in result]
    text = f"{escape(' '.join(said))}\n\n**Methods.**\n\n{markdown.blocks(composing.methods_section(material)[1])}"
    file = File("export.zip", target, "application/zip", title=f"Export of {material.says}")
    return Answer(text, file, reading=f"Export {material.says}, with the methods")


def _deliver(
    kind: str, document: Document, material: Material, pictures: Pictures, form: Format, summary: Summary | None
) -> Answer:
    file = formats.file(document, kind, form)
    figures = sum(isinstance(block, Figure) for block in document.blocks)
    tables = sum(isinstance(block, Grid) and bool(block.label) for block in document.blocks)
    holds = joined([counted(count, noun) for count, noun in ((figures, "figure"), (tables, "table")) if count])
    said = [f"The {kind} is below{f', with {holds}' if holds else ''}."]
    said += ["Unzip it to keep the figures beside the text."] if file.name.endswith(".zip") else []
    said += [f"It is incomplete, and says so. {gap(each)}" for each in material.missing if each.current]
    text = escape(" ".join([*said, *pictures.faults.values()]))
    if summary:
        text = f"{markdown.blocks(composing.prose(summary))}\n\n{text}"
    return Answer(text, file, reading=f"Write a {kind} on {material.says}, in {form}")
