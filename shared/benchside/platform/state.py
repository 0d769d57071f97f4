"""What a thread is about after a turn. It is small: calls and labels, never rows."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, Field

from benchside.platform.store.plans import Plan, Step

Outcome = Literal["answered", "waiting", "asked", "failed"]
_MOST_WAITING = 50
_OUTCOMES: Mapping[str, Outcome] = {"done": "answered", "approval": "waiting", "asked": "asked", "failed": "failed"}


class LastCall(BaseModel):
    """A call that a later message may go on from."""

    agent: str
    tool: str
    arguments: dict[str, Any]
    """With what the tool worked out, and with labels in place of the names of steps."""
    says: str = ""
    outcome: Outcome = "answered"
    """`waiting` for approval, or it `asked` a question."""
    on: str | None = None
    """The graph or atlas that it used."""
    about: Any = None
    """As the tool gave it to `ctx.remember`."""
    results: list[str] = []
    """The labels of its tables, charts and files."""
    plan: str = ""
    step: str = ""


class State(BaseModel):
    calls: dict[str, LastCall] = {}
    """Each agent's latest answer."""
    subject: str = ""
    """The agent whose latest answer "them" and "those" go on from. A chart or a report does not take that over."""
    latest: str = ""
    """The agent that answered last."""
    unanswered: LastCall | None = None
    """The thread's latest call, if it failed, asked a question or waits for approval."""
    waiting: dict[str, list[str]] = {}
    """The plans that have not ended, oldest first, each with its steps that have."""
    to_approve: LastCall | None = None
    missed: bool = False
    """The last request could not be read, so a follow-up may be to that, and not to the calls here."""
    before: int | None = Field(None, exclude=True)
    """For a retry or an edit: the number of the turn whose place it takes. No later result can be meant."""

    def open_to_edits(self) -> list[LastCall]:
        """The calls that a follow-up may change, the likeliest first."""
        found = [self.unanswered, self.calls.get(self.latest), self.to_approve, self.calls.get(self.subject)]
        return [call for at, call in enumerate(found) if call and call not in found[:at]]

    def after(self, plan: Plan) -> "State":
        """The state once a turn has taken this plan as far as it could."""
        state = self.model_copy(update={"calls": dict(self.calls), "waiting": dict(self.waiting)})
        state.missed = plan.unread or (self.missed and not plan.steps)
        taken = state.waiting.pop(plan.id, [])
        for name in ("unanswered", "to_approve"):
            if (open_call := getattr(state, name)) and open_call.plan == plan.id:
                setattr(state, name, None)
        for step in plan.steps:
            if step.name not in taken and (call := _call(plan, step)):
                state._note(call, lists=any(shown.lists for shown in step.shown))
        if plan.steps and not plan.ended:
            state.waiting[plan.id] = [step.name for step in plan.steps if step.state in ("done", "failed")]
        state.waiting = dict(list(state.waiting.items())[-_MOST_WAITING:])
        return state

    def _note(self, call: LastCall, *, lists: bool) -> None:
        self.unanswered = None if call.outcome == "answered" else call
        if call.outcome == "waiting":
            self.to_approve = call
        elif call.outcome == "answered":
            self.calls[call.agent], self.latest = call, call.agent
            if call.on or lists or not self.subject:
                self.subject = call.agent


def _call(plan: Plan, step: Step) -> LastCall | None:
    outcome = "asked" if step.dead_end else _OUTCOMES.get(step.state)
    shown = step.shown[-1] if step.shown and outcome == "answered" else None
    call = shown.call if shown else None if outcome == "answered" else step.call
    if outcome is None or call is None or step.replaced:
        return None
    return LastCall(
        agent=step.agent,
        tool=call.tool,
        arguments=call.arguments | call.worked_out,
        says=call.says[:500],
        outcome=outcome,
        on=call.on,
        about=call.about,
        results=shown.labels if shown else [],
        plan=plan.id,
        step=step.name,
    )
