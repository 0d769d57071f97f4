import pytest

from benchside.errors import Problem
from benchside.graphs import guard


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
        ("SHOW USERS", "could not be parsed"),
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


@pytest.mark.parametrize("body", ["1" * 30_000, "(" * 50 + "1" + ")" * 50, "NOT " * 4000 + "true"], ids=len)
def test_size_and_nesting_are_limited(body):
    with pytest.raises(Problem, match=r"characters|(?i:nest|depth)"):
        guard.check(f"RETURN {body}")
