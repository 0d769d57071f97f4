import tracemalloc

import pytest
from tests.supervisor.lab import steps

from benchside import Problem
from benchside.testing import Chat, ScriptedModel, call, say
from benchside_agents.kg.agent import agent


@pytest.fixture
def run(desk):
    return lambda cypher, graph="garden": desk.call("run_cypher", cypher=cypher, graph=graph)


def test_repairs_are_stated_and_the_query_shown_is_the_one_that_ran(run):
    reply = run("MATCH (p:pests {name: 'greenfly'})<-[:DAMAGE]-(c:Plant) WHERE c.name <> \"tomato\" RETURN c.Name")
    assert reply.rows == [["Sunset rose"]]
    ran = "MATCH (p:Pest {name: 'Aphid'})-[:DAMAGES]->(c:Plant) WHERE c.name <> \"Tomato\" RETURN c.name"
    assert reply.card.query.text == ran
    for repair in ("pests to Pest", "DAMAGE to DAMAGES", "Reversed", "Name to name", "“greenfly” to “Aphid”"):
        assert repair in reply.reading


@pytest.mark.parametrize(
    ("on", "pattern", "diagnosis"),
    [
        ("hpo", "(n:Gene {name: 'CDK44'})", "No gene has exactly the name “CDK44”. Near it: "),
        ("garden", "(n:Plant {name: 'Cherry tomato'})", "No plant has exactly the name “Cherry tomato”"),
        ("garden", "(n:Plant {name: 'Slug'})", "Slug has the label Pest"),
        ("garden", "(n)-[:DAMAGES {severity: '2'}]->()", "severity is never the text “2”. Its values are"),
        ("garden", "(n:Predator)-[:EATS]->(:Plant)", "no such relationship between Predator and Plant"),
        ("garden", "(n:Pest)-[:DAMAGES]->(:Plant {name: 'Lavender'})", "nothing in the graph meets all its conditions"),
    ],
)
def test_an_empty_result_is_diagnosed(run, on, pattern, diagnosis):
    reply = run(f"MATCH {pattern} RETURN n.name", on)
    assert reply.rows == []
    assert diagnosis in reply.text


def test_a_count_of_nothing_says_that_its_name_is_unknown(run):
    reply = run("MATCH (p:Pest)-->(c) WHERE p.name IN ['Slug', 'Weevil'] RETURN count(c)")
    assert reply.rows == [[1]]
    assert "No pest has exactly the name “Weevil”" in reply.text


@pytest.mark.parametrize(
    ("cypher", "reason"),
    [
        ("MATCH (p:Pest) DETACH DELETE p", "DELETE would change the graph"),
        ("MATCH (p:Pest {name: $pest}) RETURN p", r"\$pest, which was not given"),
        ("MATCH (p:Pest) WITH p.name AS name RETURN p.id", "(?i)not defined|undefined"),
    ],
)
def test_a_query_that_cannot_be_right_is_an_error(run, cypher, reason):
    with pytest.raises(Problem, match=reason):
        run(cypher)


@pytest.mark.parametrize("returned", ["r", "p", "a, r, b", "*", "relationships(p)", "collect(r) AS every"])
def test_relationships_come_back_as_a_subgraph_with_their_properties(run, returned):
    reply = run(f"MATCH p = (b:Plant)<-[r:DAMAGES]-(a {{name: 'Aphid'}}) RETURN {returned};")
    assert (reply.card.kind, reply.card.columns[7:]) == ("subgraph", ["severity"])
    assert sorted(reply.rows) == [
        ["Aphid", "PE:1", "Pest", "DAMAGES", "Sunset rose", "PL:2", "Plant", 3],
        ["Aphid", "PE:1", "Pest", "DAMAGES", "Tomato", "PL:1", "Plant", 2],
    ]
    assert [entity.type for entity in reply.card.entities] == ["Pest", "Plant"]


def test_paths_give_each_edge_once_and_keep_the_other_columns(run):
    reply = run("MATCH p = (:Predator {name: 'Ladybird'})-[*2]->(:Plant) RETURN p, length(p) ORDER BY length(p)")
    assert len(reply.rows) == 5
    assert (reply.card.columns[-1], {row[-1] for row in reply.rows}) == ("length(p)", {2})


def test_a_row_without_a_relationship_is_not_lost(run):
    reply = run("MATCH (c:Plant) OPTIONAL MATCH (c)<-[r]-() RETURN c.name, r")
    assert ["Lavender", None] in reply.rows


@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("RETURN c.name LIMIT 3", "LIMIT 3 cut the result"),
        ("RETURN c.name LIMIT 4", None),
        ("RETURN c.name SKIP 2 LIMIT 2", None),
        ("WITH c LIMIT 2 RETURN count(c)", "LIMIT within the query"),
        ("MATCH p = (c)<--() RETURN p LIMIT 2", "LIMIT 2 cut the result"),
    ],
)
def test_a_limit_is_mentioned_only_if_it_could_have_cut_the_result(run, ending, said):
    text = run(f"MATCH (c:Plant) {ending}").text
    assert said in text if said else "LIMIT" not in text


def test_a_whole_node_is_readable_titled_and_can_be_pointed_at(desk, run):
    reply = run("MATCH (:Predator {name: 'Hedgehog'})-[:EATS]->(x) RETURN x")
    assert (reply.card.title, reply.rows) == ("Pests, given Hedgehog", [["Slug", "PE:3"]])
    inputs = [{"parameter": "those", "type": "Pest", "ref": {"artifact": reply.card.label}}]
    cypher = "MATCH (p:Pest)-->(c) WHERE p.id IN $those RETURN c.name"
    assert desk.call("run_cypher", cypher=cypher, inputs=inputs, graph="garden").names == {"Cabbage"}


def test_rows_stream_without_being_held(desk):
    cypher = "UNWIND range(1, 200) AS a UNWIND range(1, 200) AS b RETURN a, 'row number ' + toString(b) AS b"
    [table] = agent.tools["run_cypher"](desk.ctx, cypher, graph="garden").artifacts
    tracemalloc.start()
    total = sum(1 for _ in table.rows)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert total == 40_000
    assert peak < 3_000_000


@pytest.mark.parametrize(("last", "ending"), [("Pest", "answered"), ("Vermin", "failed")])
def test_a_model_is_told_what_the_graph_has_and_may_try_three_times(graph, embedder, last, ending):
    tries = [call("run_cypher", cypher=f"MATCH (n:{x}) RETURN n.name", graph="garden") for x in ("Bug", "Insect", last)]
    services = {"database_url": graph.database_url, "settings": graph.settings, "embedder": embedder}
    with ScriptedModel() as model, Chat(agent, model=model, **services) as chat:
        model.add(steps(("find", "kg", "List the nuisances")), *tries, *[say("Done.")] * (last == "Pest"))
        reply = chat.say("anything nasty lurking out back?")
        assert "no label Bug. It has Pest, Plant, Predator" in model.requests[2].texts[-1]
    assert reply.status == ending
    assert len(reply.rows) == 3 if last == "Pest" else "Garden has no label Vermin" in reply.text
