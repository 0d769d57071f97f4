"""The ended turns of a thread: what was said in each, and the gist of its answer."""

import re

from pydantic import BaseModel

from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.protocol.outcome import Outcome
from benchside.platform.store.database import Database, storable
from benchside.platform.store.log import Writer

_DIGEST_CHARACTERS = 500
_TURNS = """SELECT seq, left(said, 400) AS said, request ->> 'type' = 'message' AS typed, digest,
              ending ->> 'status' AS status,
              (SELECT json_agg(card ORDER BY number) FROM artifacts a WHERE a.turn = t.id) AS cards
            FROM turns t WHERE thread = %(thread)s AND ending IS NOT NULL"""


class PastTurn(BaseModel):
    seq: int
    said: str
    typed: bool
    """It was a message, not a click or the end of a run."""
    digest: str | None
    status: str
    cards: list[ArtifactCard] | None


class Asked(BaseModel):
    said: str
    plan: str | None
    status: str | None


def digest(writer: Writer, since: int) -> str:
    """The gist of what a turn said, kept on the turn for searching and for later prompts."""
    outcome = Outcome()
    rows = writer.tx.execute(
        """SELECT event FROM events WHERE thread = %s AND seq > %s AND turn = %s
           AND coalesce(event ->> 'activityType', '') IN ('', 'question', 'problem', 'approval') ORDER BY seq""",
        [writer.thread, since, writer.turn],
        prepare=True,
    )
    for row in rows:
        outcome.add(row["event"])
    # The answer comes last, and a cut within a word could leave half a number.
    if len(whole := " ".join(outcome.text.split())) <= _DIGEST_CHARACTERS:
        return whole
    room = _DIGEST_CHARACTERS // 2
    return f"{whole[:room].rpartition(' ')[0]} … {whole[-room:].partition(' ')[2]}"


def latest(db: Database, thread: str, limit: int) -> list[PastTurn]:
    """Newest first."""
    rows = db.all(f"{_TURNS} ORDER BY seq DESC LIMIT {limit:d}", {"thread": thread}, prepare=True)
    return [PastTurn.model_validate(row) for row in rows]


def matching(db: Database, thread: str, text: str, before: int, limit: int) -> list[PastTurn]:
    """The turns that best match the text, oldest first. A word that few turns have counts for most."""
    # The thread's turns are picked first: the index of words would fetch those of every thread.
    rows = db.all(
        f"""WITH own AS MATERIALIZED (
              SELECT id, words FROM turns WHERE thread = %(thread)s AND seq < %(before)s AND ending IS NOT NULL),
            asked AS MATERIALIZED (
              SELECT word, quote_literal(word)::tsquery AS query
              FROM unnest(tsvector_to_array(to_tsvector('english', %(text)s))) AS word),
            hits AS (
              SELECT id, 1.0::float8 / count(*) OVER (PARTITION BY word) AS weight
              FROM asked JOIN own ON words @@ query)
            {_TURNS} AND id IN (SELECT id FROM hits GROUP BY id ORDER BY sum(weight) DESC, id LIMIT {limit:d})
            ORDER BY seq""",
        {
            "thread": thread,
            "text": " ".join(re.findall(r"\w+", storable(text))[:60]),
            "before": before,
        },
        prepare=True,
    )
    return [PastTurn.model_validate(row) for row in rows]


def asked_since(db: Database, thread: str, artifact: str, before: int, limit: int) -> list[Asked]:
    """What the user has said since the turn that made an artifact, newest first."""
    rows = db.all(
        """SELECT left(said, 1000) AS said, plan, ending ->> 'status' AS status FROM turns
           WHERE thread = %s AND said <> '' AND seq < %s
             AND seq > (SELECT t.seq FROM turns t JOIN artifacts a ON a.turn = t.id WHERE a.id = %s)
           ORDER BY seq DESC LIMIT %s""",
        [thread, before, artifact, limit],
    )
    return [Asked.model_validate(row) for row in rows]
