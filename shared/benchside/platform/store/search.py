"""Searches a thread's results by what a message may say of them: a name, a type, a subset or some words."""

import json
from dataclasses import dataclass

from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.store import plans
from benchside.platform.store.database import Database
from benchside.platform.store.plans import Step


@dataclass(frozen=True, kw_only=True)
class Wanted:
    """Each part that is given must hold."""

    name: str | None = None
    """A saved name, or a label."""
    subset: str | None = None
    about: str | None = None
    """Words of its title, or of the request for it."""
    main_type: str | None = None
    any_type: str | None = None
    no_other_main_type: str | None = None
    not_redrawn: bool = False
    """It is not a chart of an earlier table."""
    picked: bool = False
    """It holds rows that the user picked in the page."""
    before: int | None = None
    """It was made before the turn with this number."""

    def condition(self) -> str:
        return " AND ".join(["true", *(sql for part, sql in _CONDITIONS.items() if getattr(self, part))])


_CONDITIONS = {
    "name": "(name = %(name)s OR 'a' || number = %(name)s)",
    "subset": "(card -> 'subsets')::jsonb @> jsonb_build_array(jsonb_build_object('name', %(subset)s::text))",
    "about": "a.words @@ plainto_tsquery('english', %(about)s)",
    "main_type": "entity_types[1] = %(main_type)s",
    "any_type": "%(any_type)s = ANY(entity_types)",
    "no_other_main_type": "coalesce(entity_types[1] = %(no_other_main_type)s, true)",
    "not_redrawn": "NOT (card ->> 'kind' = 'chart' AND card -> 'query' -> 'parameters' -> 'inputs' IS NOT NULL)",
    "picked": """EXISTS (SELECT FROM turns t WHERE t.id = a.turn AND t.request -> 'call' ->> 'tool' = 'select'
                         AND t.request -> 'call' ->> 'agent' = 'results')""",
    "before": "(SELECT t.seq FROM turns t WHERE t.id = a.turn) < %(before)s",
}


def newest(db: Database, thread: str, wanted: Wanted, limit: int) -> list[ArtifactCard]:
    rows = db.all(
        f"""SELECT card FROM artifacts a WHERE thread = %(thread)s AND {wanted.condition()}
            ORDER BY number DESC LIMIT {limit:d}""",
        {"thread": thread, **vars(wanted)},
    )
    return [ArtifactCard.model_validate(row["card"]) for row in rows]


def of_last_plan(db: Database, thread: str, wanted: Wanted) -> tuple[list[Step], dict[str, ArtifactCard]]:
    """The steps of the last plan that made such a result, and all that it made, by id."""
    row = db.one(
        f"""SELECT plan FROM artifacts a JOIN turns ON turns.id = a.turn
            WHERE a.thread = %(thread)s AND plan IS NOT NULL AND {wanted.condition()} ORDER BY number DESC LIMIT 1""",
        {"thread": thread, **vars(wanted)},
    )
    steps = plans.load(db, row["plan"]).steps if row else []
    rows = db.all(
        f"SELECT id, card FROM artifacts a WHERE id = ANY(%(ids)s::uuid[]) AND {wanted.condition()}",
        {"ids": [artifact for step in steps for artifact in step.artifacts], **vars(wanted)},
    )
    return steps, {row["id"]: ArtifactCard.model_validate(row["card"]) for row in rows}


def has_any(db: Database, thread: str) -> bool:
    return db.one("SELECT 1 FROM artifacts WHERE thread = %s LIMIT 1", [thread]) is not None


def names(db: Database, thread: str) -> list[str]:
    rows = db.all("SELECT name FROM artifacts WHERE thread = %s AND name IS NOT NULL", [thread], prepare=True)
    return [row["name"] for row in rows]


def entity_types(db: Database, thread: str) -> list[str]:
    rows = db.all("SELECT DISTINCT unnest(entity_types) AS type FROM artifacts WHERE thread = %s", [thread])
    return [row["type"] for row in rows]


def subsets(db: Database, thread: str) -> list[tuple[str, list[str]]]:
    """The name of each, and the words for it."""
    rows = db.all(
        """SELECT DISTINCT (card -> 'subsets')::text AS subsets FROM artifacts
           WHERE thread = %s AND entity_types <> '{}' AND card -> 'subsets' -> 0 IS NOT NULL""",
        [thread],
        prepare=True,
    )
    return [(each["name"], each["words"]) for row in rows for each in json.loads(row["subsets"])]
