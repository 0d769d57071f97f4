"""Says where a result came from."""

import json
import re

from benchside import Answer, Context, Ref, escape
from benchside.errors import NotFound
from benchside.platform.protocol.cards import ArtifactCard, ReadingCard

_SHOWN_VALUES = 12
_READERS = {"local": "without a model", "model": "by the model", "user": "as you chose"}


def latest(ctx: Context) -> Ref:
    """The first table of the last turn in which another agent gave one."""
    row = ctx._platform.db.one(
        """SELECT number FROM artifacts a JOIN turns t ON t.id = a.turn
           WHERE a.thread = %s AND card ->> 'kind' <> 'file' AND card ->> 'agent' NOT IN (%s, 'user')
           ORDER BY t.seq DESC, number LIMIT 1""",
        [ctx.thread, ctx.agent],
    )
    if row is None:
        raise NotFound("This thread has no result yet.")
    return Ref(artifact=f"a{row['number']}")


def explain(ctx: Context, card: ArtifactCard) -> Answer:
    lines = [f"**{card.label}** ({escape(card.title)}) came from the {card.agent} agent."]
    if reading := _reading(ctx, card):
        how = _READERS[reading.read_by]
        lines.append(escape(" ".join([f"It was read, {how}, as: {reading.says.rstrip('.')}.", *reading.notes])))
    if source := card.source:
        version = f", version {source.version}" if source.version else ""
        lines.append(escape(f"Its source is {source.name}{version}. {source.credit}".strip()))
    if card.query is None:
        return Answer("\n\n".join([*lines, "It has no query."]), reading=f"Explain {card.label}")
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", card.query.text)), default=0))
    lines.append(f"{fence}\n{card.query.text}\n{fence}")
    lines.append(
        "\n".join(f"- {escape(name)}: {escape(_shown(value))}" for name, value in card.query.parameters.items())
    )
    return Answer("\n\n".join(filter(None, lines)), reading=f"Explain {card.label}")


def _reading(ctx: Context, card: ArtifactCard) -> ReadingCard | None:
    """An agent's reading is logged before the results that it led to."""
    row = ctx._platform.db.one(
        """SELECT event -> 'content' AS card FROM events
           WHERE thread = %(thread)s AND event ->> 'activityType' = 'reading'
             AND event -> 'content' ->> 'agent' = %(agent)s
             AND turn = (SELECT turn FROM artifacts WHERE id = %(id)s::uuid)
             AND seq < (SELECT min(seq) FROM events WHERE thread = %(thread)s AND event ->> 'messageId' = %(id)s::text)
           ORDER BY seq DESC LIMIT 1""",
        {"thread": ctx.thread, "agent": card.agent, "id": card.id},
    )
    return ReadingCard.model_validate(row["card"]) if row else None


def _shown(value: object) -> str:
    if isinstance(value, list) and len(value) > _SHOWN_VALUES:
        return f"{_shown(value[:_SHOWN_VALUES])} and {len(value) - _SHOWN_VALUES:,} more"
    return json.dumps(value, ensure_ascii=False)[:1000]
