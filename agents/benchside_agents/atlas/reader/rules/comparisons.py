"""Reads cut points, and a column that is set against its own mean or quantile, or against another column."""

from typing import cast

from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.rules import amounts
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token
from benchside_agents.atlas.request import Filter, Operator, Point

_PREPOSITIONS = ("above", "below", "over", "under", "exceed", "at ", ">", "<", "before", "after")


def read(s: Sentence) -> None:
    for at, token in s.each("cut"):
        _cut_points(s, at, token)
    for at, token in s.each("quantile"):
        _quantile(s, at, token)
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


def _cut_points(s: Sentence, at: int, token: Token) -> None:
    """ "Split at 3.9, 7.8 and 12.2" and "a cutoff of 10" become one token of the kind `split`."""
    if s[at + 1].kind == "statistic" and s[at + 1].which == "median":
        s.merge(at, at + 1, Token("split", "median"))
        return
    last, made = at, Token("split")
    while s[following := last + 1 + (last > at and s[last + 1].kind == "and")].kind == "number":
        made.values += s[following].values
        last = amounts.with_unit(s, following, made)
    if made.values and not any(isinstance(value, str) for value in made.values):
        s.merge(at, last, made)
    elif s[at + 1].kind in ("quantile", "halves"):
        s.drop(token)


def _quantile(s: Sentence, at: int, token: Token) -> None:
    """ "The top quartile of age" is a condition, and "by age quartile" makes groups."""
    end = s[at - 1] if s[at - 1].kind in ("top", "extreme") and not s[at - 1].field else None
    sides = [i for i in (at + 1, at - 1 - bool(end)) if _quantity(s[i]) and not s[max(i, at)].pause]
    field = s[sides[0]].field if sides else None
    if end is None:
        others = [t for t in s.tokens if t is not token and t.kind != "and" and not (sides and t is s[sides[0]])]
        summarised = sides and all(t.kind in ("statistic", "plot") for t in others) and not s.editing
        if not summarised:
            token.kind = "split"
        elif token.which == "quartiles":
            token.kind = "plot"
    elif field and token.which in ("quartiles", "tertiles"):
        point = cast("Point", f"{'upper' if end.which == 'max' else 'lower'} {token.which[:-1]}")
        only = Filter(column=field.name, operator=">" if end.which == "max" else "<=", point=point)
        s.conclude(min(at - 1, sides[0]), max(at, sides[0]), Condition(field.table, [only], field))


def _with_centre(s: Sentence, at: int, word: Token, which: str) -> None:
    """ "Creatinine above the median", "above-average weight" and "older than the median age"."""
    before = None if word.field or word.after("with", "who") else _quantity(s[at - 1])
    after = _quantity(s[at + 2]) if s[at + 2].close else None
    named = {field for field in (word.field, before, after) if field}
    if len(named) != 1 or not (field := named.pop()).measured or field.column.censored_by:
        return
    following = s[at + 2 + bool(after)]
    if following.kind in ("group", "pointer") or (following.kind == "value" and following.after("of", "for")):
        s.wonder(f"This uses the {which} of everyone, not that of a group.")
    only = Filter(column=field.name, operator=cast("Operator", word.which), point=cast("Point", which))
    s.conclude(at - bool(before), at + 1 + bool(after), Condition(field.table, [only], field))


def _with_column(s: Sentence, at: int, word: Token) -> None:
    one, other = _quantity(s[at - 1]), _quantity(s[at + 1])
    if one and other and one is not other and one.table is other.table and not word.field:
        only = Filter(column=one.name, operator=cast("Operator", word.which), other=other.name)
        s.used.update((one, other))
        s.conclude(at - 1, at + 1, Condition(one.table, [only]))
