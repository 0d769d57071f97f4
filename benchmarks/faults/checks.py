"""Holds what the clients, the database and the ledger saw against each promise. It reads nothing else."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchside.platform.protocol.jobs import FINAL_STATES

Frame = dict[str, Any]
LEAST_SHARE = 0.6
"""Of the cases begun among faults, those that must end as they would have without any."""
_MAY_END = {"cancelled turn": {"cancelled"}, "cancelled run": {"cancelled"}, "poison": {"failed"}}


@dataclass
class Case:
    kind: str
    number: int
    marks: list[str]
    """A cell of each result that it should lead to."""
    in_calm: bool = False
    """It began after the last fault, so nothing excuses a failure."""
    acks: list[Frame] = field(default_factory=list)

    @property
    def turns(self) -> set[str]:
        return {ack["turn"] for ack in self.acks}


@dataclass
class Thread:
    id: str
    stored: list[Frame]
    seen: list[list[Frame]]
    """Each client's log."""
    cases: list[Case]

    def frames(self, case: Case) -> list[Frame]:
        """Those of its own turns, and of the turns that carried its plan on."""
        ended = endings(self.stored)
        plans = {ending["plan"] for turn, ending in ended if turn in case.turns} - {None}
        turns = case.turns | {turn for turn, ending in ended if ending["plan"] in plans}
        return [frame for frame in self.stored if frame["turn"] in turns]

    def went_well(self, case: Case) -> bool:
        statuses = [ending["status"] for _, ending in endings(self.frames(case))]
        if case.kind == "poison":
            return statuses == ["failed"]
        return (
            bool(statuses) and "failed" not in statuses and statuses[-1] in {"answered", *_MAY_END.get(case.kind, ())}
        )


def endings(log: Sequence[Frame]) -> list[tuple[str, dict[str, Any]]]:
    return [(frame["turn"], frame["event"]["result"]) for frame in log if frame["event"]["type"] == "RUN_FINISHED"]


def cards(log: Sequence[Frame], kind: str) -> list[dict[str, Any]]:
    return [frame["event"]["content"] for frame in log if frame["event"].get("activityType") == kind]


def breaches(threads: Sequence[Thread], starts: Counter[str]) -> list[str]:
    """`starts` counts the starts of each case's run, by the case's number."""
    found = [f"The run of case {number} started {times} times." for number, times in starts.items() if times > 1]
    for thread in threads:
        own = [*_logs(thread), *_turns(thread), *_runs(thread)]
        own += [f"Case {c.number} ({c.kind}) {fault}" for c in thread.cases for fault in _case(thread, c, starts)]
        found += [f"Thread {thread.id}: {fault}" for fault in own]
    stormy = [thread.went_well(case) for thread in threads for case in thread.cases if not case.in_calm]
    if not stormy or sum(stormy) < LEAST_SHARE * len(stormy):
        found.append(f"Only {sum(stormy)} of {len(stormy)} cases went well among the faults.")
    return found


def _logs(thread: Thread) -> Iterator[str]:
    if [frame["seq"] for frame in thread.stored] != list(range(1, len(thread.stored) + 1)):
        yield "The stored log has a gap."
    for number, log in enumerate(thread.seen, 1):
        if log != thread.stored:
            yield f"Client {number}'s log, of {len(log)} events, differs from the stored one, of {len(thread.stored)}."


def _turns(thread: Thread) -> Iterator[str]:
    acks = [ack for case in thread.cases for ack in case.acks]
    if len({(ack["id"], ack["thread"], ack["turn"], ack["seq"]) for ack in acks}) != len({ack["id"] for ack in acks}):
        yield "A repeated request got another acknowledgement."
    asked = list(dict.fromkeys(ack["turn"] for ack in sorted(acks, key=lambda ack: ack["seq"])))
    if [frame["turn"] for frame in thread.stored if frame["event"].get("role") == "user"] != asked:
        yield "The log does not hold each acknowledged request once."
    ended = [turn for turn, _ in endings(thread.stored)]
    begun = [frame["turn"] for frame in thread.stored if frame["event"]["type"] == "RUN_STARTED"]
    yield from (f"Turn {t} has {ended.count(t)} endings." for t in {*asked, *begun, *ended} if ended.count(t) != 1)
    if [turn for turn in dict.fromkeys(ended) if turn in asked] != [turn for turn in asked if turn in ended]:
        yield "Turns ended out of order."
    current = None
    for frame in thread.stored:
        event, turn = frame["event"], frame["turn"]
        if event["type"] == "RUN_STARTED" and current is None and begun.count(turn) == 1:
            current = turn
        elif event["type"] == "RUN_STARTED" or (turn not in (None, current) and event.get("role") != "user"):
            yield f"Event {frame['seq']} is outside its turn."
        elif event["type"] == "RUN_FINISHED":
            current = None


def _runs(thread: Thread) -> Iterator[str]:
    ended = set()
    for run in cards(thread.stored, "run"):
        if run["id"] in ended:
            yield f"The run {run['id']} changed after its end."
        if run["state"] in FINAL_STATES:
            ended.add(run["id"])
    yield from (f"The run {run} never ended." for run in {run["id"] for run in cards(thread.stored, "run")} - ended)
    latest = {ending["plan"]: ending for _, ending in endings(thread.stored)}
    yield from (f"The plan {plan} never went on." for plan, ending in latest.items() if ending["waiting"])


def _case(thread: Thread, case: Case, starts: Counter[str]) -> Iterator[str]:
    frames, started = thread.frames(case), starts[str(case.number)]
    shown, statuses = cards(frames, "artifact"), [ending["status"] for _, ending in endings(frames)]
    times = {mark: sum(any(mark in row for row in card.get("rows", ())) for card in shown) for mark in case.marks}
    yield from (f"showed {mark} {count} times." for mark, count in times.items() if count > 1)
    if len({card["id"] for card in shown}) < len(shown):
        yield "showed a card twice."
    if statuses[-1:] == ["answered"] and not {"failed", "cancelled"} & set(statuses):
        yield from (f"was answered without {mark}." for mark, count in times.items() if not count)
    if times.get(f"run-{case.number}") and not started:
        yield "showed the result of a run that never started."
    if started and (
        case.kind == "refused run" or all(card["state"] != "approved" for card in cards(frames, "approval"))
    ):
        yield "started a run that was not approved."
    problems = cards(frames, "problem")
    if "failed" in statuses and not problems:
        yield "failed without saying why."
    yield from (f"met an unexpected error: {card['message']}" for card in problems if card["code"] == "internal")
    if "cancelled" in statuses and "cancelled" not in _MAY_END.get(case.kind, ()):
        yield "was cancelled, though nobody cancelled it."
    if case.in_calm and not thread.went_well(case):
        why = " ".join(card["message"] for card in problems)
        yield f"ended as {', '.join(statuses) or 'nothing'} after the faults. {why}"
