"""The real handler, under a Lambda context whose clock the tools wind on."""

import json
from types import SimpleNamespace

import pytest
from tests.delivery.lab import FLOWS, flow

from benchside.testing.scripted import ScriptedModel, call, output, say
from benchside_functions import wiring, worker

LONG = {
    **FLOWS,
    "long": flow("count s0", *(f"count s{n + 1} s{n}" for n in range(11))),
    "approved": flow("store tubes", "count mice tubes"),
}


class Lambda:
    """Keeps a chat's wake-ups, and delivers each to an invocation of 15 minutes."""

    def __init__(self, chat):
        self.chat, self.waiting, self.left = chat, [], 900
        chat.queue.wake, chat.queue.keep = self.waiting.append, lambda receipt, seconds: None
        wiring.install(chat.platform)
        wiring._supervisor = chat.supervisor

    def taking(self, seconds):
        def hook(_):
            self.left -= seconds

        return hook

    def invoke(self):
        self.left = 900
        record = {"messageId": "m", "receiptHandle": "r", "eventSource": "aws:sqs", "attributes": {}}
        event = {"Records": [{**record, "body": json.dumps({"thread": self.waiting.pop()})}]}
        context = SimpleNamespace(aws_request_id="r", get_remaining_time_in_millis=lambda: self.left * 1000)
        assert worker.handler(event, context) == {"batchItemFailures": []}
        assert self.chat.db.one("SELECT lease FROM threads") == {"lease": None}

    def drain(self):
        for invocations in range(50):
            if not self.waiting:
                return invocations
            self.invoke()
        raise AssertionError("The turn was handed over without end.")


@pytest.fixture
def deploy(bench):
    yield lambda **config: Lambda(bench(workflows=LONG, **config))
    wiring.install(None)


def test_a_step_that_might_not_finish_is_left_to_the_next_worker_and_none_is_repeated(deploy, lab):
    aws = deploy()
    lab.hooks["mice"] = aws.taking(750)
    turn = aws.chat.send("run chain")
    aws.invoke()
    assert (lab.calls, aws.waiting) == ({"mice": 1}, [aws.chat.thread])
    assert aws.drain() == 1
    reply = aws.chat.reply(turn)
    assert (reply.status, lab.calls, aws.chat.titles()) == ("answered", {"mice": 1, "rats": 1}, ["mice", "rats"])
    assert reply.endings[-1].usage.seconds >= 750
    aws.chat.check_whole()


def test_a_step_that_fits_is_not_handed_over(deploy, lab):
    aws = deploy()
    lab.hooks["mice"] = aws.taking(600)
    aws.chat.send("run chain")
    assert (aws.drain(), lab.calls) == (1, {"mice": 1, "rats": 1})


def test_hand_overs_use_up_no_attempts(deploy, lab):
    aws = deploy(step_timeout=780)
    lab.hooks = {f"s{n}": aws.taking(100) for n in range(11)}
    turn = aws.chat.send("run long")
    assert aws.drain() == 12
    assert (aws.chat.reply(turn).status, set(lab.calls.values())) == ("answered", {1})
    aws.chat.check_whole()


def test_the_turns_limit_counts_every_workers_time(deploy, lab):
    aws = deploy()
    lab.hooks = {f"s{n}": aws.taking(700) for n in range(12)}
    turn = aws.chat.send("run long")
    aws.drain()
    reply = aws.chat.reply(turn)
    assert (reply.status, aws.chat.titles()) == ("failed", ["s0", "s1", "s2"])
    assert "The turn took more than its limit of 1800 seconds." in reply.text
    aws.chat.check_whole()


def test_a_tool_that_is_caught_by_the_deadline_writes_nothing_when_it_thaws(deploy, lab):
    aws, gate = deploy(), lab.gate("frozen")
    lab.hooks["mice"] = lambda ctx: aws.taking(880)(ctx) or gate() or ctx.sql("UPDATE threads SET title = 'thawed'")
    turn = aws.chat.send("run one")
    aws.invoke()
    before = aws.chat.events()
    gate.open()
    assert aws.chat.events() == before
    assert aws.chat.db.one("SELECT title FROM threads") != {"title": "thawed"}
    del lab.hooks["mice"]
    assert (aws.drain(), aws.chat.reply(turn).status, aws.chat.titles()) == (1, "answered", ["mice"])
    aws.chat.check_whole()


def test_an_approved_plan_goes_on_without_asking_or_writing_again(deploy, lab):
    aws = deploy()
    lab.hooks["tubes"] = lambda ctx: aws.taking(750)(ctx) or lab.agent.tools["count"](ctx, name="racks")
    aws.chat.send("run approved")
    aws.drain()
    turn = aws.chat.send("yes")
    assert aws.drain() == 2
    assert (aws.chat.reply(turn).status, lab.calls) == ("answered", {"tubes": 1, "racks": 1, "mice": 1})
    aws.chat.check_whole()


def test_a_turn_that_is_stopped_between_workers_ends_as_cancelled(deploy, lab):
    aws = deploy()
    lab.hooks["mice"] = aws.taking(750)
    turn = aws.chat.send("run chain")
    aws.invoke()
    aws.chat.cancel()
    aws.drain()
    assert (aws.chat.reply(turn).status, lab.calls) == ("cancelled", {"mice": 1})


def test_the_ending_counts_the_model_calls_of_every_worker(deploy, lab):
    steps = [{"name": "a", "agent": "lab", "task": "Count the mice"}]
    steps += [{"name": "b", "agent": "lab", "task": "Count the rats", "needs": ["a"]}]
    script = [call("count", name="mice"), say("Done."), call("count", name="rats"), say("Done."), say("Both.")]
    with ScriptedModel(output({"kind": "steps", "steps": steps}), *script) as model:
        aws = deploy(model=model)
        lab.hooks["mice"] = aws.taking(750)
        turn = aws.chat.send("Count the mice and the rats", use_model=True)
        assert aws.drain() == 2
        assert aws.chat.reply(turn).model_calls == 6
