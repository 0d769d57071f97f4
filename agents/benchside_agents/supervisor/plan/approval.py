"""Stores a new plan, and asks for its approval where the thread shows its plans."""

from benchside.platform import ids
from benchside.platform.protocol.cards import ApprovalCard, Option
from benchside.platform.store import asking, plans, threads
from benchside.platform.store.asking import Action, Prompt
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import Plan
from benchside_agents.supervisor.roster import SUPERVISOR
from benchside_agents.supervisor.turn import Turn


def adopt(turn: Turn, writer: Writer, plan: Plan) -> str:
    plans.check(plan.steps, list(turn.desk.roster.agents))
    # A lone step that writes or computes shows its own, fuller plan.
    call = plan.steps[0].call if len(plan.steps) == 1 else None
    tool = turn.desk.roster.agents[plan.steps[0].agent].tools.get(call.tool) if call else None
    plan.held = turn.open.show_plans and not (tool and tool.effect != "read")
    plans.show(writer, plan)
    if not turn.open.titled:
        threads.name_after(writer.tx, writer.thread, plan.message)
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


def supersede(writer: Writer, number: int) -> None:
    """Withdraw the waiting plan that the user has changed in words, so that a later yes cannot run it."""
    for card, old in asking.waiting(writer.tx, writer.thread)[max(number, 1) - 1 : max(number, 0)]:
        if any(step.state == "waiting" for step in old.steps):
            return
        for step in old.steps:
            step.state = "skipped" if step.state in plans.OPEN else step.state
        card.state, old.held, old.ended = "changed", False, True
        asking.close(writer, asking.get(writer.tx, card.id).body.model_copy(update={"card": card}))
        asking.withdraw(writer, old)
        plans.show(writer, old)


def confirm(turn: Turn) -> None:
    """The model thinks that this was a yes or a no. That is never enough, so the user is asked."""
    with turn.writing() as writer:
        options = []
        for card, _ in asking.waiting(writer.tx, writer.thread):
            options.append((Option(label=f"Approve: {card.summary}"), Action(approve=card.id)))
            options.append((Option(label=f"Refuse: {card.summary}"), Action(refuse=card.id)))
        if options:
            asking.ask(writer, SUPERVISOR, "Only you can approve or refuse a plan, so please confirm.", options)
        turn.reply(writer, "needs_input", "" if options else "Nothing is waiting for your approval.")
