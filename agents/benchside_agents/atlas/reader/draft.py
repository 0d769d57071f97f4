"""A call, in a form whose parts can be found and changed."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

from pydantic import TypeAdapter

from benchside_agents.atlas.request import Criterion, Filter, Selection, Summary, Variable

_PARTS: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(("of", "share_of"), TypeAdapter(Selection | None)),
    **dict.fromkeys(("time", "value", "x", "y", "rows", "sort"), TypeAdapter(Variable | None)),
    **dict.fromkeys(("by", "columns", "covariates"), TypeAdapter(list[Variable] | Variable | None)),
    "event": TypeAdapter(Filter | None),
    "statistics": TypeAdapter(list[Summary]),
}


@dataclass
class Draft:
    tool: str
    arguments: dict[str, Any]

    @classmethod
    def of(cls, tool: str, given: dict[str, Any]) -> "Draft":
        """Raises a ValidationError, since a call that failed may not be well formed."""
        typed = {key: _PARTS[key].validate_python(part) if key in _PARTS else part for key, part in given.items()}
        return cls(tool, {key: part for key, part in typed.items() if part})

    def changed(self, tool: str = "", **parts: Any) -> "Draft":
        return Draft(tool or self.tool, deepcopy(self.arguments | parts))

    def turned(self, tool: str, *kept: str, **parts: Any) -> "Draft":
        """Another tool's call about the same units."""
        return Draft(tool, deepcopy({key: self.arguments.get(key) for key in ("of", *kept)} | parts))

    def under(self, *keys: str) -> list[Any]:
        found = [self.arguments.get(key) for key in keys]
        return [each for part in found if part for each in (part if isinstance(part, list) else [part])]

    @property
    def selections(self) -> list[Selection]:
        return self.under("of", "share_of")

    @property
    def variables(self) -> list[Variable]:
        return self.under("by", "covariates", "value", "x", "y", "rows", "columns", "sort")

    @property
    def where(self) -> list[Criterion]:
        every = [criterion for selection in self.selections[::-1] for criterion in selection.where]
        return [criterion for at, criterion in enumerate(every) if criterion not in every[:at]]

    @property
    def criteria(self) -> list[Criterion]:
        """Those that make groups too."""
        return [*self.where, *(each for v in self.variables if v.has for each in (v.has, *v.also))]

    def narrowed(self, criteria: list[Criterion]) -> "Draft":
        made = self.changed()
        for selection in made.selections:
            selection.where += [each for each in criteria if each not in selection.where]
        return made

    def replaced(self, old: Any, new: Any) -> "Draft":
        """With one part in the place of another wherever that occurs. None takes it out."""

        def walk(part: Any) -> Any:
            if type(part) is type(old) and part == old:
                return new
            if isinstance(part, list):
                return [each for each in map(walk, part) if each is not None]
            if isinstance(part, Selection | Variable | Criterion):
                return part.model_copy(update={name: walk(each) for name, each in part})
            return part

        return Draft(self.tool, deepcopy({key: walk(part) for key, part in self.arguments.items()}))
