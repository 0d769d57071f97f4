"""The grammar of expressions. Precedence is left out, since they are only outlined, never evaluated."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from benchside.data.graphs.cypher.outline import Element, Kind, Labels, Outline, Property, Value, Variable
from benchside.data.graphs.cypher.tokens import Cursor, Token
from benchside.errors import Problem

_SERVER = "ALTER DEALLOCATE DENY DROP DRYRUN ENABLE GRANT REALLOCATE RENAME REVOKE SHOW TERMINATE"
REFUSED = {
    **{word: f"{word} would change the graph" for word in ("CREATE", "INSERT", "MERGE", "SET", "REMOVE", "FOREACH")},
    **dict.fromkeys(("DELETE", "DETACH", "NODETACH"), "DELETE would change the graph"),
    **{word: f"{word} is a command for the server" for word in _SERVER.split()},
    "LOAD": "LOAD CSV would read from outside the graph",
    "USE": "USE would switch to another database",
}
_CONSTANTS = ("TRUE", "FALSE", "NULL", "NAN", "INF", "INFINITY")
_FORMS = ("NFC", "NFD", "NFKC", "NFKD")
_COMPARISONS = ("=", "<>", "!=", "<", ">", "<=", ">=", "=~", "IN", "CONTAINS")
_TYPE_WORDS = ("INTEGER", "INT", "DATETIME", "TIME", "VALUE", "PROPERTY", "NODE", "RELATIONSHIP", "MAP", "LIST")


def refuse(reason: str) -> NoReturn:
    raise Problem(f"Only queries that read are run, and {reason}.")


class Expressions(Cursor, ABC):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.outline = Outline(text)
        self.scope: dict[str, Variable] = {}
        self.clause = self.function = ""

    @abstractmethod
    def path(self, clause: int, *, required: bool = False, optional: bool = False) -> Variable: ...

    @abstractmethod
    def subquery(self) -> None: ...

    @contextmanager
    def inner(self) -> Iterator[None]:
        """Variables that are bound within are forgotten after."""
        kept = self.scope, self.clause, self.function
        self.scope = dict(self.scope)
        yield
        self.scope, self.clause, self.function = kept

    def expression(self) -> Value:
        value = self._comparison()
        while self.take_any("AND", "OR", "XOR"):
            self._comparison()
            value = Value()
        return value

    def _comparison(self) -> Value:
        negated = False
        while self.take("NOT"):
            negated = True
        value = self._tests(self._sum())
        return Value() if negated else value

    def _tests(self, value: Value) -> Value:
        while True:
            if self.take_any(*_COMPARISONS) or self.take("STARTS", "WITH") or self.take("ENDS", "WITH"):
                exact = self.last.key in ("=", "<>", "!=", "IN")
                other = self._sum()
                for one, two in ((value, other), (other, value)):
                    if exact and one.variable and one.key and two.strings:
                        self.outline.properties.append(Property(Element(one.variable, None), one.key, two.strings))
            elif self.take("IS"):
                self.take("NOT")
                if self.take_any("::", "TYPED"):
                    self._type()
                elif self.take_any(*_FORMS):
                    self.expect("NORMALIZED")
                elif not self.take_any("NULL", "NORMALIZED"):
                    self.labels("value")
            elif self.take("::"):
                self._type()
            else:
                return value
            value = Value()

    def _type(self) -> None:
        self.name()
        while self.take_any(*_TYPE_WORDS, "!") or self.take("NOT", "NULL"):
            pass
        if self.take("<"):
            self._type()
            self.expect(">")
            self.take("NOT", "NULL")
        if self.at("|") and self.peek(1).text.isupper() and self.take("|"):
            self._type()

    def _sum(self) -> Value:
        value = self._term()
        while self.take_any("+", "-", "*", "/", "%", "^", "||"):
            self._term()
            value = Value()
        return value

    def _term(self) -> Value:
        while self.take_any("+", "-"):
            pass
        value = self._atom()
        while True:
            if self.take("."):
                value = self._property(value, self.name())
            elif self.take("["):
                if not self.at(".."):
                    self.expression()
                if self.take("..") and not self.at("]"):
                    self.expression()
                self.expect("]")
                value = Value()
            elif self.take(":"):
                self.labels("value")
                value = Value()
            else:
                return value

    def _property(self, owner: Value, key: Token) -> Value:
        if owner.variable is None or owner.key:
            return Value()
        self.outline.properties.append(Property(Element(owner.variable, None), key))
        return Value(owner.variable, key)

    def _atom(self) -> Value:
        token = self.peek()
        if token.kind == "string":
            return Value(strings=(self.advance(),))
        if token.kind == "parameter":
            self.outline.parameters.append(self.advance().value)
        elif token.kind == "number":
            self.advance()
        elif self.at_pattern():
            with self.inner():
                self.path(token.start)
        elif self.take("("):
            value = self.expression()
            self.expect(")")
            return value
        elif self.take("["):
            return self._list()
        elif self.at("{"):
            self.entries(None)
        elif self.take("CASE"):
            self._case()
        elif token.key in ("EXISTS", "COUNT", "COLLECT") and self.at("{", ahead=1):
            self.advance()
            self.subquery()
        elif token.is_name:
            return self._named()
        else:
            self.expected("an expression")
        return Value()

    def at_pattern(self, ahead: int = 0) -> bool:
        """A bracket opens a pattern if an arrow follows it."""
        if not self.at("(", ahead=ahead) or self.place + ahead not in self.closer:
            return False
        after = self.closer[self.place + ahead] + 1 - self.place
        after += self.at("<", ahead=after)
        return any(self.at("-", *rest, ahead=after) for rest in ("[", "-(", "->"))

    def _named(self) -> Value:
        length = 1
        while self.at(".", ahead=length) and self.peek(length + 1).is_name:
            length += 2
        if self.at("(", ahead=length):
            return self._call("".join(self.advance().value for _ in range(length)))
        before, token = self.last, self.advance()
        # After a variable that is named like a keyword, a server might take this word for the start of a clause.
        if token.key in (*REFUSED, "CALL") and (token.value not in self.scope or before.value in self.scope):
            refuse(REFUSED.get(token.key, "CALL cannot be used as a value"))
        if token.value not in self.scope and token.key in (*_CONSTANTS, *_FORMS):
            return Value()
        value = Value(self.use(token))
        if not self.take("{"):
            return value
        for _ in self.until("}"):
            if self.take("."):
                if not self.take("*"):
                    self._property(value, self.name())
            elif self.at(":", ahead=1):
                self.name()
                self.advance()
                self.expression()
            else:
                self.use(self.name())
        return Value()

    def use(self, token: Token) -> Variable:
        variable = self.scope.get(token.value) or Variable()
        variable.uses.add((self.clause, self.function))
        return variable

    def until(self, closer: str) -> Iterator[None]:
        """Once for each of the items, between commas, before a closing bracket."""
        if not self.at(closer):
            yield
            while self.take(","):
                yield
        self.expect(closer)

    def _call(self, name: str) -> Value:
        self.outline.functions.append(name)
        self.expect("(")
        with self.inner():
            self.function = name = name.lower()
            if name in ("reduce", "allreduce"):
                total = self.name()
                self.expect("=")
                self.expression()
                self.expect(",")
                self.scope[total.value] = Variable()
            if name in ("reduce", "allreduce", "all", "any", "none", "single"):
                self._comprehension()
                if self.take(","):
                    self.expression()
                self.expect(")")
                return Value()
            if name == "count" and self.take("*", ")"):
                return Value()
            if name == "trim" and self.take_any("BOTH", "LEADING", "TRAILING"):
                if not self.at("FROM"):
                    self.expression()
                self.expect("FROM")
            self.take("DISTINCT")
            given = [self.expression() for _ in self.until(")")]
        first = given[0].variable if given and not given[0].key else None
        if first and (name, first.kind) in (("relationships", "path"), ("collect", "relationship")):
            return Value(Variable("relationships", hops=first.hops, optional=first.optional))
        return Value()

    def _comprehension(self) -> None:
        name = self.name()
        self.expect("IN")
        self.expression()
        self.scope[name.value] = Variable()
        self.where()
        if self.take("|"):
            self.expression()

    def where(self) -> None:
        if self.take("WHERE"):
            clause, self.clause = self.clause, "WHERE"
            self.expression()
            self.clause = clause

    def _list(self) -> Value:
        with self.inner():
            if self.peek().is_name and self.at("IN", ahead=1) and not self._lists_more():
                self._comprehension()
            elif self.at_pattern() or (self.at("=", ahead=1) and self.at_pattern(2)):
                self.path(self.peek().start)
                self.where()
                self.expect("|")
                self.expression()
            else:
                return Value(strings=tuple(text for _ in self.until("]") for text in self.expression().strings))
        self.expect("]")
        return Value()

    def _lists_more(self) -> bool:
        """Whether a comma follows within this bracket, as in `[a IN b, c]`."""
        place, end = self.place, self.closer.get(self.place - 1, 0)
        while place < end and self.tokens[place].key != ",":
            place = self.closer.get(place, place) + 1
        return place < end

    def entries(self, owner: Element | None) -> None:
        self.expect("{")
        for _ in self.until("}"):
            key = self.name()
            self.expect(":")
            strings = self.expression().strings
            if owner:
                self.outline.properties.append(Property(owner, key, strings))

    def _case(self) -> None:
        if not self.at("WHEN"):
            self.expression()
        self.expect("WHEN")
        while True:
            if self.peek().key in (*_COMPARISONS, "IS", "STARTS", "ENDS"):
                self._tests(Value())
            else:
                self.expression()
            if self.take(","):
                continue
            self.expect("THEN")
            self.expression()
            if not self.take("WHEN"):
                break
        if self.take("ELSE"):
            self.expression()
        self.expect("END")

    def labels(self, kind: Kind) -> Labels:
        options = []
        while True:
            parts = [self._label(kind)]
            while self.take_any("&", ":"):
                parts.append(self._label(kind))
            options.append(parts[0] if len(parts) == 1 else Labels("&", tuple(parts)))
            if not self.at("|") or (kind == "value" and self._projects()):
                return options[0] if len(options) == 1 else Labels("|", tuple(options))
            self.advance()
            self.take(":")

    def _projects(self) -> bool:
        """Whether this bar is a comprehension's, as in `[n IN ns WHERE n:Gene | n.name]`."""
        following = self.peek(1)
        return (
            not following.is_name or following.value in self.scope or self.at("(", ahead=2) or self.at("CASE", ahead=1)
        )

    def _label(self, kind: Kind) -> Labels:
        if self.take("!"):
            return Labels("!", (self._label(kind),))
        if self.take("%"):
            return Labels("%")
        if self.take("$", "("):
            self.expression()
            self.expect(")")
            return Labels("%")
        if self.take("("):
            inner = self.labels(kind)
            self.expect(")")
            return inner
        name = self.name()
        self.outline.labels.append((kind, name))
        return Labels("", name=name)
