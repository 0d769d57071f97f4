"""The supervisor's graph: plan, then dispatch steps until none is left or all must wait.

Its state is a plan's id, and each plan has a checkpoint thread of its own. The steps are in Postgres, committed with
what they showed, so every node can run again after a crash. The nodes' names are stored in parked plans' checkpoints.
"""

from typing import NotRequired, TypedDict

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, Send, interrupt

from benchside.model import tracing
from benchside.platform.store import plans, turns
from benchside_agents.supervisor.checkpoints import FencedSaver
from benchside_agents.supervisor.model import specialist
from benchside_agents.supervisor.plan import conclusion, dispatching, routing
from benchside_agents.supervisor.step import calling, running
from benchside_agents.supervisor.turn import Turn


class State(TypedDict):
    plan: str
    planned: bool
    step: NotRequired[str]


def plan(state: State, runtime: Runtime[Turn]) -> Command[str]:
    """Give a new message its steps, by the local reader or the model, or answer it with none."""
    going = state["planned"] or routing.make_plan(runtime.context)
    return Command(goto="dispatch" if going else END)


def dispatch(state: State, runtime: Runtime[Turn]) -> Command[str]:
    """Send every step that is ready, all at once, or else move on."""
    move = dispatching.next_move(runtime.context, state["plan"])
    if move == "end":
        runtime.context.plan_is_over = True
        return Command(goto=END)
    if move != "wait":
        runtime.context.check_room()
    if isinstance(move, str):
        return Command(goto=move)
    return Command(goto=[Send("step", {**state, "step": name}) for name in move])


def step(state: State, runtime: Runtime[Turn]) -> None:
    running.run(runtime.context, state["plan"], state["step"], _reach_the_agent)


def _reach_the_agent(run: running.StepRun) -> None:
    """Collect the job that the step waited for, or make its call, or have the model choose the calls."""
    if run.step.parked:
        calling.resume(run)
    elif run.step.call:
        calling.call(run)
    else:
        specialist.drive(run)


def wait(state: State) -> None:
    """Parks the plan until an approval, an answer or the end of a run. The worker goes on to other turns."""
    interrupt(state["plan"])


def replan(state: State, runtime: Runtime[Turn]) -> None:
    dispatching.replan(runtime.context, state["plan"])


def conclude(state: State, runtime: Runtime[Turn]) -> None:
    conclusion.conclude(runtime.context, state["plan"])


_builder = StateGraph(State, context_schema=Turn)
_builder.add_node(plan, destinations=("dispatch", END))
_builder.add_node(dispatch, destinations=("step", "wait", "replan", "conclude", END))
_builder.add_node(step).add_node(wait).add_node(replan).add_node(conclude)
_builder.add_edge(START, "plan").add_edge("conclude", END)
_builder.add_edge("step", "dispatch").add_edge("wait", "dispatch").add_edge("replan", "dispatch")
GRAPH = _builder.compile(name="supervisor")


def run(turn: Turn, known: str | None) -> None:
    """Plan the turn or, given a stored plan, carry that on, until it ends or must wait."""
    if known and plans.load(turn.db, known).ended:
        return
    plan_id = known or turn.key("plan")
    graph = GRAPH.copy({"checkpointer": FencedSaver(turn, new=not known)})
    config = RunnableConfig(configurable={"thread_id": plan_id}, recursion_limit=1000, max_concurrency=plans.MOST_STEPS)
    parked = known and graph.get_state(config).interrupts
    start: Command[str] | State = Command(resume=turn.open.id) if parked else State(plan=plan_id, planned=bool(known))
    if trace := tracing.new_trace():
        turns.set_trace(turn.db, turn.open.id, trace)
    graph.invoke(start, {**config, "run_id": trace}, context=turn, durability="exit")
    if revised := turn.revised:
        turn.revised = None
        run(turn, revised)
