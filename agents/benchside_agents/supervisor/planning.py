"""Turns a message into a stored plan, or into a direct reply: the local reader first, then the model or the user."""

import logging

from benchside import escape, ids
from benchside.errors import BadRequest, ModelFailed, NotFound
from benchside.protocol.cards import ApprovalCard, Option, ProgressCard
from benchside.protocol.frames import Message
from benchside.reader.choose import Candidate
from benchside.store import sources
from benchside.store.log import Writer
from benchside_agents.supervisor import asking, background, capabilities, dispatching, history, planner, workflows
from benchside_agents.supervisor import plan as plans
from benchside_agents.supervisor.asking import Action, Prompt
from benchside_agents.supervisor.plan import Plan, Step
from benchside_agents.supervisor.reading import Reader, Reading
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn

logger = logging.getLogger(__name__)


def make(turn: Turn) -> bool:
    """Store the turn's plan, and return whether it has steps."""
    request = turn.open.request
    if isinstance(request, Message) and not turn.open.reading:
        asked, forced = Action(message=request.text, on=request.on), request.reader == "model"
    else:
        asked, forced = Action.model_validate(turn.open.reading), False
    plan = Plan(id=turn.key("plan"), message=asked.message or "", on=asked.on)
    _check_pick(turn, plan.on)
    if forced and not turn.desk.models:
        raise BadRequest("No model is connected. Set OPENAI_API_KEY, or OPENAI_BASE_URL and BENCHSIDE_MODEL.")
    if not forced and (small := capabilities.classify(plan.message)):
        return _chat(turn, plan, small == "about")
    if not forced and (flow := workflows.named_in(turn.config, plan.message)):
        return _workflow(turn, plan, *flow)
    reader = Reader(turn, plan.on, strict=bool(turn.desk.models) and not asked.steps)
    reading = background.watched(lambda: reader.read(plan.message, asked.steps), turn.check)
    if reading.stuck_at is None and not forced:
        return _start(turn, plan, reading.steps)
    if not reader.strict:
        return _ask(turn, plan, reading)
    try:
        return _by_model(turn, plan, reading, forced)
    except ModelFailed as failure:
        if not reading.options:
            raise
        with turn.writing() as writer:
            turn.complain(writer, failure)
            _offer(turn, writer, plan, reading, "Without the model, I can do one of these.")
            turn.reply(writer, "failed")
        return False


def _check_pick(turn: Turn, on: str | None) -> None:
    names = [source.name for source in sources.visible(turn.db, turn.open.owner)] if on else []
    if on and on.casefold() not in map(str.casefold, names):
        raise NotFound(f"There is no graph or atlas named {on}. There are: {', '.join(names) or 'none'}.")


def _start(turn: Turn, plan: Plan, steps: list[Step]) -> bool:
    plan.steps = steps
    with turn.writing() as writer:
        adopt(turn, writer, plan)
    return True


def adopt(turn: Turn, writer: Writer, plan: Plan) -> str:
    plans.check(plan.steps, list(turn.desk.roster.agents))
    # A lone step that writes or computes shows its own, fuller plan.
    call = plan.steps[0].call if len(plan.steps) == 1 else None
    tool = turn.desk.roster.agents[plan.steps[0].agent].tools.get(call.tool) if call else None
    plan.held = turn.open.show_plans and not (tool and tool.effect != "read")
    plans.show(writer, plan)
    if plan.held:
        hold(writer, plan)
    return plan.id


def hold(writer: Writer, plan: Plan) -> None:
    """Show the whole plan for approval. That never approves a step's write or compute: those still ask."""
    waiting = [step for step in plan.steps if step.state == "pending"]
    card = ApprovalCard(
        id=ids.derive(plan.id, "approval", writer.lock()),
        agent=SUPERVISOR,
        summary=waiting[0].task if len(waiting) == 1 else f"Carry out these {len(waiting)} steps",
        details={f"{step.name} ({step.agent})": step.task for step in waiting},
        parameters={step.name: step.call.arguments if step.call else step.task for step in waiting},
    )
    asking.put(writer, Prompt(card=card, plan=plan.id))


def _chat(turn: Turn, plan: Plan, about: bool) -> bool:
    entries = background.watched(lambda: capabilities.catalogue(turn, plan.on), turn.check) if about else []
    with turn.writing() as writer:
        turn.reply(writer, "answered", capabilities.describe(turn, entries) if about else "I am here when you need me.")
        capabilities.suggest(turn, writer, entries)
    return False


def _workflow(turn: Turn, plan: Plan, name: str, values: dict[str, str]) -> bool:
    flow = turn.config.workflows[name]
    if not (lacking := workflows.missing(flow, values)) or values.keys() - flow.parameters.keys():
        return _start(turn, plan, workflows.steps(turn.desk, name, values, "local"))
    how = f"run {name} with {', '.join(f'{key}=…' for key in lacking)}"
    with turn.writing() as writer:
        text = f"{name} needs {' and '.join(lacking)}. Fill in the form, or say “{how}”."
        asking.ask(writer, SUPERVISOR, text, [(workflows.form(name, flow, values), Action(workflow=name))])
        turn.reply(writer, "needs_input")
    return False


def _by_model(turn: Turn, plan: Plan, reading: Reading, forced: bool) -> bool:
    candidates = [candidate for candidate, _ in reading.options]
    complete = [candidate for candidate in candidates if candidate.complete]
    plan.by_model = True
    if reading.whole and len(complete) == 1 and not complete[0].proposal.doubt and not forced:
        # One reading has every word, and only a loose match kept it from running, so there is nothing to plan.
        steps, replaces = [Step(name="answer", agent=complete[0].agent, task=plan.message)], None
    else:
        with turn.writing() as writer:
            writer.show(ProgressCard(id=turn.key("progress"), agent=SUPERVISOR, text="Planning"))
        decision, steps = planner.decide(turn, plan.message, plan.on)
        replaces = decision.replaces
        if decision.kind == "approval":
            return _confirm(turn)
        if decision.kind in ("capabilities", "small_talk"):
            return _chat(turn, plan, decision.kind == "capabilities")
        if decision.kind == "workflow":
            plan.by_model = False
            if not steps:
                return _workflow(turn, plan, decision.text, {p.name: p.value for p in decision.parameters})
        if not steps:
            return _relay(turn, plan, decision)
    if len(steps) == 1 and reading.whole and not turn.config.private_rows:
        steps[0].grounding = planner.grounding([c for c in candidates if c.agent == steps[0].agent])
    plan.steps = steps
    with turn.writing() as writer:
        if replaces:
            _supersede(writer, replaces)
        adopt(turn, writer, plan)
    return True


def _confirm(turn: Turn) -> bool:
    """The model thinks that this was a yes or a no. That is never enough, so the user is asked."""
    with turn.writing() as writer:
        options = []
        for card, _ in history.waiting(writer.tx, writer.thread):
            options.append((Option(label=f"Approve: {card.summary}"), Action(approve=card.id)))
            options.append((Option(label=f"Refuse: {card.summary}"), Action(refuse=card.id)))
        if options:
            asking.ask(writer, SUPERVISOR, "Only you can approve a plan, so please confirm.", options)
        turn.reply(writer, "needs_input", "" if options else "Nothing is waiting for your approval.")
    return False


def _supersede(writer: Writer, number: int) -> None:
    """Withdraw the waiting plan that the user has changed in words, so that a later yes cannot run it."""
    for card, old in history.waiting(writer.tx, writer.thread)[max(number, 1) - 1 : max(number, 0)]:
        if any(step.state == "waiting" for step in old.steps):
            return
        for step in old.steps:
            step.state = "skipped" if step.state in plans.OPEN else step.state
        card.state, old.held, old.ended = "changed", False, True
        asking.close(writer, asking.get(writer.tx, card.id).body.model_copy(update={"card": card}))
        asking.withdraw(writer, old)
        plans.show(writer, old)


def _relay(turn: Turn, plan: Plan, decision: planner.Decision) -> bool:
    with turn.writing() as writer:
        if decision.kind == "ask":
            options = [(Option(label=text), Action(message=text, on=plan.on)) for text in decision.options[:6]]
            asking.ask(writer, SUPERVISOR, decision.text or "What do you mean?", options)
        else:
            turn.say(writer, f"No agent here can do that. {escape(decision.text)}".strip())
        turn.reply(writer, "needs_input")
    return False


def _ask(turn: Turn, plan: Plan, reading: Reading) -> bool:
    entries = [] if reading.options else background.watched(lambda: capabilities.catalogue(turn, plan.on), turn.check)
    part = "that" if reading.whole else f"“{reading.stuck_at}”"
    with turn.writing() as writer:
        if reading.options:
            _offer(turn, writer, plan, reading, f"I am not sure how to read {part}, so I have run nothing.")
        else:
            down = [
                f"The {e.agent.name} agent is not available. {e.trouble}"
                for e in entries
                if e.trouble and e.agent.tools
            ]
            lines = [f"No agent here could read {part}, so I have run nothing.", *reading.remarks, *down]
            turn.say(writer, escape(" ".join([*lines, "Try other words, or ask what I can do."])))
            capabilities.suggest(turn, writer, entries)
        turn.reply(writer, "needs_input")
    return False


def _offer(turn: Turn, writer: Writer, plan: Plan, reading: Reading, opening: str) -> None:
    options = []
    for candidate, step in reading.options:
        proposal, option = candidate.proposal, Option(label=_label(candidate))
        if proposal.form:
            tool = turn.desk.roster.agents[candidate.agent].tools[proposal.tool]
            option = asking.form(option.label, tool, proposal.arguments)
        options.append((option, Action(message=plan.message, on=plan.on, steps=[*reading.steps, step])))
    doubts = dict.fromkeys(candidate.proposal.doubt for candidate, _ in reading.options if candidate.complete)
    closing = "Is this what you want?" if len(options) == 1 else "Is it one of these?"
    text = " ".join(filter(None, [opening, *reading.remarks, *list(doubts)[:2], closing]))
    asking.ask(writer, SUPERVISOR, text, options)


def _label(candidate: Candidate) -> str:
    left_out = f" (leaves out “{' '.join(candidate.unread[:12])}”)" if candidate.unread else ""
    return candidate.proposal.says + (" (fill in a form)" if candidate.proposal.form else left_out)


def review(turn: Turn, plan_id: str) -> None:
    """Let the model plan another round after a surprise. If it cannot, the plan goes on as it was."""
    plan = plans.load(turn.db, plan_id)
    surprises = dispatching.surprises(turn, plan)
    try:
        steps = planner.reconsider(turn, plan, surprises)
    except ModelFailed as failure:
        logger.warning("Could not plan again: %s", failure)
        steps = []
    plan.reviewed += [step.name for step in surprises]
    with turn.writing() as writer:
        if steps:
            for step in plan.steps:
                if step.state == "pending":
                    step.state, step.replaced = "skipped", True
                step.replaced |= step.state == "failed" and step in surprises
            plan.steps += steps
            plan.round, plan.held = plan.round + 1, turn.open.show_plans
            turn.say(writer, "That did not work out, so I have changed the plan.")
        plans.show(writer, plan)
        if plan.held:
            hold(writer, plan)
