"""Turns the Bolt driver's values into ones that JSON can hold."""

from typing import Any


def plain(value: Any) -> Any:
    """A node or relationship becomes its properties, and a path a list of nodes with `{type, …}` between them."""
    if value is None or isinstance(value, str | int | float):
        return value
    from neo4j import graph, spatial

    if isinstance(value, graph.Path):
        steps = [plain(value.start_node)]
        for edge, node in zip(value.relationships, value.nodes[1:], strict=True):
            steps += [plain(edge), plain(node)]
        return steps
    if isinstance(value, graph.Relationship):
        return {"type": value.type, **plain(dict(value))}
    if isinstance(value, graph.Node | dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, spatial.Point):
        return {"srid": value.srid, "coordinates": list(value)}
    if hasattr(value, "iso_format"):
        return value.iso_format()
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return value.hex()
    return plain(value.to_native()) if hasattr(value, "to_native") else str(value)
