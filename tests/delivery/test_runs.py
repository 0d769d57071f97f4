"""A run's events come twice, late, out of order or never, and its plan still ends as it should."""

import pytest
from tests.delivery.lab import failing, until

from benchside import JobEvent, JobStep, Problem, Unavailable, Wait
from benchside.platform import ids, jobs
from benchside.testing import ScriptedModel, call, output

CHECKPOINTS = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")
RESULT = [{"n": 7}]


def result_turn(chat, job):
    """Without the sweeps that `wait` makes."""
    return chat.reply(ids.derive(job, "ended"))


def test_a_parked_plan_holds_no_worker_and_goes_on_after_a_restart(chat):
    job = chat.start("study")
    assert chat.say("run picture").status == "answered"
    chat.settle()
    chat.supervisor.sweep()
    assert chat.db.one("SELECT lease FROM threads")["lease"] is None
    assert chat.checkpointed_plans() == chat.db.all("SELECT plan FROM jobs")
    chat.restart()
    chat.finish(job)
    reply = result_turn(chat, job)
    assert (reply.status, reply.rows, reply.endings[0].waiting) == ("answered", RESULT, False)
    assert chat.titles() == ["mice", "cells.png", "result", "rats"]
    chat.check_whole()
    assert [chat.checkpointed_plans(table) for table in CHECKPOINTS] == [[], [], []]


def test_repeated_late_and_reordered_events_change_nothing(chat, lab):
    job = chat.start()
    for sequence in (3, 1, 3, 2):
        chat.report(JobEvent(job=job, state="RUNNING", sequence=sequence, message=f"Part {sequence}"))
    assert [logged.event["content"]["message"] for logged in chat.events() if not logged.turn] == ["Part 3"]
    chat.finish(job)
    chat.finish(job, n=8)
    chat.report(JobEvent(job=job, state="EXECUTOR_ERROR", sequence=9))
    chat.report(JobEvent(job=job, state="RUNNING", sequence=10))
    chat.report(JobEvent(job="unknown", state="COMPLETE"))
    chat.cancel(job)
    assert (result_turn(chat, job).rows, chat.run_card().state, lab.calls["collect"]) == (RESULT, "COMPLETE", 1)
    chat.check_whole()


def test_events_without_numbers_never_take_a_run_back(chat):
    job = chat.start()
    for state in ("RUNNING", "QUEUED"):
        chat.report(JobEvent(job=job, state=state))
    assert chat.run_card().state == "RUNNING"


def test_a_run_may_end_before_its_step_parks(chat, lab):
    lab.hooks["reads"] = lambda ctx: chat.finish(chat.run_card().id)
    assert result_turn(chat, chat.start()).rows == RESULT
    chat.check_whole()


def test_a_failed_run_ends_its_plan_with_the_reason_and_no_step_running(chat, lab):
    job = chat.start("study")
    steps = [JobStep(name=state, state=state) for state in ("done", "running", "waiting")]
    chat.report(JobEvent(job=job, state="RUNNING", steps=steps))
    chat.report(JobEvent(job=job, state="EXECUTOR_ERROR", message="Out of memory."))
    reply = result_turn(chat, job)
    assert (reply.status, lab.calls["rats"]) == ("failed", 0)
    assert "The run failed: Analysis. Out of memory." in reply.text
    assert [step.state for step in chat.run_card().steps] == ["done", "failed", "stopped"]
    assert chat.db.one("SELECT ended FROM plans")["ended"]


def test_a_cancelled_runs_late_result_is_not_shown(chat):
    job = chat.start("study")
    chat.queue.down = True
    chat.cancel(job)
    chat.finish(job)
    assert not chat.engine.running
    chat.queue.down = False
    reply = chat.wait(job)
    assert (reply.status, chat.run_card().state, chat.titles()) == ("cancelled", "CANCELED", ["mice"])
    assert "The run was cancelled" in reply.text


def test_a_run_cancelled_as_it_is_launched_is_stopped(chat):
    chat.engine.before_launch = chat.cancel
    assert result_turn(chat, chat.start()).status == "cancelled"
    assert not chat.engine.running


def test_a_cancelled_run_that_still_reports_is_stopped(chat):
    job = chat.start()
    chat.report(JobEvent(job=job, state="CANCELED"))
    chat.report(JobEvent(job=job, state="RUNNING"))
    assert not chat.engine.running


@pytest.mark.parametrize("hook", [failing(Problem("The submission was refused.")), lambda ctx: "Never mind."])
def test_a_run_that_no_step_waits_for_does_not_show_as_running(chat, lab, hook):
    lab.hooks["reads"] = hook
    chat.say("run job")
    chat.decide("approve")
    chat.check_whole()
    assert (chat.run_card().state, chat.engine.running, chat.count("turns")) == ("CANCELED", set(), 2)


def test_nor_does_it_if_the_worker_died_before_stopping_it(chat, lab):
    lab.hooks["reads"] = lambda ctx: "Never mind."
    chat.say("run job")
    chat.decide("approve")
    chat.settle()
    chat.db.all("""UPDATE jobs SET ended = false, event = '{"job": "", "state": "QUEUED"}'""")
    chat.supervisor.sweep()
    assert jobs.unfinished(chat.db) == []


def test_the_sweeper_finds_a_lost_wake_up(chat):
    chat.queue.down = True
    turn = chat.send("run one")
    chat.queue.down = False
    assert chat.supervisor.sweep() == 1
    assert chat.reply(turn).status == "answered"


def test_the_sweeper_finds_a_lost_event_and_a_lost_run(chat):
    finished, lost = chat.start(), chat.start()
    chat.engine.latest[finished] = JobEvent(job=finished, state="COMPLETE", result={"n": 7})
    chat.engine.forget(lost)
    assert chat.wait(finished).rows == RESULT
    assert "no longer known to its engine" in chat.wait(lost).text


def test_a_run_that_cannot_be_polled_says_so_and_is_still_followed(chat, lab):
    chat.say("run outside")
    lab.hooks["poll"] = failing(Problem("The key has expired."))
    chat.supervisor.sweep()
    assert "cannot be checked just now. The key has expired." in chat.run_card().message
    del lab.hooks["poll"]
    chat.supervisor.sweep()
    assert chat.run_card().message == ""
    lab.hooks["poll"] = lambda ctx: JobEvent(job="", state="COMPLETE", result={"n": 7})
    assert chat.wait().rows == RESULT


def test_a_continuation_may_start_another_run(chat, lab):
    first = chat.start()
    lab.hooks["collect"] = lambda ctx: Wait(ctx.job("Second"), "collect")
    chat.finish(first, n=1)
    assert result_turn(chat, first).endings[0].waiting
    del lab.hooks["collect"]
    chat.finish(chat.run_card().id)
    assert chat.wait().rows == RESULT


def test_stop_spares_a_run_that_the_same_plan_has_started(chat, lab):
    gate = lab.gate("mice")
    turn = chat.send("run both")
    gate.reached()
    until(lambda: "It has started" in chat.transcript().text)
    chat.cancel()
    assert chat.reply(turn).endings[0].waiting
    chat.finish(chat.run_card().id)
    assert chat.wait().rows == RESULT


def test_stop_does_not_throw_away_a_finished_runs_result(chat, lab):
    job, gate = chat.start("study"), lab.gate("collect")
    chat.finish(job)
    gate.reached()
    chat.cancel()
    assert result_turn(chat, job).status == "cancelled"
    gate.open()
    assert chat.choose(1).status == "answered"
    assert (chat.titles(), lab.calls["reads"]) == (["mice", "result", "rats"], 1)


@pytest.mark.parametrize("error", [KeyError("n"), Unavailable("Storage is down.")])
def test_a_result_that_could_not_be_collected_is_kept(chat, lab, error):
    job = chat.start("study")
    lab.hooks["collect"] = failing(error)
    chat.finish(job)
    reply = result_turn(chat, job)
    assert (reply.status, len(reply.cards("problem"))) == ("failed", 1)
    assert "It is kept" in reply.text
    del lab.hooks["collect"]
    assert chat.say("yes").status == "answered"
    assert (chat.titles(), lab.calls["reads"]) == (["mice", "result", "rats"], 1)


def test_a_result_is_kept_even_if_its_turn_is_given_up(chat):
    job = chat.start("study")
    chat.settle()
    chat.queue.down = True
    chat.finish(job)
    chat.db.all("UPDATE turns SET attempts = 5 WHERE ending IS NULL")
    chat.queue.down = False
    assert chat.wait(job).status == "failed"
    assert chat.choose(1).status == "answered"
    assert chat.titles() == ["mice", "result", "rats"]


def test_a_new_round_of_planning_does_not_replace_a_finished_run(bench, lab):
    def specialist(request):
        asked = "Order them" in str(request.texts)
        return call("order", name="oligos") if asked else call("cannot_do", reason="No.")

    steps = [{"name": "a", "agent": "lab", "task": "Order them"}, {"name": "b", "agent": "lab", "task": "Fly"}]
    other_way = {"kind": "steps", "steps": [{"name": "c", "agent": "lab", "task": "Swim"}]}
    with ScriptedModel(
        output({"kind": "steps", "steps": steps}), *[specialist] * 2, output(other_way), specialist
    ) as m:
        chat = bench(model=m)
        chat.say("Do two things", use_model=True)
        chat.finish(chat.run_card().id)
        assert chat.wait().rows == RESULT
