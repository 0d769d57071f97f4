"""Lets the model drive an agent: it proposes calls, and they are made by the same code as the local reader's."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import BaseModel, ValidationError

from benchside import Problem, Ref, Unavailable
from benchside.errors import BadArguments, ModelFailed, NotFound
from benchside.model.types import Item, Listener, Request, Said, ToolCall, ToolResult, ToolSpec
from benchside.platform.protocol.cards import Option, ProgressCard
from benchside.platform.store import asking, plans
from benchside.platform.store.asking import Action
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import Call, Shown, Step
from benchside.reader.examples import describe
from benchside.sdk.tool import schema_of, settle
from benchside.wording import explain
from benchside_agents.supervisor.model import condensing, digests, safeguards, specs
from benchside_agents.supervisor.model.claims import Evidence
from benchside_agents.supervisor.model.specs import AskUser, CannotDo, ReadAll, ReadRows, ReadSchema
from benchside_agents.supervisor.model.speech import Speech
from benchside_agents.supervisor.reader import clarifying
from benchside_agents.supervisor.reader.message import Reader
from benchside_agents.supervisor.roster import sums_up
from benchside_agents.supervisor.step import calling
from benchside_agents.supervisor.step.running import StepRun
from benchside_agents.supervisor.turn import Turn

_RULES = Path(__file__).with_name("specialist.md").read_text(encoding="utf-8")
_MOST_FAULTS = 3
_MOST_ANSWERS = 8
_WORKING = "Working out how to answer"
_RESULTS_AGENT = "results"


_OWN: dict[str, type[BaseModel]] = {"ask_user": AskUser, "cannot_do": CannotDo, "read_rows": ReadRows}
_OF_RESULTS = _OWN | {"read_all": ReadAll}


class Declined(Problem):
    code = "declined"


def announce(turn: Turn, writer: Writer, step: Step) -> None:
    """Say that a step has begun in the commit that stores it, so that its model need not wait for another."""
    writer.show(ProgressCard(id=turn.key("progress", step.name), agent=step.agent, text=_WORKING))
    turn.announced.add(step.name)


def drive(run: StepRun) -> None:
    if not run.turn.desk.models:
        raise Problem("This step was planned by a model, and none is connected now.")
    if not run.step.spoke:
        try:
            _Loop(run).go()
        except ModelFailed:
            _offer_readings(run)
            raise
    if run.step.state == "pending":
        with _ending(run):
            pass


@contextmanager
def _ending(run: StepRun) -> Iterator[Writer]:
    with run.advancing() as (writer, step):
        yield writer
        step.state = "done"


def _offer_readings(run: StepRun) -> None:
    if len(run.plan.steps) > 1 or run.step.shown:
        return
    reading = Reader(run.turn, run.plan.on, strict=True).read(run.plan.message)
    if reading.stuck_at and (way_out := clarifying.way_out(run.turn, run.plan, reading)):
        with run.writing() as writer:
            way_out.ask(writer, clarifying.WITHOUT_MODEL)


class _Loop:
    def __init__(self, run: StepRun) -> None:
        self.run, self.turn = run, run.turn
        agent = run.agent
        prompt = agent.prompt.read_text(encoding="utf-8") if isinstance(agent.prompt, Path) else agent.prompt
        briefing = settle(agent._briefing(run.context())) if agent._briefing else ""
        self.system = "\n\n".join(filter(None, [_RULES.strip(), (prompt or agent.description).strip(), briefing]))
        self.evidence = Evidence(run.turn.db)
        self.evidence.allow_names(f"{run.plan.message} {run.agent.name} {self.system}")
        self.items: list[Item] = [Said("user", self._task())]
        self.faults: list[str] = []
        own = _OF_RESULTS if agent.name == _RESULTS_AGENT else _OWN
        own = own | ({"read_schema": ReadSchema} if agent._detailer else {})
        self.own = {name: kind for name, kind in own.items() if name not in agent.tools}
        self.tried = {_fingerprint(shown.call.tool, shown.call.arguments) for shown in run.step.shown}
        self.grounded = bool(run.step.shown)

    def go(self) -> None:
        run, agent = self.run, self.run.agent
        tools = specs.of(tool for tool in agent.tools.values() if tool.offered)
        tools += [ToolSpec(n, k.__doc__ or "", schema_of(k)) for n, k in self.own.items()]
        made = 0
        while made <= self.turn.config.max_tool_calls and len(self.faults) < _MOST_FAULTS:
            if not run.step.shown and (self.faults or run.step.name not in self.turn.announced):
                run.progress(_WORKING)
            # Until a tool has run, the model has only its memory to speak from, so its words are not shown.
            speech = self._speech(made) if self.grounded else None
            request = Request(self.system, list(self.items), tools, require_tool=not self.grounded)
            reply = self.turn.ask_model(agent.name, request, speech.listener if speech else Listener(check=run.check))
            if speech and not reply.calls:
                speech.finish(_ending(run))
            elif speech:
                speech.finish()
            self.items.append(reply)
            if not reply.calls:
                if self.grounded:
                    return
                self.faults.append("It answered without using a tool.")
                self.items.append(Said("user", "Call a tool that does the task. No other answer can be shown."))
            for call in reply.calls:
                if (made := made + 1) > self.turn.config.max_tool_calls:
                    break
                self.items.append(ToolResult(call.id, self._carry_out(call)))
                if run.step.state != "pending":
                    return
        why = self.faults[-1] if len(self.faults) >= _MOST_FAULTS else f"It asked for more than {made - 1} tool calls."
        raise ModelFailed(f"The model could not finish the {agent.name} agent's task. {why}")

    def _task(self) -> str:
        run, step = self.run, self.run.step
        parts = [f"Task: {step.task}"]
        if step.task != run.plan.message:
            parts.append(f"It is part of this message, given only for its exact wording: {run.plan.message}")
        inputs = [f"Step {name}:\n{digests.results(self.turn, run.plan.step(name).shown)}" for name in step.needs]
        if not inputs and sums_up(run.agent):
            inputs = _answers_so_far(run)
        for label in list(dict.fromkeys(re.findall(r"\ba\d{1,9}\b", step.task)))[:5]:
            if any(re.search(rf"(?m)^{label}: .*\n(?:Over all|Columns)", given) for given in inputs):
                continue
            try:
                inputs.append(digests.table(self.turn, run.context().artifact(Ref(artifact=label))))
            except NotFound as missing:
                inputs.append(str(missing))
        if inputs:
            parts.append("Earlier results:\n" + "\n\n".join(inputs))
        if step.shown:
            inputs.append(digests.results(self.turn, step.shown))
            parts.append(f"You have already shown the user this, so do not fetch it again:\n{inputs[-1]}")
        if step.grounding:
            parts.append(step.grounding)
        self.evidence.add("\n".join(inputs))
        return "\n\n".join(parts)

    def _speech(self, number: int) -> Speech:
        run = self.run

        def vet(sentence: str) -> str | None:
            if run.step.shown and sentence.strip().rstrip(".").casefold() == "done":
                return ""
            return None if self.evidence.unsupported(sentence) else sentence

        def remember(writer: Writer) -> None:
            plans.mark(writer, run.plan, run.step, "spoke")

        key = run.key("speech", self.turn.open.attempts, number)
        return Speech(self.turn, run.agent.name, key, vet, run.check, remember)

    def _carry_out(self, call: ToolCall) -> str:
        """Make a call, and return what the model is told of it."""
        try:
            arguments = json.loads(call.arguments or "{}")
            if not isinstance(arguments, dict):
                raise ValueError
        except (ValueError, RecursionError):
            return self._fault("The arguments were not a JSON object.")
        if (fingerprint := _fingerprint(call.name, arguments)) in self.tried:
            return self._fault("It repeated a call that it had already made.")
        self.tried.add(fingerprint)
        try:
            if call.name in self.own:
                return self._own(self.own[call.name].model_validate(arguments))
            tool = calling.tool_of(self.run, call.name)
            tool.check(arguments)
            safeguards.check(self.run, tool, arguments)
            safeguards.check_prose(self.evidence, tool, arguments)
        except ValidationError as error:
            return self._fault(explain(error))
        except (BadArguments, NotFound) as problem:
            return self._fault(str(problem))
        before = len(self.run.step.shown)
        try:
            calling.call(
                self.run, Call(tool=tool.name, arguments=arguments, read_by="model", says=describe(tool, arguments))
            )
        except Problem as problem:
            # A tool's refusal may quote values, so with private rows it goes to the user instead.
            private = self.turn.config.private_rows
            if isinstance(problem, Unavailable) or (private and not problem.without_values):
                raise
            reason = problem.without_values if private else str(problem)
            self.evidence.add(reason)
            return self._fault(reason)
        self.grounded = True
        self.faults.clear()
        self.evidence.allow_given(self.run.plan.message, call.arguments)
        return self._admit(digests.results(self.turn, self.run.step.shown[before:]))

    def _admit(self, digest: str) -> str:
        self.evidence.add(digest)
        return digest

    def _fault(self, reason: str) -> str:
        self.faults.append(reason)
        return f"Refused: {reason}"

    def _own(self, request: BaseModel) -> str:
        run = self.run
        if isinstance(request, ReadRows):
            card = run.context().artifact(Ref(artifact=request.artifact))
            # Any other agent was asked for something new, which old rows cannot show.
            self.grounded |= run.agent.name == _RESULTS_AGENT
            return self._admit(digests.table(self.turn, card, request.offset, request.limit))
        if isinstance(request, ReadAll):
            card = run.context().artifact(Ref(artifact=request.artifact))
            self.grounded = True
            return condensing.notes(run, card, request.question, self._admit)
        if isinstance(request, ReadSchema) and run.agent._detailer:
            schema = run.agent._detailer(run.context(), request.names, request.offset)
            self.evidence.allow_names(schema)
            return schema
        if isinstance(request, AskUser):
            options = [(Option(label=text), Action(message=text, on=run.plan.on)) for text in request.options]
            with run.advancing() as (writer, step):
                step.state, step.dead_end, step.reason = "skipped", True, "it needs your answer"
                asking.ask(writer, run.agent.name, self._trim(request.question) or "What do you mean?", options)
        if isinstance(request, CannotDo):
            raise Declined(f"The {run.agent.name} agent cannot do this. {self._trim(request.reason)}".strip())
        return ""

    def _trim(self, text: str) -> str:
        """A question or a refusal may also repeat the task and the agent's briefing."""
        self.evidence.add(f"{self.run.step.task}\n{self.system}")
        return self.evidence.trim(text)


def _fingerprint(tool: str, arguments: object) -> str:
    return json.dumps([tool, arguments], sort_keys=True)


def _answers_so_far(run: StepRun) -> list[str]:
    """Digests of this plan's answers or, if it has none, of the thread's latest."""
    others = [each for each in run.context().history() if each.agent != run.agent.name]
    chosen = [each for each in others if each.current] or [each for each in others if each.artifacts][-_MOST_ANSWERS:]
    found = []
    for each in chosen:
        call = Call(tool="", arguments={}, read_by="local", says=each.reading, notes=list(each.notes))
        shown = Shown(call=call, text=each.text, artifacts=[card.id for card in each.artifacts])
        found.append(f"The {each.agent} agent gave no result." if each.problem else digests.results(run.turn, [shown]))
    return found
