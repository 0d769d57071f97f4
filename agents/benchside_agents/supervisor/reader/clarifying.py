"""Asks the user what a message meant. Nothing runs until they answer."""

from collections.abc import Mapping
from dataclasses import replace

from benchside import Agent, escape
from benchside.platform.protocol.cards import Option
from benchside.platform.store import asking
from benchside.platform.store.asking import Action
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import Plan
from benchside.reader.choose import Candidate
from benchside.reader.clause import Clause
from benchside_agents.supervisor import background, capabilities, workflows
from benchside_agents.supervisor.reader.message import Reading
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn

WITHOUT_MODEL = "Without the model, I can do one of these."


def unread(turn: Turn, plan: Plan, reading: Reading) -> None:
    entries = [] if reading.options else background.watched(lambda: capabilities.catalogue(turn, plan.on), turn.check)
    picked = [replace(e, offers=own) for e in entries if (own := [o for o in e.offers if o.name == plan.on])]
    unplaced = [doubt for entry in picked for doubt in _unplaced(turn, plan, reading, entry.agent)]
    part = "that" if reading.whole else f"“{reading.stuck_at}”"
    with turn.writing() as writer:
        if reading.options:
            offer(turn, writer, plan, reading, f"I am not sure how to read {part}, so I have run nothing.")
        else:
            down = [
                f"The {e.agent.name} agent is not available. {e.trouble}"
                for e in entries
                if e.trouble and e.agent.tools
            ]
            lines = [f"No agent here could read {part}, so I have run nothing.", *reading.remarks, *unplaced, *down]
            turn.say(writer, escape(" ".join([*lines, "Try other words, or ask what I can do."])))
            capabilities.suggest(turn, writer, picked or entries)
        turn.reply(writer, "needs_input")


def _unplaced(turn: Turn, plan: Plan, reading: Reading, agent: Agent) -> list[str]:
    """Why the agent of the picked source read nothing, if it says."""
    if not agent._proposer or not reading.stuck_at or reading.remarks:
        return []
    proposals = agent._proposer(turn.context(agent.name, plan.on), Clause(reading.stuck_at))
    return [proposal.doubt for proposal in proposals if proposal.doubt and not proposal.read]


def offer(turn: Turn, writer: Writer, plan: Plan, reading: Reading, opening: str) -> None:
    options = []
    for candidate, step in reading.options:
        proposal, option = candidate.proposal, Option(label=_label(candidate))
        if proposal.form:
            tool = turn.desk.roster.agents[candidate.agent].tools[proposal.tool]
            option = asking.form(option.label, tool.schema(), proposal.arguments)
        options.append((option, Action(message=plan.message, on=plan.on, steps=[*reading.steps, step])))
    doubts = dict.fromkeys(candidate.proposal.doubt for candidate, _ in reading.options if candidate.complete)
    closing = "Is this what you want?" if len(options) == 1 else "Is it one of these?"
    text = " ".join(filter(None, [opening, *reading.remarks, *list(doubts)[:2], closing]))
    asking.ask(writer, SUPERVISOR, text, options)


def _label(candidate: Candidate) -> str:
    left_out = f" (leaves out “{' '.join(candidate.unread[:12])}”)" if candidate.unread else ""
    return candidate.proposal.says + (" (fill in a form)" if candidate.proposal.form else left_out)


def parameters(turn: Turn, name: str, values: Mapping[str, str]) -> None:
    """Ask for the values that a workflow still lacks."""
    flow = turn.config.workflows[name]
    lacking = workflows.missing(flow, values)
    how = f"run {name} with {', '.join(f'{key}=…' for key in lacking)}"
    text = f"{name} needs {' and '.join(lacking)}. Fill in the form, or say “{how}”."
    with turn.writing() as writer:
        asking.ask(writer, SUPERVISOR, text, [(workflows.form(name, flow, values), Action(workflow=name))])
        turn.reply(writer, "needs_input")
