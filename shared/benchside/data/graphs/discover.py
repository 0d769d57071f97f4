"""Registers a graph that is already on a Bolt server. It only reads, in plain Cypher."""

import hashlib
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from typing import Any

from benchside.data.graphs import bolt, catalogue, ownership
from benchside.data.graphs.guard import quote
from benchside.data.graphs.layout import KIND, EdgeType, GraphLayout, NodeType, Property, Server
from benchside.data.graphs.properties import SAMPLES, Profile
from benchside.data.graphs.records import id_prefix, namespaces
from benchside.data.graphs.tabular.sheet import plain
from benchside.data.graphs.tabular.synonyms import held_by
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.errors import BadSettings, Problem, Unavailable
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource

SAMPLE = 10_000
"""Properties are learnt from this many nodes of each label, and edges of each kind."""
_SECONDS = 900
_BUSIEST_AMONG = 1000
_DATE = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d")
_ID_PROPERTIES = ("id", "identifier", "curie", "uri", "uid", "uuid")
_NAME_PROPERTIES = ("name", "title", "label", "symbol")


def register(platform: Platform, name: str) -> DataSource | None:
    """Publish the database named in the settings, unless it is unchanged. None if it is empty, or Benchside loaded it.

    A change is noticed by the counts of each label and type, so an edit that leaves them all alone is missed.
    """
    settings, database = platform.settings, platform.settings.neo4j_database
    if ownership.find(platform.db, settings.neo4j_uri or "", database):
        return None
    if not list(bolt.read(settings, database, "MATCH (n) RETURN 1 LIMIT 1")):
        return None
    found = Discovery(settings, database)
    known = catalogue.current(platform.db, name)
    # A graph that was loaded under this name is not replaced by a start.
    if known and (known.version.endswith(found.state) or known.layout.get("claim")):
        return known
    return found.publish(platform.db, DataSource(kind=KIND, name=name, title=name, version=found.version), Vocabulary())


class Discovery:
    """Without a `server`, it reads the one in the settings."""

    def __init__(self, settings: Settings, database: str, server: Server | None = None) -> None:
        self.notes: list[str] = []
        self._layout = GraphLayout(database=database, server=server, nodes=[], edges=[])
        self._settings = self._layout.access(settings)
        try:
            self._labels = self._counts("CALL db.labels()", "MATCH (x:{}) RETURN count(x)")
        except (BadSettings, Unavailable) as error:
            if server is None:
                raise
            cause = str(error).partition(". ")[0]
            raise type(error)(f"{cause}. Check the address {server.uri}, the user and the password.") from error
        self._types = self._counts("CALL db.relationshipTypes()", "MATCH ()-[x:{}]->() RETURN count(x)")
        if not self._labels:
            raise Problem(f"The database {database} has no labelled nodes. Check its name.")
        facts = json.dumps([self._settings.neo4j_uri, database, self._labels, self._types])
        self.state = hashlib.sha256(facts.encode()).hexdigest()[:12]
        self.version = f"{datetime.now(UTC):%Y-%m-%d}.{self.state}"

    def publish(
        self, db: Database, source: DataSource, words: Vocabulary, stage: Callable[[str], None] = lambda title: None
    ) -> DataSource:
        stage("Reading the schema")
        nodes = [self._node_type(label, count) for label, count in self._labels.items()]
        found = {
            "nodes": nodes,
            "edges": [edge for kind in self._types for edge in self._edge_types(kind)],
            "node_count": self._one("MATCH (n) RETURN count(n)"),
            "edge_count": sum(self._types.values()),
        }
        layout = words.applied(self._layout.model_copy(update=found))
        stage("Indexing the names")
        named = [node for node in nodes if node.id_property]
        return catalogue.publish(db, source, layout, self._entities(named), self._synonyms(named))

    def _read(self, cypher: str) -> Iterator[list[Any]]:
        return bolt.read(self._settings, self._layout.database, cypher, timeout=_SECONDS)

    def _one(self, cypher: str) -> int:
        return sum(row[0] for row in self._read(cypher))

    def _counts(self, listing: str, counting: str) -> dict[str, int]:
        """Neo4j answers each of these counts without a scan."""
        names = sorted(row[0] for row in self._read(listing))
        return {name: count for name in names if (count := self._one(counting.format(quote(name))))}

    def _profile(self, match: str, variable: str) -> Profile:
        profile = Profile()
        for (properties,) in self._read(f"{match} RETURN properties({variable}) LIMIT {SAMPLE}"):
            profile.add(properties)
        return profile

    def _node_type(self, label: str, count: int) -> NodeType:
        match = f"MATCH (n:{quote(label)})"
        details = self._profile(match, "n").details(whole=count <= SAMPLE)
        self._doubt_dates(match, "n", details)
        single = {key: each for key, each in details.items() if not each.is_list}
        texts = [key for key, each in single.items() if each.type == "string"]
        keys = [key for key, each in single.items() if each.type in ("string", "integer") and each.share == 1]
        coded = [key for key in keys if plain(key).endswith(("_id", "_code", "_key", "accession"))]
        names = [*_among(texts, _NAME_PROPERTIES), *(key for key in texts if "name" in key.lower())]
        likely = dict.fromkeys(
            [*_among(keys, _ID_PROPERTIES), *coded, *(key for key in [*names, *texts] if key in keys)]
        )
        distinct = (key for key in likely if self._one(f"{match} RETURN count(DISTINCT n.{quote(key)})") == count)
        unique = next(distinct, None)
        node = NodeType(label=label, count=count, properties=[*details], details=details, unique_ids=bool(unique))
        node.id_property = unique or next(iter(names), "")
        node.name_property = next(iter(names), unique or "name")
        if not node.id_property:
            node.description = "These nodes have neither an id nor a name, so they cannot be looked up."
        elif not unique:
            node.description = (
                f"These nodes have no unique id, so all with the same {node.id_property} are taken as one."
            )
        if node.description:
            self.notes.append(f"{label}: {node.description}")
        if node.id_property:
            ids = [str(each) for (each,) in self._read(f"{match} RETURN n.{quote(node.id_property)} LIMIT {SAMPLE}")]
            if node.id_property != node.name_property:
                node.namespaces, node.id_prefix = namespaces(ids), id_prefix(ids)
            busiest = (
                f"{match} WITH n LIMIT {_BUSIEST_AMONG} OPTIONAL MATCH (n)-[r]-() WITH n, count(r) AS degree "
                f"RETURN n.{quote(node.name_property)} AS name, degree ORDER BY degree DESC LIMIT {SAMPLES}"
            )
            node.samples = [str(name) for name, _ in self._read(busiest) if name is not None]
        return node

    def _doubt_dates(self, match: str, variable: str, details: dict[str, Property]) -> None:
        """Dates reach us as text, but never equal a text in a query."""
        for key, each in details.items():
            if each.type == "string" and not each.is_list and each.values and _DATE.match(str(each.values[0])):
                value = f"{variable}.{quote(key)}"
                same = f"{match} WHERE {value} IS NOT NULL RETURN {value} = toString({value}) LIMIT 1"
                if list(self._read(same)) != [[True]]:
                    each.type = "other"

    def _edge_types(self, kind: str) -> Iterator[EdgeType]:
        counts: Counter[tuple[str, str]] = Counter()
        for sources, targets, count in self._read(
            f"MATCH (a)-[:{quote(kind)}]->(b) RETURN labels(a), labels(b), count(*)"
        ):
            counts.update({(source, target): count for source in sources for target in targets})
        for (source, target), count in counts.most_common():
            match = f"MATCH (:{quote(source)})-[r:{quote(kind)}]->(:{quote(target)})"
            details = self._profile(match, "r").details(whole=count <= SAMPLE)
            self._doubt_dates(match, "r", details)
            yield EdgeType(type=kind, source=source, target=target, count=count, properties=[*details], details=details)

    def _values(self, node: NodeType, key: str) -> Iterator[list[Any]]:
        own = f"n.{quote(node.id_property)}"
        once = "" if node.unique_ids else "DISTINCT "
        return self._read(
            f"MATCH (n:{quote(node.label)}) WHERE {own} IS NOT NULL RETURN {once}{own} AS id, n.{quote(key)} AS value"
        )

    def _entities(self, nodes: list[NodeType]) -> Iterator[tuple[str, str, str]]:
        for node in nodes:
            for entity, name in self._values(node, node.name_property):
                yield str(entity), node.label, str(entity if name is None else name)

    def _synonyms(self, nodes: list[NodeType]) -> Iterator[tuple[str, str, str]]:
        """The index joins them by id, so an id that things of different names share gets none."""
        holders = [(node, key, kind) for node in nodes for key in node.properties if (kind := held_by(key))]
        if not holders:
            return
        names = defaultdict(set)
        for entity, _, name in self._entities(nodes):
            names[entity].add(name)
        for node, key, kind in holders:
            for entity, value in self._values(node, key):
                for text in value if isinstance(value, list) else value.split("|") if isinstance(value, str) else []:
                    if isinstance(text, str) and len(names[str(entity)]) == 1:
                        yield str(entity), text.strip(), kind


def _among(keys: list[str], wanted: tuple[str, ...]) -> list[str]:
    return [key for each in wanted for key in keys if key.lower() == each]
