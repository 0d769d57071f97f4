"""Results of every kind, some with text that is markup or a formula elsewhere."""

from benchside import Agent, Answer, Chart, Context, EntityColumn, File, Problem, Query, Ref, Source, Table, escape

SOURCE = Source(name="Orchard survey", version="2024", credit="The Pomology Society", licence="CC BY 4.0")
MARKUP = '<script>alert(1)</script> **bold** [x](https://example.org) ![y](z.png) a|b `c` &amp; "q"'
ODD_ROWS = [
    [MARKUP, 1],
    ["=HYPERLINK(A1)", 1.0],
    ["'=quoted", -2.5e-300],
    ["007", None],
    ["", True],
    [None, "not reached"],
    ['two\r\nlines, "quoted"\x0b', "12"],
    ["-", "-5"],
    ["@sum", "true"],
]
BARS = {
    "mark": "bar",
    "encoding": {"x": {"field": "variety", "type": "nominal"}, "y": {"field": "kg", "type": "quantitative"}},
}

agent = Agent("orchard", "Knows an orchard", prompt="Use the tools.")


@agent.tool(examples=["Weigh the harvest"])
def harvest(ctx: Context) -> Answer:
    """Weigh the harvest."""
    rows = [["Bramley", 412.5], ["Discovery", 97], ["Russet", 33]]
    details = {"source": SOURCE, "query": Query(language="sql", text="SELECT variety, kg FROM harvest")}
    return Answer(
        "Bramley gave **412.5** kg.\n\n*Caution.* One row was not picked.",
        Table(["variety", "kg"], rows, title="Harvest by variety", ranking="by weight", **details),
        Chart(["variety", "kg"], rows, title="Harvest in bars", spec=BARS, **details),
        reading="The weight of each variety",
        notes=["Windfalls are left out."],
    )


@agent.tool(examples=["List 100 trees"])
def trees(ctx: Context, count: int) -> Table:
    """List trees."""
    rows = ([f"T{number}", number / 7] for number in range(count))
    method = "Trees were measured with a pole. Dead ones were skipped."
    return Table(["tree", "height"], rows, title="Trees", source=SOURCE, ranking="by planting", method=method)


@agent.tool(examples=["Read the labels"])
def labels(ctx: Context) -> Answer:
    """Read the labels."""
    query = Query(language="sql", text="SELECT '```\n</pre><script>'")
    table = Table(["=label", "=label"], ODD_ROWS, title=MARKUP, source=Source(name=MARKUP), query=query)
    return Answer(escape(MARKUP), table)


@agent.tool(examples=["Fetch the pomology papers"])
def papers(ctx: Context) -> Table:
    """Fetch the pomology papers."""
    rows = [[f"P{n}", f"On apples, part {n}", 2000 + n, "Cox R", "Pomona", f"10.1000/apple.{n}"] for n in range(40)]
    rows[1][-1] = None
    entity = EntityColumn(type="Paper", id_column="id", name_column="title", namespace="papers")
    return Table(["id", "title", "year", "authors", "venue", "doi"], rows, title="Papers", entities=[entity])


@agent.tool(examples=["Check the frost sensor"])
def frost(ctx: Context) -> Table:
    """Check the frost sensor."""
    raise Problem("The frost sensor is unplugged.")


@agent.tool(examples=["Photograph a2"])
def photograph(ctx: Context, chart: Ref) -> Answer:
    """Photograph a chart."""
    return Answer("", File("photo.png", ctx.draw(chart), "image/png"), File("torn.png", b"\x89PNG", "image/png"))
