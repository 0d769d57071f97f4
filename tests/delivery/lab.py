"""A made-up agent whose tools do what a test tells them, and a chat with switches for what can go wrong."""

import threading
import time
from collections import Counter
from dataclasses import replace

from benchside import Agent, Answer, Ask, Context, File, JobEvent, Preview, Problem, Table, Wait
from benchside.platform.store import log
from benchside.testing import Chat

PATIENCE = 60


def flow(*steps, agent="lab"):
    """A workflow. A step is "tool name", and then the names of the steps that it needs."""
    declared = [
        {"name": name, "agent": agent, "tool": tool, "arguments": {"name": name}, "needs": needs}
        for tool, name, *needs in map(str.split, steps)
    ]
    return {"description": "For a test", "steps": declared}


FLOWS = {
    "one": flow("count mice"),
    "other": flow("count rats"),
    "chain": flow("count mice", "count rats mice"),
    "fork": flow("count mice", "count flies", "count rats mice", "count worms flies"),
    "picture": flow("draw cells"),
    "question": flow("pick colour"),
    "write": flow("store tubes"),
    "rewrite": flow("store plates"),
    "guarded": flow("count mice", "store tubes mice"),
    "beside": flow("count mice", "store tubes"),
    "job": flow("analyse reads"),
    "study": flow("count mice", "analyse reads mice", "count rats reads"),
    "both": flow("order oligos", "count mice"),
    "outside": flow("order oligos"),
}


def until(found):
    deadline = time.monotonic() + PATIENCE
    while not (value := found()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)
    return value


class Gate:
    """A hook that holds its tool, deaf to cancellation, until it is opened."""

    def __init__(self):
        self._reached, self._open, self._threads = threading.Event(), threading.Event(), []

    def __call__(self, *_):
        self._threads.append(threading.current_thread())
        self._reached.set()
        assert self._open.wait(PATIENCE)

    def reached(self):
        assert self._reached.wait(PATIENCE)

    def open(self):
        """Returns once the tools that were held have done all that they will."""
        self._open.set()
        for thread in self._threads:
            thread.join(PATIENCE)


def failing(error, times=1000):
    left = iter(range(times))

    def hook(*_):
        if next(left, None) is not None:
            raise error

    return hook


class Lab:
    """Each call is noted under its `name`, and then runs the hook of that name. A hook's result replaces the tool's."""

    def __init__(self, name="lab", needs=()):
        self.calls, self.keys, self.hooks = Counter(), [], {}
        self.agent = agent = Agent(name, "A made-up laboratory", needs=needs)

        @agent.tool()
        def count(ctx: Context, name: str):
            """Count animals."""
            return self._note(ctx, name) or Answer(f"Counted {name}.", Table(["kind"], [[name]], title=name))

        @agent.tool()
        def draw(ctx: Context, name: str):
            """Draw a picture."""
            return self._note(ctx, name) or File("cells.png", b"picture", "image/png")

        @agent.tool()
        def pick(ctx: Context, name: str, shade: str = ""):
            """Pick a shade."""
            return f"Picked {shade}." if shade else Ask("Which?", {"Red": {"shade": "red"}, "Blue": {"shade": "blue"}})

        @agent.tool(effect="write")
        def store(ctx: Context, name: str, copies: int = 1):
            """Freeze things."""
            return self._note(ctx, name) or f"Stored {copies} {name}."

        @store.preview
        def _(ctx: Context, name: str, copies: int = 1):
            if copies > 10:
                raise Problem("The freezer holds 10.")
            return Preview(f"Store {copies} {name}")

        @agent.tool(effect="compute")
        def analyse(ctx: Context, name: str):
            """Run a pipeline."""
            job = ctx._launch("Analysis", "made.up:task", {})
            return self._note(ctx, name) or Wait(job, "collect")

        @agent.tool()
        def order(ctx: Context, name: str):
            """Ask an outside system."""
            job = ctx.job("Order")
            return self._note(ctx, name) or Wait(job, "collect", poll="poll")

        @agent.continuation
        def collect(ctx, job):
            return self._note(ctx, "collect") or Answer("Collected.", Table(["n"], [[job.result["n"]]], title="result"))

        @agent.poller
        def poll(ctx, job):
            return self._note(ctx, "poll")

    def _note(self, ctx, name):
        self.calls[name] += 1
        self.keys.append((name, ctx.key))
        return self.hooks[name](ctx) if name in self.hooks else None

    def gate(self, name):
        self.hooks[name] = Gate()
        return self.hooks[name]


class Engine:
    """A launcher that runs nothing."""

    def __init__(self):
        self.latest, self.running, self.before_launch = {}, set(), lambda job: None

    def launch(self, job, task, payload):
        self.before_launch(job)
        if job not in self.latest:
            self.latest[job] = JobEvent(job=job, state="QUEUED")
            self.running.add(job)

    def poll(self, job):
        return self.latest.get(job)

    def stop(self, job):
        self.running.discard(job)

    def forget(self, job):
        self.latest.pop(job, None)


class LossyQueue:
    def __init__(self, queue):
        self._queue, self.down = queue, False

    def wake(self, thread):
        if self.down:
            raise ConnectionError("The queue is down.")
        self._queue.wake(thread)


class Bench(Chat):
    def __init__(self, *agents, database_url, workflows=FLOWS, model=None, embedder=None, **config):
        self.engine = Engine()
        config = {"workflows": workflows, "retries": {"first_delay": 0, "longest_delay": 0}, **config}
        given = {"model": model, "embedder": embedder, "launcher": self.engine, "timeout": PATIENCE}
        super().__init__(*agents, database_url=database_url, config=config, **given)
        self.queue = LossyQueue(self._queue)
        self.platform = replace(self.platform, queue=self.queue)
        self._supervisor = self._build()
        self.db, self.receive = self.platform.db, self._receive

    @property
    def supervisor(self):
        return self._supervisor

    @property
    def frames(self):
        return self._sockets.frames

    def settle(self):
        """Wait until every worker that was woken has left."""
        until(lambda: not any(worker.is_alive() for worker in self._queue.workers))

    def events(self):
        return log.read(self.db, self.thread, 0, 10**9)

    def checkpointed_plans(self, table="checkpoints"):
        """The thread's own checkpoints stay for as long as it does."""
        query = f"SELECT DISTINCT thread_id AS plan FROM {table} WHERE thread_id NOT IN (SELECT id::text FROM threads)"
        return self.db.all(query)

    def count(self, table):
        return self.db.one(f"SELECT count(*) FROM {table}")["count"]

    def run_card(self):
        return self.transcript().cards("run")[-1]

    def start(self, name="job"):
        """Approve a workflow's run, and return the run's id."""
        self.say(f"run {name}")
        assert self.decide("approve").endings[-1].waiting
        return self.run_card().id

    def finish(self, job, n=7):
        self.report(JobEvent(job=job, state="COMPLETE", result={"n": n}))

    def expire_leases(self):
        self.db.all("UPDATE threads SET lease_until = now() - interval '1 second'")

    def check_whole(self):
        """No gaps, and every turn began once and ended once, before the next began."""
        self.settle()
        events = self.events()
        assert [logged.seq for logged in events] == list(range(1, len(events) + 1))
        turns = self.db.all("SELECT id FROM turns WHERE thread = %s ORDER BY seq", [self.thread])
        marks = [(logged.turn, logged.event["type"]) for logged in events if logged.event["type"].startswith("RUN_")]
        assert marks == [(turn["id"], mark) for turn in turns for mark in ("RUN_STARTED", "RUN_FINISHED")]
        assert [logged.event["type"] for logged in events if logged.turn][-1] == "RUN_FINISHED"

    def titles(self):
        """The title of each artifact, as often as the log shows it."""
        cards = [logged.event.get("content", {}) for logged in self.events()]
        return [card["title"] for card in cards if card.get("card") == "artifact"]
