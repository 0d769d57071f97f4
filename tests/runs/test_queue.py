"""The limit on runs at once, and batches."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.fixtures.datasets import REQUEST

from benchside import Problem, Unavailable
from benchside.data.runs import queue

CUTOFFS = ", with FDR 0.01, 0.05 and 0.1"


def states(engine, *names):
    return [engine.run(name).state for name in names]


def later(chat):
    """As if the wait before the next attempt were over."""
    chat.platform.db.all("UPDATE runs SET launch_due = now() WHERE launch_due IS NOT NULL")
    chat.sweep()


def test_priority_and_then_age_decide_who_takes_a_free_place_across_users(bench, engine):
    ada, bob = bench(max_runs=1), bench("bob", max_runs=1)
    ada.start()
    assert "It waits its turn: the limit is 1 at once" in ada.start(", low priority").text
    ada.start()
    assert "**r1**" in bob.start().text
    ada.start(", with high priority")
    assert "number 3 in line" in bob.say("status of r1").text
    ada.sweep()
    assert states(engine, "r1", "r2", "r3", "r4") == ["RUNNING", "QUEUED", "QUEUED", "QUEUED"]
    for name in ("r1", "r4", "r3"):
        ada.wait(engine.finish(name).job)
    assert engine.run("r2").id not in engine.payloads
    bob.say("cancel the run")
    bob.wait()
    assert (engine.launched, engine.most_at_once) == (["r1", "r4", "r3", "r1", "r2"], 1)


def test_workers_at_once_and_repeated_events_never_pass_the_limit(chat, engine):
    chat.start(", with FDR 0.01, 0.02, 0.03, 0.04, 0.05, 0.06, 0.07 and 0.08")
    with ThreadPoolExecutor(8) as pool:
        for number in range(1, 9):
            event = engine.finish(f"r{number}")
            racing = [pool.submit(queue.advance, chat.platform) for _ in range(6)]
            for done in [*racing, *(pool.submit(chat.report, event) for _ in range(2))]:
                done.result()
    assert (engine.most_at_once, list(engine.asked.values())) == (2, [1] * 8)
    assert "**8 of 8** runs finished" in chat.wait().text
    assert chat.transcript().text.count("The batch has ended") == 1


def test_a_crash_between_admission_and_launch_neither_loses_the_run_nor_frees_its_place(bench, engine):
    chat = bench(max_runs=1)
    chat.start(CUTOFFS)
    engine.finish("r1")
    engine.faults["launch"] = [SystemExit()]
    with pytest.raises(SystemExit):
        queue.advance(chat.platform)
    chat.sweep()
    assert (engine.launched, states(engine, "r2", "r3")) == (["r1"], ["QUEUED", "QUEUED"])
    later(chat)
    assert engine.launched == ["r1", "r2"]


def test_an_engine_that_is_down_is_tried_again_but_not_for_ever(chat, engine):
    engine.faults["launch"] = [Unavailable("The cluster is down.")]
    chat.start()
    assert "will be tried again. The cluster is down." in engine.run("r1").message
    later(chat)
    assert engine.launched == ["r1"]

    engine.faults["launch"] = [Unavailable("The cluster is down.")] * queue.LAUNCH_ATTEMPTS
    chat.start()
    for _ in range(queue.LAUNCH_ATTEMPTS - 1):
        assert engine.run("r2").state == "QUEUED"
        later(chat)
    assert "It could not start. The cluster is down." in chat.wait().text

    engine.faults["launch"] = [Problem("There is no such queue.")]
    chat.start()
    assert "There is no such queue." in chat.wait().text


def test_a_run_that_is_cancelled_while_queued_never_starts(bench, engine):
    chat = bench(max_runs=1)
    chat.start()
    chat.start()
    assert "Cancelled **r2**" in chat.say("stop r2").text
    assert chat.wait().status == "cancelled"
    chat.wait(engine.finish("r1").job)
    chat.sweep()
    assert engine.launched == ["r1"]


def test_a_cancelled_run_is_stopped_even_if_its_engine_was_away_at_the_time(chat, engine):
    chat.start()
    engine.faults["stop"] = [Unavailable("The cluster is down.")] * 2
    assert "will be asked again. The cluster is down." in chat.say("cancel the run").text
    assert not engine.stopped
    chat.sweep()
    chat.sweep()
    assert engine.stopped == {engine.run("r1").id}


def test_a_batch_has_one_approval_and_one_card_and_reports_each_run(chat, engine):
    [approval] = chat.say(f"{REQUEST}{CUTOFFS}, tagged Screen, high priority").cards("approval")
    assert approval.summary.startswith("Batch of 3 runs")
    assert [approval.details[f"Run {n}"].split(". ")[0] for n in (1, 2, 3)] == ["alpha 0.01", "alpha 0.05", "alpha 0.1"]
    assert "wt" in approval.details["Reference level"]
    for turn in [chat.send("yes"), chat.send("yes")]:
        chat.reply(turn)
    assert [(row["run"], row["priority"]) for row in chat.say("list runs tagged screen").rows] == [
        ("r3", 5),
        ("r2", 5),
        ("r1", 5),
    ]
    engine.fail("r1")
    chat.sweep()
    engine.finish("r2")
    chat.say("cancel r3")
    ending = chat.wait()
    assert [payload["parameters"]["alpha"] for payload in engine.payloads.values()] == [0.01, 0.05, 0.1]
    for said in ("**1 of 3** runs finished", "**r1** has **failed**", "no memory", "**r3** was **cancelled**"):
        assert said in ending.text
    assert {card.title[-4:] for card in ending.artifacts} == {"(r2)"}
    [card] = chat.transcript().cards("run")
    assert (card.state, [step.state for step in card.steps]) == ("COMPLETE", ["failed", "done", "stopped"])


def test_a_batch_of_which_nothing_finishes_fails_with_each_reason(chat, engine):
    chat.approve("Run differential expression on livers, knockout vs wild type and wild type vs knockout")
    assert [payload["parameters"]["contrast"]["test"] for payload in engine.payloads.values()] == ["ko", "wt"]
    engine.fail("r1", "No memory.")
    engine.fail("r2", "No disk.")
    ending = chat.wait()
    assert ending.status == "failed"
    assert "No memory." in ending.text
    assert "No disk." in ending.text


@pytest.mark.parametrize("how", ["card", "cancel the batch", "stop all my runs", "cancel r1 to r3"])
def test_a_whole_batch_can_be_cancelled(chat, engine, how):
    [card] = chat.start(CUTOFFS).cards("run")
    chat.cancel(card.id) if how == "card" else chat.say(how)
    assert chat.wait().status == "cancelled"
    assert states(engine, "r1", "r2", "r3") == ["CANCELED"] * 3
    assert engine.launched == ["r1", "r2"]
    assert engine.stopped >= engine.payloads.keys()


def test_one_bad_value_starts_none_of_a_batch(chat, engine):
    reply = chat.say(f"{REQUEST}, with FDR 0.01 and 5")
    assert "cannot run with alpha 5" in reply.text
    assert not reply.cards("approval")
