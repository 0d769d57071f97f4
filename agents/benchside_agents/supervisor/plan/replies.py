"""Applies a turn that answers something: a yes, a no, a choice, or the end of a run.

This is the only code that approves anything, and it reads nothing but the user's own frames. So no model, and no text
in data or in a tool's result, can approve a plan.
"""

import re
from typing import Any, Literal

from benchside import Problem, escape
from benchside.errors import BadArguments
from benchside.platform import jobs
from benchside.platform.protocol.cards import ApprovalCard, Option, QuestionCard
from benchside.platform.protocol.frames import Choose, Decide, Message
from benchside.platform.state import LastCall
from benchside.platform.store import asking, plans, turns
from benchside.platform.store.asking import Action, Stored
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import Call, Plan, Step
from benchside.platform.store.turns import JobEnded
from benchside.reader import edits, grammar, words
from benchside.reader.clause import Clause
from benchside.reader.examples import describe
from benchside_agents.supervisor import background, workflows
from benchside_agents.supervisor.plan import approval
from benchside_agents.supervisor.reader import clarifying
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.step import calling
from benchside_agents.supervisor.step.running import StepRun
from benchside_agents.supervisor.turn import Turn

Decision = Literal["approve", "refuse", "change"]
_NOD = re.compile(r"ok(?:ay)?(?: thanks| thank you)?")


def apply(turn: Turn) -> str | None:
    """The id of the plan that the turn carries on, or None if it needs a new one."""
    request = turn.open.request
    if turn.open.reading or (
        isinstance(request, Message) and (len(request.text) > 500 or request.uploads or request.call)
    ):
        return None
    if isinstance(request, Message) and not turn.open.prompted and _verdict(request.text) is None:
        turn.check()
        return None
    with turn.writing() as writer:
        if isinstance(request, JobEnded):
            return _job_ended(turn, writer, request.job)
        turn.check()
        if isinstance(request, Decide):
            return _decide(turn, writer, asking.get(writer.tx, request.approval), request.decision, request.parameters)
        if isinstance(request, Choose):
            return _choose(turn, writer, asking.get(writer.tx, request.question), request.option, request.values)
        return _typed(turn, writer, request.text)


def _said(text: str) -> str:
    return " ".join(re.findall(r"[\w']+", text.casefold().replace("’", "'")))


def _verdict(text: str) -> Decision | None:
    said = "" if "?" in text else _said(text)
    return "approve" if grammar.YES.fullmatch(said) else "refuse" if grammar.NO.fullmatch(said) else None


def _typed(turn: Turn, writer: Writer, text: str) -> str | None:
    """A typed answer counts only for a card that had been shown when it was sent."""
    said, verdict = _said(text), _verdict(text)
    fresh, decided = asking.just_before(writer, turn.open.seq)
    question = next((p for p in reversed(fresh) if isinstance(p.body.card, QuestionCard)), None)
    if question and isinstance(card := question.body.card, QuestionCard):
        for number, option in enumerate(card.options):
            by_name = text.strip().rstrip(".").casefold() in (str(number + 1), option.label.rstrip(".").casefold())
            if by_name or (verdict == "approve" and len(card.options) == 1):
                return _choose(turn, writer, question, number, {})
        if question.body.plan and len(named := [n for n, each in enumerate(card.options) if _names(text, each)]) == 1:
            return _choose(turn, writer, question, named[0], {})
        if verdict or said.isdecimal():
            how = "Pick one of the options by its number, or ask" if card.options and verdict != "refuse" else "Ask"
            return None if not card.options and turn.desk.models else turn.reply(writer, "needs_input", f"{how} again.")
    if verdict is None:
        return None
    waiting = [p for p in asking.unanswered(writer.tx, writer.thread) if isinstance(p.body.card, ApprovalCard)]
    if said.startswith("cancel") and not waiting and _can_cancel(turn, writer):
        return None
    seen = [p for p in waiting if p.seq < turn.open.seq]
    # An older card is not meant by a repeat, by an answer that crossed with a new card, or by a nod to something else.
    crossed = asking.any_after(writer, turn.open.seq)
    meant = [p for p in fresh if p in seen] or ([] if decided or crossed or _NOD.fullmatch(said) else seen)
    if len(meant) == 1:
        return _decide(turn, writer, meant[0], verdict, {})
    if decided:
        turn.say(writer, _already(decided[-1]))
    if not waiting:
        return turn.reply(writer, "answered", "" if decided else "Nothing is waiting for your approval.")
    options = [
        (Option(label=f"{verdict.capitalize()}: {card.summary}"), Action(**{verdict: card.id}))
        for card in (p.body.card for p in waiting[-10:])
        if isinstance(card, ApprovalCard)
    ]
    asking.ask(writer, SUPERVISOR, f"Which waiting plan do you want to {verdict}?", options)
    return turn.reply(writer, "needs_input")


def _names(text: str, option: Option) -> bool:
    """Whether a tool's option has every word of an answer such as "day first" or "the gene"."""
    clause = Clause(edits.follow_up(text).rest)
    typed = {word.stem for at, word in enumerate(clause.words) if not clause.is_filler(at)} - {"one"}
    return bool(typed) and not option.form and typed <= set(words.stems(option.label)) and "?" not in text


def _can_cancel(turn: Turn, writer: Writer) -> bool:
    """Whether a run is going on whose agent has a tool to cancel it."""
    agents = filter(None, map(turn.desk.roster.agents.get, jobs.busy_agents(writer)))
    return any(tool.startswith("cancel") for agent in agents for tool in agent.tools)


def _already(stored: Stored) -> str:
    card = stored.body.card
    if isinstance(card, QuestionCard):
        return "That question has been dealt with already."
    return f"That plan was already {card.state}, so nothing more was done: {escape(card.summary)}"


def _decide(turn: Turn, writer: Writer, stored: Stored, decision: Decision, changes: dict[str, Any]) -> str:
    prompt, card = stored.body, stored.body.card
    if stored.answered_by or prompt.plan is None or not isinstance(card, ApprovalCard):
        return turn.reply(writer, "answered", _already(stored))
    if decision != "change" and changes and {**card.parameters, **changes} != card.parameters:
        raise BadArguments("These are not the parameters that were shown. Send `change` to get a plan with them.")
    plan = plans.load(writer.tx, prompt.plan)
    steps = [plan.step(prompt.step)] if prompt.step else [step for step in plan.steps if step.state == "pending"]
    if decision == "change" and (unknown := changes.keys() - {step.name for step in steps}) and not prompt.step:
        raise BadArguments(f"The plan has no step named {min(unknown)[:100]}.")
    for step in steps:
        if decision == "refuse":
            step.state, step.reason = "skipped", "you said no"
        elif prompt.step:
            step.state, step.approved = "pending", decision == "approve"
        if decision == "change":
            _change(turn, step, changes if prompt.step else changes.get(step.name, {}))
    if decision == "change" and changes and prompt.step:
        _try_preview(turn, plan, steps[0])
    card.state = "approved" if decision == "approve" else "refused" if decision == "refuse" else "changed"
    asking.close(writer, prompt)
    plan.held = plan.held and decision == "change"
    if decision == "refuse":
        turn.say(writer, "That will not be run.")
    plans.show(writer, plan)
    if plan.held:
        approval.hold(writer, plan)
    return plan.id


def revise(turn: Turn, old: LastCall, new: Step) -> bool:
    """Put a changed call in the place of one that waits for an approval or an answer, so that its plan goes on."""
    if old.outcome not in ("waiting", "asked") or new.agent != old.agent:
        return False
    with turn.writing() as writer:
        prompts = (stored.body for stored in asking.unanswered(writer.tx, writer.thread))
        if (prompt := next((p for p in prompts if (p.plan, p.step) == (old.plan, old.step)), None)) is None:
            return False
        plan = plans.load(writer.tx, old.plan)
        step = plan.step(old.step)
        if step.parked:
            return False
        step.call, step.task, step.state, step.approved = new.call, new.task, "pending", False
        _try_preview(turn, plan, step)
        if isinstance(prompt.card, ApprovalCard):
            prompt.card.state = "changed"
        asking.close(writer, prompt)
        plans.show(writer, plan)
    turn.revised = plan.id
    return True


def _change(turn: Turn, step: Step, changes: Any) -> None:
    """Bad changes are refused here, which leaves the card open."""
    if not changes:
        return
    agent = turn.desk.roster.agents.get(step.agent)
    if step.call is None and isinstance(changes, str):
        step.task = changes
    elif step.call and agent and step.call.tool in agent.tools and isinstance(changes, dict):
        tool, arguments = agent.tools[step.call.tool], {**step.call.arguments, **changes}
        tool.check(arguments)
        if arguments != step.call.arguments:
            step.call = Call(tool=tool.name, arguments=arguments, read_by="user", says=describe(tool, arguments))
            step.task = step.call.says
    else:
        raise BadArguments(f"The step {step.name} cannot be changed in that way.")


def _try_preview(turn: Turn, plan: Plan, step: Step) -> None:
    """Changes that fit the tool's types may still be refused by its agent, and that too must leave the card open."""
    if call := step.call:
        run = StepRun(turn, plan, step, turn.desk.roster.agents[step.agent])
        try:
            background.watched(
                lambda: turn.desk.roster.trouble(step.agent) or calling.preview_of(run, call), turn.check
            )
        finally:
            run.stop.set()


def _choose(turn: Turn, writer: Writer, stored: Stored, number: int, values: dict[str, Any]) -> str | None:
    prompt, card = stored.body, stored.body.card
    if stored.answered_by or not isinstance(card, QuestionCard):
        return turn.reply(writer, "answered", _already(stored))
    option, action = card.options[number], prompt.actions[number]
    if unknown := values.keys() - (option.form or {}).get("properties", {}).keys():
        raise BadArguments(f"That option has no field named {min(unknown)[:100]}.")
    values = {**option.values, **values}
    card.chosen = number
    asking.close(writer, prompt)
    if key := action.approve or action.refuse:
        return _decide(turn, writer, asking.get(writer.tx, key), "approve" if action.approve else "refuse", {})
    if action.workflow:
        steps = workflows.steps(turn.desk, action.workflow, values, "user")
        return approval.adopt(turn, writer, plans.Plan(id=turn.key("plan"), message=option.label, steps=steps))
    if prompt.plan and prompt.step:
        plan = plans.load(writer.tx, prompt.plan)
        step = plan.step(prompt.step)
        _change(turn, step, {**(action.arguments or {}), **values})
        step.state, step.approved = "pending", step.approved and step.parked is not None
        plans.show(writer, plan)
        return plan.id
    if action.form:
        action.steps.append(clarifying.filled(turn, action, action.form, option.form or {}, values))
    elif action.steps and (call := action.steps[-1].call):
        call.read_by = "user"
        if option.form:
            turn.desk.roster.agents[action.steps[-1].agent].tools[call.tool].check(values)
            _change(turn, action.steps[-1], values)
    # Reading may take long, so it is left to the graph, which finds the choice on the turn.
    turns.set_reading(writer, action)
    turn.open.reading = action.model_dump()
    return None


def _job_ended(turn: Turn, writer: Writer, job_id: str) -> str:
    job = jobs.find(turn.db, job_id)
    plan = plans.load(writer.tx, job.plan) if job else None
    step = plan.step(job.step) if plan and job else None
    if not (job and plan and step and step.parked and step.parked.job == job.id and step.state == "waiting"):
        return turn.reply(writer, "answered")
    if job.event.state == "COMPLETE":
        step.state, step.parked.complete = "pending", True
    elif job.event.state == "CANCELED":
        step.state, step.reason = "cancelled", "its run was cancelled"
        turn.say(writer, f"The run was cancelled: {escape(job.title)}")
    else:
        step.state, step.reason = "failed", job.event.message or "its run failed, and gave no reason"
        turn.complain(writer, Problem(f"The run failed: {job.title}. {job.event.message}".strip()), job.agent)
    plans.show(writer, plan)
    return plan.id
