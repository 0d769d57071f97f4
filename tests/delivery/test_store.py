"""The log, frames, threads and migrations."""

import json
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
from tests.delivery.lab import Gate, failing

from benchside import Answer, Ask, File, JobEvent, Problem, Table, Wait
from benchside.errors import BadSettings, NotFound
from benchside.platform import ingress
from benchside.platform.protocol import chunks, events, frames
from benchside.platform.store import connections, log, threads
from benchside.platform.store.migrate import migrate

ODD = "a\x00b\ud800c"


def leftovers(chat):
    tables = {row["tablename"] for row in chat.db.all("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")}
    kept = tables - {"migrations", "checkpoint_migrations", "connections", "allowances"}
    return [*(table for table in kept if chat.count(table)), *chat.platform.files.contents, *chat.engine.latest]


def test_concurrent_writers_and_failed_ones_leave_no_gap(chat):
    chat.say("run one")

    def write(number):
        with log.writing(chat.platform, chat.thread) as writer:
            for part in range(3):
                writer.add(events.agent_text("m", "lab", f"{number}.{part}"))
            if number % 4 == 0:
                raise Problem("Rolled back.")

    with ThreadPoolExecutor(8) as pool:
        kept = [n for n, done in enumerate([pool.submit(write, n) for n in range(40)]) if not done.exception()]
    written = [logged.event["delta"] for logged in chat.events() if logged.turn is None]
    assert sorted(zip(*[iter(written)] * 3, strict=True)) == sorted((f"{n}.0", f"{n}.1", f"{n}.2") for n in kept)
    assert len(kept) == 30
    chat.check_whole()


def test_a_result_that_came_while_nobody_was_connected_is_replayed(chat):
    job = chat.start()
    chat.settle()
    seen = len(chat.events())
    chat.db.all("DELETE FROM connections")
    chat.frames.clear()
    chat.finish(job)
    chat.settle()
    assert chat.frames == []
    connections.connect(chat.db, "later", chat.user, datetime.now(UTC) + timedelta(hours=1))
    ingress.receive(chat.platform, "later", frames.Subscribe(thread=chat.thread, after=seen).model_dump_json())
    *replayed, synced = map(json.loads, chat.frames)
    assert [frame["event"] for frame in replayed] == [logged.event for logged in chat.events()[seen:]]
    assert (replayed[-1]["event"]["type"], synced["seq"], synced["more"]) == (
        "RUN_FINISHED",
        replayed[-1]["seq"],
        False,
    )


def test_any_frame_splits_within_the_limit_and_joins_in_any_order(chat):
    chance = random.Random(1)
    connections.connect(chat.db, "c", chat.user, datetime.now(UTC) + timedelta(hours=1))
    for _ in range(25):
        size = chance.choice([frames.FRAME_BYTES + chance.randint(-1, 1), chance.randint(1, 100_000)])
        alphabet = chance.sample(["a", '"', "\\", "\x01", "\n", "é", "中", "🧬", "\u2028"], chance.randint(1, 3))
        frame = "".join(chance.choices(alphabet, k=size))
        pieces = chunks.split(frame)
        assert max(len(piece.encode()) for piece in pieces) <= frames.FRAME_BYTES
        if pieces != [frame]:
            last, *others = chance.sample([frames.Chunk.model_validate_json(p) for p in pieces], len(pieces))
            assert {connections.assemble(chat.db, "c", chunk) for chunk in [*others, others[0]]} == {None}
            assert connections.assemble(chat.db, "c", last) == frame
    assert chat.count("chunks") == 0


def test_nuls_and_lone_surrogates_from_a_tool_are_replaced(chat, lab):
    def odd(ctx):
        ctx.progress(ODD)
        table = Table([ODD], [[ODD], [[ODD]]], title=ODD, source=ODD)
        return Answer(ODD, table, File(ODD, b"", "text/plain"), reading=ODD, notes=[ODD])

    lab.hooks = {"mice": odd, "rats": failing(Problem(ODD)), "cells": lambda ctx: Ask(ODD, {ODD: {"name": ODD}})}
    reply = chat.say("run chain")
    assert reply.rows == [{"ab?c": "ab?c"}, {"ab?c": '["ab?c"]'}]
    assert [card.message for card in reply.cards("problem")] == ["ab?c"]
    assert chat.say("run picture").cards("question")[0].text == "ab?c"
    lab.hooks["oligos"] = lambda ctx: Wait(ctx.job(ODD), "collect", text=ODD, data={ODD: ODD})
    chat.say("run outside")
    chat.report(JobEvent(job=chat.run_card().id, state="COMPLETE", message="a\x00b", result={"n": ODD}))
    assert chat.wait().rows == [{"n": "ab?c"}]


def test_nuls_and_lone_surrogates_from_a_user_do_not_break_the_thread(chat):
    chat.say("hello\x00")
    assert threads.get(chat.db, chat.user, chat.thread).title == "hello"
    for frame in (json.dumps({"type": "message", "id": "m", "text": ODD}), f'{{"type": "{ODD}"}}'):
        ingress.receive(chat.platform, chat._connection, frame)
        assert any('"bad_request"' in sent for sent in chat.frames)
        chat.frames.clear()
    assert chat.say("run one").status == "answered"


def test_threads_are_found_by_title_question_or_answer_and_only_by_their_owner(chat):
    chat.say("run one")
    first, chat.thread = chat.thread, None
    chat.say("run other")
    chat.say("run picture")
    threads.update(chat.db, chat.user, first, title="100% Sure")

    def found(query, user=chat.user):
        return [thread.id for thread in threads.search(chat.db, user, query)]

    assert found("") == [chat.thread, first]
    assert found("0% sure") == found("%") == found("mice") == [first]
    assert found("pictures") == found("rat\x00") == [chat.thread]
    assert found("zebra") == found("' & !(") == found("mice", user="another") == []


def test_deleting_a_thread_leaves_nothing(chat):
    chat.say("run picture")
    job = chat.start("study")
    chat.say("run write")
    chat.settle()
    chat.platform.files.put(f"jobs/{job}/out.csv", b"")
    with pytest.raises(NotFound):
        threads.delete(chat.platform, "another", chat.thread)
    assert {"checkpoints", "prompts", "artifact_pages", job} < set(leftovers(chat))
    threads.delete(chat.platform, chat.user, chat.thread)
    chat.finish(job)
    assert (leftovers(chat), chat.engine.running) == ([], set())


@pytest.mark.parametrize("moment", ["in a tool", "storing a file", "launching a run"])
def test_deleting_a_thread_in_mid_turn_leaves_nothing(chat, lab, moment):
    gate = Gate()

    class SlowFile(File):
        def __getattribute__(self, name):
            return gate() or b"late" if name == "content" else super().__getattribute__(name)

    if moment == "launching a run":
        chat.engine.before_launch = gate
        chat.say("run job")
        chat.send("yes")
    else:
        lab.hooks["cells"] = gate if moment == "in a tool" else lambda ctx: SlowFile("a.txt", b"", "text/plain")
        chat.send("run picture")
    gate.reached()
    threads.delete(chat.platform, chat.user, chat.thread)
    gate.open()
    chat.settle()
    assert (leftovers(chat), chat.engine.running) == ([], set())


def test_migrations_are_applied_once_and_all_or_none_and_a_newer_database_is_refused(chat, tmp_path):
    (tmp_path / "0001_racks.sql").write_text("CREATE TABLE racks (n integer); INSERT INTO racks VALUES (7 % 4);")
    with ThreadPoolExecutor(4) as pool:
        applied = list(pool.map(lambda _: migrate(chat.db, "lab", tmp_path), range(4)))
    assert sorted(applied) == [[], [], [], ["0001_racks.sql"]]

    (tmp_path / "0002_more.sql").write_text("INSERT INTO racks VALUES (2);")
    (last := tmp_path / "0003_last.sql").write_text("INSERT INTO nowhere VALUES (3);")
    with pytest.raises(BadSettings, match=r"0003_last.sql of lab failed.*nowhere"):
        migrate(chat.db, "lab", tmp_path)
    assert chat.count("racks") == 1
    last.write_text("INSERT INTO racks VALUES (3);")
    assert migrate(chat.db, "lab", tmp_path) == ["0002_more.sql", "0003_last.sql"]

    last.unlink()
    with pytest.raises(BadSettings, match="migration 3 of lab, which this version does not know"):
        migrate(chat.db, "lab", tmp_path)
    (tmp_path / "2_twin.sql").touch()
    with pytest.raises(BadSettings, match="a number of its own"):
        migrate(chat.db, "lab", tmp_path)
