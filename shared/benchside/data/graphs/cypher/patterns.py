"""The grammar of patterns: nodes, arrows, quantified paths and path selectors."""

from benchside.data.graphs.cypher.expressions import Expressions
from benchside.data.graphs.cypher.outline import Element, Hop, Kind, Variable
from benchside.data.graphs.cypher.tokens import Token

_SELECTORS = ("ANY", "ALL", "SHORTEST", "PATH", "PATHS", "GROUP", "GROUPS", "WALK", "TRAIL", "ACYCLIC")


class Patterns(Expressions):
    def path(self, clause: int, *, required: bool = False, optional: bool = False) -> Variable:
        path = Variable("path", clause=clause, optional=optional)
        if self.peek().is_name and self.at("=", ahead=1):
            self.scope[self.advance().value] = path
            self.advance()
        while self.take_any(*_SELECTORS):
            self._number()
        if self.take_any("SHORTESTPATH", "ALLSHORTESTPATHS"):
            self.expect("(")
            path.hops += self.path(clause, required=required, optional=optional).hops
            self.expect(")")
            return path
        while True:
            if self.at("(", "(") or (self.at("(") and (self.at("=", ahead=2) or self.at("SHORTESTPATH", ahead=1))):
                self._group(path, required)
            else:
                self._chain(path, required)
            if not self.at("("):
                return path

    def _group(self, path: Variable, required: bool) -> None:
        before = set(self.scope)
        after = self.closer.get(self.place, self.place) + 1 - self.place
        skippable = self.at("*", ahead=after) or (self.at("{", ahead=after) and self.peek(after + 1).text in "0,")
        self.expect("(")
        path.hops += self.path(path.clause, required=required and not skippable, optional=path.optional).hops
        self.where()
        self.expect(")")
        if self._quantifier() is not None:
            # Outside the group, each of its variables is a list.
            for name in set(self.scope) - before:
                inner = self.scope[name]
                kind: Kind = "relationships" if inner.kind == "relationship" else "value"
                self.scope[name] = Variable(kind, hops=inner.hops, optional=path.optional)

    def _chain(self, path: Variable, required: bool) -> None:
        left = self._node(path, required)
        while self.at("-", "[") or self.at("-", "-") or self.at("<", "-"):
            back = self.advance() if self.at("<") else None
            first = self.expect("-")
            edge, fewest = Element(Variable("relationship"), None), None
            if self.take("["):
                edge = self._element("relationship", path, required)
                fewest = self._length()
                self._conditions(edge, "]")
            second = self.expect("-")
            on = self.advance() if self.at(">") else None
            fewest = self._quantifier() if fewest is None else fewest
            if fewest is not None:
                edge.variable.kind = "relationships"
            right = self._node(path, required)
            head = None if back and on else back or on
            hop = Hop(left, edge, right, head, (first, second), fewest, path.clause, required)
            for hops in (self.outline.hops, path.hops, *(part.variable.hops for part in (left, edge, right))):
                hops.append(hop)
            left = right

    def _node(self, path: Variable, required: bool) -> Element:
        self.expect("(")
        node = self._element("node", path, required)
        self._conditions(node, ")")
        return node

    def _element(self, kind: Kind, path: Variable, required: bool) -> Element:
        variable = Variable(kind, clause=path.clause, optional=path.optional)
        if self.peek().is_name and self.peek().key not in ("WHERE", "IS"):
            name = self.advance().value
            if name in self.scope:
                self.scope[name].uses.add(("MATCH", ""))
            variable = self.scope.setdefault(name, variable)
        labels = self.labels(kind) if self.take_any(":", "IS") else None
        # A label in an optional pattern or a predicate says nothing of a variable that was bound before it.
        if variable.labels is None and variable.kind == kind and (required or variable.clause == path.clause):
            variable.labels = labels
        return Element(variable, labels)

    def _conditions(self, element: Element, closer: str) -> None:
        if self.at("{"):
            element.variable.uses.add(("WHERE", ""))
            self.entries(element)
        self.where()
        self.expect(closer)

    def _number(self) -> Token | None:
        return self.advance() if self.peek().text.isdecimal() else None

    def _length(self) -> int | None:
        if not self.take("*"):
            return None
        fewest = self._number()
        if self.take(".."):
            self._number()
        return int(fewest.text[:9]) if fewest else 1

    def _quantifier(self) -> int | None:
        if self.take_any("+", "*"):
            return int(self.last.key == "+")
        if not self.take("{"):
            return None
        fewest = self._number()
        if self.take(","):
            self._number()
        self.expect("}")
        return int(fewest.text[:9]) if fewest else 0
