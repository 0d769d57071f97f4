"""A made-up study with two tables, no other words, values in mixed case, gaps and a column named like SQL."""

from benchside.data.tables.declared import load
from benchside.data.tables.layout import AtlasLayout
from benchside.platform.store.sources import DataSource

LAYOUT = {
    "tables": [
        {
            "name": "trees",
            "row": "tree",
            "key": "tag",
            "columns": [
                {"name": "tag", "type": "text"},
                {"name": "cultivar", "type": "text"},
                {"name": "block", "type": "text"},
                {"name": "trunk_girth", "type": "number", "units": ["cm"]},
                {"name": "irrigated", "type": "boolean"},
                {"name": "planted", "type": "date"},
            ],
        },
        {"name": "crates", "row": "crate", "columns": [{"name": "order", "type": "integer"}]},
    ]
}
TREES = [
    ["001", "Bramley", "A", 30.5, True, "2001-03-01"],
    ["002", "BRAMLEY", "A", 41, False, "2003-03-01"],
    ["003", "Russet", "B", 41, True, None],
    ["004", "Russet", "B", None, True, "2010-11-20"],
    ["005", "O'Hara 100%", "C", 12, None, "2020-01-05"],
    ["006", None, "A", 50, False, "1999-12-31"],
]


def plant(db, name="orchard", trees=TREES, **details):
    source = DataSource(kind="atlas", name=name, version="1", title="Apple orchard survey", **details)
    return load(db, source, AtlasLayout.model_validate(LAYOUT), {"trees": trees, "crates": [[n] for n in range(5000)]})
