"""The local graph server accepts some Cypher that Neo4j refuses, so Neo4j's own checker reads all that we write."""

import json
import os
import re
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from tests.kg.random_plans import generated_queries

from benchside.data.graphs.cypher.tokens import Cursor
from benchside.data.graphs.discover import Discovery
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.platform.store.database import Database
from benchside.platform.store.sources import DataSource
from benchside_agents.kg.graph import graphs, pick
from benchside_agents.kg.tools import cypher

ROOT = Path(__file__).parents[2]
LINTER = ROOT / "tools" / "cypher-lint"

pytestmark = pytest.mark.skipif(
    not (LINTER / "node_modules").exists(), reason="Run `npm ci` in tools/cypher-lint, as ./test does."
)


def errors(queries):
    queries = sorted(set(queries))
    assert queries
    done = subprocess.run(["node", LINTER / "lint.js"], input=json.dumps(queries), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {query: found for query, found in zip(queries, json.loads(done.stdout), strict=True) if found}


@pytest.mark.slow
def test_the_checker_finds_faults_of_syntax_and_of_meaning():
    faulty = {"MATCH (n RETURN n", "MATCH (n) RETURN m", "MATCH (n) RETURN size((n)-->())", "RETURN 1 AS a, 2 AS a"}
    assert set(errors([*faulty, "MATCH (n) WHERE n.id IN $ids RETURN n"])) == faulty


def varied(queries):
    """The checker is slow, so it gets a few queries that show every pair of adjacent keywords or signs."""

    def runs(query):
        words = [token.text for token in Cursor(query).tokens if token.key and token.text == token.key]
        return set(pairwise(words))

    unseen = {query: runs(query) for query in sorted(queries)}
    while unseen:
        best = max(unseen, key=lambda query: len(unseen[query]) / len(query))
        yield best
        unseen = {query: rest for query, own in unseen.items() if (rest := own - unseen[best])}


@pytest.mark.slow
def test_compiled_plans_are_valid():
    queries = {query.text for query in generated_queries()}
    assert errors(queries if os.environ.get("BENCHSIDE_TEST_LINT_ALL") else varied(queries)) == {}


@pytest.mark.slow
def test_discovery_queries_are_valid(graph, postgres):
    sent = []

    class Recorded(Discovery):
        def _read(self, cypher):
            sent.append(cypher)
            return super()._read(cypher)

    db = Database(postgres.new_database())
    try:
        source = DataSource(kind="graph", name="found", version="1", title="Found")
        Recorded(graph.settings, graph.garden.layout["database"]).publish(db, source, Vocabulary())
    finally:
        db.close()
    assert errors(sent) == {}


@pytest.mark.slow
def test_examples_and_queries_continued_into_subgraphs_are_valid(desk):
    examples = [example.cypher for graph in graphs(desk.ctx) for example in graph.layout.examples]
    manual = "\n".join(page.read_text() for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
    examples += re.findall(r"```cypher\n(.*?)```", manual, re.DOTALL) + re.findall(
        r"`(MATCH [^`]*RETURN [^`]*)`", manual
    )
    examples.append(desk.call("look_up", name="Aphid", graph="garden").card.query.text)
    continued = [
        cypher.prepare(pick(desk.ctx, "garden"), f"MATCH p = (a)-[r]->(b)-[s*1..2]->(c) RETURN {items}", []).query.text
        for items in ("*", "p, length(p) ORDER BY length(p) LIMIT 2", "DISTINCT r, c, a.name", "collect(r) AS edge, s")
    ]
    assert errors([*examples, *continued]) == {}
