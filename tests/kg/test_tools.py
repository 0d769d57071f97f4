import pytest

from benchside import Problem
from benchside_agents.kg.agent import agent


def test_typed_cypher_runs_and_its_entities_can_be_pointed_at(desk):
    pests = desk.ask("MATCH (p:Pest)-[d:DAMAGES]->(:Plant) WHERE d.severity > 2 RETURN p.name AS pest, p.id AS id;")
    assert pests.rows == [["Aphid", "PE:1"]]
    assert desk.ask("what eats [those pests]", pests.card).names == {"Ladybird"}


def test_a_query_that_fits_several_graphs_asks_which(desk):
    reply = desk.call("run_cypher", cypher="MATCH (n) RETURN count(n)")
    assert desk.call("run_cypher", **reply.choices["Garden"]).rows == [[9]]


def test_never_leaves_the_graph_that_the_user_picked(desk):
    desk.ctx.on = "garden"
    assert desk.complete("which genes are linked to Marfan syndrome") == []
    with pytest.raises(Problem, match="set to garden, not hpo"):
        desk.call("describe_graph", graph="hpo")


def test_a_name_of_another_type_is_pointed_out(desk):
    genes = {
        "label": "Gene",
        "links": [{"relations": ["ASSOCIATED_WITH"], "to": {"label": "Disease", "names": ["CFTR"]}}],
    }
    assert "It names the gene CFTR" in desk.call("find", things=genes).text


def test_describes_a_graph(desk):
    assert {(row[0], row[1]) for row in desk.ask("describe the garden graph").rows} == {
        ("Plant", 4),
        ("Pest", 3),
        ("Predator", 2),
    }


def test_the_briefing_keeps_private_rows_out(desk):
    assert "Aphid" in agent._briefing(desk.ctx)
    desk.ctx._private_rows = True
    briefing = agent._briefing(desk.ctx)
    assert "(:Pest)-[:DAMAGES]->(:Plant)" in briefing
    assert "Aphid" not in briefing


def test_no_tool_takes_an_open_object():
    schemas = [tool.schema() for tool in agent.tools.values()]
    objects = [each for schema in schemas for each in (schema, *schema.get("$defs", {}).values())]
    assert all(each["additionalProperties"] is False for each in objects)
