"""Asks the user what a message meant. Nothing runs until they answer."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from benchside import escape
from benchside.errors import BadArguments
from benchside.platform.protocol.cards import Option
from benchside.platform.store import asking
from benchside.platform.store.asking import Action, Filling
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import Call, Plan, Step
from benchside.reader.choose import Candidate
from benchside.reader.clause import Clause
from benchside.reader.learning import headline_of
from benchside.wording import listed
from benchside_agents.supervisor import background, capabilities, workflows
from benchside_agents.supervisor.capabilities import Entry
from benchside_agents.supervisor.reader import clauses
from benchside_agents.supervisor.reader.message import Reader, Reading
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn

WITHOUT_MODEL = "Without the model, this is what I can offer."
MOST_OFFERED = 3
_PLAINLY_NEAR = 0.6
_CONNECT = (
    "A language model would read it as it stands. To connect one, start Benchside with OPENAI_API_KEY set, or with "
    "OPENAI_BASE_URL and BENCHSIDE_MODEL for a model of your own."
)


@dataclass
class WayOut:
    words: list[str]
    options: list[tuple[Option, Action]]

    def ask(self, writer: Writer, opening: str) -> None:
        asking.ask(writer, SUPERVISOR, " ".join(filter(None, [opening, *self.words])), self.options)


def unread(turn: Turn, plan: Plan, reading: Reading) -> None:
    part = "that" if reading.whole else f"“{reading.stuck_at}”"
    opening = f"I am not sure how to read {part}, so I have run nothing."
    found = way_out(turn, plan, reading)
    entries = [] if found else background.watched(lambda: capabilities.catalogue(turn, plan.on), turn.check)
    with turn.writing() as writer:
        if found:
            found.ask(writer, opening)
        else:
            down = [f"The {e.agent.name} agent is not available. {e.trouble}" for e in entries if _is_down(e)]
            lines = [opening, *_why(turn, reading), *down, "Try other words, or ask what I can do.", _connect(turn)]
            turn.say(writer, escape(" ".join(lines)))
            capabilities.suggest(turn, writer, _in_use(turn, plan, entries), MOST_OFFERED)
        turn.reply(writer, "needs_input", unread=True)


def way_out(turn: Turn, plan: Plan, reading: Reading) -> WayOut | None:
    """The readings that have every word, or else the nearest tool's form."""
    if chosen := _offers(turn, reading):
        again = Action(message=plan.message, on=plan.on, edited=reading.edited if reading.whole else None)
        options = [
            (Option(label=candidate.proposal.says), again.model_copy(update={"steps": [*reading.steps, step]}))
            for candidate, step in chosen
        ]
        doubts = dict.fromkeys(candidate.proposal.doubt for candidate, _ in chosen)
        closing = "Is this what you want?" if len(options) == 1 else "Is it one of these?"
        return WayOut([*reading.remarks, *list(doubts)[:2], closing], options)
    if aside := background.watched(lambda: _without_background(turn, plan), turn.check):
        return aside
    if form := background.watched(lambda: _nearest_form(turn, plan, reading), turn.check):
        advice = "This form is the nearest that I have: check it, and fill in the rest."
        return WayOut([*_why(turn, reading), advice, _connect(turn)], [form])
    return None


def _without_background(turn: Turn, plan: Plan) -> WayOut | None:
    """The request alone, where it stands beside sentences that ask nothing. They may still matter, so the user says."""
    request, told = clauses.apart_from_background(plan.message)
    reading = Reader(turn, plan.on, strict=False).read(request) if request and told else None
    if reading is None:
        return None
    ways = [reading.steps] if reading.stuck_at is None else [[*reading.steps, s] for _, s in _offers(turn, reading)]
    again = Action(message=request, on=plan.on, edited=reading.edited if reading.whole else None)
    options = [
        (Option(label="; ".join(step.task for step in steps)), again.model_copy(update={"steps": steps}))
        for steps in ways
    ]
    return WayOut([f"If “{told[:200]}” is only background, I can answer the rest."], options) if options else None


def _is_down(entry: Entry) -> bool:
    return bool(entry.trouble and entry.agent.tools)


def _connect(turn: Turn) -> str:
    return "" if turn.desk.models else _CONNECT


def _why(turn: Turn, reading: Reading) -> list[str]:
    left = next((candidate.unread for candidate, _ in reading.options if _is_related(turn, candidate)), [])
    return reading.remarks or ([f"I could not place {listed([f'“{word}”' for word in left])}."] if left else [])


def _offers(turn: Turn, reading: Reading) -> list[tuple[Candidate, Step]]:
    """A reading that leaves a word out answers another question, so it is never offered."""
    return [(each, step) for each, step in reading.options if each.complete and _is_related(turn, each)][:MOST_OFFERED]


def _is_related(turn: Turn, candidate: Candidate) -> bool:
    """Away from the data in use, a reading must know more of the words than it guesses or leaves out."""
    proposal, state = candidate.proposal, turn.state
    if candidate.agent in (state.subject, state.latest) or (candidate.complete and not proposal.fallback):
        return True
    if turn.files and proposal.settled and not proposal.fallback:
        return True
    if proposal.fallback or proposal.form:
        return not state.subject or candidate.score >= _PLAINLY_NEAR
    return len(candidate.unread) <= len(proposal.read) + len(proposal.masks)


def _in_use(turn: Turn, plan: Plan, entries: list[Entry]) -> list[Entry]:
    subject = turn.state.calls.get(turn.state.subject)
    name = plan.on or (subject and subject.on)
    return [replace(e, offers=own) for e in entries if (own := [o for o in e.offers if o.name == name])] or entries


def _nearest_form(turn: Turn, plan: Plan, reading: Reading) -> tuple[Option, Action] | None:
    agents, action = turn.desk.roster.agents, Action(message=plan.message, on=plan.on, steps=list(reading.steps))
    related = {candidate.agent: (candidate, step) for candidate, step in reading.options[::-1]}
    nearest = [candidate.agent for candidate, _ in reading.options if _is_related(turn, candidate)]
    # Whoever has the data in use is asked first, since the words may be a follow-up.
    in_use = [call.agent for call in turn.state.open_to_edits()]
    own = [name for name in nearest if name in in_use]
    # A tool that takes any text is near every message, so it gives way to an agent that knows the things in it.
    far = {name: related[name][0].proposal for name in nearest if related[name][0].score < _PLAINLY_NEAR}
    loose = [name for name, proposal in far.items() if proposal.form or proposal.fallback]
    for name in [*(each for each in dict.fromkeys([*own, *nearest, *in_use, *agents]) if each not in loose), *loose]:
        agent = agents.get(name)
        if agent and agent._form and not turn.desk.roster.trouble(name):
            clause = Clause(reading.stuck_at or "", files=turn.files, follows=bool(reading.steps))
            if form := agent._form(turn.context(name, plan.on), clause):
                action.form = Filling(agent=name, kept=dict(form.kept))
                return Option(label=form.title, form=form.schema(), values=form.values()), action
        elif agent and name in nearest and related[name][0].proposal.tool in agent._taught:
            candidate, step = related[name]
            tool, arguments = agent.tools[candidate.proposal.tool], candidate.proposal.arguments
            action.steps.append(step)
            return asking.form(f"{headline_of(tool)} (fill in a form)", tool.schema(), arguments), action
    return None


def filled(turn: Turn, action: Action, filling: Filling, schema: dict[str, Any], values: dict[str, Any]) -> Step:
    """The step that an agent makes of its form. Bad values are refused, which leaves the form open."""
    from jsonschema import Draft202012Validator

    given = {name: value for name, value in values.items() if value not in (None, "", [])}
    for fault in Draft202012Validator(schema).iter_errors(given):
        label = schema["properties"][fault.path[0]]["title"] if fault.path else "The form"
        raise BadArguments(f"{label}: {fault.message[:300]}.")
    agent = turn.desk.roster.agents.get(filling.agent)
    if agent is None or (compose := agent._filled) is None:
        raise BadArguments(f"The {filling.agent} agent no longer takes this form. Ask again.")
    made = background.watched(lambda: compose(turn.context(agent.name, action.on), filling.kept, given), turn.check)
    call = Call(tool=made.tool, arguments=made.arguments, read_by="user", says=made.says, notes=list(made.notes))
    name = f"step{len(action.steps) + 1}"
    return Step(name=name, agent=agent.name, task=made.says, call=call, yields=list(made.yields))


def parameters(turn: Turn, name: str, values: Mapping[str, str]) -> None:
    """Ask for the values that a workflow still lacks."""
    flow = turn.config.workflows[name]
    lacking = workflows.missing(flow, values)
    how = f"run {name} with {', '.join(f'{key}=…' for key in lacking)}"
    text = f"{name} needs {' and '.join(lacking)}. Fill in the form, or say “{how}”."
    with turn.writing() as writer:
        asking.ask(writer, SUPERVISOR, text, [(workflows.form(name, flow, values), Action(workflow=name))])
        turn.reply(writer, "needs_input")
