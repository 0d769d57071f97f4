"""What the agents offer each user. The API holds no agents, so it asks a worker and serves what that stored."""

import hashlib

from benchside.platform import push
from benchside.platform.protocol.catalogue import AgentOffers, Catalogue, Connected
from benchside.platform.services import Platform
from benchside.platform.store.database import Database, as_ordered_json, storable

WAKE_UP = "catalogue:"
FRESH_SECONDS = 60
_ASK_AGAIN_SECONDS = 10


def connected(db: Database, user: str) -> dict[str, Connected]:
    """The sources of `sources.visible`, by id, without reading their layouts."""
    rows = db.all(
        """SELECT DISTINCT ON (kind, lower(name)) id, kind, name, title, version, credit, licence FROM sources
           WHERE current AND (owner = %(user)s OR visibility = 'workspace')
           ORDER BY kind, lower(name), owner = %(user)s DESC, created_at""",
        {"user": user},
    )
    return {row["id"]: Connected.model_validate(row) for row in rows}


def read(platform: Platform, user: str) -> Catalogue:
    sources = connected(platform.db, user)
    # Offers that were made for other sources may name one that the user can no longer see.
    stored = platform.db.one(
        """SELECT body, made_at > now() - make_interval(secs => %s) AS fresh FROM catalogues
           WHERE owner = %s AND sources = %s""",
        [FRESH_SECONDS, user, _digest(*sources)],
    ) or {"body": None, "fresh": False}
    if not stored["fresh"] and platform.db.one(
        """INSERT INTO catalogues AS c (owner) VALUES (%s) ON CONFLICT (owner) DO UPDATE SET asked_at = now()
           WHERE c.asked_at <= c.made_at OR c.asked_at < now() - make_interval(secs => %s) RETURNING owner""",
        [user, _ASK_AGAIN_SECONDS],
    ):
        # A user's name may be too long for an SQS message group, or have characters that it refuses.
        push.wake(platform, WAKE_UP + _digest(user))
    return Catalogue(sources=list(sources.values()), agents=stored["body"], fresh=stored["fresh"])


def asker(db: Database, wake_up: str) -> str | None:
    query = "SELECT owner FROM catalogues WHERE encode(sha256(convert_to(owner, 'UTF8')), 'hex') = %s"
    row = db.one(query, [wake_up.removeprefix(WAKE_UP)])
    return row["owner"] if row else None


def store(db: Database, user: str, sources: list[str], agents: list[AgentOffers]) -> None:
    """`sources` are the ids that were connected before the agents were asked."""
    body = as_ordered_json(storable([agent.model_dump() for agent in agents]))
    query = "UPDATE catalogues SET sources = %s, body = %s, made_at = now() WHERE owner = %s"
    db.all(query, [_digest(*sources), body, user])


def _digest(*parts: str) -> str:
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()
