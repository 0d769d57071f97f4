"""The functions that the compute port may run, and the adapter that runs them in this process."""

import pkgutil
import threading
import warnings
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from benchside.errors import NotFound

# Imported on first use: scipy takes a second, and the worker's bundle does not have it.
FUNCTIONS = {
    "kaplan_meier": "benchside.data.statistics.survival:kaplan_meier",
    "cox": "benchside.data.statistics.hazards:cox",
    "association": "benchside.data.statistics.counts:association",
    "proportions": "benchside.data.statistics.counts:proportions",
    "compare": "benchside.data.statistics.quantities:compare",
    "correlate": "benchside.data.statistics.quantities:correlate",
    "describe": "benchside.data.statistics.summaries:describe",
    "draw": "benchside.data.files.drawing:draw",
}
_importing = threading.Lock()  # Two threads that import these libraries at once can see half-made modules.


class LocalCompute:
    def run(self, function: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
        if function not in FUNCTIONS:
            raise NotFound("The compute function has no such calculation. It may be older than the worker.")
        with _importing, warnings.catch_warnings():  # statsmodels changes the warning filters as it loads.
            import numpy as np

            calculate = pkgutil.resolve_name(FUNCTIONS[function])
        with np.errstate(all="ignore"):  # What is not finite becomes None in a result.
            result: dict[str, Any] = calculate(**arguments).model_dump()
        return result | {"software": {name: version(name) for name in ("numpy", "scipy", "statsmodels")}}
