"""Copies a thread, as it was when one of its turns ended, into a thread of its own.

Rows, files and workings are copied. Uploads are shared, and go with the last thread that has them. Runs are not copied:
they and their output files stay with the thread that started them.
"""

import json
import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from benchside.errors import BadRequest, NotFound, TooLarge
from benchside.platform import ids, limits, push
from benchside.platform.ports import Files
from benchside.platform.protocol import events
from benchside.platform.protocol.cards import ApprovalCard, PlanCard, QuestionCard, RunCard
from benchside.platform.protocol.frames import Thread, ThreadChanged
from benchside.platform.protocol.jobs import FINAL_STATES
from benchside.platform.services import Platform
from benchside.platform.store import artifacts, threads
from benchside.platform.store.asking import Prompt
from benchside.platform.store.database import Connection, Database, as_ordered_json
from benchside.platform.store.plans import OPEN, Plan

# What a request can copy well within its 29 seconds. Sizes are as Postgres stores them, compressed.
MOST_EVENTS = 20_000
MOST_RESULTS = 1000
MOST_LOG_MB = 20
MOST_RESULT_MB = 250
_COPIES_AT_ONCE = 10
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_UNENDED = "it had not ended when this thread was forked"
_NOT_FOLLOWED = "Not followed in this fork. The run itself was not stopped: it belongs to the original thread."

_TURNS = "SELECT id FROM turns WHERE thread = %(thread)s AND seq <= %(seq)s"
# A later message may have been logged before the turn ended.
_EVENTS = f"events WHERE thread = %(thread)s AND seq <= %(end)s AND (turn IS NULL OR turn IN ({_TURNS}))"
_OF_TURNS = f"WHERE thread = %(thread)s AND turn IN ({_TURNS})"

Row = dict[str, Any]


def fork(platform: Platform, user: str, source: Thread, turn: str | None, request: str) -> Thread:
    """With no turn, from the last that has ended. The same `request` gives the same fork."""
    db, key = platform.db, ids.derive(user, "fork", source.id, turn, request)
    with suppress(NotFound):
        return threads.get(db, user, key)
    cut = _cut(db, source.id, turn)
    limits.admit_fork(platform, user, _size(db, cut))
    with db.transaction() as tx:
        # The lock keeps the source from being deleted, though not from going on. A repeat waits for the first here.
        made = tx.execute(
            """INSERT INTO threads (id, owner, title, titled, show_plans)
               SELECT %s, owner, left('Fork of ' || title, %s), true, show_plans FROM threads WHERE id = %s
               FOR KEY SHARE ON CONFLICT DO NOTHING""",
            [key, threads.TITLE_CHARACTERS, source.id],
        )
        if made.rowcount:
            try:
                _Copy(tx, cut | {"fork": key}).write(platform.files)
            except Exception:
                platform.files.delete(f"threads/{key}")
                raise
    thread = threads.get(db, user, key)
    push.to_watchers(platform, user, [ThreadChanged(thread=thread)])
    return thread


def _cut(db: Database, thread: str, turn: str | None) -> Row:
    """The turn, its number, and the number of its last event."""
    row = db.one(
        """SELECT thread, id AS turn, seq, ending IS NOT NULL AS ended,
             (SELECT e.seq FROM events e WHERE e.thread = t.thread AND e.seq > t.seq AND e.turn = t.id
                AND e.event ->> 'type' = 'RUN_FINISHED' ORDER BY e.seq LIMIT 1) AS end
           FROM turns t WHERE thread = %s AND (id = %s OR %s AND ending IS NOT NULL) ORDER BY seq DESC LIMIT 1""",
        [thread, ids.parse(turn or ""), turn is None],
    )
    if row is None:
        raise NotFound("This thread has no such turn." if turn else "No turn of this thread has ended yet.")
    if not row["ended"]:
        raise BadRequest("That turn has not ended. Fork it once it has.")
    return row


def _size(db: Database, cut: Row) -> int:
    """The bytes to copy. No content is read, so a refusal is quick."""
    [size] = db.all(
        f"""SELECT * FROM
              (SELECT count(*) AS events, coalesce(sum(pg_column_size(event)), 0) AS log FROM {_EVENTS}) e,
              (SELECT count(*) AS results, coalesce(sum(
                 CASE WHEN file_key LIKE 'threads/%%' THEN (card ->> 'size')::bigint
                      ELSE (SELECT sum(pg_column_size(rows)) FROM artifact_pages WHERE artifact = id) END), 0) AS held
               FROM artifacts {_OF_TURNS}) a""",
        cut,
    )
    for found, most, what in (
        (size["events"], MOST_EVENTS, "events"),
        (size["results"], MOST_RESULTS, "results"),
        (-(-int(size["log"]) // 10**6), MOST_LOG_MB, "MB of messages"),
        (-(-int(size["held"]) // 10**6), MOST_RESULT_MB, "MB of tables and files"),
    ):
        if found > most:
            raise TooLarge(
                f"Up to that turn this thread has {found:,} {what}, and a fork may have {most:,}. Fork an earlier turn."
            )
    return int(size["log"] + size["held"])


class _Copy:
    """Plans and prompts are changed by later turns. What they were at the cut is read from the cards in the log."""

    def __init__(self, tx: Connection, cut: Row) -> None:
        self._tx, self._cut, self._fork = tx, cut, cut["fork"]
        own = f"""{_TURNS} UNION ALL SELECT plan FROM turns WHERE id IN ({_TURNS}) AND plan IS NOT NULL
                  UNION ALL SELECT id FROM prompts {_OF_TURNS} UNION ALL SELECT id FROM artifacts {_OF_TURNS}"""
        # A pipeline's plan names a result by the first eight digits of its id, so those stay.
        self._ids = {row["id"]: row["id"][:8] + ids.derive(self._fork, row["id"])[8:] for row in tx.execute(own, cut)}
        for row in tx.execute("SELECT id FROM plans WHERE id = ANY(%s::uuid[])", [list(self._ids)]):
            self._ids[ids.derive(row["id"], "card")] = ids.derive(self._ids[row["id"]], "card")
        self._log = self._read(f"SELECT seq, turn, event FROM {_EVENTS} ORDER BY seq")
        self._numbers = [row["seq"] for row in self._log]
        shown = (row["event"] for row in self._log if row["event"]["type"] == "ACTIVITY_SNAPSHOT")
        self._cards: dict[str, Row] = {event["messageId"]: event["content"] for event in shown}

    def write(self, files: Files) -> None:
        self._turns()
        self._prompts()
        self._runs()
        self._artifacts(files, self._plans())
        self._checkpoints()
        for seq, row in enumerate(self._log, 1):
            row["seq"] = seq
            if "threadId" in row["event"]:
                row["event"]["threadId"] = self._fork
        self._insert("events", "seq, turn, event", self._log)
        self._tx.execute(
            """UPDATE threads SET seq = %(seq)s,
                 artifacts = (SELECT coalesce(max(number), 0) FROM artifacts WHERE thread = %(fork)s)
               WHERE id = %(fork)s""",
            {"seq": len(self._log), "fork": self._fork},
        )

    def _renamed(self, text: str) -> str:
        return _ID.sub(lambda found: self._ids.get(found[0], found[0]), text)

    def _read(self, query: str) -> list[Row]:
        """Rows of the source, with the fork's ids wherever they stand."""
        rows = self._tx.execute(f"SELECT row_to_json(r)::text AS row FROM ({query}) r", self._cut)
        return [json.loads(self._renamed(row["row"])) for row in rows]

    def _insert(self, table: str, columns: str, rows: Sequence[Mapping[str, Any]]) -> None:
        self._tx.execute(
            f"""INSERT INTO {table} (thread, {columns})
                SELECT %s, {columns} FROM json_populate_recordset(NULL::{table}, %s)""",
            [self._fork, as_ordered_json(rows)],
        )

    def _number(self, seq: int) -> int:
        """The log has no gaps, so what follows an event that was left out moves up."""
        return bisect_right(self._numbers, seq)

    def _show(self, card: ApprovalCard | QuestionCard | PlanCard | RunCard) -> None:
        self._log.append({"turn": None, "event": events.card(card)})

    def _turns(self) -> None:
        columns = "id, seq, request, said, plan, attempts, cancelled, ending, digest, created_at"
        rows = self._read(f"SELECT {columns} FROM turns WHERE id IN ({_TURNS})")
        for row in rows:
            row["seq"] = self._number(row["seq"])
            if "thread" in row["request"]:
                row["request"]["thread"] = self._fork
        self._insert("turns", columns, rows)

    def _prompts(self) -> None:
        """Whatever a plan waited for is closed. An offer or a form has started nothing, and stays open."""
        columns = "id, kind, seq, turn, body, answered_by"
        rows = self._read(f"SELECT {columns} FROM prompts {_OF_TURNS} ORDER BY seq")
        for row in rows:
            row["seq"] = self._number(row["seq"])
            prompt = Prompt.model_validate(row["body"] | {"card": self._cards[row["id"]]})
            card = prompt.card
            if card.closed if isinstance(card, QuestionCard) else card.state != "pending":
                continue
            row["body"], row["answered_by"] = prompt, self._ids[self._cut["turn"]] if prompt.plan else None
            if prompt.plan:
                if isinstance(card, QuestionCard):
                    card.closed = True
                else:
                    card.state = "ended"
                self._show(card)
        self._insert("prompts", columns, rows)

    def _runs(self) -> None:
        for card in (RunCard.model_validate(card) for card in self._cards.values() if card["card"] == "run"):
            if card.state not in FINAL_STATES:
                card.state, card.message = "CANCELED", _NOT_FOLLOWED
                card.steps = [step for step in card.steps if step.state not in ("running", "waiting")]
                self._show(card)

    def _plans(self) -> list[Plan]:
        rows = self._read(
            f"""SELECT body, (SELECT json_agg(s.body ORDER BY position) FROM steps s WHERE s.plan = p.id) AS steps,
                  id IN (SELECT plan FROM turns WHERE thread = %(thread)s AND seq > %(seq)s) AS went_on
                FROM plans p WHERE id IN (SELECT plan FROM turns WHERE id IN ({_TURNS}))"""
        )
        plans = [Plan.model_validate(row["body"] | {"steps": row["steps"] or []}) for row in rows]
        for plan, row in zip(plans, rows, strict=True):
            self._end(plan, went_on=bool(row["went_on"]))
        bodies = [{"id": plan.id, "body": plan.model_dump(exclude={"steps"}, exclude_defaults=True)} for plan in plans]
        self._insert("plans", "id, body, ended, pruned", [body | {"ended": True, "pruned": True} for body in bodies])
        steps = [
            {"plan": plan.id, "name": step.name, "position": at, "body": step.model_dump(exclude_defaults=True)}
            for plan in plans
            for at, step in enumerate(plan.steps, 1)
        ]
        query = "INSERT INTO steps SELECT * FROM json_populate_recordset(NULL::steps, %s)"
        self._tx.execute(query, [as_ordered_json(steps)])
        return plans

    def _end(self, plan: Plan, *, went_on: bool) -> None:
        """Cancel the steps that had not ended at the cut, and forget what they have done since."""
        if card := self._cards.get(ids.derive(plan.id, "card")):
            then = {step.name: (step.state, step.task) for step in PlanCard.model_validate(card).steps}
        else:
            then = {
                step.name: ("pending", plan.message or step.task) if went_on else (step.state, step.task)
                for step in plan.steps[:1]
            }
        plan.steps = [step for step in plan.steps if step.name in then] if went_on else plan.steps
        unended = [step for step in plan.steps if step.state in OPEN or then.get(step.name, ("done",))[0] in OPEN]
        for step in unended:
            step.state, step.reason, step.call, step.parked, step.approved = "cancelled", _UNENDED, None, None, False
            if went_on:
                step.task = then[step.name][1]
                step.shown = [each for each in step.shown if each.artifacts and each.artifacts[0] in self._cards]
        plan.held, plan.ended = False, True
        if unended and card:
            self._show(plan.card())

    def _artifacts(self, files: Files, plans: Sequence[Plan]) -> None:
        query = f"SELECT id, file_key FROM artifacts {_OF_TURNS}"
        source, copies, own = self._cut["thread"], {}, {}
        old = {self._ids[row["id"]]: row for row in self._tx.execute(query, self._cut)}
        for key, row in old.items():
            own[key] = row["file_key"]
            if row["file_key"] is None:
                copies[artifacts.workings_key(self._fork, key)] = artifacts.workings_key(source, row["id"])
            elif row["file_key"].startswith("threads/"):
                own[key] = f"threads/{self._fork}/{key}"
                copies[own[key]] = row["file_key"]
        columns = "id, number, turn, name, entity_types, card, file_key, words"
        rows = self._read(f"SELECT {columns} FROM artifacts {_OF_TURNS}")
        later = self._named_later([row["name"] for row in rows if row["name"]], plans)
        for row in rows:
            row["file_key"], row["name"] = own[row["id"]], None if row["name"] in later else row["name"]
        self._insert("artifacts", columns, rows)
        self._tx.execute(
            """INSERT INTO artifact_pages SELECT new, page, rows
               FROM unnest(%s::uuid[], %s::uuid[]) AS pairs (new, old) JOIN artifact_pages ON artifact = old""",
            [list(old), [row["id"] for row in old.values()]],
        )

        def copy(key: str) -> None:
            with suppress(NotFound):  # Few tables have workings.
                files.copy(copies[key], key)

        with ThreadPoolExecutor(_COPIES_AT_ONCE) as pool:
            list(pool.map(copy, copies))

    def _named_later(self, names: Sequence[str], plans: Sequence[Plan]) -> set[str]:
        """A saved name has no date, but the call that gave it has it as an argument."""
        if not names:
            return set()
        query = """SELECT shown -> 'call' -> 'arguments' AS arguments
                   FROM plans p JOIN steps s ON s.plan = p.id, json_array_elements(s.body -> 'shown') AS shown
                   WHERE p.thread = %(thread)s"""
        ever = [row["arguments"] for row in self._tx.execute(query, self._cut)]
        by_then = [shown.call.arguments for plan in plans for step in plan.steps for shown in step.shown]
        return set(names) & (_given_names(ever) - _given_names(by_then))

    def _checkpoints(self) -> None:
        """As the supervisor's `conversation` stores them: one for each turn, under its number, with JSON channels."""
        if not self._tx.execute("SELECT WHERE to_regclass('checkpoints') IS NOT NULL").rowcount:
            return
        seqs = [row["seq"] for row in self._tx.execute(f"SELECT seq FROM turns WHERE id IN ({_TURNS})", self._cut)]
        names = self._cut | {"old": [f"{n:019}" for n in seqs], "new": [f"{self._number(n):019}" for n in seqs]}
        # No plan waits in a fork.
        self._tx.execute(
            """INSERT INTO checkpoints (thread_id, checkpoint_ns, checkpoint_id, type, checkpoint, metadata)
               SELECT %(fork)s, checkpoint_ns, new, type, jsonb_set(checkpoint, '{id}', to_jsonb(new))
                        #- '{channel_versions,waiting}' #- '{channel_versions,to_approve}', metadata
               FROM unnest(%(old)s::text[], %(new)s::text[]) AS pairs (old, new)
               JOIN checkpoints ON thread_id = %(thread)s AND checkpoint_id = old""",
            names,
        )
        blobs = self._tx.execute(
            """SELECT checkpoint_ns, channel, version, type, blob FROM checkpoint_blobs
               WHERE thread_id = %(thread)s AND (channel, version) IN (
                 SELECT key, value FROM checkpoints, jsonb_each_text(checkpoint -> 'channel_versions')
                 WHERE thread_id = %(fork)s)""",
            names,
        ).fetchall()
        self._tx.cursor().executemany(
            """INSERT INTO checkpoint_blobs (thread_id, checkpoint_ns, channel, version, type, blob)
               VALUES (%(fork)s, %(checkpoint_ns)s, %(channel)s, %(version)s, %(type)s, %(blob)s)""",
            [row | {"fork": self._fork, "blob": self._renamed(row["blob"].decode()).encode()} for row in blobs],
        )


def _given_names(calls: Sequence[Mapping[str, Any]]) -> set[str]:
    return {str(arguments.get("name", "")).lower() for arguments in calls}
