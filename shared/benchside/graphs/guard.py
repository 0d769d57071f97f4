"""Lets through one Cypher statement that only reads, judged by its parse tree."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import Any

from cypherast import ast
from cypherast.errors import CypherastError
from cypherast.lexer import Lexer, Token, TokenKind
from cypherast.parser import Parser

from benchside.errors import Problem, TooLarge

MAX_CHARACTERS = 20_000
MAX_NESTING = 24
# The parser backtracks, so nesting alone does not bound its work.
_MAX_STEPS = 100_000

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
    point point.distance point.withinBBox vector.similarity.cosine vector.similarity.euclidean
"""
FUNCTIONS = frozenset(_FUNCTIONS.lower().split())

_REFUSED: dict[type[ast.AstNode], str] = {
    ast.Create: "CREATE would change the graph",
    ast.Insert: "INSERT would change the graph",
    ast.Merge: "MERGE would change the graph",
    ast.Set: "SET would change the graph",
    ast.Delete: "DELETE would change the graph",
    ast.Remove: "REMOVE would change the graph",
    ast.Foreach: "FOREACH would change the graph",
    ast.LoadCsv: "LOAD CSV would read from outside the graph",
    ast.Use: "USE would switch to another database",
    ast.AdminStatement: "this is a command for the server",
}
_OPENING = {TokenKind.LPAREN, TokenKind.LBRACKET, TokenKind.LBRACE}
_CLOSING = {TokenKind.RPAREN, TokenKind.RBRACKET, TokenKind.RBRACE}


def check(cypher: str) -> list[str]:
    """Refuse all but one read-only statement, and return its column names. `RETURN *` gives the name `*`."""
    return list(_check(cypher))


def quote(name: str) -> str:
    """A label, relationship type or property name, as it must be written in a query."""
    return "`" + name.replace("`", "``") + "`"


@lru_cache(maxsize=256)
def _check(cypher: str) -> tuple[str, ...]:
    if len(cypher) > MAX_CHARACTERS:
        raise TooLarge(f"A query may have {MAX_CHARACTERS:,} characters. Pass long lists as parameters.")
    # Neo4j expands these escapes before it parses, and ends a comment at a lone CR. This parser does neither.
    if re.search(r"\\u+00(?:0[ad]|2[27af]|5c|60)|\r(?!\n)", cypher, re.IGNORECASE):
        raise Problem("Write the query's quotes, slashes and line ends plainly, without \\u escapes or lone returns.")
    try:
        parser = _Parser(cypher)
        tree = parser.parse()
        for node in _walk(tree):
            _permit(node)
        return tuple(_columns(tree, parser))
    except CypherastError as error:
        raise Problem(f"The query could not be parsed, so it was not run: {str(error)[:500]}") from None
    except RecursionError:
        raise TooLarge("The query is nested too deeply.") from None
    except ValueError as error:
        raise Problem(f"The query could not be parsed, so it was not run: {str(error)[:200]}") from None


class _Parser(Parser):
    """Bounds the work, and remembers how each expression was written, since that names its column."""

    def __init__(self, cypher: str) -> None:
        super().__init__(_one_statement(cypher), dialect="neo4j25")
        self.spans: dict[int, tuple[ast.AstNode, int, int]] = {}
        self._steps = 0

    def parse_expression(self) -> ast.AstNode:
        first = self._i
        node = super().parse_expression()
        self.spans[id(node)] = node, first, self._i
        return node

    def _advance(self) -> Token:
        self._steps += 1
        if self._steps > _MAX_STEPS:
            raise TooLarge("The query is nested too deeply.")
        return super()._advance()

    def written(self, node: ast.AstNode) -> str:
        if id(node) not in self.spans:
            return node.cypher()
        _, first, after = self.spans[id(node)]
        start, last = self.tokens[first].position.offset, self.tokens[after - 1].position.offset
        lexer = Lexer(self.source[last:])
        lexer.next_token()
        return self.source[start : last + lexer._i]


def _one_statement(cypher: str) -> str:
    """The text without its closing semicolon."""
    tokens = Lexer(cypher).tokenize()
    depth = 0
    for token, following in pairwise(tokens):
        depth += (token.kind in _OPENING) - (token.kind in _CLOSING)
        if depth > MAX_NESTING:
            raise TooLarge(f"A query's brackets may be nested {MAX_NESTING} deep.")
        if token.kind is TokenKind.SEMICOLON:
            if following.kind is not TokenKind.EOF:
                raise Problem("Send one statement at a time.")
            return cypher[: token.position.offset]
    return cypher


def _walk(value: Any) -> Iterator[ast.AstNode]:
    """The library's own walk skips tuples, which hold the values of maps and the arms of CASE."""
    waiting = [value]
    while waiting:
        item = waiting.pop()
        if isinstance(item, ast.AstNode):
            yield item
            waiting.extend(item.args.values())
        elif isinstance(item, list | tuple):
            waiting.extend(reversed(item))
        elif isinstance(item, dict):
            waiting.extend(item.values())


def _permit(node: ast.AstNode) -> None:
    if reason := _REFUSED.get(type(node)):
        raise Problem(f"Only queries that read are run, and {reason}.")
    if isinstance(node, ast.CallSubquery) and node.in_transactions:
        raise Problem("Only queries that read are run, and IN TRANSACTIONS is for writing.")
    if isinstance(node, ast.CallProcedure) and node.name.lower() not in PROCEDURES:
        raise Problem(f"The procedure {node.name[:100]} is not allowed. These are: {', '.join(sorted(PROCEDURES))}.")
    if isinstance(node, ast.FunctionCall) and node.name.lower() not in FUNCTIONS:
        raise Problem(f"The function {node.name[:100]} is not allowed. Use Cypher's built-in functions.")


def _columns(node: ast.AstNode, parser: _Parser) -> list[str]:
    if isinstance(node, ast.Cypher | ast.Union):
        return _columns(node.this, parser)
    if isinstance(node, ast.Next):
        return _columns(node.expression, parser)
    if isinstance(node, ast.WhenQuery):
        return _columns(node.branches[0].query, parser)
    last = node.clauses[-1]
    if isinstance(last, ast.Return):
        return [_name(item, parser) for item in last.expressions]
    if isinstance(last, ast.CallProcedure) and len(node.clauses) == 1:
        return [_name(item, parser) for item in last.yield_.expressions] if last.yield_ else ["*"]
    raise Problem("The query returns nothing. End it with RETURN.")


def _name(item: ast.AstNode, parser: _Parser) -> str:
    if isinstance(item, ast.Alias):
        item = item.alias
    if isinstance(item, ast.Star):
        return "*"
    return str(item.this) if isinstance(item, ast.Identifier) else parser.written(item)
