"""The fault run's checks pass a sound log, and fail each way of breaking it."""

import copy
from collections import Counter

import pytest

from benchmarks.faults.checks import Case, Thread, breaches


def said(turn):
    return turn, {"type": "TEXT_MESSAGE_CHUNK", "role": "user"}


def began(turn):
    return turn, {"type": "RUN_STARTED"}


def ended(turn, status="answered", plan=None, waiting=False):
    return turn, {"type": "RUN_FINISHED", "result": {"status": status, "plan": plan, "waiting": waiting}}


def card(turn, kind, id="c", **content):
    return turn, {"type": "ACTIVITY_SNAPSHOT", "activityType": kind, "content": {"id": id, **content}}


SHELF = card("ask", "artifact", "a1", rows=[["shelf-1"]])
APPROVED = card("yes", "approval", state="approved")
COMPLETE = card(None, "run", state="COMPLETE")
RESULT = card("job", "artifact", "a2", rows=[["run-2"]])
QUESTION = [began("ask"), SHELF, ended("ask", plan="p1")]
PROPOSAL = [began("run"), card("run", "approval", state="pending"), ended("run", "needs_input", "p2")]
APPROVAL = [
    said("yes"),
    began("yes"),
    APPROVED,
    card("yes", "run", state="QUEUED"),
    ended("yes", plan="p2", waiting=True),
]
COLLECTION = [began("job"), RESULT, ended("job", plan="p2")]
SOUND = [said("ask"), said("run"), *QUESTION, *PROPOSAL, *APPROVAL, COMPLETE, *COLLECTION]


def thread(events=SOUND):
    log = [{"seq": seq, "turn": turn, "event": event} for seq, (turn, event) in enumerate(events, 1)]
    acks = [{"id": turn, "thread": "t", "turn": turn, "seq": seq} for turn, seq in [("ask", 1), ("run", 2), ("yes", 9)]]
    cases = [Case("plain question", 1, ["shelf-1"], acks=acks[:1]), Case("job", 2, ["run-2"], acks=acks[1:])]
    return Thread("t", log, [copy.deepcopy(log), copy.deepcopy(log)], cases)


def found(thread, starts=1):
    return "\n".join(breaches([thread], Counter({"2": starts})))


def replacing(old, *new):
    return [each for event in SOUND for each in (new if event == old else [event])]


def failing(code):
    return replacing(QUESTION[-1], card("ask", "problem", code=code, message="Oh"), ended("ask", "failed"))


def test_a_sound_log_passes():
    assert found(thread()) == ""


BROKEN = {
    "Turn ask has 0 endings": replacing(QUESTION[-1]),
    "Turn ask has 2 endings": [*SOUND, QUESTION[-1]],
    "Turn job has 0 endings": SOUND[:-1],
    "ended out of order": [*SOUND[:2], *PROPOSAL, *QUESTION, *SOUND[8:]],
    "each acknowledged request once": [*SOUND, said("ask")],
    "outside its turn": [*replacing(SHELF), SHELF],
    "showed shelf-1 2 times": replacing(SHELF, SHELF, card("ask", "artifact", "a9", rows=[["shelf-1"]])),
    "showed run-2 2 times": [*SOUND, began("more"), ("more", RESULT[1]), ended("more", plan="p2")],
    "answered without shelf-1": replacing(SHELF),
    "never ended": replacing(COMPLETE),
    "changed after its end": [*SOUND, card(None, "run", state="RUNNING")],
    "p2 never went on": SOUND[:-3],
    "not approved": replacing(APPROVED),
    "without saying why": replacing(QUESTION[-1], ended("ask", "failed")),
    "unexpected error": failing("internal"),
    "nobody cancelled it": replacing(QUESTION[-1], ended("ask", "cancelled")),
    "Only 1 of 2 cases went well": failing("unavailable"),
}


@pytest.mark.parametrize("breach", BROKEN)
def test_a_broken_log_is_caught(breach):
    assert breach in found(thread(BROKEN[breach]))


def test_a_run_must_start_once():
    assert "started 2 times" in found(thread(), starts=2)
    assert "never started" in found(thread(), starts=0)


def test_every_log_must_be_whole_and_the_same():
    gapped, behind, other = thread(), thread(), thread()
    for log in (gapped.stored, *gapped.seen):
        log[-1]["seq"] += 1
    behind.seen[1].pop()
    other.seen[0][3]["event"]["content"]["rows"] = []
    assert "has a gap" in found(gapped)
    assert "Client 2's log" in found(behind)
    assert "Client 1's log" in found(other)


def test_a_repeated_request_must_get_the_same_acknowledgement():
    [ack] = acks = (repeated := thread()).cases[0].acks
    acks.append(ack | {"seq": 2})
    assert "another acknowledgement" in found(repeated)


def test_nothing_excuses_a_failure_after_the_faults():
    (late := thread(failing("unavailable"))).cases[0].in_calm = True
    assert "ended as failed after the faults" in found(late)


def test_a_run_in_which_nothing_happened_fails():
    assert breaches([], Counter())
