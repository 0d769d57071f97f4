"""A made-up study with several samples per patient, gaps, values in mixed case, and two panels besides an exome."""

import random

from benchside.data.entities import index
from benchside.data.tables.declared import load
from benchside.data.tables.layout import AtlasLayout
from benchside.platform.store import sources
from benchside.platform.store.sources import DataSource
from benchside_agents.atlas.agent import agent

PANELS = {"small": ["KRAS", "TP53", "CDK4"], "large": ["KRAS", "TP53", "CDK4", "STK11", "MLL2"], "exome": [None]}
COLUMNS = {
    "patients": {"patient": "text", "sex": "text", "age": "integer", "smoker": "boolean"},
    "samples": {"sample": "text", "patient": "text", "site": "text", "purity": "number", "panel": "text"},
    "mutations": {"sample": "text", "gene": "text", "origin": "text", "depth": "integer"},
    "visits": {"patient": "text", "dose": "integer"},
    "panel_genes": {"panel": "text", "member": "text"},
}
JOINS = [("samples", "patient", "patients"), ("mutations", "sample", "samples"), ("visits", "patient", "patients")]
COVERAGE = {
    "column": "gene",
    "panels": "samples",
    "panel_owner": "sample",
    "panel": "panel",
    "members": "panel_genes",
    "member_panel": "panel",
    "member": "member",
}


def invent(seed=1, size=60, panels=("small", "large")):
    """Rows as records. Nobody has a CDK4 mutation, and a few mutations are in genes that the panel does not list."""
    pick = random.Random(seed)
    rows = {name: [] for name in COLUMNS}

    def add(table, *values):
        rows[table].append(dict(zip(COLUMNS[table], values, strict=True)))

    for number in range(size):
        patient = f"P{number:02}"
        age = pick.choice([None, 40, 50, 55, 60, 70, 80])
        add("patients", patient, pick.choice(["Female", "FEMALE", "Male", None]), age, pick.choice([True, False, None]))
        for _ in range(pick.choice([0, 0, 1, 3])):
            add("visits", patient, pick.choice([None, 10, 10, 20]))
        for letter in "abc"[: pick.choice([0, 1, 1, 2, 3])]:
            panel, site = pick.choice([*panels, *panels, None]), pick.choice(["Primary", "primary", "Metastasis", None])
            add("samples", patient + letter, patient, site, pick.choice([None, 0.2, 0.5, 0.9]), panel)
            genes = [gene for gene in PANELS.get(panel, []) if gene not in ("CDK4", None)]
            for _ in range(pick.choice([0, 1, 2, 4]) if panel else 0):
                gene = pick.choice([*genes * 5, "STK11", "kras", None])
                origin = pick.choice(["GERMLINE", "Germline", "Somatic", "Somatic", None])
                add("mutations", patient + letter, gene, origin, pick.choice([None, 30, 100, 500]))
    for panel in panels:
        for gene in PANELS[panel]:
            add("panel_genes", panel, gene)
    return rows


def store(db, rows, name="biopsies", version="1", **details):
    tables = [
        {
            "name": table,
            "row": table.removesuffix("s"),
            "key": {"patients": "patient", "samples": "sample"}.get(table),
            "columns": [{"name": c, "type": t, "entity": "Gene" * (c == "gene")} for c, t in columns.items()],
            "coverage": COVERAGE if table == "mutations" else None,
            "auxiliary": table == "panel_genes",
        }
        for table, columns in COLUMNS.items()
    ]
    joins = [dict(zip(["table", "column", "parent"], join, strict=True)) for join in JOINS]
    source = DataSource(kind="atlas", name=name, version=version, title="Biopsies", **details)
    values = {table: [list(row.values()) for row in each] for table, each in rows.items()}
    return load(db, source, AtlasLayout(tables=tables, joins=joins), values)


def name_genes(db):
    """The index of a graph, with no graph behind it."""
    graph = DataSource(kind="graph", name="genes", version="1", title="Genes", layout={"nodes": []})
    genes = [(gene, "Gene", gene) for gene in ["KRAS", "TP53", "CDK4", "STK11", "KMT2D", "TTN", "RASA1"]]
    aliases = [("STK11", "LKB1"), ("KMT2D", "MLL2"), ("KRAS", "RAS1"), ("RASA1", "RAS1"), ("TTN", "TP53")]
    with db.transaction() as tx:
        sources.publish(tx, graph)
        index.build(tx, graph.id, genes, [(gene, alias, "exact") for gene, alias in aliases])


def call(ctx, tool_name, /, **arguments):
    tool = agent.tools[tool_name]
    return tool(ctx, **tool.check(arguments))


def records(answer):
    table = answer.artifacts[0]
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def has(column, *values, operator="in", **more):
    return {"filters": [{"column": column, "operator": operator, "values": list(values)}], **more}
