"""Strict JSON Schemas from ordinary ones, and ordinary values from the replies to them."""

import json
import re
from functools import lru_cache
from typing import Any

from benchside.model.types import ToolSpec

Schema = dict[str, Any]

_KEPT = {"type", "enum", "const", "$ref", "minItems", "maxItems", "multipleOf"}
_KEPT |= {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
# Strict mode cannot enforce these, so the model is told them in words.
_TOLD = ("default", "minLength", "maxLength", "uniqueItems", "format", "pattern", "examples")
_IMPOSSIBLE = {"allOf", "not", "if", "prefixItems", "patternProperties", "dependentRequired", "dependentSchemas"}
_FORMATS = {"date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"}
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
# OpenAI's limits on one strict schema.
_MOST_ENUM_VALUES, _MOST_PROPERTIES, _DEEPEST = 1000, 5000, 10


class _CannotBeStrict(Exception):
    pass


def declare(spec: ToolSpec, key: str) -> dict[str, Any]:
    """A tool or output format as both APIs take it, with its schema under `key`."""
    schema = _tightened(json.dumps(spec.parameters))
    return {"name": spec.name, "description": spec.description, key: schema or spec.parameters, "strict": bool(schema)}


@lru_cache(maxsize=500)
def _tightened(schema: str) -> Schema | None:
    return tighten(json.loads(schema))


def tighten(schema: Schema) -> Schema | None:
    """The strict form, or None where it would forbid values that the schema allows."""
    tightener = _Tightener(schema)
    try:
        strict = tightener.convert(_resolve(schema, schema), 0)
        for section in ("$defs", "definitions"):
            if section in schema:
                strict[section] = {name: tightener.convert(part, 0) for name, part in schema[section].items()}
    except _CannotBeStrict:
        return None
    return strict if strict.get("type") == "object" else None


class _Tightener:
    def __init__(self, root: Schema) -> None:
        self.root = root
        self.enum_values = self.properties = 0

    def convert(self, node: Any, depth: int) -> Schema:
        if not isinstance(node, dict):
            raise _CannotBeStrict
        node = _unwrap(node)
        self.enum_values += len(node.get("enum", ()))
        self.properties += len(node.get("properties", ()))
        if node.keys() & _IMPOSSIBLE or self.enum_values > _MOST_ENUM_VALUES or self.properties > _MOST_PROPERTIES:
            raise _CannotBeStrict
        strict = {key: value for key, value in node.items() if key in _KEPT}
        if node.get("format") in _FORMATS:
            strict["format"] = node["format"]
        if "pattern" in node and not re.search(r"\(\?[^:]|\\[pP1-9]", node["pattern"]):
            strict["pattern"] = node["pattern"]
        if branches := _branches(node):
            strict |= _either([self.convert(branch, depth) for branch in branches], merge=not strict)
        elif "$ref" not in node:
            strict |= self._contents(node, depth)
        told = [f"{key}: {json.dumps(node[key])}" for key in _TOLD if _is_news(node.get(key)) and key not in strict]
        description = f"{node.get('description', '')} {'(' + '; '.join(told) + ')' if told else ''}".strip()
        if "$ref" in node:
            # A reference may have no siblings, and one that is recursive cannot be written out.
            strict = {"$ref": node["$ref"]}
            strict = {"anyOf": [strict]} if description else strict
        return strict | ({"description": description} if description else {})

    def _contents(self, node: Schema, depth: int) -> Schema:
        kinds = _kinds(node)
        if not kinds or depth > _DEEPEST:
            raise _CannotBeStrict
        contents: Schema = {"type": kinds[0] if len(kinds) == 1 else kinds}
        if "array" in kinds:
            contents["items"] = self.convert(node.get("items"), depth)
        if "object" in kinds:
            if node.get("additionalProperties", "properties" not in node) is not False:
                raise _CannotBeStrict
            properties = {}
            for name, part in node.get("properties", {}).items():
                strict = self.convert(part, depth + 1)
                settled = name in node.get("required", ()) or _fits(None, part, self.root)
                properties[name] = strict if settled else _nullable(strict)
            contents |= {"properties": properties, "required": list(properties), "additionalProperties": False}
        return contents


def _is_news(value: Any) -> bool:
    """A model takes it for granted that what it leaves out is empty or false."""
    return value is not False and value not in (None, [], "")


def _either(branches: list[Schema], *, merge: bool = True) -> Schema:
    """A list of types says the same in half the bytes, unless the branches' other keywords would then be mixed."""
    first, *others = branches
    kinds = [kind for branch in branches for kind in _kinds(branch)]
    plain = all(branch.keys() == {"type"} for branch in branches)
    optional = others == [{"type": "null"}] and "type" in first and not first.keys() & {"enum", "const", "description"}
    if merge and others and (plain or optional):
        return {**first, "type": list(dict.fromkeys(kinds))}
    return {"anyOf": branches}


def _nullable(strict: Schema) -> Schema:
    bare = {key: value for key, value in strict.items() if key != "description"}
    described = {key: value for key, value in strict.items() if key == "description"}
    return _either([*bare.get("anyOf", [bare]), {"type": "null"}]) | described


def loosen(text: str, schema: Schema) -> str:
    """Remove the nulls that stand for "left out". Broken JSON is returned as it came, for the caller to report."""
    try:
        value = json.loads(text)
        stripped = _strip(value, schema, schema)
        return text if stripped == value else json.dumps(stripped, ensure_ascii=False)
    except (ValueError, RecursionError):
        return text


def _strip(value: Any, node: Any, root: Schema) -> Any:
    if not isinstance(value, dict | list) or not isinstance(node, dict):
        return value
    node = _resolve(node, root)
    if branches := [_resolve(branch, root) for branch in _branches(node) if _fits(value, branch, root)]:
        # A strict reply names every property of its branch, so the smallest that fits is the one that was meant.
        return _strip(value, min(branches, key=lambda branch: len(branch.get("properties", ()))), root)
    if isinstance(value, list):
        return [_strip(item, node.get("items"), root) for item in value]
    properties = node.get("properties", {})
    return {
        name: _strip(item, properties.get(name, node.get("additionalProperties")), root)
        for name, item in value.items()
        if item is not None or not _left_out(name, node, root)
    }


def _left_out(name: str, node: Schema, root: Schema) -> bool:
    part = node.get("properties", {}).get(name)
    if not isinstance(part, dict) or name in node.get("required", ()):
        return False
    # In `limit: int | None = 50` a null is a value, and removing it would turn "no limit" into 50.
    return not _fits(None, part, root) or part.get("default", ...) is None


def _fits(value: Any, node: Any, root: Schema) -> bool:
    """Enough of validation to tell a union's branches apart: types, constants and property names."""
    if not isinstance(node, dict):
        return bool(node)
    node = _resolve(node, root)
    if branches := _branches(node):
        return any(_fits(value, branch, root) for branch in branches)
    if value not in _constants(node, [value]):
        return False
    kind, kinds = _TYPES.get(type(value), "null"), _kinds(node)
    if kinds and kind not in kinds and not (kind == "integer" and "number" in kinds):
        return False
    if isinstance(value, list):
        return all(_fits(item, node.get("items", True), root) for item in value)
    if isinstance(value, dict) and "properties" in node:
        others = node.get("additionalProperties", False)
        return value.keys() >= set(node.get("required", ())) and all(
            _fits(item, node["properties"].get(name, others), root) or (item is None and _left_out(name, node, root))
            for name, item in value.items()
        )
    return True


def _constants(node: Schema, otherwise: list[Any]) -> list[Any]:
    return [node["const"]] if "const" in node else list(node.get("enum", otherwise))


def _kinds(node: Schema) -> list[str]:
    kinds = node.get("type") or sorted({_TYPES.get(type(value), "null") for value in _constants(node, [])})
    return [kinds] if isinstance(kinds, str) else list(kinds)


def _branches(node: Schema) -> list[Schema]:
    return [*node.get("anyOf", ()), *node.get("oneOf", ())]


def _unwrap(node: Schema) -> Schema:
    if len(node.get("allOf", ())) != 1:
        return node
    return {**node["allOf"][0], **{key: value for key, value in node.items() if key != "allOf"}}


def _resolve(node: Schema, root: Schema) -> Schema:
    node = _unwrap(node)
    if "$ref" not in node:
        return node
    target = root
    for name in node["$ref"].split("/")[1:]:
        target = target.get(name, {})
    return _resolve(target, root)
