"""What an analysis keeps, so that an export can compute it again without Benchside."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from benchside import errors
from benchside.data import statistics
from benchside.platform.compute import FUNCTIONS


def call(function: str, arguments: Mapping[str, Any], result: Mapping[str, Any]) -> dict[str, Any]:
    module, name = FUNCTIONS[function].rpartition(".")[2].split(":")
    return {"module": module, "function": name, "arguments": arguments, "result": {**result, "software": {}}}


def of(calls: Sequence[Mapping[str, Any]], software: Mapping[str, str]) -> dict[str, Any]:
    return {"kind": "statistics", "calls": calls, "software": software, "modules": _modules()}


@cache
def _modules() -> dict[str, str]:
    """The source of the calculations, as a package that stands alone."""
    paths = [*sorted(Path(statistics.__file__).parent.glob("*.py")), Path(errors.__file__)]
    ours = re.compile(r"^from benchside\.(?:data\.statistics\.)?", re.MULTILINE)
    return {path.stem: ours.sub("from .", path.read_text(encoding="utf-8")) for path in paths}
