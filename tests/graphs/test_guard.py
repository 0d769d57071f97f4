from pathlib import Path

import pytest

from benchside.data.graphs import guard
from benchside.data.graphs.cypher.tokens import Cursor
from benchside.errors import Problem

READS = Path(__file__).with_name("reads.cypher").read_text().splitlines()


@pytest.mark.parametrize(
    ("cypher", "columns"),
    [
        ("MATCH (n {name: 'Late onset; CREATE x'}) RETURN n.offset, n.created;", ["n.offset", "n.created"]),
        ("MATCH (a:`biolink:Disease`), (a)--(b) RETURN count( * ) // DELETE a", ["count( * )"]),
        ("RETURN 1 AS `a b` UNION RETURN 2 AS `a b`", ["a b"]),
        ("MATCH (n) WHERE EXISTS { MATCH (n)-->() } RETURN toLower(n.name) AS name", ["name"]),
        ("CALL db.labels() YIELD label", ["label"]),
    ],
)
def test_a_read_passes_and_names_its_columns(cypher, columns):
    assert guard.check(cypher) == columns


@pytest.mark.parametrize("cypher", READS)
def test_every_form_of_read_passes(cypher):
    assert guard.check(cypher)


@pytest.mark.parametrize("write", ["SET n.x = 1", "CREATE (:X)", "DETACH DELETE n", "CALL db.createLabel('X')"])
def test_a_write_is_refused_wherever_it_is_put(write):
    for cypher in READS:
        for token in Cursor(cypher).tokens:
            with pytest.raises(Problem):
                guard.check(f"{cypher[: token.start]} {write} {cypher[token.start :]}")


@pytest.mark.parametrize(
    ("cypher", "reason"),
    [
        ("MATCH (n) SET n.x = 1 RETURN n", "SET"),
        ("MATCH (n) DETACH DELETE n", "DELETE"),
        ("RETURN 1 AS a UNION MERGE (n:X) RETURN 1 AS a", "MERGE"),
        ("CALL { CREATE (:X) } RETURN 1", "CREATE"),
        ("RETURN {a: COUNT { MATCH (n) REMOVE n.x RETURN n }}", "REMOVE"),
        ("RETURN CASE WHEN true THEN apoc.util.sleep(1) END", "function apoc.util.sleep"),
        ("LOAD CSV FROM 'file:///none.csv' AS row RETURN row", "LOAD CSV"),
        ("CALL db.createLabel('X')", "procedure db.createLabel"),
        ("USE other MATCH (n) RETURN n", "USE"),
        ("SHOW USERS", "command for the server"),
        ("DROP INDEX names", "command for the server"),
        ("MATCH (n) FOREACH (x IN [1] | SET n.x = x) RETURN n", "FOREACH"),
        ("CALL { RETURN 1 AS a } IN TRANSACTIONS RETURN a", "TRANSACTIONS"),
        ("MATCH (n) RETURN n SET n.x = 1", "SET"),
        ("MATCH (distinct), (delete) WITH distinct delete RETURN 1", "DELETE"),
        ("MATCH (n) RETURN ((n) WHERE apoc.util.sleep(1))", "could not be parsed"),
        ("MATCH (n WHERE `apoc`.util.sleep(1)) RETURN n", "function apoc.util.sleep"),
        ("CALL apoc.coll.split([1], 1)", "procedure apoc.coll.split"),
        ("RETURN 'open", "line 1, column 8.*never closed"),
        ("RETURN 1; RETURN 2", "one statement"),
        ("RETURN 1 //\rCREATE (:X)", "plainly"),
        ("MATCH (n RETURN n", "could not be parsed"),
        ("", "could not be parsed"),
        ("MATCH (n)", "returns nothing"),
    ],
)
def test_anything_else_is_refused_with_the_reason(cypher, reason):
    with pytest.raises(Problem, match=reason):
        guard.check(cypher)


@pytest.mark.parametrize("body", ["1" * 30_000, "(" * 50 + "1" + ")" * 50, "CASE " * 3000], ids=len)
def test_size_and_nesting_are_limited(body):
    with pytest.raises(Problem, match=r"characters|(?i:nest|depth)"):
        guard.check(f"RETURN {body}")
