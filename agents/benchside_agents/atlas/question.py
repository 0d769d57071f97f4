"""Reads what a clause asks of one table: a description, a summary or rows."""

from dataclasses import dataclass
from typing import Any

from benchside.tables.layout import Column
from benchside_agents.atlas.conditions import Found, conditions
from benchside_agents.atlas.plan import Function, Plan, Statistic
from benchside_agents.atlas.tokens import Tokens

_FUNCTIONS: dict[str, list[Function]] = {
    "mean": ["mean"],
    "median": ["median"],
    "min": ["min"],
    "max": ["max"],
    "sum": ["sum"],
    "range": ["min", "max"],
}
_ASKS_FOR_ROWS = {"list", "show", "which", "who", "find", "display"}


@dataclass
class Call:
    tool: str
    arguments: dict[str, Any]
    says: str


def read(t: Tokens, plan: Plan, among: str) -> Call | None:
    """Fill in the plan, and take the places that it carries out."""
    rows_named = t.every("noun", "reference")
    _order(t, plan, rows_named)
    _groups(t, plan)
    _statistics(t, plan)
    found = conditions(t, plan.table)
    plan.conditions = [each.condition for each in found]
    counted = _count(t, plan, found)
    _surroundings(t)
    opening = [word.folded for word in t.clause.words[:2]]
    if opening[0] in ("do", "does", "did", "is", "are") and "there" not in opening and (plan.sort or plan.statistics):
        t.doubt = "This gives the figures, not a yes or no."
    if not (counted or found or plan.used or plan.top or among) and (call := _describe(t, plan)):
        return call
    for at in t.every("spread"):
        for beside in (at + 1, at - 1):
            if (column := t.column(beside)) and not column.quantity and at not in t.read:
                plan.groups.append(column)
                t.take(at, beside)
    filters = [{"column": c.column.name, "operator": c.operator, "values": c.values} for c in plan.conditions]
    if counted or plan.groups or plan.statistics:
        if plan.sort or plan.top:
            return None
        plan.groups += [f.condition.column for f in found if f.apart and f.condition.column not in plan.groups]
        summaries = [{"function": s.function, "column": s.column.name} for s in plan.statistics]
        arguments = {"filters": filters, "group_by": [column.name for column in plan.groups], "summaries": summaries}
        return Call("summarise", arguments, plan.says_summary(among))
    _chosen(t, plan, found)
    if plan.top and found and not plan.sort:
        t.doubt = "These are the first in the table, which need not be the first in time."
    if not (rows_named or plan.sort or (found and (plan.columns or t.before(0) & _ASKS_FOR_ROWS))):
        return None
    order = {"sort_by": plan.sort and plan.sort.name, "descending": plan.descending, "top": plan.top}
    chosen = [column.name for column in plan.columns]
    return Call("list_rows", {"filters": filters, "columns": chosen, **order}, plan.says_rows(among))


def _whole(t: Tokens, at: int) -> int | None:
    comparison = t[at].comparison if t.free(at, "number") else None
    if comparison and comparison.operator is None and comparison.values[0] >= 1 and comparison.values[0] % 1 == 0:
        return int(comparison.values[0])
    return None


def _ranks(column: Column | None) -> bool:
    return column is not None and (column.quantity or column.type == "date")


def _order(t: Tokens, plan: Plan, rows_named: list[int]) -> None:
    """ "the 5 oldest", "patients with the highest X", "top 5 by X", "sorted by X" and "the first 10"."""
    top = next(iter(t.every("top", "first")), None)
    for at in range(len(t)):
        following = t.column(at + 1)
        owned = any(i < at for i in rows_named) or bool(t.before(at) & {"have", "has", "had", "with"})
        numbered = _whole(t, at - 1) is not None and t.joined(at) and t.kind(at - 2) != "column"
        if column := t.column(at, "superlative"):
            last = at + (following is column)
        elif t.free(at, "extreme") and _ranks(following) and (numbered or owned):
            column, last = following, at + 1
            if t.every("group", "count"):
                continue
        elif _ranks(following) and (t.free(at, "sort") or (top is not None and t.text(at).lower() == "by")):
            column, last = following, at + 1
        else:
            continue
        plan.sort = column
        t.take(*range(at, last + 1))
        if t[at].which:
            plan.descending = t[at].which == "max"
            places = [at - 1] if numbered else [i - 1 for i in rows_named if t.joined(i) and t.kind(i - 2) != "column"]
            size = next((i for i in places if _whole(t, i)), None)
            plan.top = 1 if size is None else _whole(t, size)
            t.take(*([] if size is None else [size]))
            if size is not None and top == size - 1 and t.kind(top) == "top":
                t.take(top)
            return
        if t.free(last + 1, "direction"):
            plan.descending = t[last + 1].which == "max"
            t.take(last + 1)
        elif top is not None:
            plan.descending = t[top].which == "max"
        break
    if top is not None and (plan.sort or t.kind(top) == "first") and (size := _whole(t, top + 1)):
        plan.top = size
        t.take(top, top + 1)


def _columns(t: Tokens, at: int) -> list[Column]:
    """Take "X, Y and Z", short of a column that starts a condition."""
    found: list[Column] = []
    while True:
        place = at + bool(found and t.free(at, "and"))
        column = t.column(place)
        if column is None or (found and (t.before(place) - {"the"} or _compared(t, place))):
            return found
        found.append(column)
        t.take(*range(at, place + 1))
        at = place + 1
        if t.column(at, "unit") is column and t.before(at) <= {"in"}:
            t.take(at)
            at += 1


def _compared(t: Tokens, at: int) -> bool:
    own_value = t.kind(at + 1) == "value" and t[at + 1].column is t[at].column
    return t.joined(at + 1, "is", "of") and (own_value or t.kind(at + 1) in ("number", "is", "missing", "comparative"))


def _groups(t: Tokens, plan: Plan) -> None:
    for at in t.every("group"):
        if columns := _columns(t, at + 1):
            plan.groups += columns
            t.take(*(i for i in t.every("divide") if i < at))
            t.take(at, *([at - 1] if t.free(at - 1, "and") and t.kind(at - 2) == "column" else []))


def _statistics(t: Tokens, plan: Plan) -> None:
    """ "mean X", "min and max X and Y", "mean X and median Y"."""
    kinds = ("statistic", "extreme")
    for at in t.every(*kinds):
        if at in t.read:
            continue
        places = [at]
        while t.free(step := places[-1] + 1 + t.free(places[-1] + 1, "and"), *kinds):
            places.append(step)
        # "Highest mean X" is one statistic of another, not a list of two.
        if any(t.joined(place) and t.kind(place - 1) in kinds for place in places):
            continue
        if t[at].which == "range" and t.joined(at) and (column := t.column(at - 1)) and _ranks(column):
            plan.statistics += [Statistic(function, column) for function in _FUNCTIONS["range"]]
            t.take(at - 1, at)
        elif _ranks(t.column(places[-1] + 1)) and (columns := _columns(t, places[-1] + 1)):
            t.take(*range(at, places[-1] + 1), *([at - 1] if plan.statistics and t.free(at - 1, "and") else []))
            plan.statistics += [Statistic(f, c) for c in columns for i in places for f in _FUNCTIONS[t[i].which]]
            # In "mean age over 60" the number may be about the same column, its mean, or something else.
            if any(t.kind(i) == "number" and t.kind(i - 1) == "column" and i - 1 in t.read for i in range(at, len(t))):
                t.doubt = "It is not clear what the number is compared with."


def _count(t: Tokens, plan: Plan, found: list[Found]) -> bool:
    starts = {each.first for each in found}
    for at in t.every("count"):
        if plan.statistics:
            # "The count and mean age" is two answers. "How many have the highest age" is neither.
            joins = [i for i in t.every("and") if i == at - 1 or t.kind(i + 1) == "statistic"]
            t.take(*([at, joins[0]] if joins else []))
            return True
        distinct = t.free(at + 1, "distinct")
        column = t.column(at + 1 + distinct)
        if column and t.joined(at + 1) and (distinct or not column.quantity) and not t.every("noun"):
            if any(value.shown.lower() in ("yes", "true") for value in column.values):
                continue
            plan.statistics.append(Statistic("distinct", column))
            t.take(*range(at, at + 2 + distinct))
        elif at + 1 in starts and t.joined(at + 1) and t[at + 1].column and t.kind(at + 1) == "column":
            # "How many nodes over 3" may count nodes; with the rows named, it counts rows.
            t.take(at)
            if not t.every("noun", "reference") and found[0].condition.column.quantity:
                t.doubt = f"This counts {plan.table.plural}, which the question does not name."
        else:
            t.take(at)
        return True
    # A share is of all the rows looked at. With two conditions, one of them may be meant as the whole.
    if len(found) == 1 and not plan.groups and not plan.statistics and (shares := t.every("share")):
        t.take(shares[0])
        return True
    return False


def _surroundings(t: Tokens) -> None:
    """The words that say where to look and what a row is."""
    # An opening "and" adds to what came before, which only a reference carries over.
    if t.free(0, "and") and t.clause.reference and t.text(0).lower() == "and":
        t.take(0)
    t.take(*t.every("atlas", "noun", "reference"))
    for at in t.every("source"):
        if t.kind(at - 1) in ("atlas", "source") or t.kind(at + 1) == "atlas" or t.before(at) & {"the", "my", "our"}:
            t.take(at)
    for at in t.every("link"):
        if t.kind(at + 1) == "number":
            continue
        # "Only X" may mean X and nothing else, unless it opens the clause or is said of the rows.
        if t.text(at).lower() not in ("only", "just", "all") or at == 0 or t.kind(at + 1) in ("noun", "reference"):
            t.take(at)


def _chosen(t: Tokens, plan: Plan, found: list[Found]) -> None:
    """ "the age and grade of patients who …"."""
    starts = {each.first for each in found}
    for at in t.every("column")[:1]:
        end = at
        while t.free(end, "column", "and"):
            end += 1
        subject = t.kind(end) in ("noun", "reference", "superlative", "number", "top", "first") or end in starts
        if subject and t.before(end) & {"of", "for"} and not t.before(at) & {"with", "have", "had", "has"}:
            plan.columns = _columns(t, at)


def _describe(t: Tokens, plan: Plan) -> Call | None:
    columns, asked = t.every("column"), t.every("describe", "columns")
    place = plan.atlas.place(plan.table)
    nouns = any(t.kind(at) == "noun" for at in range(len(t)))
    if len(columns) == 1 and (column := t.column(columns[0])) and (asked or not nouns):
        means = [at for at in t.every("means") if at > columns[0] and t.clause.find(["does", "do"], exact=True)]
        t.take(*columns, *asked, *means, *t.every("level", "spread", "distinct"))
        return Call("describe", {"column": column.name}, f"Describe {column.shown} in {place}")
    # "What is asthma?" does not ask about an atlas that is also known by that word.
    by_name = any(t.kind(at) == "source" or t.text(at).lower() == plan.atlas.name.lower() for at in t.read)
    if not columns and (t.every("columns") or (by_name and (asked or not nouns))):
        t.take(*asked)
        return Call("describe", {}, f"Describe {place if nouns else plan.atlas.name}")
    return None
