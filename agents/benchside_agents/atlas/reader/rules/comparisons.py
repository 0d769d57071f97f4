"""Reads a column that is set against its own mean or median, or against another column."""

from typing import cast

from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token
from benchside_agents.atlas.request import Filter, Operator

_PREPOSITIONS = ("above", "below", "over", "under", "exceed", "at ", ">", "<", "before", "after")


def read(s: Sentence) -> None:
    for at, token in s.each("more"):
        target = s[at + 1]
        if target.pause or not (target.after("than") or token.text.lower().startswith(_PREPOSITIONS)):
            continue
        if target.kind == "statistic" and target.which in ("mean", "median"):
            _with_centre(s, at, token, target.which)
        elif s[at + 2].kind != "number" and (s.has("count", "share") or s[0].kind == "noun"):
            _with_column(s, at, token)


def _quantity(token: Token) -> Field | None:
    field = token.field if token.kind == "column" else None
    return field if field and (field.measured or field.column.type == "date") else None


def _with_centre(s: Sentence, at: int, word: Token, which: str) -> None:
    """ "Creatinine above the median", "above-average weight" and "older than the median age"."""
    before = None if word.field or word.after("with", "who") else _quantity(s[at - 1])
    after = _quantity(s[at + 2]) if s[at + 2].close else None
    named = {field for field in (word.field, before, after) if field}
    if len(named) != 1 or not (field := named.pop()).measured or field.column.censored_by:
        return
    if (value := s.family.centre(field, which)) is None:
        return
    everyone = field.table.counted(field.table.count - field.column.missing)
    s.notes.append(f"The {which} of {field.column.shown} is {value:g}, over all {everyone} that have it.")
    following = s[at + 2 + bool(after)]
    if following.kind in ("group", "pointer") or (following.kind == "value" and following.after("of", "for")):
        s.wonder(f"This uses the {which} of everyone, not that of a group.")
    only = Filter(column=field.name, operator=cast("Operator", word.which), values=[value])
    s.conclude(at - bool(before), at + 1 + bool(after), Condition(field.table, [only], field))


def _with_column(s: Sentence, at: int, word: Token) -> None:
    one, other = _quantity(s[at - 1]), _quantity(s[at + 1])
    if one and other and one is not other and one.table is other.table and not word.field:
        only = Filter(column=one.name, operator=cast("Operator", word.which), other=other.name)
        s.used.update((one, other))
        s.conclude(at - 1, at + 1, Condition(one.table, [only]))
