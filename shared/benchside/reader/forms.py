"""A form for a request that could not be read: a tool's question in a scientist's words, with blanks to fill in."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any


@dataclass
class Blank:
    name: str
    label: str
    _: KW_ONLY
    choices: Sequence[str] = ()
    """The real columns, values or relationships, as the user knows them. With none, it takes text or a number."""
    number: bool = False
    many: bool = False
    required: bool = False
    value: Any = None
    """As far as the message was read."""

    def schema(self) -> dict[str, Any]:
        one = {"type": "number" if self.number else "string"} | ({"enum": [*self.choices]} if self.choices else {})
        return {"title": self.label} | ({"type": "array", "items": one} if self.many else one)


@dataclass
class Form:
    title: str
    blanks: Sequence[Blank]
    kept: Mapping[str, Any] = field(default_factory=dict)
    """JSON that the agent gets back with the values, such as the tool and the atlas."""

    def schema(self) -> dict[str, Any]:
        properties = {blank.name: blank.schema() for blank in self.blanks}
        return {"type": "object", "properties": properties, "required": [b.name for b in self.blanks if b.required]}

    def values(self) -> dict[str, Any]:
        return {blank.name: blank.value for blank in self.blanks if blank.value not in (None, [])}
