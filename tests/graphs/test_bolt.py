import neo4j
import psutil
import pytest

from benchside.data.graphs import bolt
from benchside.errors import BadSettings, Problem
from benchside.platform.settings import Settings


def rows(graph, cypher, **parameters):
    return list(bolt.read(graph.settings, graph.garden.layout["database"], cypher, parameters))


def test_values_come_back_plain_and_in_the_order_asked(graph):
    query = "MATCH p = (a:Pest {id: $id})-[r]->(b:Plant {name: 'Tomato'}) RETURN b.height, a, r, p, date('2020-01-02')"
    aphid, edge = {"id": "PE:1", "name": "Aphid"}, {"type": "DAMAGES", "severity": 2}
    tomato = {"id": "PL:1", "name": "Tomato", "height": 1.5}
    assert rows(graph, query, id="PE:1") == [[1.5, aphid, edge, [aphid, edge, tomato], "2020-01-02"]]


@pytest.mark.parametrize(
    ("cypher", "names"),
    [("MATCH (n:Plant {id: 'none'}) RETURN n.name AS plant", ["plant"]), ("WITH 1 AS a RETURN *", ["a"])],
)
def test_columns_are_named_even_without_rows_or_names(graph, cypher, names):
    columns = []
    list(bolt.read(graph.settings, graph.garden.layout["database"], cypher, columns=columns))
    assert columns == names


def test_a_stream_can_be_abandoned(graph):
    stream = bolt.read(graph.settings, graph.hpo.layout["database"], "MATCH (n:Phenotype) RETURN n.id")
    assert next(stream)[0].startswith("HP:")
    stream.close()
    assert rows(graph, "RETURN 1") == [[1]]


def test_a_query_that_the_server_rejects_is_not_an_outage(graph):
    with pytest.raises(Problem, match="missing") as caught:
        rows(graph, "RETURN missing")
    assert type(caught.value) is Problem


def test_a_wrong_password_names_the_setting(graph):
    with pytest.raises(BadSettings, match="NEO4J_PASSWORD"):
        bolt.check(Settings(**{**graph.server.settings(), "neo4j_password": "wrong"}))


@pytest.mark.parametrize(
    "write",
    [
        "CREATE (:Plant {id: 'PL:9'})",
        "CREATE (:Weed)",
        "MATCH (n:Plant) SET n.name = 'x'",
        "MATCH (n:Plant) DETACH DELETE n",
        "MATCH (a:Pest), (b:Plant) CREATE (a)-[:DAMAGES]->(b)",
        "CREATE INDEX FOR (n:Plant) ON (n.name)",
    ],
)
def test_the_database_refuses_a_write_that_skips_the_guard(graph, write):
    everything = "MATCH (n) OPTIONAL MATCH (n)-[r]->(m) RETURN n, r, m.id ORDER BY n.id, m.id"
    before = rows(graph, everything)
    with (
        bolt.driver(graph.settings).session(database=graph.garden.layout["database"]) as session,
        pytest.raises(neo4j.exceptions.Neo4jError, match=r"(?i)not allowed|forbidden|permission"),
    ):
        session.run(write).consume()
    assert rows(graph, everything) == before


def test_the_server_keeps_to_loopback_and_keeps_its_password_private(graph):
    process = psutil.Process(graph.server.pid)
    connections = process.net_connections()
    assert {each.laddr.ip for each in connections} == {"127.0.0.1"}
    assert {each.raddr.ip for each in connections if each.raddr} <= {"127.0.0.1"}
    password = graph.settings.neo4j_password.get_secret_value()
    assert password not in str([process.cmdline(), process.environ()])
    assert (graph.server.folder / "access.json").stat().st_mode & 0o777 == 0o600
