"""Conditions on properties: checked against their types, and written as Cypher."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from benchside import BadArguments
from benchside.graphs import EdgeType, NodeType
from benchside.wording import listed
from benchside_agents.kg.graph import nearest
from benchside_agents.kg.request import Filter, Operator

Value = str | int | float | bool
_TEXTUAL = ("contains", "starts with", "ends with")
_KINDS = {"string": "text", "integer": "number", "float": "number", "boolean": "boolean"}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Field:
    name: str
    kind: str = ""
    """text, number or boolean. Empty where the schema does not say, or gives several."""
    many: bool = False
    values: tuple[Value, ...] | None = None
    """Every value that occurs, where the schema lists them."""
    share: float = 1

    @property
    def words(self) -> str:
        """Case is kept, since it matters in a unit such as nM."""
        return self.name.replace("_", " ")


@dataclass(frozen=True)
class Test:
    field: Field
    operator: Operator
    values: tuple[Value, ...]

    def cypher(self, value: str, bind: Callable[[Any], str]) -> str:
        """A list passes if any of its items does, and `!=` if none is equal."""
        if self.operator in ("missing", "present"):
            return f"{value} IS {'NULL' if self.operator == 'missing' else 'NOT NULL'}"
        if self.field.kind and not self.field.many:
            return self._compared(value, "<>" if self.operator == "!=" else self.operator, bind)
        items = value if self.field.many else f"[] + {value}"
        if self.operator == "!=":
            return f"{value} IS NOT NULL AND none(item IN {items} WHERE {self._compared('item', '=', bind)})"
        return f"{value} IS NOT NULL AND any(item IN {items} WHERE {self._compared('item', self.operator, bind)})"

    def _compared(self, value: str, operator: str, bind: Callable[[Any], str]) -> str:
        given: list[Value] = list(self.values)
        if all(isinstance(each, int | float) and not isinstance(each, bool) for each in given):
            value = value if self.field.kind == "number" else f"toFloat(toString({value}))"
        elif self.field.kind != "boolean":
            value = f"toLower({value})" if self.field.kind == "text" else f"toLower(toString({value}))"
            given = [str(each).lower() for each in given]
        return f"{value} {operator.upper()} {bind(given if operator == 'in' else given[0])}"


def of_node(node: NodeType) -> list[Field]:
    names = dict.fromkeys([node.name_property, node.id_property, *node.properties])
    return [_field(name, [node]) for name in names if name]


def of_edges(edges: Iterable[EdgeType]) -> list[Field]:
    every = list(edges)
    names = dict.fromkeys(name for edge in every for name in edge.properties)
    return [_field(name, [edge for edge in every if name in edge.properties]) for name in names]


def _field(name: str, owners: Sequence[NodeType | EdgeType]) -> Field:
    details = [detail for owner in owners if (detail := owner.details.get(name))]
    if len(details) < len(owners) or len({(_KINDS.get(each.type), each.is_list) for each in details}) > 1:
        return Field(name)
    values = tuple(value for each in details for value in each.values) if all(d.complete for d in details) else None
    return Field(name, _KINDS.get(details[0].type, ""), details[0].is_list, values, min(d.share for d in details))


def named(name: str, fields: Sequence[Field], owner: str, notes: list[str]) -> Field:
    known: dict[str, list[str]] = {field.name: [] for field in fields}
    if found := nearest(name, known, "property", notes):
        return next(field for field in fields if field.name == found)
    raise BadArguments(f"There is no property {name} on {owner}, which has {listed(list(known), most=40) or 'none'}.")


def check(given: Filter, fields: Sequence[Field], owner: str, notes: list[str]) -> Test:
    field, operator, count = named(given.property, fields, owner, notes), given.operator, len(given.values)
    if operator in ("missing", "present"):
        if count:
            raise BadArguments(f"“{operator}” takes no value.")
    elif not count or (count > 1 and operator != "in"):
        raise BadArguments(f"“{operator}” on {field.name} takes {'values' if operator == 'in' else 'one value'}.")
    if operator in _TEXTUAL and field.kind in ("number", "boolean"):
        raise BadArguments(f"{field.name} is a {field.kind}, so “{operator}” does not apply.")
    return Test(field, operator, tuple(_typed(field, operator, value) for value in given.values))


def _typed(field: Field, operator: Operator, value: Value) -> Value:
    if field.kind == "boolean":
        if (truth := _TRUTH.get(str(value).lower())) is None:
            raise BadArguments(f"{field.name} is true or false, not “{value}”.")
        return truth
    number = _number(value)
    if field.kind == "number" and number is None:
        raise BadArguments(f"{field.name} is a number, and “{value}” is not.")
    # As text, "9" would be greater than "10".
    if number is not None and (field.kind == "number" or operator in ("<", "<=", ">", ">=")):
        return number
    if number is not None and not field.kind and not isinstance(value, str) and operator not in _TEXTUAL:
        return number
    return str(value).lower() if isinstance(value, bool) else str(value)


def _number(value: Value) -> int | float | None:
    try:
        number = float(value)
    except (ValueError, OverflowError):
        return None
    if isinstance(value, bool) or not math.isfinite(number):
        return None
    if isinstance(value, int) and abs(value) < 2**63:
        return value
    return int(number) if number.is_integer() and abs(number) < 2**53 else number
