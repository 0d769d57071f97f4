"""Changes what is said of an atlas, a table or a column, and removes tables. No row is copied."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from benchside.data.tables import joins, storage, versions
from benchside.data.tables.layout import Atlas, Column, Join, Scalar, TableLayout, Value, plain
from benchside.data.tables.versions import Draft
from benchside.errors import BadArguments
from benchside.platform.store.database import Database

Short = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")]
Long = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=r"^[^\x00]*$")]
_FIELDS = {
    "an atlas": {"name", "title", "description", "words", "credit", "licence", "visibility"},
    "a table": {"name", "description", "words", "row", "row_plural", "key"},
    "a column": {"name", "title", "description", "words", "unit", "entity", "category", "labels"}
    | {"joins", "censored_by", "events"},
}


class Label(BaseModel):
    model_config = ConfigDict(extra="forbid")

    value: Short
    label: Short


class Annotation(BaseModel):
    """Of the atlas, or of the table or column that is named. Null leaves a thing as it is, and empty clears it."""

    model_config = ConfigDict(extra="forbid")

    table: Short | None = None
    column: Short | None = None
    name: Short | None = Field(None, description="Its new name.")
    title: Short | None = None
    description: Long | None = None
    words: list[Short] | None = Field(None, max_length=50, description="All the other words that people use for it.")
    credit: Long | None = None
    licence: Long | None = None
    visibility: Literal["private", "workspace"] | None = None
    row: Short | None = Field(None, description="What one row of the table is, such as patient.")
    row_plural: Short | None = None
    key: Short | None = Field(None, description="The column that names each row.")
    unit: Short | None = None
    entity: Short | None = Field(None, description="What the column's values name, such as Gene.")
    category: bool | None = Field(None, description="The column's numbers are only names.")
    labels: list[Label] | None = Field(None, max_length=200, description="What coded values mean.")
    joins: Short | None = Field(None, description="The table whose key the column holds.")
    censored_by: Short | None = Field(None, description="For a time to an event, the column that says if it happened.")
    events: list[Short] | None = Field(None, max_length=50, description="The status's values that mean that it did.")


class _Rehearsed(Exception):
    pass


def annotate(db: Database, user: str, name: str, changes: Sequence[Annotation], key: str | None = None) -> Atlas:
    return versions.change(db, user, name, lambda draft: _apply_all(draft, changes), key=key)


def shares(changes: Sequence[Annotation]) -> bool:
    return any(change.visibility == "workspace" for change in changes)


def rehearse(db: Database, user: str, name: str, changes: Sequence[Annotation]) -> list[str]:
    """What `annotate` would do, or its refusal."""

    def edit(draft: Draft) -> None:
        _apply_all(draft, changes)
        raise _Rehearsed(*draft.layout.notes)

    try:
        return versions.change(db, user, name, edit).layout.notes
    except _Rehearsed as done:
        return list(done.args)


def delete_table(
    db: Database, user: str, name: str, table: str, version: str | None = None, key: str | None = None
) -> Atlas:
    """With `version`, only if that is still the current one."""

    def edit(draft: Draft) -> None:
        layout, gone = draft.layout, draft.layout.table(table)
        if version and draft.source.version != version:
            raise BadArguments(f"The atlas {name} has changed since version {version}, so nothing was deleted.")
        Atlas(draft.source).check_removable(gone)
        names = {gone.name}
        for each in layout.tables:
            if each.coverage and (
                each is gone or gone.name in [j.parent for j in layout.joins if j.table == each.name]
            ):
                names |= {each.coverage.panels, each.coverage.members}
                each.coverage = None
        layout.tables = [each for each in layout.tables if each.name not in names]
        layout.joins = [join for join in layout.joins if not names & {join.table, join.parent}]
        draft.note(f"Deleted the table {gone.name}, with its {gone.counted(gone.count)}.")

    return versions.change(db, user, name, edit, key=key)


def _apply_all(draft: Draft, changes: Sequence[Annotation]) -> None:
    for change in changes:
        said = change.model_dump(exclude_none=True, exclude={"table", "column"})
        level = "a column" if change.column else "a table" if change.table else "an atlas"
        if not said or said.keys() - _FIELDS[level]:
            raise BadArguments(f"Of {level}, give one or more of these alone: {', '.join(sorted(_FIELDS[level]))}.")
        if level == "an atlas":
            subject = draft.source.name
            _atlas(draft, change)
        else:
            table = _holder(draft, change)
            if table.auxiliary:
                raise BadArguments(f"{table.name} says which genes another table covers, and cannot be changed.")
            column = table.column(change.column) if change.column else None
            subject = f"{table.name}.{column.name}" if column else table.name
            _column(draft, table, column, change) if column else _table(draft, table, change)
        if change.labels:
            said["labels"] = [f"{each.value} = {each.label}" for each in change.labels]
        for part, value in said.items():
            shown = ", ".join(value) if isinstance(value, list) else value
            draft.note(f"{subject}: {part.replace('_', ' ')} " + (f"set to “{shown}”." if shown != "" else "cleared."))


def _holder(draft: Draft, change: Annotation) -> TableLayout:
    wanted = plain(change.column)
    having = [
        t
        for t in draft.layout.tables
        if not t.auxiliary and any(wanted in (c.name, plain(c.header)) for c in t.columns)
    ]
    return having[0] if not change.table and len(having) == 1 else draft.layout.table(change.table or None)


def _copy(change: Annotation, target: object, *parts: str) -> None:
    for part in parts:
        if (value := getattr(change, part)) is not None:
            setattr(target, part, list(filter(None, value)) if isinstance(value, list) else value)


def _atlas(draft: Draft, change: Annotation) -> None:
    source = draft.source
    if change.name is not None:
        source.title = "" if source.title == source.name else source.title
        source.name = versions.check_name(change.name)
    _copy(change, source, "title", "credit", "licence", "visibility")
    _copy(change, draft.layout, "description", "words")
    source.title = source.title or source.name


def _new_name(name: str, taken: Sequence[str]) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", name := name.lower()):
        raise BadArguments(f"“{name}” cannot be a name: start with a letter, and use up to 63 letters, digits and _.")
    if name in taken:
        raise BadArguments(f"The name {name} is taken.")
    return name


def _table(draft: Draft, table: TableLayout, change: Annotation) -> None:
    layout = draft.layout
    if change.row is not None:
        table.row, table.row_plural, table.row_words = change.row or "row", "", []
    _copy(change, table, "description", "row_plural")
    if change.words is not None:
        table.row_words = list(filter(None, change.words))
    if change.key is not None:
        key = table.column(change.key).name if change.key else None
        if key and (fault := storage.key_fault(draft.tx, table, key)):
            raise BadArguments(f"{key} cannot be the key of {table.name}: {fault}.")
        if key != table.key and (child := next((j for j in layout.joins if j.parent == table.name), None)):
            raise BadArguments(f"{child.table}.{child.column} joins {table.name} by its key. Clear that join first.")
        table.key = key
    if change.name is not None:
        name = _new_name(change.name, [each.name for each in layout.tables if each is not table])
        for join in layout.joins:
            join.table, join.parent = (name if each == table.name else each for each in (join.table, join.parent))
        table.name = name


def _column(draft: Draft, table: TableLayout, column: Column, change: Annotation) -> None:
    layout = draft.layout
    _copy(change, column, "title", "description", "words", "category")
    if change.unit is not None:
        column.units = [change.unit] if change.unit else []
    if change.entity is not None:
        column.entity = change.entity[:1].upper() + change.entity[1:]
    if change.labels is not None or change.category is not None:
        for value in column.values if change.labels == [] else ():
            value.label = ""
        for each in change.labels or ():
            given = _parsed(column, each.value)
            if all(value.value != given for value in column.values):
                column.values.append(Value(value=given))
            next(value for value in column.values if value.value == given).label = each.label
        storage.measure(draft.tx, table, column)
    if change.censored_by is not None:
        column.censored_by = table.column(change.censored_by).name if change.censored_by else None
        if column.censored_by and (not column.quantity or column.censored_by == column.name):
            raise BadArguments(f"A time must be a quantity, and its status another column. {column.name} is not so.")
    if change.events is not None:
        status = table.column(column.censored_by) if column.censored_by else column
        status.event_values = [value for event in filter(None, change.events) for value in _present(status, event)]
    if change.joins is not None:
        layout.joins = [join for join in layout.joins if (join.table, join.column) != (table.name, column.name)]
        if change.joins:
            parent = layout.table(change.joins)
            if any((join.table, join.parent) == (table.name, parent.name) for join in layout.joins):
                raise BadArguments(f"Another column of {table.name} joins {parent.name}. Clear that join first.")
            if fault := joins.add(draft, Join(table=table.name, column=column.name, parent=parent.name)):
                raise BadArguments(f"{table.name} cannot be joined to {parent.name}: {fault}.")
    if change.name is not None:
        _rename(draft, table, column, change.name)


def _rename(draft: Draft, table: TableLayout, column: Column, given: str) -> None:
    old, new = column.name, _new_name(given, [each.name for each in table.columns if each is not column])
    if table.coverage or table.matrix:
        raise BadArguments(f"The columns of {table.name} are fixed by its file format. Give {old} a title instead.")
    column.name, column.header = new, given
    table.key = new if table.key == old else table.key
    for each in table.columns:
        each.censored_by = new if each.censored_by == old else each.censored_by
    for join in draft.layout.joins:
        join.column = new if (join.table, join.column) == (table.name, old) else join.column


def _parsed(column: Column, text: str) -> Scalar:
    try:
        return column.parse(text)
    except ValueError:
        raise BadArguments(f"{column.name} holds {column.type}s, and “{text}” is not one.") from None


def _present(column: Column, text: str) -> list[Scalar]:
    if found := [value.value for value in column.matching(text)]:
        return found
    have = ", ".join(str(value.value) for value in column.present[:20]) or "too many values to be a status"
    raise BadArguments(f"{column.name} has no value “{text}”. It has {have}.")
