"""Routes a message: to small talk or a workflow, else to the local reader, and then to the model or the user."""

from benchside.errors import BadRequest, ModelFailed, NotFound
from benchside.platform.protocol.frames import Message, ToolCall
from benchside.platform.store import sources
from benchside.reader.examples import describe
from benchside_agents.supervisor import background, capabilities, clarifying, deciding, pasted, workflows
from benchside_agents.supervisor.adopting import adopt
from benchside_agents.supervisor.asking import Action
from benchside_agents.supervisor.plan import Call, Plan, Step
from benchside_agents.supervisor.reading import Reader
from benchside_agents.supervisor.turn import Turn


def make(turn: Turn) -> bool:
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
    reader = Reader(turn, plan.on, strict=bool(turn.desk.models) and not asked.steps)
    reading = background.watched(lambda: reader.read(plan.message, asked.steps), turn.check)
    if reading.stuck_at is None and not forced:
        return _start(turn, plan, reading.steps)
    if not reader.strict:
        clarifying.unread(turn, plan, reading)
        return False
    try:
        return deciding.by_model(turn, plan, reading, forced=forced)
    except ModelFailed as failure:
        if not reading.options:
            raise
        with turn.writing() as writer:
            turn.complain(writer, failure)
            clarifying.offer(turn, writer, plan, reading, clarifying.WITHOUT_MODEL)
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
        adopt(turn, writer, plan)
    return True


def _workflow(turn: Turn, plan: Plan, name: str, values: dict[str, str]) -> bool:
    flow = turn.config.workflows[name]
    if workflows.missing(flow, values) and values.keys() <= flow.parameters.keys():
        clarifying.parameters(turn, name, values)
        return False
    return _start(turn, plan, workflows.steps(turn.desk, name, values, "local"))
