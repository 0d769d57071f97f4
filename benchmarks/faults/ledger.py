"""What happened, in a file outside Benchside that any process can add to and that outlives them all."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Ledger:
    path: Path

    def add(self, kind: str, what: object) -> None:
        with self.path.open("a") as file:
            file.write(f"{kind} {what}\n")
            file.flush()
            os.fsync(file.fileno())

    def count(self, kind: str) -> Counter[str]:
        lines = self.path.read_text().splitlines() if self.path.exists() else []
        return Counter(line.removeprefix(f"{kind} ") for line in lines if line.startswith(f"{kind} "))

    def calm(self) -> None:
        """Tell every process to make no more faults."""
        self.path.with_suffix(".calm").touch()

    @property
    def is_calm(self) -> bool:
        return self.path.with_suffix(".calm").exists()
