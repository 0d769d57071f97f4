"""What happened to the rows of a graph's files, and whether too many were bad."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TextIO

from benchside.errors import Problem

TOLERATED_ROWS = 10
TOLERATED_SHARE = 0.05


class Report:
    """Each bad row goes to `listing` as it is found, so that only counts are held."""

    def __init__(self, listing: TextIO, advance: Callable[[int], None] = lambda rows: None) -> None:
        self.advance = advance
        self.rows: Counter[Path] = Counter()
        self.bad: Counter[Path] = Counter()
        self.notes: list[str] = []
        self._causes: Counter[tuple[Path, str]] = Counter()
        self._first: dict[tuple[Path, str], str] = {}
        self._listing = listing
        listing.write("file\tline\tcause\tvalue\n")

    def reject(self, path: Path, line: int, cause: str, value: str = "") -> None:
        shown = json.dumps(value[:200], ensure_ascii=False) if value else ""
        self.bad[path] += 1
        self._causes[path, cause] += 1
        self._first.setdefault((path, cause), f"line {line}: {shown}" if value else f"line {line}")
        self._listing.write(f"{path}\t{line}\t{cause}\t{shown}\n")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def faults(self) -> list[str]:
        return [
            f"{path}: {count:,} row{'s' * (count > 1)} left out: {cause} (first at {self._first[path, cause]})"
            for (path, cause), count in self._causes.items()
        ]

    def judge(self, paths: Sequence[Path], most: int | None, *, lenient: bool = False) -> None:
        """Refuse the load past `most` bad rows in all or, without it, if one of these files is largely bad."""
        if most is not None:
            if self.bad.total() > most:
                raise Problem(f"Nothing was loaded: {self.bad.total():,} rows are bad, and --max-bad-rows is {most:,}.")
            return
        for path in paths:
            bad, rows = self.bad[path], self.rows[path]
            largely = bad > rows / 2 or bad > max(TOLERATED_ROWS, rows * TOLERATED_SHARE)
            if bad and (bad == rows if lenient else largely):
                raise Problem(
                    f"Nothing was loaded: {bad:,} of the {rows:,} rows of {path} are bad. "
                    "Correct them, or allow them with --max-bad-rows."
                )
