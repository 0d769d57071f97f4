"""Finds how one table of an atlas is reached from another."""

from collections import deque
from dataclasses import dataclass

from benchside.tables import Atlas, Join, TableLayout


@dataclass(frozen=True)
class Route:
    """Up to a parent, down to its children, and up again. Only going down can give a unit several rows."""

    up: tuple[Join, ...] = ()
    down: tuple[Join, ...] = ()
    out: tuple[Join, ...] = ()

    @property
    def several(self) -> bool:
        return bool(self.down)

    def __len__(self) -> int:
        return len(self.up) + len(self.down) + len(self.out)


def table_named(atlas: Atlas, name: str) -> TableLayout:
    return next(table for table in atlas.layout.tables if table.name == name)


def routes(atlas: Atlas, unit: TableLayout) -> dict[str, Route]:
    """The shortest route to each table that has one, nearest first."""
    found = {unit.name: Route()}
    waiting = deque([unit.name])
    while waiting:
        here = waiting.popleft()
        route = found[here]
        for join in atlas.layout.joins:
            if join.table == here and join.parent not in found:
                upward = Route(route.up, route.down, (*route.out, join)) if route.down else Route((*route.up, join))
                found[join.parent] = upward
                waiting.append(join.parent)
            elif join.parent == here and join.table not in found and not route.out:
                found[join.table] = Route(route.up, (*route.down, join))
                waiting.append(join.table)
    return found
