"""Compares rows that were made again with those that were saved."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from decimal import Decimal
from typing import Any

# Another version of a library, or another order of summing, may change the digits after these.
DIGITS = 9


def difference(saved: Iterable[Iterable[Any]], made: Iterable[Iterable[Any]]) -> str:
    """Empty if they are the same rows, in any order."""
    old, new = (Counter(tuple(map(_comparable, row)) for row in rows) for rows in (saved, made))
    lost, gained = (old - new).total(), (new - old).total()
    return f"{lost:,} of {old.total():,} saved rows did not come back, and {gained:,} are new" if lost or gained else ""


def _comparable(value: Any) -> Any:
    """As Benchside stores it."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            value = json.loads(value)
        except ValueError:
            return value
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, int | float | Decimal):
        if not math.isfinite(value):
            return None if math.isnan(value) else str(float(value))
        if isinstance(value, int) and abs(value) >= 2**53:
            return str(value)
        return int(value) if value == int(value) else float(f"{float(value):.{DIGITS}g}")
    if isinstance(value, list | tuple):
        return tuple(map(_comparable, value))
    if isinstance(value, Mapping):
        return frozenset((str(key), _comparable(inner)) for key, inner in value.items())
    return value.isoformat() if hasattr(value, "isoformat") else str(value)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, dict):
        value = [value[key] for key in sorted(value)]
    if isinstance(value, list | tuple):
        for inner in value:
            yield from leaves(inner)
    else:
        yield value


def close(one: Any, other: Any) -> bool:
    """Fitted values agree less closely than sums do."""
    if isinstance(one, float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-6)
    return bool(one == other)
