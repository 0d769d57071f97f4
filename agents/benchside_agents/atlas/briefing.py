"""Tells a model what the atlases hold, in a bounded number of characters however wide they are."""

from collections.abc import Sequence

from benchside.tables import Atlas, Cohort, Column, TableLayout
from benchside_agents.atlas.request import Selection

MOST_CHARACTERS = 12_000
MOST_VALUES = 8
MOST_COHORTS = 20
_LONGEST_FOCUS = 3000


def of(atlases: Sequence[Atlas], cohorts: Sequence[Cohort], focus: Selection | None, private: bool) -> str:
    """Narrow tables are told in full, and leave the room that they do not need to the wide ones."""
    tables = [(atlas.name, table) for atlas in atlases for table in atlas.layout.tables]
    told, room = {}, MOST_CHARACTERS
    for at, (name, table) in enumerate(sorted(tables, key=lambda each: len(each[1].columns))):
        told[name, table.name] = _columns(table, room // (len(tables) - at), private)
        room -= len(told[name, table.name])
    lines = []
    for atlas in atlases:
        lines.append(f"Atlas {atlas.name}: {atlas.source.title}. {atlas.layout.description[:300]}".strip())
        for table in atlas.layout.tables:
            lines += [_table(atlas, table), told[atlas.name, table.name]]
    if cohorts:
        said = (f"{c.name} ({c.size} of {c.table} in {c.atlas})" for c in cohorts[:MOST_COHORTS])
        lines.append(f"Saved cohorts, newest first: {', '.join(said)}.")
    if focus and len(selection := focus.model_dump_json(exclude_defaults=True)) <= _LONGEST_FOCUS:
        lines.append(f"The last answer was about: {selection}")
    return "\n".join(lines) or "No atlas has been loaded."


def _table(atlas: Atlas, table: TableLayout) -> str:
    facts = [f"one row per {table.row}", f"{table.count} rows", *([f"key {table.key}"] if table.key else [])]
    facts += [f"{join.column} -> {join.parent}" for join in atlas.layout.joins if join.table == table.name]
    if coverage := table.coverage:
        facts.append(f"{coverage.column} is known only where profiled (see {coverage.panels}, {coverage.members})")
    return f"Table {table.name}: {', '.join(facts)}."


def _columns(table: TableLayout, room: int, private: bool) -> str:
    columns = [column for column in table.columns if column.missing < table.count or not table.count]
    full = "\n".join(_column(column, private) for column in columns)
    if len(full) <= room and not table.auxiliary:
        return full
    first = [column for column in columns if column.censored_by or column.entity]
    text = "".join(f"{_column(column, True)}\n" for column in first)[: room // 2]
    named = []
    for column in columns:
        if (room := room - len(column.name) - 2) < len(text):
            break
        named.append(column.name)
    more = f" and {len(columns) - len(named)} more" if len(named) < len(columns) else ""
    hint = "" if table.auxiliary else ". Call search or describe for details."
    return f"{text}- Columns: {', '.join(named)}{more}{hint}"


def _column(column: Column, private: bool) -> str:
    about = column.description[:120] if column.description.rstrip(".") != column.title else ""
    parts = [f"- {column.name} {column.type}", column.title, *column.units[:1], column.entity, about]
    if column.censored_by:
        parts.append(f"CENSORED time, event in {column.censored_by}")
    if not private and column.listed and column.distinct <= MOST_VALUES:
        parts.append(" | ".join(f"{v.value}={v.label}" if v.label else str(v.value)[:40] for v in column.present))
    if column.missing:
        parts.append(f"{column.missing} missing")
    return "; ".join(filter(None, parts))
