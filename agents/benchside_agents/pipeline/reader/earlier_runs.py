"""What the local reader may make of a clause about runs that already exist."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from benchside import NotFound, Problem, runs
from benchside.reader import Clause, Proposal
from benchside.runs import Record
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.manifest import WITHOUT
from benchside_agents.pipeline.plans import snapshots
from benchside_agents.pipeline.reader import batches, edits, new_runs
from benchside_agents.pipeline.reader.mentions import Mention
from benchside_agents.pipeline.request import STATES
from benchside_agents.pipeline.tools import finding

CANCEL = ("cancel", "stop", "abort", "kill", "halt", "terminate")
OPENING = ("please", "now", "also", "meanwhile", "just", "actually", "ok", "okay", "oops", "no", "let's")
POLITE = {*OPENING, "can", "could", "would", "will", "you", "i", "i'd", "want", "need", "like", "to"}
RESUME = ("resume", "continue", "retry", "restart", "carry on", "pick up", "go on with")
RERUN = ("rerun", "re-run", "redo", "repeat", "again")
DELETE = ("delete", "remove", "erase", "discard", "purge", "clean up")
OUTPUTS = ("output", "result", "output file", "file")
COMPARE = ("compare", "comparison", "diff", "differ", "difference", "different", "vs", "versus", "agree", "overlap")
LOG = ("log", "log file", "stderr", "stdout", "tail")
RECORD = ("record", "details", "describe", "parameter", "setting", "version", "provenance", "hash", "input", "engine")
STATUS = ("status", "progress", "state", "going", "how far", "how", "happen", "wrong", "why", "step", "check")
OUTCOME = ("done", "finish", "complete", "ready", "fail", "succeed", "end", "stop", "queued", "waiting", "started")


def propose(said: Mention) -> Iterator[Proposal]:
    """The first verb that fits decides, and the words of any other stay unread."""
    if cue := said.words(*RERUN):
        yield from _rerun(said, cue)
    elif cue := said.words(*CANCEL) - said.words("cancelled", "canceled", "stopped", "killed", "aborted", exact=True):
        yield from _cancel(said, cue)
    elif said.words(*DELETE):
        if (names := said.several(ended=True)) is not None and (what := said.words(*OUTPUTS)):
            read = what | said.words(*DELETE) | said.filtered
            yield said.proposal("delete_outputs", {"runs": names or None}, f"Delete the outputs of {_all(names)}", read)
    elif cue := said.words(*COMPARE):
        if len(said.names) <= 2 and not (said.vague or said.pipeline):
            pair = dict(zip(("first", "second"), said.names, strict=False))
            read = cue | said.words("between", "against", "how", "two", "both", *OUTPUTS, *RECORD)
            yield said.proposal("compare_runs", pair, f"Compare {' and '.join(said.names) or 'two runs'}", read)
    else:
        yield from _question(said)


def _all(names: list[str]) -> str:
    return ", ".join(names) or "the run"


def _cancel(said: Mention, cue: frozenset[int]) -> Iterator[Proposal]:
    # Only an order stops a run. "Can I cancel it?" and "why did it stop?" are made of the same words.
    lead = {word.folded for word in said.clause.words[: min(cue)]}
    denied = "no" in lead and "," not in said.clause.text[: said.clause.words[min(cue)].start]
    if denied or not lead <= POLITE or ("i" in lead and not lead & {"want", "need", "like"}):
        yield from _question(said)
        return
    if said.vague and not runs.search(said.ctx, states=STATES["active"], this_thread=True)[1]:
        return
    if (names := said.several(ended=False)) is not None:
        read = cue | frozenset(range(min(cue))) | said.filtered | said.words("immediately", "right now", "current")
        yield said.proposal("cancel_runs", {"runs": names or None}, f"Cancel {_all(names)}", read)


def _question(said: Mention) -> Iterator[Proposal]:
    name, cue = said.single(), said.words(*RESUME)
    about: dict[str, Any] = {"run": name} if name else {}
    what, one = name or "the run", len(said.names) <= 1 and (name or not said.narrowed)
    # Exactly, since "run" has the same stem.
    asked = said.words(*STATUS, *OUTCOME) | said.words("running", exact=True)
    if said.vague and not finding.fitting(said.ctx)[1]:
        return
    if cue and one:
        read = cue | said.filtered | said.words("where it left off", "where it stopped", "where it failed")
        yield said.proposal("resume_run", about, f"Resume {what}", read, yields=_yields(said, name))
    elif (cue := said.words(*LOG)) and one:
        counted = [each for each in said.clause.comparisons if said.words("line") & {each.span.stop}]
        for count in (each for each in counted[:1] if each.operator is None and isinstance(each.values[0], int)):
            about, cue = about | {"lines": count.values[0]}, cue | count.span.words | said.words("line", "last")
        read = cue | said.filtered | said.words("end", "say", "print")
        yield said.proposal("show_log", about, f"The end of the log of {what}", read)
    elif (cue := said.words(*RECORD)) and one and not said.vague:
        read = cue | said.filtered | said.words("use", "tool", "software", "and", "run")
        yield said.proposal("describe_run", about, f"The record of {what}", read)
    elif (cue := said.words(*OUTPUTS, "plot")) and one and not said.vague and not asked - said.filtered:
        read = cue | said.filtered | said.words("open", "bring")
        yield said.proposal("show_results", about, f"The results of {what}", read, yields=_yields(said, name))
    elif said.plural and not said.names and (said.narrowed or not said.words(*STATUS)):
        filters = {key: value for key, value in said.filters.items() if value}
        read = said.filtered | said.words("how many", "all", "every", "recent", "past", "previous", "still", "history")
        says = ", ".join(["Your runs", *(f"{key.replace('_', ' ')}: {value}" for key, value in filters.items())])
        yield said.proposal("list_runs", filters, says, read | said.words(*STATUS, "currently", "anything"))
    elif len(said.names) <= 1 and ((cue := asked) or said.names):
        # "How do I run a pipeline?" is about no run.
        if not (said.names or cue - said.words("how", "why", "step", "check", "stop") or said.words("my", "the run")):
            return
        # The answer states the run's state, whichever one the question guessed.
        named = {"run": said.names[0]} if said.names else {}
        read = (
            cue
            | said.words("doing", "yet", "still", "along", "go", "went", "all", "cancelled", "current")
            | said.titles
        )
        yield said.proposal("run_status", named, f"The state of {named.get('run', 'this thread’s runs')}", read)


def _yields(said: Mention, name: str | None) -> list[str]:
    record = _record(said, name)
    return list(dict.fromkeys(each.type for each in record.details.listings)) if record else []


def _record(said: Mention, name: str | None) -> Record | None:
    """With no name, the latest: it lends its pipeline's words to the reading, and the tool asks if several fit."""
    try:
        return runs.get(said.ctx, name) if name else next(iter(finding.fitting(said.ctx)[0]), None)
    except NotFound:
        return None


def _rerun(said: Mention, cue: frozenset[int]) -> Iterator[Proposal]:
    name = said.single()
    record = _record(said, name)
    if len(said.names) > 1 or (said.vague and not (record and said.words(*RERUN[:2], "run"))):
        return
    if not name and (said.pipeline or said.state):
        return
    known = catalogue.pipelines(said.ctx)
    pipeline = next((each for each in known if record and each.name == record.run.pipeline), None)
    sheet = None
    with suppress(Problem):  # The tool says why.
        sheet = snapshots.read(said.ctx, record).sheet if record else None
    glue = ("run", "but", "instead", "using", "this time", "same", "and")
    taken = cue | said.read | said.titles | said.stated

    def once(part: Clause) -> Iterator[Proposal]:
        own = {said.clause.words[index].folded for index in taken}
        read = frozenset(index for index, word in enumerate(part.words) if word.folded in own)
        arguments: dict[str, Any] = {"run": name} if name else {}
        says, doubt = [f"Rerun {name or 'the run'}"], ""
        if record and pipeline:
            wanted = new_runs.changes(said.ctx, pipeline, record.details.arguments, part, read, sheet)
            arguments, read, doubt = arguments | wanted.arguments, read | wanted.read, wanted.doubt
            says += wanted.says
        elif name and not record:
            # There is no such run, whatever its parameters would be, and the tool says so.
            read = frozenset(range(min(cue), len(part.words)))
        read = read.union(*(span.words for span in part.find(glue)))
        yields = _yields(said, name)
        paraphrases = ["run it again", "rerun this run with another setting"]
        yield Proposal(
            "rerun", arguments, ", ".join(says), paraphrases=paraphrases, read=read, doubt=doubt, yields=yields
        )

    for proposal in batches.read(said.clause, once, "changes"):
        own = {key: proposal.arguments.pop(key) for key in [*proposal.arguments] if key not in _RERUN_ARGUMENTS}
        changes = [{"name": key, "values": [value]} for key, value in own.items()]
        if WITHOUT in own and record and pipeline:
            # A rerun reads the very files of its run, so other samples take a new one.
            if not name and len(finding.fitting(said.ctx)[0]) > 1:
                continue
            before, rest = edits.arguments_of(record), proposal.arguments
            own[WITHOUT] = ",".join(filter(None, [before.get(WITHOUT), own[WITHOUT]]))
            own |= {"vary" if key == "changes" else key: value for key, value in rest.items() if key != "run"}
            proposal.tool = pipeline.tool
            proposal.arguments = edits.with_defaults_anew(said.ctx, pipeline, before, before | own)
        elif changes := [*changes, *proposal.arguments.get("changes", [])]:
            proposal.arguments["changes"] = changes
        proposal.settled = True
        yield proposal


_RERUN_ARGUMENTS = ("run", "changes", "tags", "priority")
