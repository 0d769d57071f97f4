"""Carries out the model's decision on a message that the local reader did not take."""

from benchside import escape
from benchside.errors import TooLarge
from benchside.platform.protocol.cards import Option, ProgressCard
from benchside_agents.supervisor import adopting, asking, capabilities, clarifying, planner, tool_loop
from benchside_agents.supervisor.asking import Action
from benchside_agents.supervisor.plan import Plan, Step
from benchside_agents.supervisor.reading import Reading
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn

MOST_CHARACTERS = 10_000


def by_model(turn: Turn, plan: Plan, reading: Reading, *, forced: bool) -> bool:
    """Store the plan or a direct reply, and return whether there are steps."""
    if len(plan.message) > MOST_CHARACTERS:
        raise TooLarge(
            f"A model is given messages of up to {MOST_CHARACTERS:,} characters, and this one has "
            f"{len(plan.message):,}, so I have run nothing. Send it in parts, or refer to a result by its label."
        )
    candidates = [candidate for candidate, _ in reading.options]
    complete = [candidate for candidate in candidates if candidate.complete]
    plan.by_model, replaces = True, None
    if reading.whole and len(complete) == 1 and not complete[0].proposal.doubt and not forced:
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
        plan.steps[0].grounding = planner.grounding([c for c in candidates if c.agent == plan.steps[0].agent])
    with turn.writing() as writer:
        if replaces:
            adopting.supersede(writer, replaces)
        adopting.adopt(turn, writer, plan)
        if len(plan.steps) == 1 and not plan.held and not plan.steps[0].call:
            tool_loop.announce(turn, writer, plan.steps[0])
    return True


def _reply(turn: Turn, plan: Plan, decision: planner.Decision) -> None:
    if decision.kind == "approval":
        clarifying.confirm(turn)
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
