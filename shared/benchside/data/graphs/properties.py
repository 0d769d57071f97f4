"""Sums up the values of properties, in bounded memory."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from benchside.data.graphs.layout import Property, PropertyType, Scalar

FEW = 30
SAMPLES = 5
_TRACKED = 500
_LONGEST = 80
_TYPES: dict[type, PropertyType] = {str: "string", int: "integer", float: "float", bool: "boolean"}


class _Values:
    def __init__(self) -> None:
        self.holders = 0
        self.shapes: set[bool] = set()
        self.types: set[PropertyType] = set()
        self.seen: Counter[Scalar] = Counter()
        self.missed = False
        self.low, self.high = math.inf, -math.inf

    def add(self, value: Any) -> None:
        self.holders += 1
        self.shapes.add(isinstance(value, list))
        for item in value if isinstance(value, list) else [value]:
            kind = _TYPES.get(type(item), "other")
            self.types.add(kind)
            usable = kind != "other" and (len(item) <= _LONGEST if kind == "string" else math.isfinite(item))
            if usable and kind in ("integer", "float"):
                self.low, self.high = min(self.low, item), max(self.high, item)
            if usable and (len(self.seen) < _TRACKED or item in self.seen):
                self.seen[item] += 1
            else:
                self.missed = True

    def summary(self, total: int, whole: bool) -> Property:
        types: set[PropertyType] = {"float"} if self.types == {"integer", "float"} else self.types
        few = len(self.seen) <= FEW and not self.missed
        ranged = whole and self.low <= self.high
        return Property(
            type=next(iter(types)) if len(types) == len(self.shapes) == 1 else "other",
            is_list=self.shapes == {True},
            values=[value for value, _ in self.seen.most_common(FEW if few else SAMPLES)],
            complete=few and whole,
            low=self.low if ranged else None,
            high=self.high if ranged else None,
            share=self.holders / total,
        )


class Profile:
    """The properties of one kind of node or edge."""

    def __init__(self) -> None:
        self.count = 0
        self._values: dict[str, _Values] = defaultdict(_Values)

    def add(self, properties: Mapping[str, Any]) -> None:
        self.count += 1
        for key, value in properties.items():
            if value is not None:
                self._values[key].add(value)

    def details(self, *, whole: bool = True) -> dict[str, Property]:
        """Unless the `whole` was seen, it claims neither a range nor a full list of values."""
        return {key: self._values[key].summary(self.count, whole) for key in sorted(self._values)}
