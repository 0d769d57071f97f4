"""Nothing that writes runs without a yes that was meant for it."""

import pytest

from benchside.platform.protocol import frames
from benchside.platform.store import threads


def card_states(chat):
    return [card.state for card in chat.transcript().cards("approval")]


def at_once(chat, *texts):
    """Send messages of which none has seen the answer to another."""
    chat.settle()
    chat.queue.down = True
    turns = [chat.send(text) for text in texts]
    chat.queue.down = False
    chat.supervisor.sweep()
    return [chat.reply(turn) for turn in turns]


def test_an_approval_survives_a_restart_and_runs_what_was_shown(chat, lab):
    reply = chat.say("run guarded")
    assert (reply.status, reply.cards("approval")[0].parameters) == ("needs_input", {"name": "tubes", "copies": 1})
    assert lab.calls == {"mice": 1}
    chat.restart()
    assert "Stored 1 tubes." in chat.decide("approve").text
    assert (lab.calls, card_states(chat)) == ({"mice": 1, "tubes": 1}, ["approved"])


def test_a_yes_repeated_in_any_way_starts_one_run(chat, lab):
    card = chat.say("run job").cards("approval")[0]
    yes = frames.Decide(id="yes", thread=chat.thread, approval=card.id, decision="approve")
    for frame in (yes, yes, yes.model_copy(update={"id": "again"})):
        chat.receive(frame)
    chat.say("yes")
    assert "already approved" in chat.decide("approve", card).text
    assert (lab.calls["reads"], len(chat.engine.running), chat.count("jobs")) == (1, 1, 1)
    chat.check_whole()


def test_a_refused_plan_stays_refused(chat, lab):
    chat.say("run write")
    assert "will not be run" in chat.say("no thanks").text
    assert "already refused" in chat.decide("approve").text
    assert not lab.calls


def test_a_change_gets_a_new_card_and_the_old_one_is_dead(chat, lab):
    old = chat.say("run write").cards("approval")[0]
    assert chat.decide("change", copies=3).status == "needs_input"
    assert "already changed" in chat.decide("approve", old).text
    assert (card_states(chat), lab.calls) == (["changed", "pending"], {})
    assert "Stored 3 tubes." in chat.decide("approve").text


def test_bad_changes_leave_the_card_open(chat, lab):
    chat.say("run write")
    for decision, changes, complaint in [
        ("change", {"copies": "many"}, "copies"),
        ("change", {"colour": "red"}, "colour"),
        ("change", {"copies": 11}, "The freezer holds 10."),
        ("approve", {"copies": 2}, "not the parameters that were shown"),
    ]:
        reply = chat.decide(decision, **changes)
        assert (reply.status, card_states(chat), lab.calls) == ("failed", ["pending"], {})
        assert complaint in reply.text
    assert "Stored 1 tubes." in chat.decide("approve").text


def test_a_yes_sent_before_the_plan_was_shown_approves_nothing(chat, lab):
    assert "Which waiting plan" in at_once(chat, "run write", "yes")[-1].text
    assert not lab.calls
    assert "Stored 1 tubes." in chat.say("yes").text


def test_nor_does_it_approve_an_older_plan(chat, lab):
    chat.say("run write")
    assert at_once(chat, "run rewrite", "yes")[-1].status == "needs_input"
    assert not lab.calls


def test_a_burst_of_yeses_approves_the_latest_plan_alone(chat, lab):
    chat.say("run write")
    chat.say("run rewrite")
    at_once(chat, "yes", "yes", "yes", "yes")
    assert lab.calls == {"plates": 1}


def test_two_plans_wait_with_a_question_answered_between_them(chat, lab):
    first = chat.say("run write").cards("approval")[0]
    assert chat.say("run one").status == "answered"
    chat.say("run rewrite")
    chat.say("run other")
    assert [option.label for option in chat.say("yes").cards("question")[0].options] == [
        "Approve: Store 1 tubes",
        "Approve: Store 1 plates",
    ]
    assert "Stored 1 plates." in chat.say("2").text
    assert "Stored 1 tubes." in chat.decide("approve", first).text
    chat.check_whole()


@pytest.mark.parametrize(("words", "runs"), [("ok, thanks", 0), ("yes", 1)])
def test_a_nod_to_another_answer_does_not_approve_an_older_plan(chat, lab, words, runs):
    chat.say("run write")
    chat.say("run one")
    chat.say(words)
    assert lab.calls["tubes"] == runs


def test_a_stopped_yes_leaves_the_card_open(chat, lab):
    chat.say("run write")
    chat.settle()
    chat.queue.down = True
    turn = chat.send("yes")
    chat.cancel()
    chat.supervisor.work(chat.thread)
    assert (chat.reply(turn).status, card_states(chat), lab.calls) == ("cancelled", ["pending"], {})


def test_a_tools_question_is_answered_once(chat):
    assert chat.say("run question").status == "needs_input"
    chat.restart()
    assert "Picked blue." in chat.choose(2).text
    assert "dealt with already" in chat.choose(1).text


def test_the_switch_shows_plans_for_queries_and_never_approves_a_write(chat, lab):
    chat.say("run other")
    threads.update(chat.db, chat.user, chat.thread, show_plans=True)
    lab.calls.clear()
    assert (chat.say("run guarded").status, lab.calls) == ("needs_input", {})
    assert chat.decide("change", nobody={}).status == "failed"
    assert (chat.decide("change", mice={"name": "voles"}).status, lab.calls) == ("needs_input", {})
    assert (chat.decide("approve").status, lab.calls) == ("needs_input", {"voles": 1})
    assert (chat.decide("approve").status, lab.calls) == ("answered", {"voles": 1, "tubes": 1})
    chat.say("run one")
    assert (chat.decide("refuse").status, lab.calls["mice"]) == ("answered", 0)
