"""The grammar of a statement that reads. It has no rule for a write, so no write can be parsed."""

from benchside.data.graphs.cypher.expressions import REFUSED, refuse
from benchside.data.graphs.cypher.outline import Item, Outline, Projection, Value, Variable
from benchside.data.graphs.cypher.patterns import Patterns
from benchside.errors import Problem


def parse(text: str) -> Outline:
    return _Clauses(text).whole()


class _Clauses(Patterns):
    depth = 0
    """How many subqueries enclose this place."""

    def whole(self) -> Outline:
        if self.take("CYPHER") and not self._number():
            self.expected("a version number")
        self.outline.results = self._statement()
        self.outline.text = self.text[: self.last.end]
        if self.take(";") and self.peek().kind != "end":
            raise Problem("Send one statement at a time.")
        self._finish(self.peek().kind == "end")
        if not self.outline.results:
            raise Problem("The query returns nothing. End it with RETURN.")
        return self.outline

    def _finish(self, ended: bool) -> None:
        if ended:
            return
        if self.peek().key in REFUSED:
            refuse(REFUSED[self.peek().key])
        self.expected("a clause, such as MATCH, WITH or RETURN, or the end")

    def _statement(self) -> list[Projection]:
        given, results = self.scope, []
        while True:
            self.scope = dict(given)
            if result := self._query():
                results.append(result)
            if self.take("NEXT"):
                given, results = dict(self.scope), []
            elif self.take("UNION"):
                self.take_any("ALL", "DISTINCT")
            else:
                return results

    def _query(self) -> Projection | None:
        first = self.place
        imported = dict(self.scope)
        while True:
            start, optional = self.place, self.take("OPTIONAL")
            self.clause = self.peek().key
            if self.take("MATCH"):
                self._match(optional)
            elif self.take("CALL"):
                called = self._call_clause(optional)
                if start == first and self.peek().text in ("", ";"):
                    return called
            elif optional:
                self.expected("MATCH or CALL")
            elif self.take("RETURN"):
                return self._projection()
            elif self.take("WITH"):
                self._projection()
                self.scope = {**imported, **self.scope}
            elif self.take("UNWIND"):
                self.expression()
                self.expect("AS")
                self.scope[self.name().value] = Variable()
            elif self.take("LET"):
                self._let()
            elif self.take("FILTER"):
                self.take("WHERE")
                self.expression()
            elif self.clause in ("ORDER", "SKIP", "OFFSET", "LIMIT") and start > first:
                self._paging(Projection(self.peek(), []))
            else:
                self._finish(start > first)
                return None

    def _let(self) -> None:
        while True:
            name = self.name()
            self.expect("=")
            self.expression()
            self.scope[name.value] = Variable()
            if not self.take(","):
                return

    def _match(self, optional: bool) -> None:
        clause = self.peek().start
        _ = self.take("REPEATABLE", "ELEMENTS") or self.take("DIFFERENT", "RELATIONSHIPS")
        while True:
            self.path(clause, required=not optional and not self.depth, optional=optional)
            if not self.take(","):
                break
        while self.take("USING"):
            while self.take_any("TEXT", "RANGE", "POINT", "INDEX", "SEEK", "SCAN", "JOIN", "ON"):
                pass
            self.name()
            if self.take(":"):
                self.name()
            if self.take("("):
                for _item in self.until(")"):
                    self.name()
        self.where()

    def subquery(self) -> None:
        self.expect("{")
        self.depth += 1
        with self.inner():
            if self.at("(") or self.at("=", ahead=1):
                self._match(optional=False)
            else:
                self._statement()
        self.depth -= 1
        self._finish(self.take("}"))

    def _call_clause(self, optional: bool) -> Projection | None:
        if self.peek().is_name:
            return self._procedure()
        if self.take("(") and not self.take("*", ")"):
            for _ in self.until(")"):
                self.use(self.name())
        self.expect("{")
        self.depth += 1
        with self.inner():
            results = self._statement()
        self.depth -= 1
        self._finish(self.take("}"))
        if self.at("IN"):
            refuse("IN TRANSACTIONS is for writing")
        for item in results[0].items if results else ():
            # The sides of a UNION may give different kinds of thing under one name.
            self.scope[item.name] = _bound(item.value) if len(results) == 1 else Variable()
            self.scope[item.name].optional |= optional
        return None

    def _procedure(self) -> Projection:
        result = Projection(self.last, [])
        name = self.name().value
        while self.take("."):
            name += "." + self.name().value
        self.outline.procedures.append(name)
        if self.take("("):
            for _ in self.until(")"):
                self.expression()
        if not self.take("YIELD") or self.take("*"):
            result.star = True
            return result
        while not result.items or self.take(","):
            column = self.name()
            column = self.name() if self.take("AS") else column
            self.scope[column.value] = Variable()
            result.items.append(Item(column.value, Value()))
        self.where()
        return result

    def _projection(self) -> Projection:
        result = Projection(self.last, [])
        self.take("DISTINCT")
        result.star = self.take("*")
        items: list[Item] = []
        while not (result.star or items) or self.take(","):
            items.append(self._item())
        kept = [Item(name, Value(variable)) for name, variable in sorted(self.scope.items()) if result.star]
        result.items = [*kept, *items]
        projected = {item.name: _bound(item.value) for item in result.items}
        self.scope = {**self.scope, **projected}
        self._paging(result)
        if result.keyword.key == "WITH":
            self.where()
        self.scope = projected
        return result

    def _item(self) -> Item:
        first, start = self.peek(), self.place
        value = self.expression()
        if self.take("AS"):
            return Item(self.name().value, value)
        if self.place == start + 1 and value.variable:
            return Item(first.value, value)
        return Item(self.text[first.start : self.last.end], value, self.last.end)

    def _paging(self, result: Projection) -> None:
        if self.take("ORDER"):
            self.expect("BY")
            while result.order is None or self.take(","):
                aliased = [item.value for item in result.items if item.name == self.peek().value]
                place, key = self.place, self.expression()
                result.order = result.order or (aliased[0] if aliased and self.place == place + 1 else key)
                self.take_any("ASC", "ASCENDING", "DESC", "DESCENDING")
        start = self.peek().start
        skip = self._amount() if self.take_any("SKIP", "OFFSET") else 0
        if self.take("LIMIT"):
            self.outline.limits += 1
            if (limit := self._amount()) is not None and skip is not None:
                result.paging = start, self.last.end, skip, limit

    def _amount(self) -> int | None:
        place = self.place
        self.expression()
        text = self.last.text
        return int(text) if self.place == place + 1 and text.isdecimal() and len(text) < 18 else None


def _bound(value: Value) -> Variable:
    return value.variable if value.variable and not value.key else Variable()
