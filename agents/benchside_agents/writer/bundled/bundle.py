"""An unpacked export."""

import hashlib
import importlib
import json
import operator
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from . import comparing, sources, tables
from .tables import Cell

RECOMPUTED, QUERIED, LOADED, DIFFERS, FAILED = "recomputed", "queried again", "loaded only", "DIFFERS", "FAILED"
_SIGNS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def route(result: Mapping[str, Any]) -> str:
    """How a result of the manifest can be made again: selection, statistics, python, sql, cypher, or not at all."""
    language = result.get("query", {}).get("language", "").lower()
    if "workings" in result:
        return str(result["workings"]["kind"])
    # A chart's rows are shaped from its query's.
    queried = language in ("sql", "cypher") and result["kind"] != "chart"
    return language if queried or language == "python" else ""


class Bundle:
    def __init__(
        self,
        folder: str | Path,
        *,
        postgres: str | None = None,
        graph: Mapping[str, str] | None = None,
        run_scripts: bool = True,
    ) -> None:
        self.folder, self._postgres, self._graph, self._run_scripts = Path(folder), postgres, graph, run_scripts
        self.manifest = self._json("manifest.json")
        self.results = {result["label"]: result for result in self.manifest["results"]}
        self.verdicts: dict[str, tuple[str, str]] = {}

    def verify(self) -> None:
        """Fail unless every file is as it was exported."""
        sums = self.manifest["sha256"]
        if changed := [name for name, wanted in sums.items() if _checksum(self.folder / name) != wanted]:
            raise ValueError(f"Changed or missing since the export: {', '.join(changed)}")
        print(f"All {len(sums)} files match their checksums.")

    def rows(self, label: str) -> Iterator[list[Cell]]:
        return islice(tables.read(self.folder / self.results[label]["path"]), 1, None)

    def table(self, label: str) -> Any:
        """As a pandas DataFrame."""
        import pandas as pd

        return pd.DataFrame(self.rows(label), columns=self.results[label]["columns"])

    def chart(self, label: str) -> bytes:
        """Drawn again from its rows, as a PNG."""
        import vl_convert

        result = self.results[label]
        spec = self._json(result["spec"])
        if any('"url"' in json.dumps(part) for key, part in spec.items() if key != "datasets"):
            raise ValueError(f"{label} asks for outside data or images, which are never loaded.")
        rows = [dict(zip(result["columns"], row, strict=True)) for row in self.rows(label)]
        spec["datasets"] = {**spec.get("datasets", {}), "rows": rows}
        if {"mark", "layer"} & set(spec) and spec.get("width", "container") == "container":
            spec["width"] = 560
        return vl_convert.vegalite_to_png(spec, allowed_base_urls=[])

    def check(self, label: str) -> None:
        """Make a table again, if that can be done, and compare it with the saved one."""
        result = self.results[label]
        ways: dict[str, Callable[[dict[str, Any]], tuple[str, str]]] = {
            "selection": self._selection,
            "statistics": self._statistics,
            "python": self._python,
            "sql": self._query,
            "cypher": self._query,
        }
        try:
            if (count := sum(1 for _ in self.rows(label))) != result["rows"]:
                verdict = DIFFERS, f"its file has {count:,} rows, not {result['rows']:,}"
            else:
                verdict = ways.get(route(result), _unrepeatable)(result)
        except sources.Reshaped:
            verdict = LOADED, "its query ran, but the table was reshaped from the rows, so they cannot be compared"
        except Exception as error:  # The other tables can still be checked.
            verdict = FAILED, f"{type(error).__name__}: {error}"
        self.verdicts[label] = verdict
        print(f"{label}: {verdict[0]}: {verdict[1]}")

    def conclude(self) -> None:
        """Say what was done with each table, and fail if any came out otherwise or could not be checked."""
        groups = {
            kind: [label for label, (verdict, _) in self.verdicts.items() if verdict == kind]
            for kind in (RECOMPUTED, QUERIED, LOADED, DIFFERS, FAILED)
        }
        for kind, labels in groups.items():
            print(f"{kind}: {', '.join(labels) or 'none'}")
        if wrong := [*groups[DIFFERS], *groups[FAILED]]:
            raise AssertionError(f"Not reproduced: {', '.join(wrong)}")

    def _json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())

    def _statement(self, result: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        return (self.folder / result["query"]["path"]).read_bytes().decode(), result["query"]["parameters"]

    def _compared(self, result: dict[str, Any], made: Any, kind: str, how: str) -> tuple[str, str]:
        difference = comparing.difference(self.rows(result["label"]), made)
        return (DIFFERS, f"{how}, {difference}") if difference else (kind, f"{how}, with the same rows")

    def _part(self, label: str, subset: str | None, top: int | None) -> Iterator[list[Cell]]:
        result = self.results[label]
        where = next(each["where"] for each in result["subsets"] if each["name"] == subset) if subset else []
        tests = [(result["columns"].index(column), sign, value) for column, sign, value in where]
        kept = (row for row in self.rows(label) if all(_holds(row[at], sign, value) for at, sign, value in tests))
        return islice(kept, top)

    def _selection(self, result: dict[str, Any]) -> tuple[str, str]:
        given = self._json(result["workings"]["path"])
        if "rows" in given:
            picked = set(given["rows"])
            made: Iterator[list[Cell]] = (row for at, row in enumerate(self.rows(given["of"])) if at in picked)
            return self._compared(result, made, RECOMPUTED, f"picked from {given['of']} by the saved row numbers")
        made = self._part(given["of"], given.get("subset"), given.get("top"))
        return self._compared(result, made, RECOMPUTED, f"selected from {given['of']}")

    def _python(self, result: dict[str, Any]) -> tuple[str, str]:
        if not self._run_scripts:
            return LOADED, "scripts are turned off"
        text, given = self._statement(result)
        names: dict[str, Any] = {}
        for name, ref in given["inputs"].items():
            rows = self._part(ref["artifact"], ref.get("subset"), ref.get("top"))
            names[name] = [dict(zip(self.results[ref["artifact"]]["columns"], row, strict=True)) for row in rows]
        exec(given["prelude"], names)
        outputs = names["outputs"]
        exec(compile(text, result["query"]["path"], "exec"), names)
        made = ([record.get(column) for column in result["columns"]] for record in outputs[given["output"]])
        return self._compared(result, made, RECOMPUTED, "its script was run")

    def _statistics(self, result: dict[str, Any]) -> tuple[str, str]:
        given, values = self._json(result["workings"]["path"]), []
        for call in given["calls"]:
            module = importlib.import_module(f"{given['package']}.{call['module']}")
            made = list(comparing.leaves(getattr(module, call["function"])(**call["arguments"]).model_dump()))
            saved = list(comparing.leaves(call["result"]))
            if len(made) != len(saved) or not all(map(comparing.close, made, saved)):
                return DIFFERS, f"{call['function']} gave other values from the saved inputs"
            values += made
        cells = [cell for row in self.rows(result["label"]) for cell in row if isinstance(cell, float)]
        found = sum(any(comparing.close(cell, value) for value in values) for cell in cells)
        return RECOMPUTED, (
            f"its statistics came out the same from the saved inputs, and give {found} of its {len(cells)} estimates"
        )

    def _query(self, result: dict[str, Any]) -> tuple[str, str]:
        text, parameters = self._statement(result)
        database = result["query"]["database"]
        if route(result) == "sql" and self._postgres:
            made = sources.sql(self._postgres, database, text, parameters)
        elif route(result) == "cypher" and self._graph:
            made = sources.cypher(self._graph, database, text, parameters, result["columns"])
        else:
            return LOADED, f"its query needs a connection to {'Postgres' if route(result) == 'sql' else 'the graph'}"
        return self._compared(result, made, QUERIED, "its query was run on the source")


def _unrepeatable(result: dict[str, Any]) -> tuple[str, str]:
    if result.get("query", {}).get("language") == "pipeline":
        return LOADED, "a pipeline made it; its parameters, versions and inputs' checksums are in the manifest"
    return LOADED, "the export has nothing that makes exactly these rows"


def _holds(cell: Cell, sign: str, value: Any) -> bool:
    return bool(cell == value if sign == "=" else isinstance(cell, int | float) and _SIGNS[sign](cell, value))


def _checksum(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
