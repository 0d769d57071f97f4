import os
import re
from pathlib import Path

import pytest

from benchmarks.evaluation import directions, refusals
from benchside.data.graphs.cypher.repair import review
from benchside.data.graphs.cypher.spelling import meant
from benchside.data.graphs.layout import EdgeType, GraphLayout, NodeType
from benchside.errors import BadArguments

LAYOUT = GraphLayout(
    database="",
    node_count=3,
    nodes=[
        NodeType(label="Gene", count=1, properties=["chromosome"]),
        NodeType(label="Compound", count=1),
        NodeType(label="Side Effect", count=1),
    ],
    edges=[
        EdgeType(type="UPREGULATES", source="Compound", target="Gene", count=1, properties=["z_score"]),
        EdgeType(type="CAUSES", source="Compound", target="Side Effect", count=1),
        EdgeType(type="INTERACTS", source="Gene", target="Gene", count=1, mutual=True),
    ],
)


def checked(cypher):
    return review(cypher, LAYOUT, mutual=lambda edge: edge.mutual)


@pytest.mark.parametrize(
    "marked",
    [
        "match (g:«genes»«Gene»)  «»«<»-[r:«upregulate»«UPREGULATES»]-«>»«»(c) /* genes */ return r.«zScore»«z_score»",
        "MATCH (:Compound)-->(s:«SideEffect»«`Side Effect`») RETURN s.«Name»«name», 'SideEffect'",
        "MATCH (g:Gene) WITH g AS h MATCH (h)«»«<»-[:UPREGULATES*1..2]-«>»«»() RETURN h {.«chromosme»«chromosome»}",
        "MATCH (a:Gene {name: 'X'})-[:INTERACTS]-«>»«»(b) RETURN b.name",
        "MATCH (a:Gene)«<»«»-[:INTERACTS]-(b) RETURN a.name, count(b)",
    ],
)
def test_a_repair_changes_only_the_wrong_characters_and_is_stated(marked):
    before, after = (re.sub("«(.*?)»«(.*?)»", side, marked) for side in (r"\1", r"\2"))
    found = checked(before)
    assert (found.outline.text, bool(found.notes)) == (after, True)
    assert checked(after).notes == []


@pytest.mark.parametrize(
    "cypher",
    [
        "MATCH ()-[r:INTERACTS]->() RETURN count(r)",
        "MATCH (a:Gene)-[:INTERACTS]->(b:Gene) RETURN a.name, b.name",
        "MATCH (n:Gene) WITH count(n) AS genes MATCH (n)-[:CAUSES]->(s) RETURN s.name",
        "MATCH (n) OPTIONAL MATCH (n:Gene)<-[:UPREGULATES]-() MATCH (n)-[:CAUSES]->(s) RETURN s.name",
        "MATCH (n:Gene) RETURN n.name UNION MATCH (n)-[:UPREGULATES]->() RETURN n.name",
        "MATCH (n:Gene) RETURN [n IN [{size: 1}] | n.size]",
        "MATCH (n:!Gene)-[:UPREGULATES]->() RETURN n",
    ],
)
def test_a_right_query_is_left_alone(cypher):
    found = checked(cypher)
    assert (found.outline.text, found.notes, found.doubts) == (cypher, [], [])


@pytest.mark.parametrize(
    ("typed", "known"),
    [
        ("DOWNREGULATES", ["UPREGULATES"]),
        ("UNREGULATES", ["UPREGULATES"]),
        ("CuG", ["CdG"]),
        ("ATYPICAL_OF", ["TYPICAL_OF"]),
        ("Macroglia", ["Microglia"]),
        ("ABDUCTS", ["ADDUCTS"]),
        ("score1", ["score2"]),
        ("genotypeA", ["genotypeB"]),
        ("gene", ["Gene", "GENE"]),
        ("TREATZ", ["TREATS", "TREATY"]),
    ],
)
def test_an_opposite_or_a_close_call_is_no_slip(typed, known):
    assert meant(typed, known) is None


@pytest.mark.parametrize(
    ("cypher", "message"),
    [
        ("MATCH (d:Drug) RETURN d", "no label Drug. It has Compound, Gene, `Side Effect`."),
        ("MATCH ()-[:DOWNREGULATES]->(g) RETURN g", "no relationship type DOWNREGULATES. It has UPREGULATES, "),
        ("MATCH (c:Compound) RETURN c.chromosome", "no Compound property chromosome. It has id, name."),
        ("MATCH ()-[r:CAUSES]->() RETURN r.z_score", "no CAUSES property z_score. It has none."),
    ],
)
def test_an_unknown_name_is_refused_with_what_the_graph_has(cypher, message):
    with pytest.raises(BadArguments, match=re.escape(message)):
        checked(cypher)


@pytest.fixture
def data():
    if not os.environ.get("BENCHSIDE_TEST_DATA"):
        pytest.skip("BENCHSIDE_TEST_DATA is not set")
    return Path(os.environ["BENCHSIDE_TEST_DATA"])


def test_every_case_of_the_direction_competition_is_right(data):
    assert directions.misses(data) == (74, [])


@pytest.mark.slow
def test_under_one_in_a_hundred_valid_queries_is_refused(data):
    valid = [verdict.outcome for verdict in refusals.verdicts(data) if verdict.flag == "valid"]
    assert len(valid) > 9000
    assert valid.count("refused") < len(valid) / 100
