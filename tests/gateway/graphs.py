"""A graph that is in the catalogue and the entity index, and on no graph server."""

from benchside.data.graphs import catalogue
from benchside.data.graphs.layout import EdgeType, GraphLayout, NodeType, Server
from benchside.platform.store.sources import DataSource


def publish_graph(db, name, entities=(), synonyms=(), **fields):
    layout = GraphLayout(
        database=name,
        server=Server(uri="bolt://127.0.0.1:1", password_variable="GRAPH_PASSWORD"),
        nodes=[NodeType(label="Gene", count=2), NodeType(label="Disease", count=1)],
        edges=[EdgeType(type="CAUSES", source="Gene", target="Disease", count=1)],
    )
    source = DataSource(kind="graph", name=name, version="1", title=name, **fields)
    return catalogue.publish(db, source, layout, entities, synonyms)
