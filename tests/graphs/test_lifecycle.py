import shutil
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest
from tests.fixtures.graph import GARDEN

from benchside.data.graphs import bolt, catalogue, discover
from benchside.data.graphs.layout import GraphLayout
from benchside.data.graphs.records import Edge
from benchside.errors import Problem, Unavailable
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource
from benchside_infra.local.children import Children
from benchside_infra.local.graphs.loading import is_loaded, load
from benchside_infra.local.graphs.server import GraphServer


@pytest.fixture
def db(database_url):
    database = Database(database_url)
    yield database
    database.close()


@pytest.fixture
def server(tmp_path):
    made = GraphServer(tmp_path, Children(tmp_path / "logs"))
    yield made
    made.stop()


def garden(version="1"):
    return DataSource(kind="graph", name="garden", version=version, title="Garden")


def test_a_graph_loaded_while_serving_survives_a_kill(db, server):
    server.start()
    settings = Settings(**server.settings())
    database = load(db, server, garden(), GARDEN).layout["database"]
    query = "MATCH (:Predator {id: 'PR:1'})-[:EATS]->(p) RETURN count(p)"
    assert list(bolt.read(settings, database, query)) == [[2]]
    process = psutil.Process(server.pid)
    process.kill()
    process.wait()
    with pytest.raises(Unavailable):
        list(bolt.read(settings, database, query))
    server.start()
    assert list(bolt.read(settings, database, query)) == [[2]]


def test_a_failed_load_leaves_the_old_version_and_a_lost_half_is_noticed(db, server, postgres):
    first = load(db, server, garden(), GARDEN)
    with pytest.raises(Problem, match="PL:9, which is no node"):
        load(db, server, garden("2"), replace(GARDEN, edges=[Edge("PE:1", "DAMAGES", "PL:9")]))
    with pytest.raises(Problem, match="vague"):
        load(db, server, garden("2"), replace(GARDEN, synonyms=[("PE:1", "Bug", "vague")]))
    assert catalogue.current(db, "garden") == first
    assert [folder.name for folder in server.databases.iterdir()] == [first.layout["database"]]
    assert is_loaded(db, server, garden())
    assert not is_loaded(db, server, garden("2"))
    empty = Database(postgres.new_database())
    assert not is_loaded(empty, server, garden())
    empty.close()
    shutil.rmtree(server.databases / first.layout["database"])
    assert not is_loaded(db, server, garden())


def test_an_existing_graph_is_discovered_once(graph, db):
    def shape(source):
        layout = GraphLayout.model_validate(source.layout)
        nodes = {(n.label, n.count, n.id_property, n.name_property, *n.namespaces) for n in layout.nodes}
        return nodes, {(e.source, e.type, e.target, e.count, *e.properties) for e in layout.edges}

    settings = graph.settings.model_copy(update={"neo4j_database": graph.garden.layout["database"]})
    platform = SimpleNamespace(settings=settings, db=db)
    source = discover.register(platform, "mine")
    assert shape(source) == shape(graph.garden)
    assert db.all("SELECT DISTINCT id FROM entity_terms WHERE name = 'Aphid'") == [{"id": "PE:1"}]
    assert discover.register(platform, "mine") == source
