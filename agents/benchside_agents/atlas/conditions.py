"""Reads the filters in a clause. A word is taken only when a condition carries it out."""

from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise, zip_longest

from benchside.tables.layout import Column, Scalar, TableLayout, plain
from benchside_agents.atlas.plan import EQUALITIES, Condition, Operator
from benchside_agents.atlas.tokens import Tokens

_OPPOSITES: list[tuple[Operator, Operator]] = [
    ("=", "!="),
    ("in", "not in"),
    ("<", ">="),
    (">", "<="),
    ("between", "not between"),
    ("missing", "present"),
]
_OPPOSITE = {**dict(_OPPOSITES), **{second: first for first, second in _OPPOSITES}}
_OPERATORS: dict[str, Operator] = {operator: operator for operator in _OPPOSITE}
# "Are" and "were" are not here: in "patients with nodes are over 60" the number is not about nodes.
_OWN = ("of", "is", "was", "a", "an", "the", "at")
_BEING = ("is", "are", "was", "were", "who", "that", "be")


@dataclass
class Found:
    condition: Condition
    first: int
    last: int
    apart: bool = False
    """Its values were joined by "and" or "versus", so each wants a number of its own."""
    negated: bool = False
    continues: bool = False
    """A second bound may follow without naming the column again."""


def conditions(t: Tokens, table: TableLayout) -> list[Found]:
    found: list[Found] = []
    for at in range(len(t)):
        if at in t.read:
            continue
        last = found[-1] if found else None
        new = _absence(t, at) or _values(t, at) or _comparison(t, at, table, last)
        if new is None or any(_clash(new.condition, other.condition) for other in found):
            continue
        t.take(*range(new.first, new.last + 1))
        _widen(t, new)
        # "Age at relapse" and "died of X" tie two things more closely than two filters do.
        before, previous = t.before(new.first), t.kind(new.first - 1)
        if (previous == "column" and before == {"at"}) or (previous == "value" and before in ({"of"}, {"from"})):
            t.doubt = f"“{t.text(new.first)}” can be a filter here, but not a moment or a cause."
        found.append(new)
    for one, following in zip_longest(found, found[1:]):
        _negate(t, one, following)
    for one, following in pairwise(found):
        if t.free(one.last + 1, "and") and all(at in t.read for at in range(one.last + 2, following.first)):
            t.take(one.last + 1)
            if one.negated and not following.negated and t.joined(one.last + 2) and t.text(one.last + 1) != "but":
                t.doubt = "The negation may or may not reach past “and”."
    return found


def _clash(one: Condition, other: Condition) -> bool:
    return one.column is other.column and (
        one.operator == other.operator or {one.operator, other.operator} == {"=", "in"}
    )


def _absence(t: Tokens, at: int) -> Found | None:
    """ "missing X", "missing values for X" and "X is not recorded"."""
    if t.free(at, "missing", "present"):
        last = at + 2 if t.free(at + 1, "level") else at + 1
        if column := t.column(last):
            return Found(Condition(column, _OPERATORS[t.kind(at)]), at, last)
    if column := t.column(at):
        last = at + 1 + t.free(at + 1, "level")
        negated = t.free(last, "not")
        if t.free(last + negated, "missing", "present") and not t.column(last + negated + 1):
            operator = _OPERATORS[t.kind(last + negated)]
            return Found(Condition(column, _OPPOSITE[operator] if negated else operator), at, last + negated)
    return None


def _values(t: Tokens, at: int) -> Found | None:
    """ "female", "grade II or III" and "status is not 1"."""
    column = t.column(at) or t.column(at, "value")
    if column is None:
        return None
    named = t.kind(at) == "column"
    place, negated = at + named, False
    if named and t.free(place, "is"):
        place += 1
    if named and t.free(place, "not", "except") and _value(t, place, column) is None and t.joined(place, "is", "was"):
        place, negated = place + 1, True
    values: list[Scalar] = []
    apart, last = False, at
    while True:
        if (named or values) and (letter := _filler_value(t, place, column)) is not None and letter not in values:
            values.append(letter)
            last = place - 1
        elif (value := _value(t, place, column, loose=named and not values)) is not None and _follows(t, place, at):
            if values and place == last + 1 and t.joined(place):
                break
            values.append(value)
            last, place = place, place + 1
        else:
            break
        apart = apart or any(t.kind(i) in ("and", "versus") for i in range(at, last + 1))
        place += t.free(place, "or", "and", "versus") and plain(t.text(place)) != "but"
        place += t.column(place) is column and place > last + 1
        if t.column(place, "unit") is column:
            last, place = place, place + 1
    if not values:
        return None
    # In "ECOG 1 and 3 nodes" the last number is another column's.
    trailing = t.kind(last + 1) if t.kind(last) == "number" and t.joined(last + 1) else ""
    if trailing in ("onwards", "other unit") or (trailing in ("column", "unit") and t[last + 1].column is not column):
        return None
    operator: Operator = "=" if len(values) == 1 else "in"
    return Found(Condition(column, _OPPOSITE[operator] if negated else operator, values), at, last, apart, negated)


def _follows(t: Tokens, place: int, start: int) -> bool:
    return place == start or t.before(place) <= {*_OWN, *(("in", "are", "were") if t.kind(place) == "value" else ())}


def _filler_value(t: Tokens, place: int, column: Column) -> Scalar | None:
    """A value such as I or A, which elsewhere is filler."""
    for i in t.gap(place) if place <= len(t) else ():
        word = t.clause.words[i].text
        if len(word) == 1 and column.matching(word) and (word.isupper() or t.gap(place)[0] == i):
            return word
    return None


def _value(t: Tokens, at: int, column: Column, loose: bool = False) -> Scalar | None:
    """With `loose`, also a word that stands where only a value could, so that the tool can say it is absent."""
    if at in t.read or at >= len(t):
        return None
    meaning = t[at]
    if meaning.value and meaning.column is column:
        if meaning.which == "near":
            t.doubt = f"The nearest that is recorded to “{t.text(at)}” is “{meaning.value.shown}”."
        return meaning.value.value
    if meaning.comparison:
        bare = meaning.comparison.operator in (None, "=")
        return meaning.comparison.values[0] if bare and column.type != "date" else None
    text = t.text(at)
    negates = meaning.kind == "not" and t.kind(at + 1) in ("value", "column", "verb", "present") and t.joined(at + 1)
    if meaning.kind in ("unknown", "not") and not negates and column.matching(text):
        return text
    coded = text != text.lower() or any(map(str.isdigit, text)) or t.before(at) == {"is"} or t.kind(at - 1) == "is"
    return text if loose and meaning.kind == "unknown" and not column.quantity and coded and text[0].isalnum() else None


def _comparison(t: Tokens, at: int, table: TableLayout, last: Found | None) -> Found | None:
    """A number, tied to a column by the name before it, the name or unit after it, or what it is said of."""
    comparison = t[at].comparison
    if comparison is None:
        return None
    operator, first, end = _OPERATORS[comparison.operator or "="], at, at
    said: list[Column] = []
    if comparison.operator is None and (column := t.column(at - 1, "comparative")):
        operator, first = _OPERATORS[t[at - 1].which], at - 1
        said.append(column)
    if t.joined(end + 1) and (column := t.column(end + 1, "unit")):
        end += 1
        said.append(column)
    elif t.joined(end + 1) and (column := t.column(end + 1, "other unit")):
        end += 1
        said.append(column)
        scaled = (Fraction(str(value)) * t[end].scale for value in comparison.values)
        comparison = replace(comparison, values=tuple(int(v) if v.denominator == 1 else float(v) for v in scaled))
    if comparison.operator is None and operator == "=" and (column := t.column(end + 1, "onwards")):
        operator, end = _OPERATORS[t[end + 1].which], end + 1
        said.append(column)
    only_unit = [t.kind(i) for i in range(first, end + 1)] in (["number", "unit"], ["number", "other unit"])
    inner = t.free(first - 1, "not") and t.joined(first) and t.joined(first - 1, "is", "was")
    lead = first - 1 - inner
    if t.joined(lead + 1, *_OWN) and (column := t.column(lead)):
        first, operator, continues = lead, _OPPOSITE[operator] if inner else operator, True
    elif t.joined(end + 1, *(("of", "in") if said else ())) and (column := t.column(end + 1)):
        end, continues = end + 1, False
    elif last and _second_bound(t, first, last, operator) and all(c is last.condition.column for c in said):
        column, continues = last.condition.column, False
        if (float(last.condition.values[0]) > comparison.values[0]) == (operator[0] == "<"):
            t.doubt = "Nothing can meet both bounds at once."
    elif said and not only_unit:
        column, continues = said[0], True
    elif (column := _implied(t, first, end, table, said)) and (operator not in EQUALITIES or said):
        continues = True
    else:
        return None
    if any(other is not column for other in said) or (operator not in EQUALITIES and not column.quantity):
        return None
    # In "over 2 cm and under 3", the second number need not be in the column's unit.
    continues = continues and all(t.kind(i) != "other unit" for i in range(first, end + 1))
    if last and column is last.condition.column and t.kind(at + 1) == "other unit" and t.kind(last.last) == "number":
        t.doubt = f"“{t.text(last.last)}” has no unit, so I took it to be in {column.units[0]}."
    return Found(Condition(column, operator, list(comparison.values)), first, end, continues=continues)


def _second_bound(t: Tokens, at: int, last: Found, operator: Operator) -> bool:
    adjacent = last.last == at - 2 and t.kind(at - 1) == "and" and t.joined(at)
    return adjacent and last.continues and {operator[0], last.condition.operator[0]} == {"<", ">"}


def _implied(t: Tokens, first: int, last: int, table: TableLayout, said: list[Column]) -> Column | None:
    """The column of "patients over 60" or "over 80 kg". In "over 60 patients" the number is a count."""
    if said:
        unit = plain(said[0].units[0])
        columns = [column for column in table.columns if unit in map(plain, column.units)]
    else:
        columns = [column for column in table.columns if column.implied]
    start = first - t.free(first - 1, "not", "except")
    if len(columns) != 1 or (t.kind(last + 1) == "noun" and t.joined(last + 1)) or not t.before(start) <= set(_BEING):
        return None
    if t.before(start) or t.kind(start - 1) in ("noun", "reference"):
        return columns[0]
    if t.kind(start - 1) not in ("value", "atlas", "source", "and"):
        return None
    after_number = any(t.kind(at) == "number" for at in range(start))
    if (t.kind(start - 1) == "and" and after_number) or (said and t[start - 1].which == "flag"):
        t.doubt = f"“{t.text(first)}” does not say what it measures."
    return columns[0]


def _widen(t: Tokens, found: Found) -> None:
    """Take in the column's name after its value ("grade III tumours"), and a verb before it ("received X")."""
    letters = map(plain, found.condition.values)
    if t.column(found.last + 1) is found.condition.column and t.joined(found.last + 1, *letters):
        found.last += 1
    if t.column(found.first - 1) is found.condition.column and t.joined(found.first, *_OWN):
        found.first -= 1
    if t.free(found.first - 1, "verb") and found.condition.operator in EQUALITIES:
        found.first -= 1
    t.take(*range(found.first, found.last + 1))


def _negate(t: Tokens, found: Found, following: Found | None) -> None:
    at = found.first - 1
    # "Except" covers all that follows it, and a filter cannot say "not both".
    if not (t.free(at, "not") or (t.free(at, "except") and following is None)):
        return
    t.take(at)
    found.condition.operator = _OPPOSITE[found.condition.operator]
    found.first, found.negated, found.apart = at, True, False
    if following and plain(t.text(at)) not in ("without", "no"):
        between = range(found.last + 1, following.first)
        if all(t.kind(i) == "noun" for i in between) and t.before(following.first) <= {"with"}:
            t.doubt = f"“{t.text(at)}” may cover one condition or both."
