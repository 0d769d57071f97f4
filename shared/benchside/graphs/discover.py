"""Registers a graph that is already on a Bolt server. It only reads, in plain Cypher."""

import hashlib
import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from functools import partial
from typing import Any

from benchside.errors import Problem
from benchside.graphs import bolt, catalogue
from benchside.graphs.guard import quote
from benchside.graphs.layout import KIND, EdgeType, GraphLayout, NodeType
from benchside.graphs.records import SAMPLES, namespaces
from benchside.platform import Platform
from benchside.store.sources import DataSource

_SECONDS = 900
_SAMPLE = 1000
_ID_PROPERTIES = ("id", "identifier", "curie", "uri", "uid", "uuid")
_NAME_PROPERTIES = ("name", "title", "label", "symbol")
_SYNONYM_PROPERTIES = ("synonym", "synonyms", "aliases")

Read = Callable[[str], Iterator[list[Any]]]


def register(platform: Platform, name: str) -> DataSource:
    """Publish the database named in the settings, unless it is unchanged.

    A change is noticed by the counts of each label and type, so an edit that leaves them all alone is missed.
    """
    settings = platform.settings
    database = settings.neo4j_database
    read = partial(bolt.read, settings, database, timeout=_SECONDS)
    labels = _counts(read, "CALL db.labels()", "MATCH (x:{}) RETURN count(x)")
    types = _counts(read, "CALL db.relationshipTypes()", "MATCH ()-[x:{}]->() RETURN count(x)")
    if not labels:
        raise Problem(f"The database {database} has no labelled nodes. Check BENCHSIDE_NEO4J_DATABASE.")
    state = hashlib.sha256(json.dumps([settings.neo4j_uri, database, labels, types]).encode()).hexdigest()[:12]
    known = catalogue.current(platform.db, name)
    if known and known.version.endswith(state):
        return known
    nodes = [_node_type(read, label, count) for label, count in labels.items()]
    edges = [edge for kind in types for edge in _edge_types(read, kind)]
    source = DataSource(kind=KIND, name=name, title=name, version=f"{datetime.now(UTC):%Y-%m-%d}.{state}")
    layout = GraphLayout(database=database, nodes=nodes, edges=edges)
    return catalogue.publish(platform.db, source, layout, _entities(read, nodes), _synonyms(read, nodes))


def _counts(read: Read, listing: str, counting: str) -> dict[str, int]:
    """Neo4j answers each of these counts without a scan."""
    names = sorted(row[0] for row in read(listing))
    return {name: count for name in names for (count,) in read(counting.format(quote(name))) if count}


def _node_type(read: Read, label: str, count: int) -> NodeType:
    match = f"MATCH (n:{quote(label)})"
    sample = [row[0] for row in read(f"{match} RETURN properties(n) LIMIT {_SAMPLE}")]
    keys = sorted({key for node in sample for key in node})
    texts = [key for key in keys if all(isinstance(node.get(key), str) for node in sample)]

    def identifies(key: str) -> bool:
        return next(read(f"{match} RETURN count(DISTINCT n.{quote(key)})")) == [count]

    likely = [*_among(keys, _ID_PROPERTIES), *(key for key in keys if key.endswith(("_id", "Id", "ID"))), *texts]
    unique = next(filter(identifies, dict.fromkeys(likely)), None)
    named = next(iter([*_among(keys, _NAME_PROPERTIES), *(key for key in texts if "name" in key.lower())]), unique)
    node = NodeType(label=label, count=count, properties=keys, name_property=named or "name")
    if unique is None:
        node.id_property = ""
        node.description = "No property tells these nodes apart, so they cannot be looked up by name."
        return node
    node.id_property = unique
    node.namespaces = namespaces(str(each[unique]) for each in sample)
    busiest = (
        f"{match} WITH n LIMIT {_SAMPLE} OPTIONAL MATCH (n)-[r]-() WITH n, count(r) AS degree "
        f"RETURN n.{quote(node.name_property)} AS name, degree ORDER BY degree DESC LIMIT {SAMPLES}"
    )
    node.samples = [str(name) for name, _ in read(busiest) if name is not None]
    return node


def _among(keys: list[str], wanted: tuple[str, ...]) -> list[str]:
    return [key for each in wanted for key in keys if key.lower() == each]


def _edge_types(read: Read, kind: str) -> list[EdgeType]:
    match = f"MATCH (a)-[r:{quote(kind)}]->(b)"
    keys = sorted({key for (found,) in read(f"{match} RETURN keys(r) LIMIT {_SAMPLE}") for key in found})
    counts: Counter[tuple[str, str]] = Counter()
    for sources, targets, count in read(f"{match} RETURN labels(a), labels(b), count(*)"):
        counts.update({(source, target): count for source in sources for target in targets})
    return [
        EdgeType(type=kind, source=source, target=target, count=count, properties=keys)
        for (source, target), count in counts.most_common()
    ]


def _values(read: Read, node: NodeType, key: str) -> Iterator[list[Any]]:
    return read(f"MATCH (n:{quote(node.label)}) RETURN n.{quote(node.id_property)} AS id, n.{quote(key)} AS value")


def _entities(read: Read, nodes: list[NodeType]) -> Iterator[tuple[str, str, str]]:
    for node in nodes:
        if node.id_property:
            for entity, name in _values(read, node, node.name_property):
                yield str(entity), node.label, str(entity if name is None else name)


def _synonyms(read: Read, nodes: list[NodeType]) -> Iterator[tuple[str, str, str]]:
    """They count as `related`, since the graph gives no scope. The index joins by id, so shared ids get none."""
    holders = [
        (node, key) for node in nodes if node.id_property for key in _among(node.properties, _SYNONYM_PROPERTIES)
    ]
    if not holders:
        return
    names = defaultdict(set)
    for entity, _, name in _entities(read, nodes):
        names[entity].add(name)
    for node, key in holders:
        for entity, value in _values(read, node, key):
            for synonym in value if isinstance(value, list) else [value]:
                if isinstance(synonym, str) and len(names[str(entity)]) == 1:
                    yield str(entity), synonym, "related"
