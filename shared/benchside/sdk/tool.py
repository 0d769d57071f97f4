"""A typed function that either reader can call."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Self, TypeVar, cast, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from benchside.errors import BadArguments, BadSettings
from benchside.platform.results import Ask, Preview, Result
from benchside.wording import explain

Effect = Literal["read", "write", "compute"]
Examples = Sequence[str] | Mapping[str, Mapping[str, Any]]
ToolFunction = Callable[..., Result | Awaitable[Result]]
_Previewer = TypeVar("_Previewer", bound=Callable[..., Preview | Ask | Awaitable[Preview | Ask]])
_Value = TypeVar("_Value")


def settle(value: _Value | Awaitable[_Value]) -> _Value:
    """The result of a function that may be async. Each step has a thread, and so an event loop, of its own."""

    async def wait(pending: Awaitable[_Value]) -> _Value:
        return await pending

    return asyncio.run(wait(value)) if isinstance(value, Awaitable) else value


def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    """A copy, which the caller may change. Pydantic takes milliseconds to make one, so it is asked only once."""
    return cast(dict[str, Any], json.loads(_schema_text(model)))


@lru_cache(maxsize=1000)
def _schema_text(model: type[BaseModel]) -> str:
    return json.dumps(model.model_json_schema())


@dataclass(eq=False)
class Tool:
    name: str
    description: str
    function: ToolFunction
    parameters: type[BaseModel]
    effect: Effect = "read"
    examples: dict[str, Mapping[str, Any]] = field(default_factory=dict)
    yields: tuple[str, ...] = ()
    previewer: Callable[..., Preview | Ask | Awaitable[Preview | Ask]] | None = None
    offered: bool = True

    _repeatable = True
    """Whether its effect can be tied to `ctx.key`, so that a call cut off by a crash may be made again."""

    @classmethod
    def from_function(cls, function: ToolFunction, effect: Effect, examples: Examples, yields: Sequence[str]) -> Self:
        name = function.__name__
        description = inspect.getdoc(function)
        if not description:
            raise BadSettings(f"The tool {name} needs a docstring: it is what a model and the user are told.")
        if effect not in ("read", "write", "compute"):
            raise BadSettings(f"The tool {name} has the effect {effect!r}; it must be read, write or compute.")
        hints = get_type_hints(function, include_extras=True)
        fields: dict[str, Any] = {}
        for parameter in list(inspect.signature(function).parameters.values())[1:]:
            if parameter.name not in hints:
                raise BadSettings(f"The parameter {parameter.name} of the tool {name} needs a type.")
            default = ... if parameter.default is parameter.empty else parameter.default
            fields[parameter.name] = (hints[parameter.name], default)
        parameters = create_model(name, __config__=ConfigDict(extra="forbid", protected_namespaces=()), **fields)
        shown = dict(examples) if isinstance(examples, Mapping) else {question: {} for question in examples}
        return cls(name, description, function, parameters, effect, shown, tuple(yields))

    def preview(self, function: _Previewer) -> _Previewer:
        """Register a function with the tool's parameters that checks them and says what would happen."""
        self.previewer = function
        return function

    def schema(self) -> dict[str, Any]:
        return schema_of(self.parameters)

    def check(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments as the function takes them."""
        try:
            return dict(self.parameters.model_validate(arguments))
        except ValidationError as error:
            raise BadArguments(f"{self.name} cannot take these arguments. {explain(error)}") from None

    def _prose(self, arguments: Mapping[str, Any]) -> list[str]:
        """The values of type Prose among valid arguments, at any depth."""
        found: list[str] = []
        self.parameters.model_validate(arguments, context=found)
        return found

    def __call__(self, *arguments: Any, **named: Any) -> Result:
        return cast(Result, settle(self.function(*arguments, **named)))
