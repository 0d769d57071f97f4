"""Loading into an existing graph server. ArcadeDB stands in for Neo4j, whose own checker reads the Cypher."""

from dataclasses import replace
from types import SimpleNamespace

import pytest
from tests.kg.test_cypher_lint import LINTER, errors

from benchside import graphs
from benchside.data.graphs import bolt, bolt_writer, catalogue, discover, ownership
from benchside.data.graphs.bolt_loading import BoltStore
from benchside.data.graphs.records import Edge, Graph, Node
from benchside.errors import Problem
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource
from benchside_infra.local.graphs import loading as graph_loading

PLOT = Graph(
    [Node("a", "Garden Pest", "Aphid", {"legs": 6}), Node("t", "Plant", "Tomato"), Node("r", "Plant", "Rose")],
    [Edge("a", "EATS", "t", {"harm": 0.1, "seen": ["May", "June"]}), Edge("a", "EATS", "r"), Edge("t", "NEAR", "r")],
)


class Watcher:
    def __init__(self, **at):
        self._at = at

    def begin(self, title, total):
        self._at.get(title.split()[0], lambda: None)()

    def advance(self, count):
        self._at.get("batch", lambda: None)()


def raising(error):
    def fail():
        raise error

    return fail


@pytest.fixture
def lab(existing, database_url):
    db, settings = Database(database_url), Settings(**existing.access)
    store = BoltStore(db, settings)

    def load(database, version="1", graph=PLOT, name="plot", **at):
        store.check(database)
        source = store.load(
            DataSource(kind="graph", name=name, version=version, title=name), graph, database, Watcher(**at)
        )
        assert store.sweep() == []
        return source

    yield SimpleNamespace(db=db, settings=settings, store=store, load=load)
    for database in ("three", "four"):
        existing.run(database, "MATCH (n) DETACH DELETE n")
    db.close()


def test_the_old_version_answers_until_the_new_one_is_whole_and_is_then_deleted(lab, existing):
    first = lab.load("three")
    query = "MATCH (p:`Garden Pest`)-[r:EATS]->(:Plant {id: 't'}) RETURN properties(p), properties(r)"
    assert list(bolt.read(lab.settings, "three", query)) == [
        [{"id": "a", "name": "Aphid", "legs": 6}, {"harm": 0.1, "seen": ["May", "June"]}]
    ]
    for name in ("plot", "other"):
        with pytest.raises(Problem, match="holds plot, version 1"):
            lab.load("three", "2", name=name)
    with pytest.raises(Problem, match="failed"):
        lab.load("four", "2", batch=raising(Problem("failed")))
    assert existing.size("four") == (0, 0)
    with pytest.raises(KeyboardInterrupt):
        lab.load("four", "2", Indexing=raising(KeyboardInterrupt()))
    assert (existing.size("three"), existing.size("four")) == ((3, 3), (3, 3))
    assert catalogue.current(lab.db, "plot") == first
    left = SimpleNamespace(db=lab.db, settings=lab.settings.model_copy(update={"neo4j_database": "four"}))
    assert discover.register(left, "four") is None

    ctx = SimpleNamespace(_platform=lab, _stop=None, check_cancelled=lambda: None)
    late = graphs.Graph(ctx, first).read("MATCH (n) RETURN count(n)", {})
    second = lab.load("four", "2", replace(PLOT, edges=PLOT.edges[:1]))
    assert (existing.size("three"), existing.size("four")) == ((0, 0), (3, 1))
    with pytest.raises(Problem, match="replaced or removed while the query ran"):
        list(late)

    graph_loading.offer_existing(lab.db, lab.settings.model_copy(update={"neo4j_uri": "bolt://127.0.0.1:1"}), None)
    assert catalogue.current(lab.db, "plot") is None
    graph_loading.offer_existing(lab.db, lab.settings, None)
    assert catalogue.current(lab.db, "plot") == second


def test_a_database_with_other_data_is_not_written_to(lab, existing):
    existing.run("three", "CREATE (:Plant {id: 't', name: 'Theirs'})")
    with pytest.raises(Problem, match="data that Benchside did not load"):
        lab.load("three")
    assert existing.run("three", "MATCH (n) RETURN n.name") == [["Theirs"]]


@pytest.mark.parametrize(
    ("added", "size"),
    [
        ("CREATE (:Plant {id: 'x'})", (4, 3)),
        ("MATCH (a:Plant {id: 't'}), (b:Plant {id: 'r'}) CREATE (a)-[:NEAR]->(b)", (3, 4)),
    ],
)
def test_nothing_is_deleted_from_a_database_that_someone_else_has_added_to(lab, existing, added, size):
    lab.load("three")
    existing.run("three", added)
    catalogue.remove(lab.db, "plot")
    assert "someone else has added" in lab.store.sweep()[0]
    assert existing.size("three") == size


def test_a_load_is_not_used_if_something_else_wrote_meanwhile(lab, existing):
    with pytest.raises(Problem, match="4 nodes and 3 edges, where 3 and 3 were written"):
        lab.load("three", Writing=lambda: existing.run("three", "CREATE (:Weed {id: 'w'})"))
    assert catalogue.current(lab.db, "plot") is None
    assert existing.run("three", "MATCH (n:Weed) RETURN n.id") == [["w"]]


def test_a_dropped_connection_is_retried_and_every_batch_is_written_once(lab, existing):
    count = bolt_writer.BATCH + 500
    nodes = [Node(str(n), "Plant", f"plant {n}") for n in range(count)]
    existing.relay.cut = b"CREATE (a)"
    lab.load("three", graph=Graph(nodes, [Edge(str(n), "NEAR", str(n // 2)) for n in range(count)]))
    assert existing.relay.cut is None
    assert existing.size("three") == (count, count)
    catalogue.remove(lab.db, "plot")
    assert (lab.store.sweep(), existing.size("three")) == ([], (0, 0))


def test_wrong_credentials_and_databases_are_named(lab, existing):
    reader = {"neo4j_loader_user": "reader", "neo4j_loader_password": existing.access["neo4j_password"]}
    source = DataSource(kind="graph", name="plot", version="1", title="Plot")
    for change, database, cause in (
        ({"neo4j_loader_user": None}, "three", "needs BENCHSIDE_NEO4J_LOADER_USER"),
        ({"neo4j_loader_password": "wrong"}, "three", "refused the user loader"),
        (reader, "three", "refused the loader reader"),
        ({}, "absent", "no database named absent"),
    ):
        with pytest.raises(Problem, match=cause):
            BoltStore(lab.db, Settings(**existing.access | change)).load(source, PLOT, database, Watcher())
    assert existing.size("three") == (0, 0)
    lab.load("three")


def test_only_the_loading_job_is_given_the_loaders_password(existing, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_NEO4J_LOADER_PASSWORD", "made-up")
    assert not [name for name in Settings(**existing.access).of_services() if "LOADER" in name]


@pytest.mark.skipif(not (LINTER / "node_modules").exists(), reason="Run `npm ci` in tools/cypher-lint, as ./test does.")
def test_the_loaders_cypher_is_valid_on_neo4j(lab):
    sent = []

    class Recorded(bolt_writer.Writer):
        def _run(self, cypher, **parameters):
            sent.append(cypher)
            return super()._run(cypher, **parameters)

        def _stream(self, cypher):
            sent.append(cypher)
            return super()._stream(cypher)

    labels = ["Garden Pest", "Plant"]
    with bolt_writer.opened(lab.settings, "three") as plain:
        writer, claim = Recorded(plain._session), ownership.make(lab.db, "", "three", labels, bolt_writer.marks(PLOT))
        writer.write(PLOT, lambda count: None)
        assert writer.erase(labels, ownership.marks(lab.db, claim))
        assert writer.size() == (0, 0)
    assert errors(sent) == {}
