"""A question's forms as text, and typed text as their values."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchside.errors import BadArguments
from benchside.platform.protocol.cards import Option, QuestionCard
from benchside.platform.protocol.outcome import Outcome

MOST_LISTED = 40
_TAKES = {"string": "text", "number": "a number", "integer": "a whole number"}


@dataclass(frozen=True)
class Field:
    name: str
    label: str
    kind: str
    """The JSON type of its value or, with `many`, of each."""
    many: bool
    choices: Sequence[Any]
    required: bool
    default: Any

    def describe(self, value: Any) -> str:
        takes = _TAKES.get(self.kind, "JSON")
        if self.choices:
            takes = f"{'any' if self.many else 'one'} of {_listed(self.choices)}"
        elif self.many:
            takes = f"a list, each {takes}"
        now = "" if value in (None, "", []) else f" Now: {shown(value)}."
        return f"{self.label} ({self.name}{', needed' * self.required}): {takes}.{now}"

    def read(self, text: str) -> Any:
        """Several values are parted by commas, or by semicolons if they hold commas themselves."""
        if not self.many:
            return self._one(text)
        if not self.choices and self.kind not in _TAKES:
            return value if isinstance(value := self._one(text), list) else [value]
        parts = [text] if text in self.choices else text.split(";" if ";" in text else ",")
        return [self._one(part.strip()) for part in parts if part.strip()]

    def _one(self, text: str) -> Any:
        if self.choices:
            return self._choice(text)
        if self.kind in ("number", "integer"):
            try:
                if math.isfinite(number := float(text)) and (number.is_integer() or self.kind == "number"):
                    return int(number) if number.is_integer() else number
            except ValueError:
                pass
            raise BadArguments(f"{self.label} must be {_TAKES[self.kind]}.")
        try:
            return text if self.kind == "string" else json.loads(text)
        except ValueError:
            return text

    def _choice(self, text: str) -> Any:
        """A part of a name only lists what has it: "treated" must not be taken for "untreated"."""
        near = [choice for choice in self.choices if text.casefold() in shown(choice).casefold()]
        same = [choice for choice in near if shown(choice) == text] or [c for c in near if len(shown(c)) == len(text)]
        if len(same) == 1:
            return same[0]
        there = f"These have it: {_listed(near)}." if near else "None has it."
        raise BadArguments(f"“{text[:100]}” is not one of the choices. {there}")


def fields(option: Option) -> list[Field]:
    form, found = option.form or {}, []
    for name, given in form.get("properties", {}).items():
        schema = _plain(given, form)
        many = schema.get("type") == "array"
        one = _plain(schema.get("items", {}), form) if many else schema
        choices = [True, False] if one.get("type") == "boolean" else [c for c in one.get("enum", []) if c is not None]
        label, required = given.get("title") or name.replace("_", " ").capitalize(), name in form.get("required", [])
        found.append(Field(name, label, str(one.get("type")), many, choices, required, given.get("default")))
    return found


def _plain(schema: Mapping[str, Any], root: Mapping[str, Any]) -> Mapping[str, Any]:
    """Without its reference, or its alternative of null."""
    if len(ways := [way for way in schema.get("anyOf", []) if way.get("type") != "null"]) == 1:
        schema = ways[0]
    return root.get("$defs", {}).get(schema["$ref"].rpartition("/")[2], {}) if "$ref" in schema else schema


def open_question(outcome: Outcome) -> QuestionCard | None:
    return next((card for card in reversed(outcome.cards(QuestionCard)) if not card.closed), None)


def describe(options: Sequence[Option]) -> str:
    """Empty if none has a form."""
    lines = []
    for number, option in enumerate(options, 1):
        if own := fields(option):
            lines += [f"Form {number} has:", *(f"- {field.describe(option.values.get(field.name))}" for field in own)]
    return "\n".join(lines)


def shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return _listed(value)
    return "not set" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _listed(values: Sequence[Any]) -> str:
    names = [shown(value) for value in values[:MOST_LISTED]]
    more = f" and {len(values) - MOST_LISTED:,} more" if len(values) > MOST_LISTED else ""
    return ("; " if any("," in name for name in names) else ", ").join(names) + more
