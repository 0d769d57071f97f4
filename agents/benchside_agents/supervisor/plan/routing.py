"""Routes a new message: to small talk or a workflow, else to the local reader, and then to the model or the user."""

from benchside import escape
from benchside.errors import BadRequest, ModelFailed, NotFound, TooLarge
from benchside.platform.protocol.cards import Option, ProgressCard
from benchside.platform.protocol.frames import Message, ToolCall
from benchside.platform.store import asking, sources
from benchside.platform.store.asking import Action
from benchside.platform.store.plans import Call, Plan, Step
from benchside.reader.examples import describe
from benchside_agents.supervisor import background, capabilities, workflows
from benchside_agents.supervisor.model import planner, specialist
from benchside_agents.supervisor.plan import approval, replies
from benchside_agents.supervisor.reader import clarifying, pasted
from benchside_agents.supervisor.reader.message import Reader, Reading
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn

MOST_FOR_A_MODEL = 10_000


def make_plan(turn: Turn) -> bool:
    """Store the turn's plan, and return whether it has steps."""
    request = turn.open.request
    if isinstance(request, Message) and not turn.open.reading:
        asked, forced = Action(message=request.text, on=request.on), request.reader == "model"
    else:
        asked, forced = Action.model_validate(turn.open.reading), False
    plan = Plan(id=turn.key("plan"), message=asked.message or "", on=asked.on)
    _check_pick(turn, plan.on)
    if isinstance(request, Message) and request.call:
        return _start(turn, plan, [_typed_call(turn, request.call, plan.message)])
    if forced and not turn.desk.models:
        raise BadRequest("No model is connected. Set OPENAI_API_KEY, or OPENAI_BASE_URL and BENCHSIDE_MODEL.")
    if not forced and not turn.files and (small := capabilities.classify(plan.message)):
        capabilities.answer(turn, plan.on, about=small == "about")
        return False
    if not forced and (flow := workflows.named_in(turn.config, plan.message)):
        return _workflow(turn, plan, *flow)
    plan.message = pasted.set_aside(turn, plan.message)
    if asked.edited and asked.steps and replies.revise(turn, asked.edited, asked.steps[0]):
        return False
    reader = Reader(turn, plan.on, strict=bool(turn.desk.models) and not asked.steps)
    reading = background.watched(lambda: reader.read(plan.message, asked.steps), turn.check)
    if reading.stuck_at is None and not forced:
        if reading.edited and len(reading.steps) == 1 and replies.revise(turn, reading.edited, reading.steps[0]):
            return False
        return _start(turn, plan, reading.steps)
    if not reader.strict:
        clarifying.unread(turn, plan, reading)
        return False
    try:
        return _by_model(turn, plan, reading, forced=forced)
    except ModelFailed as failure:
        if (way_out := clarifying.way_out(turn, plan, reading)) is None:
            raise
        with turn.writing() as writer:
            turn.complain(writer, failure)
            way_out.ask(writer, clarifying.WITHOUT_MODEL)
            turn.reply(writer, "failed")
        return False


def _check_pick(turn: Turn, on: str | None) -> None:
    names = [source.name for source in sources.visible(turn.db, turn.open.owner)] if on else []
    if on and on.casefold() not in map(str.casefold, names):
        raise NotFound(f"There is no graph or atlas named {on}. There are: {', '.join(names) or 'none'}.")


def _typed_call(turn: Turn, call: ToolCall, text: str) -> Step:
    agent = turn.desk.roster.agents.get(call.agent)
    if agent is None:
        raise NotFound(f"There is no agent named {call.agent}. There are: {', '.join(turn.desk.roster.agents)}.")
    if agent._refresh:
        agent._refresh(turn.context(agent.name), call.tool)
    # The user's text could say anything, so the reading is the call itself.
    tool = agent.tools.get(call.tool)
    says = describe(tool, call.arguments) if tool else call.tool
    made = Call(tool=call.tool, arguments=call.arguments, read_by="user", says=says[:1000])
    return Step(name="step1", agent=agent.name, task=text[:200], call=made, yields=list(tool.yields if tool else ()))


def _start(turn: Turn, plan: Plan, steps: list[Step]) -> bool:
    plan.steps = steps
    with turn.writing() as writer:
        approval.adopt(turn, writer, plan)
    return True


def _workflow(turn: Turn, plan: Plan, name: str, values: dict[str, str]) -> bool:
    flow = turn.config.workflows[name]
    if workflows.missing(flow, values) and values.keys() <= flow.parameters.keys():
        clarifying.parameters(turn, name, values)
        return False
    return _start(turn, plan, workflows.steps(turn.desk, name, values, "local"))


def _by_model(turn: Turn, plan: Plan, reading: Reading, *, forced: bool) -> bool:
    """Store the plan or a direct reply, and return whether there are steps."""
    if len(plan.message) > MOST_FOR_A_MODEL:
        raise TooLarge(
            f"A model is given messages of up to {MOST_FOR_A_MODEL:,} characters, and this one has "
            f"{len(plan.message):,}, so I have run nothing. Send it in parts, or refer to a result by its label."
        )
    candidates = [candidate for candidate, _ in reading.options]
    complete = [candidate for candidate in candidates if candidate.complete]
    plan.by_model, replaces = True, None
    # A follow-up needs the planner, which alone sees the thread and can withdraw a waiting plan.
    if reading.whole and len(complete) == 1 and not (complete[0].proposal.doubt or forced or reading.edited):
        # One reading has every word, and only a loose match kept it from running, so there is nothing to plan.
        plan.steps = [Step(name="answer", agent=complete[0].agent, task=plan.message)]
    else:
        with turn.writing() as writer:
            writer.show(ProgressCard(id=turn.key("progress"), agent=SUPERVISOR, text="Planning"))
        decision, plan.steps = planner.decide(turn, plan.message, plan.on)
        if not plan.steps:
            _reply(turn, plan, decision)
            return False
        plan.by_model, replaces = decision.kind != "workflow", decision.replaces
    if len(plan.steps) == 1 and reading.whole and not turn.config.private_rows:
        agent = turn.desk.roster.agents[plan.steps[0].agent]
        own = [c for c in candidates if c.agent == agent.name and agent.tools[c.proposal.tool].offered]
        plan.steps[0].grounding = planner.grounding(own)
    with turn.writing() as writer:
        if replaces:
            approval.supersede(writer, replaces)
        approval.adopt(turn, writer, plan)
        if len(plan.steps) == 1 and not plan.held and not plan.steps[0].call:
            specialist.announce(turn, writer, plan.steps[0])
    return True


def _reply(turn: Turn, plan: Plan, decision: planner.Decision) -> None:
    if decision.kind == "approval":
        approval.confirm(turn)
    elif decision.kind in ("capabilities", "small_talk"):
        capabilities.answer(turn, plan.on, about=decision.kind == "capabilities")
    elif decision.kind == "workflow":
        clarifying.parameters(turn, decision.text, {p.name: p.value for p in decision.parameters})
    elif decision.kind == "ask":
        options = [(Option(label=text), Action(message=text, on=plan.on)) for text in decision.options[:6]]
        with turn.writing() as writer:
            asking.ask(writer, SUPERVISOR, decision.text or "What do you mean?", options)
            turn.reply(writer, "needs_input")
    else:
        with turn.writing() as writer:
            turn.reply(writer, "needs_input", f"No agent here can do that. {escape(decision.text)}".strip())
