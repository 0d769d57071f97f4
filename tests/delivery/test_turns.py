"""Repeats, order, stopping, time limits, retries and failed steps."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from tests.delivery.lab import failing, until

from benchside import Problem, Unavailable
from benchside.errors import BadRequest
from benchside.platform import ids
from benchside.platform.protocol import frames
from benchside.testing.scripted import ScriptedModel, call, output, stall


def states(reply):
    return {step.name: step.state for step in reply.cards("plan")[-1].steps}


def test_a_message_delivered_many_times_at_once_makes_one_thread_and_one_answer(chat, lab):
    message = frames.Message(id="m1", text="run one")
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(chat.receive, [message] * 6))
    chat.thread = ids.derive(chat.user, "m1")
    chat.check_whole()
    chat.receive(message)
    chat.check_whole()
    assert (chat.count("threads"), chat.count("turns"), lab.calls["mice"], chat.titles()) == (1, 1, 1, ["mice"])
    acks = [frame for frame in chat.frames if frame.startswith('{"type":"ack"')]
    assert (len(acks), len(set(acks))) == (7, 1)


def test_an_id_cannot_be_used_for_other_words(chat):
    chat.receive(frames.Message(id="m1", text="run one"))
    with pytest.raises(BadRequest, match="already used"):
        chat.receive(frames.Message(id="m1", text="run other"))


def test_a_slow_tool_is_not_started_again_and_later_messages_wait_in_order(chat, lab):
    gate = lab.gate("mice")
    turns = [chat.send("run one")]
    gate.reached()
    turns += [chat.send("run other"), chat.send("run picture")]
    chat.supervisor.work(chat.thread)
    assert chat.supervisor.sweep() == 0
    assert lab.calls == {"mice": 1}
    gate.open()
    assert [chat.reply(turn).artifacts[0].title for turn in turns] == ["mice", "rats", "cells.png"]
    chat.check_whole()


def test_a_worker_that_is_short_of_time_passes_the_next_turn_on(chat, lab):
    chat.queue.down = True
    _, second = chat.send("run one"), chat.send("run other")
    chat.supervisor.work(chat.thread, seconds_left=lambda: 100)
    assert lab.calls == {"mice": 1}
    chat.queue.down = False
    third = chat.send("run one")
    assert [chat.reply(turn).status for turn in (second, third)] == ["answered"] * 2


def test_stop_leaves_a_deaf_tool_behind_keeps_what_was_shown_and_spares_later_messages(chat, lab):
    gate = lab.gate("rats")
    turn = chat.send("run chain")
    gate.reached()
    later = chat.send("run one")
    chat.cancel()
    reply = chat.reply(turn)
    assert (reply.status, states(reply)) == ("cancelled", {"mice": "done", "rats": "cancelled"})
    assert reply.rows == [{"kind": "mice"}]
    assert chat.reply(later).status == "answered"
    gate.open()
    assert chat.titles() == ["mice", "mice"]
    chat.check_whole()


def test_stop_keeps_a_models_words_that_were_streamed_but_not_yet_logged(bench):
    plan = output({"kind": "steps", "steps": [{"name": "a", "agent": "lab", "task": "Count the mice"}]})
    with ScriptedModel(plan, call("count", name="mice"), stall("They were counted. And th")) as model:
        chat = bench(model=model)
        turn = chat.send("Count the mice", use_model=True)
        until(lambda: any(frame.startswith('{"type":"delta"') for frame in chat.frames))
        chat.cancel()
        reply = chat.reply(turn)
        assert (reply.status, reply.text.count("They were counted.")) == ("cancelled", 1)
        chat.check_whole()


def test_stop_reaches_a_tool_that_listens(chat, lab):
    gate = lab.gate("listening")
    lab.hooks["mice"] = lambda ctx: gate() or ctx.sleep(3600)
    turn = chat.send("run one")
    gate.reached()
    chat.cancel()
    assert chat.reply(turn).status == "cancelled"
    gate.open()
    assert not any(thread.is_alive() for thread in gate._threads)


def test_a_stop_that_comes_as_its_turn_ends_does_not_hit_the_next(chat):
    first = chat.send("run one")
    chat.settle()
    chat.queue.down = True
    second = chat.send("run other")
    chat.receive(frames.Cancel(thread=chat.thread, turn=first))
    chat.supervisor.work(chat.thread)
    assert [chat.reply(turn).status for turn in (first, second)] == ["answered"] * 2


def test_a_waiting_message_can_be_withdrawn(chat, lab):
    chat.queue.down = True
    first, second = chat.send("run one"), chat.send("run other")
    chat.receive(frames.Cancel(thread=chat.thread, turn=second))
    chat.supervisor.work(chat.thread)
    assert [chat.reply(turn).status for turn in (first, second)] == ["answered", "cancelled"]
    assert lab.calls == {"mice": 1}
    with pytest.raises(BadRequest, match="no such turn"):
        chat.receive(frames.Cancel(thread=chat.thread, turn="another"))


@pytest.mark.parametrize(("limit", "who"), [("step_timeout", "The lab agent"), ("turn_timeout", "The turn")])
def test_a_tool_that_outlasts_a_limit_fails_and_its_late_result_is_dropped(bench, lab, limit, who):
    chat, gate = bench(**{limit: 1}), lab.gate("mice")
    reply = chat.say("run chain")
    assert (reply.status, states(reply)) == ("failed", {"mice": "failed", "rats": "skipped"})
    assert f"{who} took more than its limit of 1 second" in reply.text
    gate.open()
    assert chat.titles() == []
    chat.check_whole()


def test_only_a_read_tool_is_retried_and_only_when_its_service_is_unavailable(chat, lab):
    lab.hooks = {
        "mice": failing(Unavailable("Busy."), times=2),
        "rats": failing(Unavailable("Down.")),
        "cells": failing(Problem("No such cell.")),
        "tubes": failing(Unavailable("Busy."), times=1),
    }
    statuses = [chat.say(text).status for text in ("run one", "run other", "run picture", "run write", "yes")]
    assert statuses == ["answered", "failed", "failed", "needs_input", "failed"]
    assert lab.calls == {"mice": 3, "rats": 3, "cells": 1, "tubes": 1}


@pytest.mark.parametrize("error", [KeyError("patient 17"), SystemExit("patient 17"), asyncio.CancelledError()])
def test_whatever_a_tool_raises_fails_its_step_alone_and_is_not_quoted(chat, lab, error):
    lab.hooks["mice"] = failing(error)
    reply = chat.say("run fork")
    assert states(reply) == {"mice": "failed", "flies": "done", "rats": "skipped", "worms": "done"}
    assert (reply.status, lab.calls["mice"]) == ("failed", 1)
    assert "This answer is partial" in reply.text
    assert "patient" not in reply.text


def test_an_agent_is_not_blamed_when_the_servers_own_database_keeps_going_away(chat, lab):
    def cut(ctx):
        if lab.calls["mice"] <= 3:
            ctx.sql("SELECT pg_terminate_backend(pg_backend_pid())")

    lab.hooks["mice"] = cut
    assert (chat.say("run one").status, lab.calls["mice"]) == ("answered", 4)


def test_an_agent_whose_own_database_is_down_is_named(chat, lab):
    lab.hooks["mice"] = failing(psycopg.OperationalError("connection refused"))
    reply = chat.say("run fork")
    assert "The lab agent cannot reach its database" in reply.text
    assert chat.titles() == ["flies", "worms"]


def test_on_failure_stop_starts_nothing_more(bench, lab):
    lab.hooks["mice"] = failing(Problem("They escaped."))
    reply = bench(on_failure="stop").say("run fork")
    assert states(reply) == {"mice": "failed", "flies": "done", "rats": "skipped", "worms": "skipped"}
    assert "an earlier step failed" in reply.text


def test_on_failure_stop_withdraws_an_approval_that_could_lead_nowhere(bench, lab):
    lab.hooks["mice"] = failing(Problem("They escaped."))
    reply = bench(on_failure="stop").say("run beside")
    assert (reply.status, reply.cards("approval")[0].state) == ("failed", "refused")
