"""The tool that says where a result came from."""

import json
import re

from benchside import Answer, Context, NotFound, Ref, escape, thread

_SHOWN_VALUES = 12
_READERS = {"local": "without a model", "model": "by the model", "user": "as you chose"}


def latest(ctx: Context) -> Ref:
    if (table := thread.latest_table(ctx)) is None:
        raise NotFound("This thread has no result yet.")
    return table


def explain(ctx: Context, table: Ref | None = None) -> Answer:
    """Explain how a result was got. It gives its reading, source and query, and runs none; null means the latest."""
    result = table or latest(ctx)
    card = ctx.artifact(result)
    lines = [f"**{card.label}** ({escape(card.title)}) came from the {card.agent} agent."]
    if reading := thread.reading(ctx, result):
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


def _shown(value: object) -> str:
    if isinstance(value, list) and len(value) > _SHOWN_VALUES:
        return f"{_shown(value[:_SHOWN_VALUES])} and {len(value) - _SHOWN_VALUES:,} more"
    return json.dumps(value, ensure_ascii=False)[:1000]
