"""Takes what is said about properties out of a clause: filters, a ranking, and properties to show."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

from benchside.graphs import noun
from benchside.reader import Clause, grammar
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import key
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.reader.words.tidying import as_kind, kind_at
from benchside_agents.kg.request import Filter, Operator

_BETWEEN = english.IDLE | {Kind.BE, Kind.PREPOSITION}
_LEAD_IN = english.IDLE | {Kind.BE, Kind.DO, Kind.HAVE, Kind.THAT, Kind.PREPOSITION, Kind.NOT}
OPPOSITE: dict[Operator, Operator] = {"=": "!=", "<": ">=", "<=": ">", ">": "<=", ">=": "<", "present": "missing"}
_MATCHING: dict[str, Operator] = {"sta": "starts with", "beg": "starts with", "end": "ends with"}


@dataclass(frozen=True)
class Condition:
    at: int
    """Where it stands in the text."""
    options: tuple[tuple[Filter, ...], ...]
    """A bare value may belong to several properties."""
    ahead: bool
    """It stands just before its noun, as an adjective does."""


@dataclass
class Conditions:
    filters: list[Condition] = field(default_factory=list)
    show: list[str] = field(default_factory=list)
    order: tuple[str, bool] | None = None
    """A property, and whether the highest come first."""
    only_best: bool = False
    doubt: str = ""


def take(clause: Clause, given: Sequence[Tag]) -> tuple[list[Tag], Conditions]:
    """The tags that are left, with those that were understood marked as idle."""
    tags, found = list(given), Conditions()
    for i in range(len(tags)):
        tag = tags[i]
        if tag.kind not in (Kind.PROPERTY, Kind.VALUE):
            continue
        if tag.kind is Kind.PROPERTY and i and (number := tags[i - 1].number) and number.operator:
            # "More than 3 days" is read as "days more than 3".
            tags[i - 1 : i + 1] = [tag, tags[i - 1]]
            i -= 1
        start = i
        while start and (tags[start - 1].kind in _LEAD_IN or _is_relative(tags, start - 1)):
            start -= 1
        lead = tags[start:i]
        stop, options = _values(tags, i, None) if tag.kind is Kind.VALUE else _compared(clause, tags, i)
        if not options:
            if _ranks(tags, i, found):
                continue
            if tag.said in ("name", "names", "symbol"):
                tags[i] = as_kind(tag, Kind.STRAY)
                continue
            if not any(t.kind in (Kind.HAVE, Kind.NOT) or t.said == "with" for t in lead) or not start:
                if any("total" in t.said or t.said in ("altogether", "overall") for t in tags):
                    found.doubt = f"This lists each {tag.name}, and does not add them up."
                found.show.append(tag.name)
                tags[i] = as_kind(tag, Kind.FILLER)
                if i and tags[i - 1].said == "their":
                    _idle(tags, i - 1 - (kind_at(tags, i - 2) is Kind.AND), i)
                continue
            options = [[Filter(property=tag.name, operator="present")]]
        ahead = kind_at(tags, stop) in (Kind.NOUN, Kind.ROLE, Kind.NAME) and not tags[stop].before
        if ahead:
            start = i - (i > 0 and tags[i - 1].said == "non")
        if any(t.kind is Kind.NOT for t in tags[start:stop]):
            if any(len(own) > 1 or own[0].operator not in OPPOSITE for own in options):
                tags[i] = as_kind(tag, Kind.STRAY)
                continue
            options = [[own[0].model_copy(update={"operator": OPPOSITE[own[0].operator]})] for own in options]
        found.filters.append(Condition(tag.tokens[0].start, tuple(map(tuple, options)), ahead))
        _idle(tags, start - (not ahead and kind_at(tags, start - 1) is Kind.AND), stop)
        if not ahead and kind_at(tags, stop) is Kind.AND and not any(t.kind is Kind.VERB for t in tags[:start]):
            _idle(tags, stop, stop + 1)
    return tags, found


def _is_relative(tags: Sequence[Tag], index: int) -> bool:
    return tags[index].said in ("which", "where") and kind_at(tags, index - 1) in english.THINGS


def _idle(tags: list[Tag], start: int, stop: int) -> None:
    tags[start:stop] = [as_kind(tag, Kind.FILLER) for tag in tags[start:stop]]


def _ranks(tags: list[Tag], i: int, found: Conditions) -> bool:
    before = tags[i - 1] if i else None
    if before is None or found.order:
        return False
    if before.kind in (Kind.HIGHEST, Kind.LOWEST):
        found.order, found.only_best = (tags[i].name, before.kind is Kind.HIGHEST), True
    elif before.said == "by" and any(tag.kind in (Kind.RANK, Kind.TOP) for tag in tags):
        found.order = (tags[i].name, True)
        if any(tag.said == "first" for tag in tags):
            found.doubt = f"This puts the highest {tags[i].name} first."
    else:
        return False
    if len(tags[i].tokens) == 1 and len(key(noun(tags[i].name))) > 1 and "_" not in tags[i].said:
        # A higher affinity is a lower affinity_nM.
        found.doubt = f"This ranks by the number in {tags[i].name}, which may run the other way."
    _idle(tags, i - 1, i + 1)
    return True


def _values(tags: Sequence[Tag], i: int, name: str | None) -> tuple[int, list[list[Filter]]]:
    """One listed value, or several joined by "or", with the property's name after them if it is there."""
    stop, said = i + 1, [tags[i]]
    while kind_at(tags, stop) is Kind.OR and kind_at(tags, stop + 1) is Kind.VALUE:
        said.append(tags[stop + 1])
        stop += 2
    names = set.intersection(*({own for own, _ in tag.values} for tag in said))
    if name is None and kind_at(tags, stop) is Kind.PROPERTY and tags[stop].name in names:
        name, stop = tags[stop].name, stop + 1
    options = []
    for each in sorted(names & {name} if name else names):
        values: list[str | int | float | bool] = [v for tag in said for own, v in sorted(tag.values) if own == each]
        options.append([Filter(property=each, operator="in" if len(values) > 1 else "=", values=values)])
    if not options and name is None:
        return stop, [[Filter(property="", operator="present")]]
    return stop, options


def _compared(clause: Clause, tags: Sequence[Tag], i: int) -> tuple[int, list[list[Filter]]]:
    name, at = tags[i].name, i + 1
    while at < len(tags) and (tags[at].kind in _BETWEEN | {Kind.NOT} or tags[at].said == "="):
        at += 1
    if at == len(tags):
        return i + 1, []
    tag = tags[at]
    if tag.number:
        unit = at + 1 < len(tags) and tags[at + 1].said in key(name.replace("_", " "))
        low, *high = tag.number.values
        if tag.number.operator == "between":
            ends = [Filter(property=name, operator=">=", values=[low])]
            return at + 1 + unit, [[*ends, Filter(property=name, operator="<=", values=[*high])]]
        stop, operator = at + 1 + unit, tag.number.operator
        if operator is None and kind_at(tags, stop) is Kind.OR and kind_at(tags, stop + 1) is Kind.NUMBER:
            other = tags[stop + 1].number
            if other and other.operator is None and kind_at(tags, stop + 2) is not Kind.OR:
                return stop + 2, [[Filter(property=name, operator="in", values=[low, *other.values])]]
        closing = " ".join(each.said for each in tags[stop : stop + 2])
        if operator is None and (own := [op for op, said in grammar.AFTER_NUMBER.items() if closing in said]):
            return stop + 2, [[Filter(property=name, operator=cast(Operator, own[0]), values=[low])]]
        return stop, [[Filter(property=name, operator=cast(Operator, operator or "="), values=[low])]]
    if tag.kind is Kind.VALUE and (found := _values(tags, at, name))[1]:
        return found
    if tag.kind is Kind.MATCHING and at + 1 < len(tags):
        stop, text = _text(clause, tags, at + 1)
        return stop, [[Filter(property=name, operator=_MATCHING.get(tag.said[:3], "contains"), values=[text])]]
    direct = all(between.kind is Kind.BE or between.said == "=" for between in tags[i + 1 : at])
    if direct and tag.kind is Kind.STRAY and (at > i + 1 or not tag.tokens[0].text.islower()):
        stop, text = _text(clause, tags, at)
        return stop, [[Filter(property=name, operator="=", values=[text])]]
    return i + 1, []


def _text(clause: Clause, tags: Sequence[Tag], at: int) -> tuple[int, str]:
    """What is quoted here, or else one tag's words."""
    start, stop = tags[at].tokens[0].start, at + 1
    if closing := {'"': '"', "“": "”", "'": "'", "‘": "’"}.get(clause.text[start - 1]):
        end = clause.text.find(closing, start)
        while stop < len(tags) and tags[stop].tokens[0].start < end:
            stop += 1
    return stop, clause.text[start : tags[stop - 1].tokens[-1].end]
