"""Reads requests for lists of rows."""

from benchside.tables import TableLayout
from benchside_agents.atlas.reader.rules import groups
from benchside_agents.atlas.reader.rules.analyses import Call
from benchside_agents.atlas.reader.rules.figures import is_quantity
from benchside_agents.atlas.reader.sentence import Sentence, Token

_LISTING = frozenset({"list", "which", "who", "show", "display", "find", "identify", "print", "pull", "fetch"})


def listing(s: Sentence, unit: TableLayout, top: int | None, named: bool) -> Call | None:
    """`named` is true if the question names the rows, by a noun or a pointer."""
    if s.has("count", "share", "rate", "statistic", "common", "spread", "distinct", "plot"):
        return None
    asks = bool(_LISTING & set(s.said[:6])) or s.has("ids")
    one = any(t.field and t.field.name == t.field.table.key for t in s.all("condition"))
    asks = asks or (one and s.has("column"))
    findings = [t for t in s.all("column") if t.field and t.field.table is not unit and s.family.genes(t.field.table)]
    if findings and not s.has("extreme"):
        return None
    sort: Token | None = None
    descending = False
    for at, token in s.each("extreme"):
        target = token if token.field else s[at + 1]
        others = [t for t in s.all("column", "variable") if t is not target]
        described = named or s[at + 1].kind == "condition" or s[at - 1].kind == "condition"
        whose = token.field or token.after("with", "has", "have", "had") or top or "who" in s.said
        if not (token.field or is_quantity(target)) or not whose or not (described or top or "who" in s.said):
            return None
        if any(t.field is target.field or t.kind == "variable" or (t.at < token.at and not named) for t in others):
            return None
        if any(t.at < token.at and t.field and t.field.grouping and t.after("which", "what") for t in others):
            return None
        sort, descending, top = target, token.which == "max", top or 1
        s.drop(*{token: None, target: None})
        break
    tops = s.all("top")
    by = [t for t in s.all("variable") if t.which in ("by", "rows") and (tops or s.has("sort"))]
    for at, _ in s.each("sort"):
        by += [s[at + 1]] if s[at + 1].kind == "column" else []
    if tops and (
        (s.beside(tops[0], 1).kind == "column" and s.beside(tops[0], 1).close)
        or not (by or sort or tops[0].which == "first")
    ):
        return None
    if len(by) == 1 and sort is None:
        sort, descending = by[0], any(t.which == "max" for t in (*tops, *s.take("direction")))
        s.drop(sort, *s.all("sort"))
    if sort is None and not tops and (s.has("variable") or not asks or not (named or s.has("condition"))):
        return None
    grouped = [t for t in s.all("column") if t.field and t.after("which", "what") and t.field.grouping]
    if sort is None and grouped and (not one or any(t.field and s.family.many(t.field.table, unit) for t in grouped)):
        return None
    if tops and sort is None and s.has("condition"):
        s.wonder("These are the first in the table, which need not be the first in time.")
    s.drop(*tops)
    shown = _shown(s)
    s.drop(*shown)
    order = sort and (sort.variable or (sort.field and groups.of_column(sort.field)))
    columns = [
        groups.of_column(t.field) if t.field else groups.as_variable(s, unit, t)
        for t in shown
        if not t.field or t.field.name != unit.key
    ]
    return "list_rows", {"columns": columns, "sort": order, "descending": descending, "top": top}


def _shown(s: Sentence) -> list[Token]:
    """The columns to list. A yes-or-no column or a gene that is listed among them is one too, and no condition."""
    runs: list[list[Token]] = []
    for at, token in s.each("column", "condition"):
        if token.condition and not (token.condition.two_way and not token.condition.negated):
            continue
        before = s[at - 1 - (s[at - 1].kind == "and")]
        listed = (s[at - 1].kind == "and" or token.pause) and {*token.lead} <= {"the"} and not _is_theirs(s, token)
        if runs and runs[-1][-1] is before and listed:
            runs[-1].append(token)
        else:
            runs.append([token])
    shown: list[Token] = []
    for run in runs:
        first, columns = run[0], [token for token in run if token.kind == "column"]
        having = first.after("with", "have", "has", "had", "who", "are", "were") and (
            first.condition or first is not s[0]
        )
        asked = _is_theirs(s, first) or not having
        owner = any(t.kind == "noun" and t.at > run[-1].at and t.after("of", "for") for t in s.aside)
        if (
            _is_theirs(s, first)
            or (asked and (columns or (owner and first is s[0])))
            or (len(columns) > 1 and first in columns)
        ):
            shown += run
    return shown


def _is_theirs(s: Sentence, token: Token) -> bool:
    return any(each.text.lower() == "their" and each.at == token.at - 1 for each in s.aside)
