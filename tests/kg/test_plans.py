"""`find` and `shortest_paths` on the real engine, on graphs small enough to work out by other means."""

import json
import re
import tracemalloc

import pytest
from tests.fixtures.graph import GARDEN
from tests.kg import random_plans
from tests.kg.conftest import Desk

from benchside import EntityColumn, Problem, Table
from benchside.data.graphs import records
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.model import strict
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.references import AS_TYPED
from benchside.platform.store.sources import DataSource
from benchside_agents.kg.agent import agent
from benchside_agents.kg.graph import pick
from benchside_agents.kg.query import checking, wording
from benchside_agents.kg.request import MOST_DEPTH, Things
from benchside_agents.kg.tools import finding
from benchside_infra.local.children import Children
from benchside_infra.local.graphs import loading as graph_loading
from benchside_infra.local.graphs.server import GraphServer

ZOO = records.Graph(
    nodes=[
        records.Node("E:1", "Enzyme", "TP53", {"species": "human"}),
        records.Node("E:2", "Enzyme", "TP53", {"species": "cow"}),
        records.Node("O:1", "Organ", "rumen"),
    ],
    edges=[records.Edge("E:2", "MADE_IN", "O:1")],
    synonyms=[],
    vocabulary=Vocabulary(),
)


@pytest.fixture(scope="module")
def small(postgres, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("plans"), postgres.new_database()
    db, server = Database(url), GraphServer(home, Children(home / "logs"))
    try:
        graph_loading.load(db, server, random_plans.SOURCE, random_plans.WORLD)
        graph_loading.load(db, server, DataSource(kind="graph", name="garden", version="1", title="Garden"), GARDEN)
        graph_loading.load(db, server, DataSource(kind="graph", name="zoo", version="1", title="Zoo"), ZOO)
        server.start()
        yield db, Settings(database_url=url, **server.settings())
    finally:
        server.stop()
        db.close()


@pytest.fixture
def desk(small):
    return Desk(*small)


def test_random_plans_give_what_plain_python_gives(desk):
    wrong, filled = [], 0
    for plan in random_plans.plans(300):
        want = random_plans.expected(plan)
        reply = desk.call("find", **plan)
        if plan.get("wanted") == "evidence":
            got = sorted((row[1], row[3], row[5]) for row in reply.rows)
        elif order := plan.get("order"):
            got, values = {row[1]: row[2] for row in reply.rows}, [row[2] for row in reply.rows]
            assert values == sorted(values, reverse=order["descending"])
        else:
            got = reply.ids
        if got != want or (want and f"**{len(want)} " not in reply.text):
            wrong.append(f"{json.dumps(plan)}\n{reply.card.query.text}\n{reply.text}\ngot {got}\nnot {want}")
        filled += bool(want)
    assert not wrong, f"{len(wrong)} differ:\n" + "\n\n".join(sorted(wrong, key=len)[:4])
    assert filled > 150


def part(label, *links, **more):
    return {"label": label, "links": list(links), **more}


def link(relation, to, **more):
    return {"relations": [relation], "to": to, **more}


def named(label, *names, **more):
    return part(label, names=list(names), **more)


def where(name, operator, *values):
    return [{"property": name, "operator": operator, "values": list(values)}]


APHID, SLUG, TOMATO = named("Pest", "Aphid"), named("Pest", "Slug"), named("Plant", "Tomato")
PEST_COUNTED = part("Pest", counted=True)


@pytest.mark.parametrize(
    ("things", "words"),
    [
        (part("Pest", link("DAMAGES", TOMATO, at_most=0)), "Pests that do not damage the plant Tomato"),
        (part("Plant", link("DAMAGES", part("Pest"), at_most=0)), "Plants not damaged by any pest"),
        (part("Plant", link("DAMAGES", part("Pest"), at_least=2)), "Plants damaged by at least 2 pests"),
        (
            part("Plant", link("DAMAGES", APHID, either=1), link("DAMAGES", SLUG, either=1)),
            "Plants either damaged by the pest Aphid or damaged by the pest Slug",
        ),
        (
            part("Predator", link("EATS", part("Pest", link("DAMAGES", TOMATO))), link("EATS", SLUG)),
            "Predators that eat (pests that damage the plant Tomato) and that eat the pest Slug",
        ),
        (
            part(
                "Pest", link("DAMAGES", part("Plant", where=where("height", ">", 1)), where=where("severity", "=", 2))
            ),
            "Pests that damage (plants whose height is over 1), where the link’s severity is 2",
        ),
    ],
)
def test_a_plan_is_said_so_that_it_has_one_reading(desk, things, words):
    assert wording.says(pick(desk.ctx, "garden"), Things(**things)) == words


def test_near_miss_names_and_a_reversed_arrow_are_repaired_with_notes(desk):
    things = part("pests", link("DAMAGSE", part("crop"), direction="in", where=where("severty", ">", "2")))
    reply = desk.call("find", things=things)
    assert reply.names == {"Aphid"}
    for note in ("pests as Pest", "crop as Plant", "DAMAGSE as DAMAGES", "severty as severity", "Turned DAMAGES round"):
        assert note in reply.reading


@pytest.mark.parametrize(
    ("things", "message"),
    [
        (part("Weed"), "no label Weed. It has"),
        (part("Predator", link("EATS", TOMATO)), "Predator has (:Predator)-[:EATS]->(:Pest)"),
        (part("Plant", where=where("colour", "=", "red")), "which has name, id and height"),
        (part("Plant", where=where("height", ">", "tall")), "height is a number"),
        (part("Plant", link("DAMAGES", part("Pest"), transitive=True)), "one label"),
        (part("Plant", link("DAMAGES", PEST_COUNTED, at_most=0)), "cannot be counted"),
        (part("Plant", link("DAMAGES", APHID, at_least=3, at_most=2)), "No number is"),
    ],
)
def test_a_bad_plan_is_told_what_the_graph_has(desk, things, message):
    with pytest.raises(Problem, match=re.escape(message)):
        desk.call("find", things=things, graph="garden")


@pytest.mark.parametrize(
    ("things", "reason"),
    [
        (
            part("Predator", link("EATS", part("Pest", link("DAMAGES", named("Plant", "Lavender"))))),
            "no “damages” link at all between the plant Lavender and pests",
        ),
        (part("Plant", link("DAMAGES", APHID), link("DAMAGES", SLUG)), "Each condition has matches"),
        (
            part("Plant", link("DAMAGES", APHID, where=where("severity", ">", 3))),
            "none meets the condition on the link",
        ),
        (part("Plant", link("DAMAGES", APHID), where=where("height", ">", 9)), "no plants whose height is over 9"),
        (part("Plant", link("DAMAGES", part("Pest", link("DAMAGES", named("Plant", "Cabbage"))))), "were left out"),
        (part("Drug", where=where("colour", "=", "blue")), "No drug has the colour “blue”. The values are"),
    ],
)
def test_an_empty_result_says_where_it_emptied(desk, things, reason):
    reply = desk.call("find", things=things)
    assert not reply.rows
    assert reason in reply.text


def test_a_value_that_never_occurs_is_reported_even_when_there_are_results(desk):
    reply = desk.call("find", things=part("Drug", where=where("colour", "!=", "blue")))
    assert reply.rows
    assert "No drug has the colour “blue”" in reply.text


@pytest.mark.parametrize(
    ("root", "verdict"),
    [
        (APHID, "**Yes**."),
        (SLUG, "**No**."),
        (named("Pest", "Aphid", "Slug"), "**Yes**, but not for Slug."),
        (named("Pest", "Aphid", "Slug", match="all"), "**No**, not for Slug."),
    ],
)
def test_a_yes_or_no_comes_first(desk, root, verdict):
    reply = desk.call("find", things=root | {"links": [link("DAMAGES", TOMATO)]}, wanted="yes_no")
    assert reply.text.startswith(verdict)


def test_a_yes_to_this_or_that_says_which_it_is_not(desk):
    things = TOMATO | {"links": [link("DAMAGES", named("Pest", "Aphid", "Slug"))]}
    assert desk.call("find", things=things, wanted="yes_no").text.startswith("**Yes**, but not for Slug.")


def test_fewest_says_whether_zero_counts(desk):
    fewest = {"descending": False, "top": 1}
    reply = desk.call("find", things=part("Plant", link("DAMAGES", PEST_COUNTED)), order=fewest)
    assert reply.names == {"Cabbage", "Sunset rose"}
    assert all(words in reply.text for words in ("ties", "at least one", "Another 1 plant has none"))
    reply = desk.call("find", things=part("Plant", link("DAMAGES", PEST_COUNTED, at_least=0)), order=fewest)
    assert reply.rows == [["Lavender", "PL:4", 0]]


def test_results_are_ranked_by_their_links_property(desk):
    reply = desk.call("find", things=part("Plant", link("DAMAGES", APHID)), order={"property": "severity", "top": 1})
    assert reply.rows == [["Sunset rose", "PL:2", 3, "Aphid", "PE:1"]]
    assert reply.card.ranking == "by severity, highest first"


def test_a_choice_replaces_only_the_doubtful_name(desk):
    pests = part("Pest", link("DAMAGES", named("Plant", "cherry tomato", "Cabbage")))
    asked = desk.call("find", things=part("Predator", link("EATS", pests)))
    [choice] = [arguments for label, arguments in asked.choices.items() if label.startswith("Tomato")]
    assert desk.call("find", **choice).names == {"Ladybird", "Hedgehog"}


def test_a_pasted_list_is_resolved_without_questions(desk):
    names = ["greenfly", "SLUG", "Whitefli bug", *(f"QQ{n}" for n in range(2000))]
    column = EntityColumn(type="Pest", id_column="name", namespace=AS_TYPED)
    card = desk.store(Table(["name"], [[name] for name in names], entities=[column]))
    for pests in (named("Pest", *names), part("Pest", ref={"artifact": card.label})):
        tool = agent.tools["find"]
        answer = tool(desk.ctx, **tool.check({"things": part("Predator", link("EATS", pests))}))
        assert "2 of 2,003 pests are in the graph" in answer.text
        assert {row[0] for row in answer.artifacts[0].rows} == {"Ladybird", "Hedgehog"}
        review = {name: (status, near) for name, status, near in answer.artifacts[1].rows}
        assert review["QQ1999"] == ("not found", "")
        assert review["greenfly"][0] == "read as"
        assert "Whitefly" in review["Whitefli bug"][1]


def test_shortest_paths_are_a_subgraph_with_edge_properties(desk):
    reply = desk.call("shortest_paths", source=named("Predator", "Ladybird"), target=TOMATO)
    assert "**2 shortest paths** of 2 hops" in reply.text
    assert "Ladybird → *eats* → Aphid → *damages* → Tomato" in reply.text
    assert (reply.card.kind, len(reply.rows)) == ("subgraph", 4)
    assert ["Aphid", "PE:1", "Pest", "DAMAGES", "Tomato", "PL:1", "Plant", 2] in reply.rows
    assert "no path of up to 4 hops" in desk.call("shortest_paths", source=SLUG, target=TOMATO).text


def test_shortest_paths_are_as_short_as_a_search_finds(desk):
    types = ["BINDS", "CAUSES", "REGULATES"]
    pairs = [(e.source, e.target) for e in random_plans.WORLD.edges if e.type in types]
    distance = {"D:2": 0}
    for hops in range(4):
        near = [b for pair in pairs for a, b in (pair, pair[::-1]) if distance.get(a) == hops]
        distance = dict.fromkeys(near, hops + 1) | distance
    for node in random_plans.WORLD.nodes:
        if node.label != "Drug":
            ends = {"source": named("Drug", "D:2"), "target": named(node.label, node.id)}
            text = desk.call("shortest_paths", **ends, relations=types).text
            assert (f"** of {distance[node.id]} hop" if node.id in distance else "no path") in text


def test_rows_pass_through_in_flat_memory(desk):
    graph = pick(desk.ctx, "garden")
    search = finding.prepare(
        graph, checking.check(graph, Things(**part("Plant", link("DAMAGES", named("Pest", "Aphid", "Slug")))))
    )
    rows = ([f"plant {n // 1000}", f"PL:{n // 1000}", f"pest {n}", f"PE:{n % 1000}"] for n in range(100_000))
    tracemalloc.start()
    try:
        answer = search.answer(rows)
        stored = sum(1 for _ in answer.artifacts[0].rows)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert "**100 plants**" in answer.text
    assert "100,000 rows" in answer.text
    assert stored == 100_000
    assert peak < 10 * 2**20


def nested(depth):
    things = part("Gene")
    for _ in range(depth):
        things = part("Gene", link("INTERACTS_WITH", things))
    return things


def test_a_plan_may_be_as_deep_as_the_limit_and_no_deeper(desk):
    assert desk.call("find", things=nested(MOST_DEPTH)).ids == random_plans.matching(nested(1))
    for depth in (MOST_DEPTH + 1, 5000):
        with pytest.raises(Problem, match=f"at most {MOST_DEPTH} links deep"):
            agent.tools["find"].check({"things": nested(depth)})


def test_a_strict_models_reply_with_every_null_is_taken():
    schema = agent.tools["find"].schema()
    tight = strict.tighten(schema)
    for each in (tight, *tight["$defs"].values()):
        assert each["additionalProperties"] is False
        assert each["required"] == list(each["properties"])

    def filled(things):
        links = [
            dict.fromkeys(tight["$defs"]["Link"]["required"]) | one | {"to": filled(one["to"])}
            for one in things["links"]
        ]
        return dict.fromkeys(tight["$defs"]["Things"]["required"]) | things | {"links": links}

    reply = dict.fromkeys(tight["required"]) | {"things": filled(nested(MOST_DEPTH))}
    arguments = agent.tools["find"].check(json.loads(strict.loosen(json.dumps(reply), schema)))
    assert arguments["things"] == Things(**nested(MOST_DEPTH))


def test_long_lists_of_names_and_exceptions_agree_with_the_source_files(graph, graph_db, truth):
    symbols = sorted(symbol for symbol in truth.diseases if symbol != "-")[:400]
    diseases = set().union(*(truth.diseases[symbol] for symbol in symbols))
    left = sorted(diseases)[::3]
    things = part("Disease", link("ASSOCIATED_WITH", named("Gene", *symbols)), except_names=left)
    assert Desk(graph_db, graph.settings).call("find", things=things).ids == diseases - set(left)


def test_one_name_in_two_species_is_a_question_unless_the_species_is_given(desk):
    asked = desk.call("find", things=part("Organ", link("MADE_IN", named("Enzyme", "TP53"))))
    found = {label: desk.call("find", **arguments).names for label, arguments in asked.choices.items()}
    assert found == {"TP53 (cow)": {"rumen"}, "TP53 (human)": set()}
    human = named("Enzyme", "TP53", where=where("species", "=", "human"))
    assert desk.call("find", things=part("Organ", link("MADE_IN", human))).names == set()


def test_an_empty_answer_says_what_another_relationship_holds(desk):
    def genes(kind, drug):
        return {e.target for e in random_plans.WORLD.edges if (e.source, e.type) == (drug, kind)}

    drug = next(f"D:{n}" for n in range(2, 9) if genes("BINDS", f"D:{n}") and not genes("BLOCKS", f"D:{n}"))
    reply = desk.call("find", things=part("Gene", link("BLOCKS", named("Drug", drug), direction="in")))
    assert f"With “binds” in place of “blocks”, it has {len(genes('BINDS', drug))} gene" in reply.text
    [other] = desk.ctx._alternatives.values()
    assert desk.call("find", **other).ids == genes("BINDS", drug)
