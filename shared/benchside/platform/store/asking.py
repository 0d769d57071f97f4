"""Approvals and questions: cards that wait for the user, stored with what each answer would do."""

from collections.abc import Collection, Mapping, Sequence
from typing import Annotated, Any

from pydantic import BaseModel, Field

from benchside.platform import ids
from benchside.platform.protocol.cards import ApprovalCard, Option, QuestionCard
from benchside.platform.state import LastCall
from benchside.platform.store import plans
from benchside.platform.store.database import Connection, as_ordered_json
from benchside.platform.store.log import Writer
from benchside.platform.store.plans import OPEN, Plan, Step

MOST_WAITING = 5


class Filling(BaseModel):
    agent: str
    kept: dict[str, Any]


class Action(BaseModel):
    """What choosing an option does. Exactly one group of fields is set."""

    arguments: dict[str, Any] | None = None
    """Change these in the prompt's step, and call its tool again."""
    approve: str | None = None
    refuse: str | None = None
    workflow: str | None = None
    message: str | None = None
    """Read this message, taking `steps` as the reading of its first clauses."""
    steps: list[Step] = []
    on: str | None = None
    edited: LastCall | None = None
    """The call that the first of `steps` is a change to."""
    form: Filling | None = None
    """The values of the option's form make the step that follows `steps`."""


class Prompt(BaseModel):
    card: Annotated[ApprovalCard | QuestionCard, Field(discriminator="card")]
    plan: str | None = None
    step: str | None = None
    """An approval without one is for the whole plan."""
    actions: list[Action] = []


class Stored(BaseModel):
    body: Prompt
    turn: str
    seq: int
    answered_by: str | None


def put(writer: Writer, prompt: Prompt) -> None:
    seq = writer.show(prompt.card)
    writer.tx.execute(
        "INSERT INTO prompts (id, thread, kind, seq, turn, body) VALUES (%s, %s, %s, %s, %s, %s)",
        [prompt.card.id, writer.thread, prompt.card.card, seq, writer.turn, as_ordered_json(prompt)],
    )


def ask(
    writer: Writer,
    agent: str,
    text: str,
    options: Sequence[tuple[Option, Action]],
    plan: str | None = None,
    step: str | None = None,
) -> None:
    key = ids.derive(writer.thread, "question", writer.lock())
    card = QuestionCard(id=key, agent=agent, text=text, options=[option for option, _ in options])
    put(writer, Prompt(card=card, plan=plan, step=step, actions=[action for _, action in options]))


def form(label: str, schema: dict[str, Any], values: Mapping[str, Any], only: Collection[str] | None = None) -> Option:
    """An option that has the user fill in a tool's parameters, or only some of them."""
    if only is not None:
        schema = {**schema, "properties": {n: schema["properties"][n] for n in only}, "required": list(only)}
    return Option(label=label, form=schema, values={n: v for n, v in values.items() if n in schema["properties"]})


def get(tx: Connection, prompt: str) -> Stored:
    [row] = tx.execute("SELECT * FROM prompts WHERE id = %s", [prompt])
    return Stored.model_validate(row)


def unanswered(tx: Connection, thread: str) -> list[Stored]:
    """Open approvals, and open questions that a plan waits for, oldest first."""
    rows = tx.execute(
        """SELECT * FROM prompts WHERE thread = %s AND answered_by IS NULL AND body ->> 'plan' IS NOT NULL
           ORDER BY seq""",
        [thread],
    )
    return [Stored.model_validate(row) for row in rows]


def close(writer: Writer, prompt: Prompt) -> None:
    """Record and show the answer that has been set on the card."""
    if isinstance(prompt.card, QuestionCard):
        prompt.card.closed = True
    writer.show(prompt.card)
    writer.tx.execute(
        "UPDATE prompts SET answered_by = %s, body = %s WHERE id = %s",
        [writer.turn, as_ordered_json(prompt), prompt.card.id],
    )


def offer_result(writer: Writer, plan: Plan, step: Step) -> None:
    """Hours of compute are not thrown away because collecting them failed or was stopped. The caller saves the step."""
    step.state = "asked"
    text = "The run has ended, but its result has not been collected. It is kept, and the run need not be repeated."
    ask(writer, step.agent, text, [(Option(label="Collect the result"), Action())], plan.id, step.name)


def withdraw(writer: Writer, plan: Plan) -> None:
    """Close the plan's cards that nothing waits for any more."""
    for prompt in (stored.body for stored in unanswered(writer.tx, writer.thread) if stored.body.plan == plan.id):
        if not (plan.step(prompt.step).state in OPEN if prompt.step else plan.held):
            if isinstance(prompt.card, ApprovalCard):
                prompt.card.state = "refused"
            close(writer, prompt)


def waiting(tx: Connection, thread: str) -> list[tuple[ApprovalCard, Plan]]:
    """The latest approvals that are open, oldest first, each with its plan."""
    prompts = [stored.body for stored in unanswered(tx, thread)]
    found = [(p.card, p.plan) for p in prompts if isinstance(p.card, ApprovalCard) and p.plan]
    return [(card, plans.load(tx, plan)) for card, plan in found[-MOST_WAITING:]]


def just_before(writer: Writer, seq: int) -> tuple[list[Stored], list[Stored]]:
    """What was asked, and is still open, since the user last spoke; and what they last decided, if that was all."""
    rows = writer.tx.execute(
        """WITH last AS (SELECT id, seq FROM turns WHERE thread = %(thread)s AND seq < %(seq)s AND said <> ''
                         ORDER BY seq DESC LIMIT 1)
           SELECT p.*, p.answered_by = last.id AS decided FROM prompts p, last
           WHERE p.thread = %(thread)s AND p.seq < %(seq)s
             AND (p.answered_by IS NULL AND p.seq > last.seq OR p.answered_by = last.id AND p.kind = 'approval')
           ORDER BY p.seq""",
        {"thread": writer.thread, "seq": seq},
    ).fetchall()
    fresh = [Stored.model_validate(row) for row in rows if not row["decided"]]
    return fresh, [Stored.model_validate(row) for row in rows if row["decided"]]


def any_after(writer: Writer, seq: int) -> bool:
    return bool(writer.tx.execute("SELECT FROM prompts WHERE thread = %s AND seq > %s", [writer.thread, seq]).rowcount)
