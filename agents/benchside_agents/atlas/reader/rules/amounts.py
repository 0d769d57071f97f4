"""Reads numbers with their operators and units, and finds the column that each is said of."""

import calendar
import operator
from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise
from typing import Any, cast

from benchside.tables import Scalar
from benchside_agents.atlas.reader.english import UNITS, Unit
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token, Unreadable
from benchside_agents.atlas.request import Filter, Operator

_COMPARE: dict[str, Callable[[float, float], bool]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_NEW_PHRASE = ("with", "who", "among", "whose", "where")
_OF_THE = (("of", "the"), ("among", "the"))
_OLDEST = 120


def gather(s: Sentence) -> None:
    """[operator] number [unit] [to number | or number…] [unit] [or more] becomes one amount."""
    for at, token in s.each("more"):
        other, number = s[at + 2], s[at + 3]
        if s[at + 1].kind in ("versus", "and") and other.kind == "more" and number.kind == "number":
            # "Above vs below 10".
            s.tokens.insert(at + 1, replace(number, pieces=token.pieces, lead=()))
    for at, token in s.each("several"):
        if s[at + 1].kind in ("noun", "gene"):
            token.kind, token.which, token.values = "amount", ">", (1,)
    for at, token in s.each("survival"):
        if token.text.lower().endswith("longer") and s[at + 1].kind == "number" and s[at + 1].after("than"):
            s.tokens.insert(at + 1, Token("more", ">", pieces=token.pieces[-1:]))
    for at, token in s.each("unit"):
        if s[at - 1].kind == "more" and (token.lead[-1:] == ("a",) or s[at - 1].text.endswith("first")):
            s.tokens.insert(at, Token("number", values=(1,), pieces=token.pieces))
            token.lead = ()
    for at, token in s.each("number"):
        field = s[at + 1].field if s[at + 1].kind == "column" and s[at + 1].close else None
        if token.lead[-1:] == ("the",) and not token.which and field and token.values == (field.column.distinct,):
            # "The three grades" are all of them.
            s.drop(token)
        elif (
            token.lead[-2:] in _OF_THE
            and not token.which
            and s[at + 1].kind in ("noun", "value")
            and s.has("count", "share")
        ):
            s.notes.append(f"I took “{token.text}” for their number, which the answer gives.")
            s.drop(token)
    for at, _ in s.each("number"):
        _untangle(s, at)
    for at, token in s.each("number"):
        first, last, values = at, at, list(token.values)
        made = Token("amount", "in")
        before = s[at - 1]
        if before.kind in ("more", "is", "between") and not token.pause and not token.after(*_NEW_PHRASE):
            first, made.field = at - 1, before.field
            made.which = before.which if before.kind == "more" else "in"
        last = with_unit(s, last, made)
        if before.text.lower() == "by" and made.unit and made.unit.dimension == "time" and s[at - 2].kind != "count":
            first, made.which = at - 1, "<="
        following = s[last + 1]
        if following.text == "s" and following.at == token.at and isinstance(values[0], int) and values[0] % 10 == 0:
            # "The over 70s" have no upper end.
            last += 1
            if made.which == "in":
                made.which, values = "between", [values[0], values[0] + 9]
            elif before.text.lower() not in ("over", "under"):
                s.wonder(f"This takes “{token.text}s” as {token.text}.")
        spanning = s[first].kind == "between" and following.kind == "and"
        if (spanning or following.text in ("-", "–")) and s[last + 2].kind == "number":
            made.which, values, last = "between", [*values, *s[last + 2].values], last + 2
        elif following.kind == "number" and following.lead[-1:] in (("to",), ("through",)) and made.which == "in":
            made.which, values, last = "between", [*values, *following.values], last + 1
        elif s[first].kind == "between":
            first = at
        while made.which == "in" and (step := _listed(s, last)):
            last += step
            values += s[last].values
        last = with_unit(s, last, made)
        if made.which == "in" and len(values) == 1:
            onwards = s[last + 2]
            if s[last + 1].kind == "onwards":
                made.which, last = ">=", last + 1
            elif s[last + 1].kind in ("or", "and") and onwards.kind == "more" and s[last + 3].kind != "number":
                made.which, made.field, last = onwards.which[0] + "=", onwards.field, last + 2
        last = with_unit(s, last, made)
        vague = {"around", "about", "roughly", "approximately", "from", "down"} & {*token.lead[-2:]}
        if vague and made.which == "in" and len(values) == 1 and before.kind in ("column", "count", "noun"):
            s.wonder(f"This takes “{vague.pop()} {token.text}” as exactly {token.text}.")
        made.values = tuple(values)
        s.merge(first, last, made)
    _restated(s)


def _restated(s: Sentence) -> None:
    """In "up to 5 (5 included)" the second number only repeats an end that is included already."""
    for at, token in s.each("amount"):
        ends = [v for t in s.tokens[:at] if t.kind == "amount" and t.which in ("<=", ">=", "between") for v in t.values]
        included = (token.pieces[-1].folded, "included") in pairwise(s.said)
        if included and token.pause and token.which == "in" and set(token.values) <= set(ends):
            s.drop(token)


def _untangle(s: Sentence, at: int) -> None:
    """ "over the age of 60" and "3 nodes or more" have the column in the middle."""
    t = s.tokens
    if (
        s[at - 1].kind == "column"
        and (s[at - 2].kind == "more" or (s[at - 2].kind == "between" and s[at + 2].kind == "number"))
        and set(s[at - 1].lead) <= {"the"}
        and s[at].lead != ("than",)
    ):
        t[at - 2], t[at - 1] = t[at - 1], t[at - 2]
        t[at - 2].lead, t[at - 2].verb, t[at - 1].lead, t[at - 1].verb = t[at - 1].lead, t[at - 1].verb, (), False
    elif (
        s[at + 1].kind == "column"
        and s[at + 2].kind == "or"
        and s[at + 3].kind == "more"
        and s[at + 4].kind != "number"
    ):
        t.insert(at + 3, t.pop(at + 1))


def with_unit(s: Sentence, last: int, made: Token) -> int:
    following = s[last + 1]
    if following.kind != "unit" or not following.close or made.unit not in (None, following.unit):
        return last
    made.unit = following.unit
    return last + 1


def _listed(s: Sentence, last: int) -> int:
    if s[last + 1].kind == "or" and s[last + 2].kind == "number":
        return 2
    following = s[last + 1]
    slashed = following.kind == "number" and following.at == s[last].at
    return int(slashed or (following.kind == "number" and following.pause and s[last + 2].kind in ("or", "number")))


def bind(s: Sentence) -> None:
    """An amount belongs to the column before it, else the one after, else the one that its unit or place implies."""
    chain: Field | None = None
    units: dict[Field, Unit | None] = {}
    for at, token in s.each("amount"):
        start = at - 1
        while s[start].kind in ("not", "is", "both"):
            start -= 1
        before, after = s[start], s[at + 1]
        if _is_moment(token, before, after):
            continue
        apart = any(s[i].after(*_NEW_PHRASE) or s[i].pause for i in range(start + 1, at + 1))
        # In "patients with nodes are over 60" the verb belongs to the patients.
        apart = apart or (token.verb and (before.after("with") or (s[start - 1].kind == "count" and before.close)))
        if token.which != "in" and not token.unit and token.lead and after.kind == "noun" and after.close:
            continue
        behind = before.field if before.kind == "column" and not apart and fits(before.field, token) else None
        ahead = after.field if after.kind == "column" and not after.pause and set(after.lead) <= {"of"} else None
        ahead = (
            ahead if fits(ahead, token) and not (behind or (s[at + 2].kind == "amount" and s[at + 2].close)) else None
        )
        if ahead and ahead.flag:
            # "Type 1 diabetes" and "1 relapse" do not give a code.
            ahead = None
        closing = s[at + 3].field if s[at + 3].kind == "column" and s[at + 3].close else None
        if (
            not behind
            and after.kind == "and"
            and s[at + 2].kind == "amount"
            and token.which[0] + s[at + 2].which[0] == "><"
            and fits(closing, token)
        ):
            # "More than 1 but fewer than 5 nodes".
            token.field = token.field or closing
        field = token.field or behind or ahead
        if field is None and chain and before.kind in ("and", "or", "versus") and s[start - 1].field is chain:
            field = chain if fits(chain, token) else None
        elif field is None and chain and token.pause and before.field is chain and token.which != "in":
            # "Nodes 1-3, 4-9, 10+".
            field = chain if fits(chain, token) and before.kind == "condition" else None
        field = field or _implied(s, token, before)
        if field is None:
            continue
        if units.setdefault(field, token.unit or field.unit) != (token.unit or field.unit) and field.unit:
            s.wonder(f"Give each number for {field.column.shown} its unit.")
        at = s.tokens.index(token)
        made = s.conclude(at, at + (field is ahead), condition(s, field, token))
        chain = None if field is ahead and token.which != "in" else field
        if field is behind:
            _share_out(s, start, token)
            s.drop(before, *(t for t in s.tokens[s.tokens.index(before) : s.tokens.index(made)] if t.kind == "is"))


def _is_moment(token: Token, before: Token, after: Token) -> bool:
    """In "survival at 2 years" and "5-year survival" the amount is no condition."""
    timed = any(t.field and t.field.column.censored_by for t in (before, after))
    return token.which == "in" and bool(token.unit) and timed and not token.after("of", "is", "was")


def _share_out(s: Sentence, start: int, amount: Token) -> None:
    """ "A and B both below 10" says it of each."""
    other, both = s[start - 2], [t for t in (s[start + 1], s[start - 3]) if t.kind == "both"]
    if both and s[start - 1].kind == "and" and other.kind == "column" and other.field and fits(other.field, amount):
        s.conclude(start - 2, start - 2, condition(s, other.field, amount))
        s.drop(*both)


def fits(field: Field | None, amount: Token) -> bool:
    if field is None or not field.ordered:
        return False
    if isinstance(amount.values[0], str) != field.dated and not _is_year(field, amount):
        return False
    if field.months and any(len(str(value)) > len("2021-03") for value in amount.values):
        return False
    if amount.lead[-1:] in (("in",), ("during",)) or field.is_age or field.is_interval:
        # "Diagnosed in 2019" gives no age at diagnosis.
        calendar_year = not amount.unit and all(isinstance(v, int) and 1900 < v < 2100 for v in amount.values)
        if calendar_year and field.measured and not field.holds_years and not field.holds(float(amount.values[0])):
            return False
    if field.flag or field.column.labelled:
        coded = all(any(v.value == value for v in field.column.values) for value in amount.values)
        coded = coded and not (field.flag and amount.pieces[-1].folded.endswith(("st", "nd")))
        return coded and not amount.unit and (amount.which == "in" or field.column.distinct > 2)
    if amount.unit and field.unit:
        return amount.unit.dimension == field.unit.dimension
    return not amount.unit or field.measured


def _is_year(field: Field, amount: Token) -> bool:
    return field.dated and all(isinstance(v, int) and 1800 < v < 2200 for v in amount.values)


def _implied(s: Sentence, amount: Token, before: Token) -> Field | None:
    unit, family = amount.unit, s.family
    if before.kind == "noun" and before.table and amount.close and amount.which == "in" and not unit:
        return (
            None
            if before.text.lower().endswith(("s", "men", "people"))
            else family.field(before.table, before.table.key)
        )
    if unit and unit.dimension == "time" and amount.which != "in":
        for time in family.times:
            of_status = before.field is not None and before.field.name == time.column.censored_by
            if of_status or (before.kind in ("event", "survival") and time is family.lifetime):
                if before.kind == "survival":
                    s.drop(before)
                elif s.beside(before, -1).kind == "not" or before.which == "no" or "alive" in before.text.lower():
                    s.wonder("Those who were followed for less time than that cannot be placed.")
                return time
    ages = [field for field in family.fields if field.is_age]
    ages = [field for field in ages if field.column.implied or field.is_called("age")] or ages
    measured = before.kind == "column" and before.field is not None and not before.field.flag
    # "A mutation count over 10" is no age.
    measured = measured or (
        amount.close and any(t.text == "count" and t.at == amount.at - 1 for t in (before, *s.aside))
    )
    aged = {"old", "age", "yo"} & {piece.folded for piece in amount.pieces}
    about_age = bool(aged) or (unit in (UNITS[("year",)], None) and amount.which != "in")
    measured = measured or (not aged and (before.kind == "survival" or before.which == "alive"))
    if not unit and before.kind not in ("noun", "value") and not s.has("statistic"):
        # In "of those with a BMI, how many are under 35" the number may be the BMI.
        free = [t for t in s.all("column") if "amount" not in (s.beside(t, 1).kind, s.beside(t, -1).kind)]
        measured = measured or any(t.field and t.field.measured and not t.field.is_age for t in free)
    if about_age and len(ages) == 1 and not amount.after("for") and not measured:
        lived = all(not isinstance(v, str) and 0 < v <= _OLDEST for v in amount.values)
        timed = amount.pieces[0].folded in ("after", "before", "within", "in", "longer", "shorter")
        if (
            lived
            and not timed
            and (
                any(ages[0].holds(float(v)) for v in amount.values)
                or (before.kind == "noun" and not amount.verb and not unit)
                or "old" in s.said
            )
        ):
            return ages[0] if s.beside(amount, 1).kind != "noun" or unit or not s.beside(amount, 1).close else None
    if unit and unit.dimension != "time":
        own = [field for field in family.fields if field.unit and field.unit.dimension == unit.dimension]
        named = [t.field for t in s.tokens if t.field in own]
        if len(own) == 1 or (named and len(set(named)) == 1):
            return (named or own)[0]
    years = [field for field in family.fields if field.is_called("year") or field.name == "year"]
    dates = [field for field in family.fields if field.column.type == "date" and fits(field, amount)]
    dates += [
        field for field in years if not unit and all(isinstance(v, int) and field.holds(v) for v in amount.values)
    ]
    if len(dates) == 1 and before.kind == "present":
        s.drop(before)
    # "Died in 2020" is not about the only date that there is.
    plain = before.kind in ("noun", "present", "count") or (before.kind == "value" and not before.text.endswith("ed"))
    return dates[0] if len(dates) == 1 and plain else None


def converted(s: Sentence, field: Field, number: float, unit: Unit | None) -> float:
    """In the column's own unit. Where the data do not give that, the number must make sense as it is."""
    if unit is None or unit == field.unit or unit.name in field.column.units:
        return number
    if field.unit:
        exact = round(number * unit.size / field.unit.size, 6)
        return int(exact) if exact.is_integer() else exact
    rivals = [other for other in UNITS.values() if other.dimension == unit.dimension and other != unit]
    high = field.column.high if isinstance(field.column.high, int | float) else 0
    plausible = field.holds(number) and (number * 15 >= high or unit.name in ("days", "mm"))
    said = f"The data do not say whether {field.column.shown} is in {unit.name}"
    if (rivals and not plausible) or (unit.dimension == "percent" and not 1 < high <= 100):
        s.wonder(f"{said}.")
    elif (note := f"{said}; I took it that it is.") not in s.notes:
        s.notes.append(note)
    return number


def condition(s: Sentence, field: Field, amount: Token) -> Condition:
    how, values = amount.which, list(amount.values)
    if _is_year(field, amount) or (field.dated and any(len(str(v)) < 10 for v in values)):
        if how == "in" and len(values) > 1:
            either = [condition(s, field, replace(amount, values=(value,))) for value in values]
            return Condition(field.table, [], either=either)
        start, end = _period(values[0])[0], _period(values[-1])[1]
        how = "between" if how == "in" else how
        values = [start, end] if how == "between" else [end if how in (">", "<=") else start]
        if field.months:
            inside: list[Scalar] = [month for month in field.months if _passes(f"{month}-15", how, values)]
            if not inside:
                raise Unreadable
            how, values = "in", inside
    elif field.ranks:
        numbers = cast("list[float]", values)
        chosen: list[Scalar] = [value for value, rank in field.ranks.items() if _passes(rank, how, numbers)]
        how, values = "in", chosen or [amount.pieces[-1].text]
    elif field.column.numeric:
        values = [converted(s, field, cast("float", value), amount.unit) for value in values]
    how = "=" if how == "in" and len(values) == 1 else how
    return Condition(field.table, [Filter(column=field.name, operator=cast("Operator", how), values=values)], field)


def _period(given: Scalar) -> tuple[str, str]:
    """The first and last day of a year, month or day."""
    match str(given).split("-"):
        case [year]:
            return f"{year}-01-01", f"{year}-12-31"
        case [year, month]:
            return f"{given}-01", f"{given}-{calendar.monthrange(int(year), int(month))[1]}"
    return str(given), str(given)


def _passes(rank: Any, how: str, numbers: list[Any]) -> bool:
    if how == "between":
        return bool(numbers[0] <= rank <= numbers[1])
    return rank in numbers if how == "in" else _COMPARE[how](rank, numbers[0])
