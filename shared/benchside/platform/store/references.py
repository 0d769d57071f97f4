"""Finds the artifact, and the entities in it, that a Ref means."""

import operator
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from benchside.errors import BadArguments, NotFound, Problem
from benchside.platform import ids
from benchside.platform.protocol.cards import USER, ArtifactCard, Cell, EntityColumn, ReadingCard, Subset
from benchside.platform.results import Entity, EntitySet, Ref
from benchside.platform.store import artifacts
from benchside.platform.store.database import Database, storable

AS_TYPED = "typed"
"""The namespace of names that a user typed, which may be synonyms, ids or mistakes."""
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def resolve(db: Database, thread: str, ref: Ref, outputs: Mapping[str, Sequence[str]]) -> ArtifactCard:
    """A step's name means its first artifact that has the entities asked for, or else its first table."""
    if ref.artifact in outputs:
        cards = sorted(by_ids(db, outputs[ref.artifact]), key=lambda card: outputs[ref.artifact].index(card.id))
        if not cards:
            raise NotFound(f"The step {ref.artifact} gave no table to go on from.")
        return min(cards, key=lambda card: (_column(card, ref) is None, card.kind != "table"))
    label = re.fullmatch(r"a(\d{1,9})", ref.artifact)
    row = db.one(
        "SELECT card FROM artifacts WHERE thread = %s AND (number = %s OR id = %s OR name = lower(%s))",
        [ids.parse(thread), int(label[1]) if label else None, ids.parse(ref.artifact), storable(ref.artifact)],
    )
    if row is None:
        raise NotFound(f"This thread has no result called {ref.artifact[:100]}.")
    return ArtifactCard.model_validate(row["card"])


def starting(db: Database, user: str, thread: str, pin: str) -> list[ArtifactCard]:
    """Those of all the user's threads whose ids start with these eight digits. A fork's do, so this thread's lead."""
    rows = db.all(
        """SELECT card FROM artifacts a JOIN threads t ON t.id = a.thread
           WHERE t.owner = %s AND a.id BETWEEN %s::uuid AND %s::uuid ORDER BY t.id = %s DESC""",
        [user, pin + "0" * 24, pin + "f" * 24, ids.parse(thread)],
    )
    return [ArtifactCard.model_validate(row["card"]) for row in rows]


def by_ids(db: Database, keys: Sequence[str]) -> list[ArtifactCard]:
    rows = db.all("SELECT card FROM artifacts WHERE id = ANY(%s::uuid[]) ORDER BY number", [list(keys)], prepare=True)
    return [ArtifactCard.model_validate(row["card"]) for row in rows]


def latest_table(db: Database, thread: str, but: str, before: int | None) -> Ref | None:
    """The first table of the last turn in which any agent `but` this one gave one."""
    row = db.one(
        """SELECT number FROM artifacts a JOIN turns t ON t.id = a.turn
           WHERE a.thread = %s AND card ->> 'kind' <> 'file' AND card ->> 'agent' NOT IN (%s, 'user')
             AND t.seq < coalesce(%s, t.seq + 1)
           ORDER BY t.seq DESC, number LIMIT 1""",
        [ids.parse(thread), but, before],
    )
    return Ref(artifact=f"a{row['number']}") if row else None


def listing(db: Database, thread: str, entity_type: str, limit: int) -> list[ArtifactCard]:
    query = """SELECT card FROM artifacts WHERE thread = %s AND %s = ANY(entity_types) AND card ->> 'kind' = 'table'
               ORDER BY number DESC LIMIT %s"""
    return [ArtifactCard.model_validate(row["card"]) for row in db.all(query, [ids.parse(thread), entity_type, limit])]


def name(db: Database, thread: str, card: ArtifactCard, name: str) -> None:
    named = db.all(
        "SELECT id, name, number FROM artifacts WHERE thread = %s AND (name = %s OR id = %s AND name IS NOT NULL)",
        [thread, name, card.id],
    )
    for row in named:
        if (row["id"], row["name"]) != (card.id, name):
            raise Problem(f"a{row['number']} is already saved as {row['name']}, and names do not change.")
    db.all("UPDATE artifacts SET name = %s WHERE id = %s", [name, card.id])


def reading(db: Database, thread: str, card: ArtifactCard) -> ReadingCard | None:
    """An agent's reading is logged before the results that it led to."""
    row = db.one(
        """SELECT event -> 'content' AS card FROM events
           WHERE thread = %(thread)s AND event ->> 'activityType' = 'reading'
             AND event -> 'content' ->> 'agent' = %(agent)s
             AND turn = (SELECT turn FROM artifacts WHERE id = %(id)s::uuid)
             AND seq < (SELECT min(seq) FROM events WHERE thread = %(thread)s AND event ->> 'messageId' = %(id)s::text)
           ORDER BY seq DESC LIMIT 1""",
        {"thread": thread, "agent": card.agent, "id": card.id},
    )
    return ReadingCard.model_validate(row["card"]) if row else None


def _column(card: ArtifactCard, ref: Ref) -> EntityColumn | None:
    return next((c for c in card.entities if ref.type is None or c.type.casefold() == ref.type.casefold()), None)


def check_top(card: ArtifactCard, ref: Ref) -> None:
    if ref.top is not None and card.ranking is None and ref.top < card.total:
        raise BadArguments(
            f"{card.label} ({card.title}) is not ranked, so it has no top {ref.top}. Ask about all of it instead."
        )


def subset(card: ArtifactCard, ref: Ref) -> Subset | None:
    found = next((each for each in card.subsets if each.name == ref.subset), None)
    if ref.subset and found is None:
        there = ", ".join(each.name for each in card.subsets) or "none"
        raise BadArguments(f"{card.label} ({card.title}) has no subset “{ref.subset[:100]}”. It has: {there}.")
    return found


def rows(db: Database, card: ArtifactCard, ref: Ref) -> Iterator[list[Cell]]:
    """The rows of the table or of its subset, from which the caller takes the top."""
    check_top(card, ref)
    chosen = subset(card, ref)
    tests = [(card.columns.index(column), sign, value) for column, sign, value in chosen.where] if chosen else []
    return (row for row in artifacts.rows(db, card.id) if all(_holds(row[at], *test) for at, *test in tests))


def _holds(cell: Cell, sign: Any, value: Any) -> bool:
    if sign == "=":
        return bool(cell == value)
    return isinstance(cell, int | float) and bool(_ORDERS[sign](cell, value))


def entities(db: Database, card: ArtifactCard, ref: Ref) -> EntitySet:
    column = _column(card, ref)
    if column is None:
        raise BadArguments(f"{card.label} ({card.title}) does not list {ref.type or 'entities'}.")
    key = card.columns.index(column.id_column)
    name = card.columns.index(column.name_column) if column.name_column else None
    found: dict[str, Entity] = {}
    for row in rows(db, card, ref):
        if row[key] is not None:
            label = None if name is None or row[name] is None else str(row[name])
            found.setdefault(str(row[key]), Entity(str(row[key]), label))
        if len(found) == ref.top:
            break
    noun = f"{column.type.lower()}{'' if len(found) == 1 else 's'}"
    ranked = ref.top is not None and card.ranking is not None
    description = f"the {'top ' if ranked else ''}{len(found):,} {noun} in {card.label} ({card.title})"
    if chosen := subset(card, ref):
        description += f" that are {chosen.name} ({chosen.says})"
    if ranked:
        description += f", ranked {card.ranking}"
    return EntitySet(column.type, column.namespace, tuple(found.values()), description)


def saved(db: Database, thread: str, limit: int) -> dict[str, ArtifactCard]:
    """The newest results that have a name."""
    query = (
        f"SELECT name, card FROM artifacts WHERE thread = %s AND name IS NOT NULL ORDER BY number DESC LIMIT {limit:d}"
    )
    return {row["name"]: ArtifactCard.model_validate(row["card"]) for row in db.all(query, [thread], prepare=True)}


def given(db: Database, turn: str) -> list[ArtifactCard]:
    """The files and pasted lists that came with a message."""
    query = "SELECT card FROM artifacts WHERE turn = %s AND card ->> 'agent' = %s ORDER BY number"
    return [ArtifactCard.model_validate(row["card"]) for row in db.all(query, [turn, USER], prepare=True)]
