"""Workers die and connections drop. Every turn still ends once, and shows nothing twice."""

import itertools
import multiprocessing
import signal
import threading

import psycopg
import pytest
from tests.delivery import dying
from tests.delivery.lab import FLOWS, PATIENCE, Bench, flow, until

from benchside.errors import BadRequest
from benchside.platform import ids


@pytest.fixture
def kill(chat, database_url):
    """Has a real process take the chat's open turn, and die by SIGKILL."""
    processes = multiprocessing.get_context("forkserver")
    processes.set_forkserver_preload(["benchside_agents.supervisor.worker", "benchside.testing"])
    chat.queue.down = True

    def run(**moment):
        worker = processes.Process(target=dying.work, args=[database_url, chat.thread], kwargs=moment)
        worker.start()
        worker.join(PATIENCE)
        assert worker.exitcode == -signal.SIGKILL

    return run


@pytest.mark.parametrize(
    ("moment", "left"),
    [
        ({"after": "RUN_STARTED"}, {"mice": 1, "rats": 1}),
        ({"after": '"card":"plan"'}, {"mice": 1, "rats": 1}),
        ({"inside": "mice"}, {"mice": 1, "rats": 1}),
        ({"after": "Counted mice"}, {"rats": 1}),
        ({"after": "Counted rats"}, {}),
        ({"after": "All steps are done"}, {}),
        ({"after": "RUN_FINISHED"}, {}),
    ],
    ids=str,
)
def test_the_next_worker_does_only_what_a_killed_one_left(chat, lab, kill, moment, left):
    turn = chat.send("run chain")
    kill(**moment)
    chat.supervisor.work(chat.thread)
    assert not lab.calls, "Its lease has not run out."
    chat.expire_leases()
    chat.supervisor.work(chat.thread)
    reply = chat.reply(turn)
    assert (reply.status, lab.calls, chat.titles()) == ("answered", left, ["mice", "rats"])
    assert reply.text.count("All steps are done") == reply.text.count("Counted mice") == 1
    chat.check_whole()


def test_a_redelivered_turn_is_not_planned_again(chat, bench, kill):
    turn = chat.send("run chain")
    kill(inside="mice")
    chat.supervisor.take_over()
    bench(workflows={**FLOWS, "chain": flow("count zebras")}).supervisor.work(chat.thread)
    assert [card.title for card in chat.reply(turn).artifacts] == ["mice", "rats"]


def test_a_turn_that_kills_every_worker_is_given_up_and_the_thread_goes_on(chat, lab, kill):
    poison, later = chat.send("run chain"), chat.send("run one")
    for _ in range(5):
        kill(inside="rats")
        chat.supervisor.take_over()
    chat.supervisor.work(chat.thread)
    reply = chat.reply(poison)
    assert (reply.status, reply.rows, lab.calls["rats"]) == ("failed", [{"kind": "mice"}], 0)
    assert "given up" in reply.text
    assert chat.reply(later).status == "answered"
    chat.check_whole()


def test_a_damaged_plan_does_not_block_its_thread(chat, lab):
    lab.hooks["mice"] = lambda ctx: ctx.sql("UPDATE steps SET body = '{}' WHERE name = 'rats'")
    reply = chat.say("run chain")
    assert (reply.status, reply.cards("problem")[-1].code) == ("failed", "internal")
    assert chat.say("run other").status == "answered"
    chat.check_whole()


def test_orderly_restarts_free_the_thread_at_once_and_use_up_no_attempts(chat, lab):
    gate = lab.gate("mice")
    turn = chat.send("run one")
    for restarts in range(1, 8):
        until(lambda: lab.calls["mice"] == restarts)  # noqa: B023
        chat.supervisor.hand_back()
        chat.restart()
        assert chat.supervisor.sweep() == 1
    gate.open()
    assert (chat.reply(turn).status, chat.titles()) == ("answered", ["mice"])
    chat.check_whole()


def test_a_worker_that_lost_its_lease_writes_nothing(chat, lab):
    gate = lab.gate("cells")
    chat.send("run picture")
    gate.reached()
    chat.db.all("UPDATE threads SET lease = gen_random_uuid()")
    before = chat.events()
    gate.open()
    chat.settle()
    assert chat.events() == before
    assert [chat.count(table) for table in ("artifacts", "checkpoints", "checkpoint_writes")] == [0, 0, 0]
    assert chat.db.one("SELECT lease FROM threads")["lease"]


def test_the_lease_and_the_queues_message_are_kept_from_the_start(chat, lab):
    kept = threading.Event()
    lab.hooks["mice"] = lambda ctx: "Kept." if kept.wait(PATIENCE) else None
    chat.queue.down = True
    turn = chat.send("run one")
    chat.supervisor.work(chat.thread, keep=lambda seconds: kept.set())
    assert "Kept." in chat.reply(turn).text


def test_dead_idle_connections_cost_a_turn_nothing(chat, lab, database_url):
    def cut_all(ctx):
        with psycopg.connect(database_url) as own:
            own.execute(
                """SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity
                   WHERE datname = current_database() AND pid <> pg_backend_pid()"""
            )

    lab.hooks["mice"] = cut_all
    chat.queue.down = True
    turn = chat.send("run chain")
    chat.supervisor.work(chat.thread)
    assert (chat.reply(turn).status, chat.titles()) == ("answered", ["mice", "rats"])


class Persistent(Bench):
    """Sends again, as a client and the bus do."""

    def _receive(self, frame):
        try:
            super()._receive(frame)
        except BadRequest as refusal:
            assert "Send this again" in str(refusal)
            super()._receive(frame)

    def report(self, event):
        try:
            super().report(event)
        except psycopg.OperationalError:
            super().report(event)


CUT = """
CREATE SEQUENCE countdown MINVALUE -1000 MAXVALUE 1000 INCREMENT -1;
CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF nextval('countdown') = 0 THEN PERFORM pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER cut AFTER INSERT ON events EXECUTE FUNCTION cut();
CREATE TRIGGER cut AFTER INSERT ON checkpoints EXECUTE FUNCTION cut();
CREATE TRIGGER cut AFTER DELETE ON checkpoint_blobs EXECUTE FUNCTION cut();
"""


def test_a_connection_cut_in_any_one_write_changes_nothing_that_the_user_sees(lab, database_url):
    seen = set()
    with Persistent(lab.agent, database_url=database_url) as chat:
        chat.db.all(CUT)
        for write in itertools.count(1):
            chat.db.all("SELECT setval('countdown', %s)", [write])
            chat.thread, lab.keys = None, []
            chat.finish(job := chat.start("study"))
            assert chat.reply(ids.derive(job, "ended")).status == "answered"
            chat.check_whole()
            seen.add((chat.transcript().text, len(chat.events())))
            assert len(seen) == 1, f"Cut in write {write}"
            assert len(set(lab.keys)) == 4, "A tool that is called again gets the same key."
            assert len(chat.engine.latest) == write
            if chat.db.one("SELECT last_value FROM countdown")["last_value"] > 0:
                break
        chat.db.all("SELECT setval('countdown', 1000)")
        chat.supervisor.sweep()
        assert (write > 15, chat.checkpointed_plans("checkpoint_blobs")) == (True, [])


def test_a_write_that_has_no_idempotency_key_is_not_made_again_after_a_restart(bench, lab):
    lab.agent.tools["store"]._repeatable = False
    chat = bench(workflows={"keep": flow("store mice")})
    gate = lab.gate("mice")
    chat.say("run keep")
    turn = chat.send("yes")
    gate.reached()
    chat.supervisor.hand_back()
    chat.restart()
    chat.supervisor.sweep()
    reply = chat.reply(turn)
    assert (reply.status, lab.calls["mice"]) == ("failed", 1)
    assert "may have taken effect" in reply.text
