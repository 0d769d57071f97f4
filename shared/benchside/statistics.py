"""Statistical tests, run where the numeric libraries are, and the record from which an export repeats them. Public."""

import re
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from benchside import errors
from benchside.data.statistics import results
from benchside.data.statistics.results import (
    SMALLEST_P,
    Association,
    Comparison,
    Correlation,
    Cox,
    Curve,
    Description,
    Estimate,
    Proportions,
    Result,
    Significance,
    Spread,
    Survival,
    Term,
)
from benchside.platform.compute import FUNCTIONS
from benchside.sdk.context import Context

__all__ = [
    "SMALLEST_P",
    "Analysis",
    "Association",
    "Comparison",
    "Correlation",
    "Cox",
    "Curve",
    "Description",
    "Estimate",
    "Proportions",
    "Result",
    "Significance",
    "Spread",
    "Survival",
    "Term",
]

_Result = TypeVar("_Result", bound=Result)
_CALCULATIONS: dict[type[Result], str] = {
    Association: "association",
    Comparison: "compare",
    Correlation: "correlate",
    Cox: "cox",
    Description: "describe",
    Proportions: "proportions",
    Survival: "kaplan_meier",
}


class Analysis:
    """The calculations behind one table."""

    def __init__(self) -> None:
        self.software: dict[str, str] = {}
        self._calls: list[dict[str, Any]] = []

    def calculate(self, ctx: Context, kind: type[_Result], **arguments: Any) -> _Result:
        """Run the calculation that gives this kind of result, on plain numbers and lists."""
        found = kind.model_validate(ctx._platform.compute.run(_CALCULATIONS[kind], arguments))
        module, function = FUNCTIONS[_CALCULATIONS[kind]].rpartition(".")[2].split(":")
        result = {**found.model_dump(), "software": {}}
        self._calls.append({"module": module, "function": function, "arguments": arguments, "result": result})
        self.software = found.software
        return found

    @property
    def workings(self) -> dict[str, Any]:
        """For the table, so that an export can compute it again without Benchside."""
        return {"kind": "statistics", "calls": self._calls, "software": self.software, "modules": _modules()}


@cache
def _modules() -> dict[str, str]:
    """The source of the calculations, as a package that stands alone."""
    paths = [*sorted(Path(results.__file__).parent.glob("*.py")), Path(errors.__file__)]
    ours = re.compile(r"^from benchside\.(?:data\.statistics\.)?", re.MULTILINE)
    return {path.stem: ours.sub("from .", path.read_text(encoding="utf-8")) for path in paths}
