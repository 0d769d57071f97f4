"""Asks the user what a message meant. Nothing runs until they answer."""

from collections.abc import Mapping
from dataclasses import replace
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
from benchside_agents.supervisor import background, capabilities, workflows
from benchside_agents.supervisor.capabilities import Entry
from benchside_agents.supervisor.reader.message import Reading
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn

WITHOUT_MODEL = "Without the model, I can do one of these."
MOST_OFFERED = 3
_PLAINLY_NEAR = 0.6
_CONNECT = (
    "A language model would read it as it stands. To connect one, start Benchside with OPENAI_API_KEY set, or with "
    "OPENAI_BASE_URL and BENCHSIDE_MODEL for a model of your own."
)


def unread(turn: Turn, plan: Plan, reading: Reading) -> None:
    """Offer the readings that have every word, or else the nearest tool's form, or else say what is here."""
    part = "that" if reading.whole else f"“{reading.stuck_at}”"
    opening = f"I am not sure how to read {part}, so I have run nothing."
    if offers(turn, reading):
        with turn.writing() as writer:
            offer(turn, writer, plan, reading, opening)
            turn.reply(writer, "needs_input")
        return
    nearest = background.watched(lambda: _nearest_form(turn, plan, reading), turn.check)
    entries = [] if nearest else background.watched(lambda: capabilities.catalogue(turn, plan.on), turn.check)
    left = next((candidate.unread for candidate, _ in reading.options if _is_related(turn, candidate)), [])
    lines = [opening, *(reading.remarks or [f"I could not place “{' '.join(left[:12])}”."] * bool(left))]
    by_model = [] if turn.desk.models else [_CONNECT]
    with turn.writing() as writer:
        if nearest:
            text = " ".join(
                [*lines, "This form is the nearest that I have: check it, and fill in the rest.", *by_model]
            )
            asking.ask(writer, SUPERVISOR, text, [nearest])
        else:
            down = [e for e in entries if e.trouble and e.agent.tools]
            lines += [f"The {entry.agent.name} agent is not available. {entry.trouble}" for entry in down]
            turn.say(writer, escape(" ".join([*lines, "Try other words, or ask what I can do.", *by_model])))
            capabilities.suggest(turn, writer, _in_use(turn, plan, entries), MOST_OFFERED)
        turn.reply(writer, "needs_input")


def offers(turn: Turn, reading: Reading) -> list[tuple[Candidate, Step]]:
    """A reading that leaves a word out answers another question, so it is never offered."""
    return [(each, step) for each, step in reading.options if each.complete and _is_related(turn, each)][:MOST_OFFERED]


def _is_related(turn: Turn, candidate: Candidate) -> bool:
    """Away from the data in use, a reading must know more of the words than it guesses or leaves out."""
    proposal, state = candidate.proposal, turn.state
    if candidate.agent in (state.subject, state.latest) or (candidate.complete and not proposal.fallback):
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
    for name in dict.fromkeys([*own, *nearest, *in_use, *agents]):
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


def offer(turn: Turn, writer: Writer, plan: Plan, reading: Reading, opening: str) -> None:
    chosen = offers(turn, reading)
    edited = reading.edited if reading.whole else None
    options = [
        (
            Option(label=candidate.proposal.says),
            Action(message=plan.message, on=plan.on, steps=[*reading.steps, step], edited=edited),
        )
        for candidate, step in chosen
    ]
    doubts = dict.fromkeys(candidate.proposal.doubt for candidate, _ in chosen)
    closing = "Is this what you want?" if len(options) == 1 else "Is it one of these?"
    text = " ".join(filter(None, [opening, *reading.remarks, *list(doubts)[:2], closing]))
    asking.ask(writer, SUPERVISOR, text, options)


def parameters(turn: Turn, name: str, values: Mapping[str, str]) -> None:
    """Ask for the values that a workflow still lacks."""
    flow = turn.config.workflows[name]
    lacking = workflows.missing(flow, values)
    how = f"run {name} with {', '.join(f'{key}=…' for key in lacking)}"
    text = f"{name} needs {' and '.join(lacking)}. Fill in the form, or say “{how}”."
    with turn.writing() as writer:
        asking.ask(writer, SUPERVISOR, text, [(workflows.form(name, flow, values), Action(workflow=name))])
        turn.reply(writer, "needs_input")
