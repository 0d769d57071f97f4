"""A tool's JSON Schema: what it lets through, and how readers and forms are shown it."""

from collections.abc import Mapping
from copy import deepcopy
from itertools import islice
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.validators import validator_for
from referencing import Registry
from referencing.exceptions import Unresolvable
from referencing.jsonschema import DRAFT202012

from benchside.errors import Problem

# With any of these, `properties` need not be the whole list of parameters.
_OPEN = {"additionalProperties", "patternProperties", "unevaluatedProperties", "dependentSchemas", "dependencies"}
_OPEN |= {"allOf", "anyOf", "oneOf", "if", "$ref"}
_MOST_HOPS = 20


class InputSchema:
    def __init__(self, schema: dict[str, Any]) -> None:
        """Raises SchemaError or Unresolvable."""
        kind = validator_for(schema, default=Draft202012Validator)
        kind.check_schema(schema)
        if "properties" in schema and not schema.keys() & _OPEN:
            # A server would ignore a misspelt filter, and answer another question than the one that was shown.
            schema = schema | {"additionalProperties": False}
        # Without a registry of its own, the validator would fetch any address that a schema refers to.
        self._validator = kind(schema, registry=Registry())
        self._resolver = Registry().resolver_with_root(DRAFT202012.create_resource(schema))
        parameters = {name: self._written_out(own) for name, own in schema.get("properties", {}).items()}
        self._shown = schema | {"properties": parameters}

    def shown(self) -> dict[str, Any]:
        return deepcopy(self._shown)

    def faults(self, arguments: Mapping[str, Any]) -> list[str]:
        try:
            errors = list(islice(self._validator.iter_errors(dict(arguments)), 5))
        except Unresolvable as error:
            raise Problem(f"The tool's input schema refers to {error.ref[:200]}, which is not in it.") from None
        faults = [(".".join(map(str, error.path)), error.message) for error in errors]
        return [f"{where[:100]}: {what[:300]}" if where else what[:300] for where, what in faults]

    def defaults(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The stated defaults of the parameters that were left out, where the schema itself accepts them."""
        found: dict[str, Any] = {}
        for name, own in self._shown["properties"].items():
            more = found | {name: own.get("default")}
            if name not in arguments and more[name] is not None and not self.faults({**arguments, **more}):
                found = more
        return found

    def _written_out(self, schema: dict[str, Any] | bool, hops: int = 0) -> dict[str, Any]:
        """A parameter's schema in the shapes that pydantic writes, which the local reader and forms expect."""
        if isinstance(schema, bool):
            return {} if schema else {"not": {}}
        if hops > _MOST_HOPS:
            raise Unresolvable(ref="a parameter that refers to itself")
        own = dict(schema)
        if "$ref" in own:
            return self._written_out(self._resolver.lookup(own.pop("$ref")).contents, hops + 1) | own
        if "anyOf" in own:
            own["anyOf"] = [self._written_out(option, hops + 1) for option in own["anyOf"]]
        if own.get("title") == "Ref":
            del own["title"]  # To the reader, this title means an earlier result.
        return own
