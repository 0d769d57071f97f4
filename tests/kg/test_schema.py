"""The schema, as a model is given it and as a user has it explained."""

import random
import re
from dataclasses import replace

import pytest
from tests.supervisor.lab import steps

from benchside import graphs
from benchside.data.graphs.layout import EdgeType, Example, GraphLayout, NodeType, Property
from benchside.errors import BadArguments
from benchside.platform.store.sources import DataSource
from benchside.testing import Chat, ScriptedModel, call, say
from benchside_agents.kg import briefing
from benchside_agents.kg.agent import agent
from benchside_agents.kg.graph import Graph, pick
from benchside_agents.kg.tools import describe


def generated(ctx, labels=200, shapes=1000):
    draw = random.Random(1)

    def word():
        return "".join(draw.choice("bcdfgklmnprtvz") + draw.choice("aiou") for _ in range(4))

    details = {
        "grade": Property(type="string", values=["secret high", "secret low"], complete=True),
        "score": Property(type="float", low=0.125, high=7.75),
    }
    about = {"properties": list(details), "details": details, "description": "A made-up type. " * 4}
    nodes = [
        NodeType(label=word().title() + "Entry", count=10 + i, samples=["secret name"], **about) for i in range(labels)
    ]
    edges = [
        EdgeType(type=f"{word()}_WITHIN".upper(), source=a.label, target=b.label, count=1 + i, **about)
        for i, (a, b) in enumerate(draw.sample(nodes, 2) for _ in range(shapes))
    ]
    layout = GraphLayout(database="wide", nodes=nodes, edges=edges).model_dump()
    return Graph(ctx, DataSource(kind="graph", name="wide", version="1", title="Wide", layout=layout))


def shape(edge):
    return f"(:{edge.source})-[:{edge.type}]->(:{edge.target})"


def test_a_wide_schema_fits_with_every_name_and_the_details_that_matter(desk):
    wide = generated(desk.ctx)
    rare = wide.layout.edges[0]
    assert shape(rare) not in briefing.of([wide], "")
    text = briefing.of([wide, pick(desk.ctx, "garden")], f"Which {rare.source} is linked to a {rare.target}?")
    assert len(text) <= briefing.BUDGET
    assert {*wide.labels, *(edge.type for edge in wide.layout.edges)} <= set(re.findall(r"\w+", text))
    assert shape(rare) in text
    assert f"(:{rare.source}) " in text
    assert 'grade: string one of "secret high"|"secret low", score: float 0.125 to 7.75' in text
    assert "(:Pest)-[:DAMAGES]->(:Plant) 4" in text


def test_every_type_can_be_read_even_where_the_names_do_not_fit(desk):
    wide = generated(desk.ctx, shapes=3000)
    assert len(briefing.of([wide], "")) <= briefing.BUDGET
    pages = [briefing.details([wide], [], 0)]
    while more := re.search(r"offset (\d+)\.$", pages[-1]):
        pages.append(briefing.details([wide], [], int(more[1])))
    assert max(map(len, pages)) <= briefing.PAGE + 100
    assert {shape(edge) for edge in wide.layout.edges} <= {line.split()[0] for line in "\n".join(pages).splitlines()}
    edge = wide.layout.edges[7]
    for name in edge.type, edge.target.lower(), edge.type[:7]:
        assert shape(edge) in briefing.details([wide], [name], 0)


def test_private_rows_leave_no_value_in_the_schema(desk):
    wide = generated(replace(desk.ctx, _private_rows=True))
    for text in briefing.of([wide], "Entry"), briefing.details([wide], wide.labels[:1], 0):
        assert "grade: string, score: float" in text
        assert "secret" not in text
        assert "7.75" not in text


@pytest.mark.parametrize(("name", "given"), [("garden", "Tomato"), ("hpo", None)])
def test_example_queries_run(desk, name, given):
    examples = briefing.examples(pick(desk.ctx, name))
    for example in examples if given else [one for one in examples if "$" not in one.cypher]:
        inputs = [{"parameter": "given", "type": "Plant", "names": [given]}] * ("$given" in example.cypher)
        assert example.cypher in agent._briefing(desk.ctx)
        assert desk.call("run_cypher", cypher=example.cypher, inputs=inputs, graph=name).rows


def test_a_graphs_own_examples_replace_the_generated_ones(desk):
    wide = generated(desk.ctx, 3, 3)
    wide.layout.examples = [Example(question="How many?", cypher="RETURN 1")]
    assert briefing.of([wide], "").partition("Example: ")[2] == "How many?\n  RETURN 1"


@pytest.mark.parametrize(
    ("question", "said"),
    [
        ("What does DAMAGES mean?", "Pest *damages* Plant"),
        ("explain the eats relationship", "Predator *eats* Pest"),
        ("How are pests related to crops?", "directly in **1 way**"),
        ("What is the relationship between predators and plants?", "Both are linked to pests"),
        ("What is a predator?", "label of 2 nodes"),
        ("What properties do plants have?", "height"),
    ],
)
def test_a_type_is_explained_with_no_query(desk, question, said):
    assert said in desk.ask(question).text
    assert not graphs.queries(desk.ctx)


@pytest.mark.parametrize(
    "question",
    ["Which pests are related to plants?", "How many pests are linked to plants?", "What does aphid mean?", "stop"],
)
def test_other_questions_are_not_taken_for_one_about_the_schema_or_a_query(desk, question):
    assert not {proposal.tool for proposal in desk.complete(question)} & {"explain", "cancel_query", "list_queries"}


def test_a_files_code_means_one_shape_of_its_type(desk):
    wide = generated(desk.ctx, 3, 2)
    first, second = wide.layout.edges
    second.type, second.aliases = first.type, ["AtB"]
    [table] = describe.explain(wide, ["AtB"]).artifacts
    assert [row[:4] for row in table.rows] == [[second.source, first.type, second.target, second.count]]


def test_an_unknown_type_is_refused_with_those_there_are(desk):
    with pytest.raises(BadArguments, match="DAMAGES"):
        desk.call("explain", types=["POLLINATES"], graph="garden")


def test_a_model_reads_details_that_the_user_is_not_shown(graph, embedder):
    services = {"database_url": graph.database_url, "settings": graph.settings, "embedder": embedder}
    with ScriptedModel() as model, Chat(agent, model=model, config={"private_rows": True}, **services) as chat:
        count = call("run_cypher", cypher="MATCH (n:Pest) RETURN count(n) AS pests", graph="garden")
        model.add(steps(("find", "kg", "Count")), call("read_schema", names=["DAMAGES"]), count, say("Done."))
        reply = chat.say("anything nasty lurking out back?", use_model=True)
        assert model.requests[2].texts[-1].endswith("{severity: integer}")
    assert reply.rows == [{"pests": 3}]
    assert "severity" not in reply.text
