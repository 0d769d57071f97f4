"""Stores cohorts: named sets of an atlas's patients or samples, frozen, and private to their owner."""

import re
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from benchside.data.tables.layout import Atlas
from benchside.errors import BadArguments, NotFound, TooLarge
from benchside.platform.store.database import Connection, Database, as_ordered_json, storable

MOST_MEMBERS = 100_000
MOST_COHORTS = 1000
_NAME = re.compile(r"\w[\w .+-]{0,79}")
_SELECT = "SELECT body FROM cohorts WHERE owner = %s"


class Cohort(BaseModel):
    name: str
    atlas: str
    atlas_owner: str
    source: str
    """The id of the version that it was taken from."""
    version: str
    table: str
    key: str
    """The column of `table` whose values the members are."""
    row: str
    """What one member is, such as patient."""
    size: int
    steps: list[tuple[str, int]]
    """How it was made: each filter in words, and how many were left after it."""

    def belongs_to(self, atlas: Atlas) -> bool:
        """In any version. Someone else's atlas of the same name is another atlas."""
        return (self.atlas.lower(), self.atlas_owner) == (atlas.name.lower(), atlas.source.owner)


def save(db: Database, owner: str, cohort: Cohort, keys: Sequence[str], made_by: str) -> Cohort:
    """Saving the same members again, or again under the same `made_by`, changes nothing. Others are refused."""
    if not _NAME.fullmatch(cohort.name):
        raise BadArguments("A cohort's name has up to 80 letters, digits, spaces and the signs _ . + -.")
    if len(keys) > MOST_MEMBERS:
        raise TooLarge(f"A cohort may have up to {MOST_MEMBERS:,} members. Narrow it.")
    db.all(
        """INSERT INTO cohorts (owner, name, source, body, members, made_by) SELECT %s, %s, %s, %s, %s, %s
           WHERE (SELECT count(*) FROM cohorts WHERE owner = %s) < %s ON CONFLICT DO NOTHING""",
        [owner, cohort.name, cohort.source, as_ordered_json(cohort), list(keys), made_by, owner, MOST_COHORTS],
    )
    row = db.one("SELECT * FROM cohorts WHERE owner = %s AND lower(name) = lower(%s)", [owner, cohort.name])
    if row is None:
        raise TooLarge(f"You have {MOST_COHORTS:,} cohorts, which is the limit. Delete one first.")
    kept = find(db, owner, cohort.name)
    same = (kept.source, kept.table, set(row["members"])) == (cohort.source, cohort.table, set(keys))
    if not same and row["made_by"] != made_by:
        raise BadArguments(
            f"You already have a cohort called {kept.name}, of {kept.size:,} from {kept.atlas}, and a cohort never "
            "changes. Choose another name, or delete that one first."
        )
    return kept


def owned(db: Database, owner: str) -> list[Cohort]:
    """Newest first."""
    return _cohorts(db.all(f"{_SELECT} ORDER BY created_at DESC", [owner]))


def find(db: Database, owner: str, name: str) -> Cohort:
    found = _cohorts(db.all(f"{_SELECT} AND lower(name) = lower(%s)", [owner, storable(name.strip())]))
    if not found:
        yours = ", ".join(cohort.name for cohort in owned(db, owner)[:20]) or "none"
        raise NotFound(f"You have no cohort called {name[:100]}. Yours: {yours}.")
    return found[0]


def members(db: Database, owner: str, name: str) -> list[str]:
    """The keys, as they were when it was saved."""
    row = db.one("SELECT members FROM cohorts WHERE owner = %s AND name = %s", [owner, find(db, owner, name).name])
    return list(row["members"]) if row else []


def delete(db: Database, owner: str, name: str) -> None:
    db.all("DELETE FROM cohorts WHERE owner = %s AND lower(name) = lower(%s)", [owner, storable(name.strip())])


def follow_rename(tx: Connection, atlas_owner: str, old: str, new: str) -> None:
    """Everyone's cohorts of an atlas go with it to its new name."""
    tx.execute(
        """UPDATE cohorts SET body = jsonb_set(body::jsonb, '{atlas}', to_jsonb(%s::text))
           WHERE body ->> 'atlas_owner' = %s AND lower(body ->> 'atlas') = lower(%s)""",
        [new, atlas_owner, old],
    )


def _cohorts(rows: Iterable[dict[str, object]]) -> list[Cohort]:
    return [Cohort.model_validate(row["body"]) for row in rows]
