"""Lets through one Cypher statement that only reads, and calls only what is listed here."""

import re
from functools import lru_cache

from benchside.data.graphs.cypher.clauses import parse
from benchside.data.graphs.cypher.outline import Outline
from benchside.data.graphs.cypher.tokens import quote
from benchside.errors import Problem, TooLarge

__all__ = ["check", "outline", "quote"]

MAX_CHARACTERS = 20_000

PROCEDURES = frozenset(
    {
        "db.labels",
        "db.propertykeys",
        "db.relationshiptypes",
        "db.schema.nodetypeproperties",
        "db.schema.reltypeproperties",
        "db.schema.visualization",
    }
)
# Cypher's own functions. Servers add others, with or without a namespace, and some of those run statements.
_FUNCTIONS = """
    avg collect count max min percentileCont percentileDisc stDev stDevP sum
    all any exists isEmpty none single allShortestPaths shortestPath
    char_length character_length coalesce elementId endNode head id last length nullIf properties randomUUID size
    startNode timestamp type valueType keys labels nodes range reduce relationships reverse tail
    toBoolean toBooleanList toBooleanOrNull toFloat toFloatList toFloatOrNull toInteger toIntegerList toIntegerOrNull
    toString toStringList toStringOrNull
    abs ceil floor isNaN rand round sign e exp log log10 sqrt
    acos asin atan atan2 cos cosh cot coth degrees haversin pi radians sin sinh tan tanh
    btrim left lower ltrim normalize replace right rtrim split substring toLower toUpper trim upper
    date datetime duration localdatetime localtime time date.truncate datetime.truncate localdatetime.truncate
    localtime.truncate time.truncate datetime.fromEpoch datetime.fromEpochMillis
    duration.between duration.inDays duration.inMonths duration.inSeconds
    point point.distance point.withinBBox vector.similarity.cosine vector.similarity.euclidean distance allReduce
    date.realtime date.statement date.transaction datetime.realtime datetime.statement datetime.transaction
"""
FUNCTIONS = frozenset(_FUNCTIONS.lower().split())
# Families of functions that only compute a value from their arguments. Their procedures are not let through.
_PURE = ("coll.", *(f"apoc.{name}." for name in ("agg", "coll", "date", "map", "math", "number", "temporal", "text")))


def check(cypher: str) -> list[str]:
    """Refuse all but one read-only statement, and return its column names. `RETURN *` gives the name `*`."""
    result = outline(cypher).results[0]
    return ["*"] if result.star else [item.name for item in result.items]


@lru_cache(maxsize=256)
def outline(cypher: str) -> Outline:
    """The same check, giving all that the query uses. The outline is shared, so it must not be changed."""
    if len(cypher) > MAX_CHARACTERS:
        raise TooLarge(f"A query may have {MAX_CHARACTERS:,} characters. Pass long lists as parameters.")
    # Neo4j expands these escapes before it parses, and ends a comment at a lone CR. This parser does neither.
    if re.search(r"\\u+00(?:0[ad]|2[27af]|5c|60)|\r(?!\n)", cypher, re.IGNORECASE):
        raise Problem("Write the query's quotes, slashes and line ends plainly, without \\u escapes or lone returns.")
    try:
        found = parse(cypher)
    except RecursionError:
        raise TooLarge("The query is nested too deeply.") from None
    for name in found.procedures:
        if name.lower() not in PROCEDURES:
            raise Problem(f"The procedure {name[:100]} is not allowed. These are: {', '.join(sorted(PROCEDURES))}.")
    for name in found.functions:
        if name.lower() not in FUNCTIONS and not name.lower().startswith(_PURE):
            raise Problem(f"The function {name[:100]} is not allowed. Use Cypher's built-in functions.")
    return found
