"""The calls that a front end makes from an answer: corrections, reruns and neighbours."""

import pytest

from benchside.errors import BadArguments, NotFound
from benchside_agents.kg.agent import agent
from benchside_agents.supervisor.step import corrections


def test_a_name_that_is_another_entrys_synonym_offers_that_entry(desk):
    clash = desk.db.one(
        """SELECT own.name, other.name AS other FROM entity_terms own JOIN entity_terms other USING (source, key)
           WHERE own.kind = 'name' AND other.kind <> 'name'
             AND left(lower(own.name), 3) <> left(lower(other.name), 3) ORDER BY 1, 2 LIMIT 1"""
    )
    desk.call("look_up", name=clash["name"])
    call = corrections.of(desk.ctx, agent.tools["look_up"], {"name": clash["name"]}, desk.ctx._alternatives)
    assert [(slot.value, slot.is_name) for slot in call.slots] == [(clash["name"], True)]
    assert clash["other"] in [desk.call(call.tool, **each.arguments).card.title for each in call.alternatives]


def test_neighbours_are_the_edges_that_the_source_files_give(desk, truth):
    edges = desk.call("neighbours", node="NCBIGene:2200", label="Gene").rows
    assert {edge[5] for edge in edges if edge[6] == "Disease"} == truth.diseases["FBN1"]
    with pytest.raises(NotFound, match="no gene with the id"):
        desk.call("neighbours", node="x' OR true", label="Gene")


def test_a_rerun_names_the_parameter_that_it_lacks(desk):
    with pytest.raises(BadArguments, match=r"\$genes"):
        desk.call("rerun_query", text="MATCH (g:Gene) WHERE g.id IN $genes RETURN g.name", parameters={})
