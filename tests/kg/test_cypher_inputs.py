import pytest

from benchside.errors import BadArguments

WITHOUT = """MATCH (d:Disease) WHERE d.id IN $among
OPTIONAL MATCH (d)-[:HAS_PHENOTYPE]->(p:Phenotype) WHERE p.id IN $sign
WITH d, count(p) AS signs WHERE signs = 0 RETURN d.name AS disease, d.id AS id"""


def test_cypher_takes_an_earlier_result_and_a_name_as_parameters(desk):
    linked = desk.ask("which diseases are linked to FBN1?")
    tall = desk.ask("which diseases are linked to tall stature?")
    inputs = [
        {"parameter": "among", "type": "Disease", "ref": {"artifact": linked.card.label}},
        {"parameter": "sign", "type": "Phenotype", "names": ["tall statture"]},
    ]
    result = desk.call("run_cypher", cypher=WITHOUT, inputs=inputs, graph="hpo")
    assert set() < result.ids == linked.ids - tall.ids < linked.ids
    assert "Tall stature" in result.reading
    assert result.card.query.parameters["sign"][0] == "HP:0000098"
    assert "narrower terms of Tall stature" in result.reading
    inputs[1]["narrower"] = False
    exact = desk.call("run_cypher", cypher=WITHOUT, inputs=inputs, graph="hpo")
    assert exact.card.query.parameters["sign"] == ["HP:0000098"]


def test_a_near_miss_in_an_input_is_a_question_whose_choices_run(desk):
    cypher = "MATCH (g:Gene) WHERE g.id IN $genes RETURN g.name"
    inputs = [{"parameter": "genes", "type": "Gene", "names": ["CDK44"]}]
    question = desk.call("run_cypher", cypher=cypher, inputs=inputs, graph="hpo")
    [choice] = [arguments for label, arguments in question.choices.items() if label.split()[0] == "CDK4"]
    assert desk.call("run_cypher", **choice).names == {"CDK4"}


def test_an_input_with_nothing_in_it_is_refused(desk):
    with pytest.raises(BadArguments, match="either names or a ref"):
        desk.call("run_cypher", cypher="RETURN $x", inputs=[{"parameter": "x", "type": "Gene"}], graph="hpo")


@pytest.mark.parametrize(("order", "ranked"), [("gene", False), ("g.id DESC", False), ("links DESC, gene", True)])
def test_an_alphabetical_order_is_no_ranking(desk, order, ranked):
    cypher = f"MATCH (g:Gene {{name: 'FBN1'}})-->(d) RETURN g.name AS gene, g.id, count(d) AS links ORDER BY {order}"
    assert bool(desk.call("run_cypher", cypher=cypher, graph="hpo").card.ranking) == ranked
