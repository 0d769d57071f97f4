"""Reads what is compared: "by X", "A versus B", "with and without X", "high vs low X"."""

from math import inf

from benchside.tables import Scalar, TableLayout
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.rules import amounts, conditions
from benchside_agents.atlas.reader.rules.criteria import to_criteria
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token, Unreadable
from benchside_agents.atlas.request import Variable

_POOLED = frozenset({"combined", "pooled", "together"})


def of_column(field: Field) -> Variable:
    return Variable(column=field.name, table=field.table.name)


def as_variable(s: Sentence, unit: TableLayout, token: Token) -> Variable:
    """A column as it is, and a condition as the two groups that it makes."""
    if token.variable:
        return token.variable
    condition, field = token.condition, token.field
    if condition is None:
        assert field
        return of_column(field)
    chosen = _chosen(condition)
    if field and chosen and not condition.genes and not s.family.many(field.table, unit):
        others = [value.value for value in field.column.present if value.value not in chosen]
        others = [value for value in field.flag if value not in chosen] if field.flag else others
        if len(chosen) == len(others) == 1:
            levels = [*others, *chosen] if condition.negated else [*chosen, *others]
            return of_column(field).model_copy(update={"levels": levels})
    made = to_criteria(s.family, unit, [condition])
    if len(made) != 1:
        raise Unreadable
    return Variable(has=made[0].model_copy(update={"negated": False}) if condition.genes else made[0])


def split(s: Sentence, field: Field, token: Token) -> Variable:
    points = [float(amounts.converted(s, field, float(value), token.unit)) for value in token.values]
    if token.unit and field.unit and token.unit.dimension != field.unit.dimension:
        raise Unreadable
    return of_column(field).model_copy(update={"cut": points or token.which or "median"})


def _bands(field: Field | None, every: list[Condition]) -> list[float]:
    """Where ranges such as 1-3, 4-9 and 10+ start, if they take every value of a column of whole numbers once."""
    if not field or field.column.type != "integer" or not isinstance(start := field.column.low, int):
        return []
    starts: list[float] = []
    for condition in every:
        [only, *more] = condition.filters
        ends = [value for value in only.values if isinstance(value, int)]
        if more or condition.negated or not ends:
            return []
        first, last = ends[0], ends[-1]
        spans = {"<": (-inf, last - 1), "<=": (-inf, last), ">": (first + 1, inf), ">=": (first, inf)}
        low, high = spans.get(only.operator, (first, last) if only.operator in ("=", "between") else (inf, inf))
        if low > start or (starts and low < start):
            return []
        starts.append(float(low))
        start = high + 1
    return starts[1:] if start > int(field.column.high or 0) else []


def _chosen(condition: Condition) -> list[Scalar]:
    only = condition.filters[0] if len(condition.filters) == 1 else None
    return only.values if only and only.operator in ("=", "in") else []


def _make(s: Sentence, token: Token, variable: Variable, which: str) -> None:
    token.kind, token.which, token.variable = "variable", which, variable


def contrasts(s: Sentence, unit: TableLayout) -> None:
    """Conditions that exclude each other are groups, and so is one that is set against the rest."""
    _genes_apart(s, unit)
    for _, token in s.each("condition"):
        later = [t for t in s.all("condition") if t.at >= token.at and t is not token and _excludes(s, unit, token, t)]
        if not later:
            continue
        every = [t.condition for t in (token, *later) if t.condition]
        if token.field and all(_chosen(c) and not c.negated and not c.genes for c in every) and _POOLED & set(s.said):
            token.condition = conditions.among(token.field, [value for c in every for value in _chosen(c)])
            for other in later:
                _unlink(s, other)
            continue
        if token.field and not token.field.grouping and all(map(_chosen, every)):
            s.wonder(f"This takes single values of {token.field.column.shown} as groups, not as a range.")
        if all(len(_chosen(c)) == 1 and not c.negated and not c.genes for c in every) and token.field:
            variable = of_column(token.field).model_copy(update={"levels": [_chosen(c)[0] for c in every]})
        elif token.field and len(every) > 2 and (starts := _bands(token.field, every)):
            variable = of_column(token.field).model_copy(update={"cut": starts})
        else:
            variable = as_variable(s, unit, token)
            if len(every) > 2 or not _complete(every[0], every[1]):
                s.wonder("I can set the first group only against all the others.")
        _make(s, token, variable, "groups")
        for other in later:
            _unlink(s, other)
    for at, token in s.each("rest", "wild", "not", "sign"):
        earlier = [t for t in s.tokens[:at] if t.kind == "condition" and t.condition]
        earlier = [t for t in earlier if t.condition and (t.condition.genes or token.kind != "wild")]
        linked = s[at - 1].kind in ("versus", "and", "or") or token.after("than", "from") or not token.pieces
        if earlier and linked and (token.kind != "sign" or token.which == "-"):
            variable = as_variable(s, unit, earlier[-1])
            if token.kind == "rest" and token.pieces:
                variable = _with_all(s, unit, earlier[-1]) or variable
            _make(s, earlier[-1], variable, "groups")
            _unlink(s, token)
    for at, token in s.each("halves", "split"):
        places = (at - 1, at + 1) if token.values or token.after("into") else (at + 1, at - 1)
        if s[at - 1].kind == "spread":
            places = (at - 2, at + 1)
        near = [s[i] for i in places if s[i].kind == "column" and (field := s[i].field) and field.measured]
        near = [t for t in near if t.field and not t.field.column.censored_by]
        if near and near[0].field:
            _make(s, near[0], split(s, near[0].field, token), "groups")
            s.drop(token, *([s[at - 1]] if s[at - 1].kind == "spread" else []))
    names = s.all("cohort")
    if len(names) > 1:
        _make(s, names[0], Variable(cohorts=[str(token.values[0]) for token in names]), "groups")
        for token in names[1:]:
            _unlink(s, token)
    for _, token in s.each("variable"):
        for step in (-1, -2):
            if s.beside(token, step).kind == "between":
                s.drop(s.beside(token, step))


def _with_all(s: Sentence, unit: TableLayout, last: Token) -> Variable | None:
    """In "A and B vs the rest" the rest are those who are not both."""
    every = [last]
    while True:
        link = s.beside(every[0], -1)
        before = s.beside(every[0], -2) if link.kind == "and" else link
        joined = link.kind == "and" or every[0].close or every[0].after("with")
        if before.kind != "condition" or not joined or before.after("among", "within"):
            break
        if len(every) == 1 and s.has("share", "rate") and before is s.all("condition")[0] and link.kind != "and":
            break
        every.insert(0, before)
    if len(every) == 1:
        return None
    first, *others = to_criteria(s.family, unit, [token.condition for token in every if token.condition])
    if any(criterion.either for criterion in (first, *others)):
        raise Unreadable
    s.drop(*s.tokens[s.tokens.index(every[0]) : s.tokens.index(last)])
    return Variable(has=first, also=others)


def _genes_apart(s: Sentence, unit: TableLayout) -> None:
    """A mutation is in one gene, so "how many KRAS and EGFR mutations" counts each."""
    columns = s.family.genes(unit)
    found = [
        (t, t.condition) for t in s.all("condition") if t.condition and t.condition.genes and t.condition.table is unit
    ]
    if len(found) < 2 or len(columns) != 1 or any(c.negated or c.filters != found[0][1].filters for _, c in found):
        return
    genes = [gene for _, condition in found if isinstance(condition.genes, list) for gene in condition.genes]
    found[0][1].genes = genes
    for token, _ in found[1:]:
        _unlink(s, token)
    if not s.has("total"):
        s.tokens.append(Token("variable", "groups", columns[0], variable=of_column(columns[0])))


def _unlink(s: Sentence, token: Token) -> None:
    link = s.beside(token, -1)
    s.drop(token, *([link] if link.kind in ("versus", "and", "or") else []))


def _excludes(s: Sentence, unit: TableLayout, one: Token, other: Token) -> bool:
    a, b = one.condition, other.condition
    assert a and b
    if a.table is not b.table or a.genes != b.genes or a.either or b.either or a.at_least != b.at_least:
        return False
    if a.filters == b.filters:
        return a.negated != b.negated
    opposed = s.beside(other, -1).kind == "versus" or other.after("than")
    if a.field is None or a.field is not b.field or (s.family.many(a.table, unit) and not opposed):
        return False
    if _chosen(a) and _chosen(b) and not (a.negated or b.negated):
        return not set(_chosen(a)) & set(_chosen(b))
    [first], [second] = a.filters, b.filters
    if {first.operator[0], second.operator[0]} == {"<", ">"} and not (a.negated or b.negated):
        below, above = (first, second) if first.operator[0] == "<" else (second, first)
        if not (below.values and above.values):
            return below.point == above.point
        low, high = below.values[0], above.values[0]
        return opposed or (not isinstance(low, str) and not isinstance(high, str) and low <= high)
    return opposed or (other.pause and "between" in (first.operator, second.operator))


def _complete(a: Condition, b: Condition) -> bool:
    """Whether the two groups leave nobody out."""
    if a.filters == b.filters:
        return True
    if a.field and _chosen(a) and _chosen(b):
        return {*_chosen(a), *_chosen(b)} >= {value.value for value in a.field.column.present}
    operators = {a.filters[0].operator, b.filters[0].operator}
    same = (a.filters[0].values, a.filters[0].point) == (b.filters[0].values, b.filters[0].point)
    return same and operators in ({"<", ">="}, {"<=", ">"}, {"<", ">"})


def lists(s: Sentence, unit: TableLayout) -> None:
    """by X [and Y…], and the same after "adjusting for"."""
    for _, token in s.each("status"):
        if s.beside(token, -1).kind in ("column", "condition", "variable"):
            s.drop(token)
    for _, token in s.each("group", "adjust"):
        found, item = False, s.beside(token, 1)
        while _can_group(item, token, first=not found):
            _make(s, item, as_variable(s, unit, item), "adjust" if token.kind == "adjust" else "by")
            found, link = True, s.beside(item, 1)
            if link.kind == "and" and _can_group(s.beside(link, 1), token, first=False):
                item = s.beside(link, 1)
                s.drop(link)
            else:
                item = link if link.pause and not link.lead and link.kind == "column" else Token("edge")
        if found or (item.kind in ("count", "statistic", "share", "rate") and token.text.lower() == "by"):
            s.drop(token)


def _can_group(item: Token, word: Token, *, first: bool) -> bool:
    if item.condition and item.kind == "condition":
        cut = first and not _chosen(item.condition) and bool(item.field)
        return not item.verb and (item.condition.two_way or word.kind == "adjust" or cut)
    return item.kind in ("column", "variable") and not item.verb
