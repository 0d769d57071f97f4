"""Finds the artifact, and the entities in it, that a Ref means."""

import re
from collections.abc import Mapping, Sequence

from benchside import ids
from benchside.errors import BadArguments, NotFound
from benchside.protocol.cards import ArtifactCard, EntityColumn
from benchside.sdk.results import Entity, EntitySet, Ref
from benchside.store import artifacts
from benchside.store.database import Database, storable

AS_TYPED = "typed"
"""The namespace of names that a user typed, which may be synonyms, ids or mistakes."""


def resolve(db: Database, thread: str, ref: Ref, outputs: Mapping[str, Sequence[str]]) -> ArtifactCard:
    """A step's name means its first artifact that has the entities asked for, or else its first table."""
    if ref.artifact in outputs:
        cards = by_ids(db, outputs[ref.artifact])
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


def by_ids(db: Database, keys: Sequence[str]) -> list[ArtifactCard]:
    rows = db.all("SELECT card FROM artifacts WHERE id = ANY(%s::uuid[]) ORDER BY number", [list(keys)])
    return [ArtifactCard.model_validate(row["card"]) for row in rows]


def _column(card: ArtifactCard, ref: Ref) -> EntityColumn | None:
    return next((c for c in card.entities if ref.type is None or c.type.casefold() == ref.type.casefold()), None)


def check_top(card: ArtifactCard, ref: Ref) -> None:
    if ref.top is not None and card.ranking is None and ref.top < card.total:
        raise BadArguments(
            f"{card.label} ({card.title}) is not ranked, so it has no top {ref.top}. Ask about all of it instead."
        )


def entities(db: Database, card: ArtifactCard, ref: Ref) -> EntitySet:
    column = _column(card, ref)
    if column is None:
        raise BadArguments(f"{card.label} ({card.title}) does not list {ref.type or 'entities'}.")
    check_top(card, ref)
    key = card.columns.index(column.id_column)
    name = card.columns.index(column.name_column) if column.name_column else None
    found: dict[str, Entity] = {}
    for row in artifacts.rows(db, card.id):
        if row[key] is not None:
            label = None if name is None or row[name] is None else str(row[name])
            found.setdefault(str(row[key]), Entity(str(row[key]), label))
        if len(found) == ref.top:
            break
    noun = f"{column.type.lower()}{'' if len(found) == 1 else 's'}"
    ranked = ref.top is not None and card.ranking is not None
    description = f"the {'top ' if ranked else ''}{len(found):,} {noun} in {card.label} ({card.title})"
    if ranked:
        description += f", ranked {card.ranking}"
    return EntitySet(column.type, column.namespace, tuple(found.values()), description)
