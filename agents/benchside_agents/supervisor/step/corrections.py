"""Lays a call out as the values that a user can change, so that a front end can offer to correct a reading."""

import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from benchside import Context, Ref
from benchside.platform.protocol.cards import Alternative, Correctable, Slot
from benchside.reader.words import spell_out
from benchside.sdk.tool import Tool

MOST_CHARACTERS = 20_000
MOST_SLOTS = 40
MOST_ALTERNATIVES = 6
# Longer lists are data, and longer text is a query, which has an editor of its own.
_LONGEST_LIST = 12
_LONGEST_TEXT = 200

Path = list[str | int]


def of(
    ctx: Context, tool: Tool, given: Mapping[str, Any], alternatives: Mapping[str, Mapping[str, Any]]
) -> Correctable | None:
    """None for a tool that acts, since its approval card is where it is changed."""
    if tool.effect != "read" or len(json.dumps(given, default=str)) > MOST_CHARACTERS:
        return None
    call = tool.parameters.model_validate(given)
    arguments = lasting(ctx, call.model_dump(mode="json", exclude_unset=True))
    slots = _slots(call, arguments, []) if tool.offered else iter(())
    others = [
        Alternative(label=label, arguments=lasting(ctx, {**arguments, **changed}))
        for label, changed in islice(alternatives.items(), MOST_ALTERNATIVES)
    ]
    return Correctable(tool=tool.name, arguments=arguments, slots=list(islice(slots, MOST_SLOTS)), alternatives=others)


def lasting(ctx: Context, value: Any) -> Any:
    """A step's name means nothing outside its plan, so its table's label takes its place."""
    if isinstance(value, list):
        return [lasting(ctx, item) for item in value]
    if not isinstance(value, dict):
        return value
    if (
        isinstance(step := value.get("artifact"), str)
        and ctx._outputs.get(step)
        and value.keys() <= {*Ref.model_fields}
    ):
        return {**value, "artifact": ctx.artifact(Ref.model_validate(value)).label}
    return {key: lasting(ctx, item) for key, item in value.items()}


def _slots(model: BaseModel, written: Mapping[str, Any], path: Path) -> Iterator[Slot]:
    fields = type(model).model_fields
    # A part's first field usually says what it is about: the label of some names, or the column of a condition.
    first = next(iter(fields), "")
    subject = written.get(first) if path else None
    subject = subject[0] if isinstance(subject, list) and len(subject) == 1 else subject
    for name, field in fields.items():
        options = _options(field.annotation)
        if name not in written and (path or not options or getattr(model, name) is None):
            continue
        value, plain = getattr(model, name), written.get(name, getattr(model, name))
        about = subject if isinstance(subject, str) and name != first else ""
        listed = isinstance(plain, list)
        if listed and (not isinstance(value, Sequence) or len(plain) > _LONGEST_LIST):
            continue
        for at, (item, shown) in enumerate(zip(value, plain, strict=True) if listed else [(value, plain)]):
            here: Path = [*path, name, at] if listed else [*path, name]
            if isinstance(item, BaseModel) and isinstance(shown, dict):
                yield from _slots(item, shown, here)
            elif isinstance(shown, str | int | float) and len(str(shown)) <= _LONGEST_TEXT and "\n" not in str(shown):
                label = f"{about}: {spell_out(name)}" if about else spell_out(name)
                yield Slot(
                    path=here, label=label, value=shown, options=options, is_name=name.endswith(("name", "names"))
                )


def _options(annotation: Any) -> list[Any]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [option for inner in get_args(annotation) for option in _options(inner)]
