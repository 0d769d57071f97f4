"""Reads requests for counts, shares, statistics and rankings."""

import re
from typing import Any, cast

from benchside.tables import Scalar, TableLayout, plain
from benchside_agents.atlas.reader import english
from benchside_agents.atlas.reader.fields import FEW_LEVELS
from benchside_agents.atlas.reader.rules import groups
from benchside_agents.atlas.reader.rules.analyses import Call
from benchside_agents.atlas.reader.rules.criteria import to_criteria
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token, Unreadable
from benchside_agents.atlas.request import Filter, Function, Summary, Variable

_MOST_COMMON = 10
_MOST_GROUPS = 40


def size(s: Sentence) -> int | None:
    """The 5 of "top 5", "the 5 oldest", "which 5 genes" and "the first 5 rows"."""
    for at, token in s.each("number"):
        number, following = token.values[0], s[at + 1]
        if not isinstance(number, int) or number < 1 or token.which or s[at - 1].kind == "more":
            continue
        opening = s[at - 1].which == "ordinal" and s[at - 1].values == (1,) and token.close
        if opening and following.kind == "noun":
            s[at - 1].kind, s[at - 1].which = "top", "first"
        ranked = s.has("common", "extreme") and (not at or token.after("which", "the", "what")) and following.close
        if s[at - 1].kind == "top" or (ranked and following.kind not in ("unit", "or", "and", "number")):
            s.drop(token)
            return number
    return None


def row_counts(s: Sentence, unit: TableLayout) -> None:
    """ "number of nodes" is a column. "Mean number of mutations" counts each unit's rows."""
    derived = s.has("statistic", "relate", "correlate", "compare", "plot", "extreme", "top", "cox", "sort")
    for at, token in s.each("count"):
        following = s[at + 1]
        direct = not following.lead and following.field is not None and following.field.measured
        if direct and (derived or len(s.all("count")) > 1 or s[at - 1].kind == "group" or following.condition):
            if following.kind == "column" or len(s.all("count")) > 1:
                s.drop(token)
        elif s[at - 1].kind == "column" and token.close and (derived or len(s.all("count")) > 1):
            s.drop(token)
    for at, token in s.each("condition"):
        rows = token.condition
        if not rows or not derived or rows.negated or rows.either or not s.family.many(rows.table, unit):
            continue
        counts = [t for t in (s[at - 1], s[at + 1]) if t.kind == "count"]
        if token.owned or (rows.field and not s.family.genes(rows.table)):
            continue
        plural = token.text.lower().endswith("s") and not token.lead
        adjective = token.pieces[-1].folded.endswith(("ed", "ant"))
        if (counts and not adjective and (token.close or s[at + 1].close)) or (
            plural and s[at - 1].kind in ("extreme", "statistic")
        ):
            [made, *more] = to_criteria(s.family, unit, [rows])
            if not more:
                token.kind, token.which, token.condition = "variable", "rows", None
                token.variable = Variable(table=rows.table.name, where=made.filters)
                s.drop(*counts[:1])


def is_quantity(token: Token) -> bool:
    dated = token.field is not None and (token.field.column.quantity or token.field.column.type == "date")
    return (token.kind == "column" and dated) or token.which == "rows"


def _ordered(token: Token) -> bool:
    """The highest grade is not the commonest."""
    return token.field is not None and token.field.ordered and not token.field.flag


def summary(s: Sentence, unit: TableLayout, top: int | None) -> tuple[Call, list[Token] | None]:
    """The call, and for a share the conditions of its denominator."""
    for token in s.all("more") if s[0].kind == "column" and s[0].after("which") else ():
        token.kind, token.which = "extreme", "max" if token.which == ">" else "min"
    for token in s.all("relate") if s[0].kind == "column" and s[0].after("which") else ():
        if token.pieces[0].folded in ("more", "less"):
            token.kind, token.which = "common", "max" if token.pieces[0].folded == "more" else "min"
    asked_of = [token for token in s.all("statistic", "extreme") if not token.after("what", "and")]
    statistics = _statistics(s)
    if any(s[at + 1].kind == "column" and s[at + 1].close and _ordered(s[at + 1]) for at, _ in s.each("extreme")):
        raise Unreadable
    for at, token in s.each("condition") if not s.has("share", "rate", "count") and not statistics else ():
        highest = s[at - 1].text.lower() in ("highest", "lowest", "higher", "lower") and token.close
        if highest or token.pieces[-1].folded == "mortality":
            s.tokens.insert(at + 1, Token("rate", pieces=token.pieces[-1:]))
    ranking = s.take("common", "top", "extreme")
    if statistics and any(t.after("have", "has", "had", "with", "are", "were") for t in asked_of) and s.has("count"):
        # "How many have the maximum dose" asks for a count.
        raise Unreadable
    counted, shared = s.take("count"), s.take("share", "rate")
    if any(token.text.lower().endswith("ed") for token in s.all("relate")) and counted:
        raise Unreadable
    spread = s.take("spread", "plot", "relate", "sort", "describe")
    if shared and s.has("unit"):
        s.drop(*(token for token in s.all("unit") if token.unit and token.unit.dimension == "percent"))
    for token in s.all("column"):
        field = token.field
        if field is None or field in s.used:
            continue
        if not ranking and (counts := _counted_column(s, token, counted)):
            statistics.append(Summary(function=counts, column=field.name, table=field.table.name))
            s.drop(token, *s.all("distinct"))
            continue
        asked = token.lead[-1:] in (("which",), ("what",)) or (token.after("which", "what") and not statistics)
        asked = (asked or bool(field.column.entity)) and not counted and not shared
        if ranking or spread or (field.grouping and (asked or (shared and not s.has("condition")))):
            token.kind, token.which, token.variable = "variable", "by", groups.of_column(field)
    # One mutation differs from another by its protein change.
    tables = [unit, *(t.condition.table for t in s.all("condition") if t.condition and ranking and not t.owned)]
    identity = [
        f
        for t in tables
        if s.family.genes(t)
        for f in s.family.fields
        if f.table is t and f.is_called("protein change")
    ]
    if identity and ranking and ranking[0].kind != "extreme" and not s.has("variable"):
        if any(word == "co" or word.startswith("comut") for word in s.said):
            raise Unreadable
        noun = "mutations" if {"mutations", "variants"} & set(s.said) else "mutation"
        s.tokens.append(Token("variable", field=identity[0], text=noun, variable=groups.of_column(identity[0])))
    elif identity and not statistics and s.take("distinct"):
        statistics.append(Summary(function="distinct", column=identity[0].name))
    elif not statistics and not s.has("column") and not s.family.genes(unit):
        s.take("distinct")
    by = s.take("variable")
    if (
        any(t.which in ("adjust", "rows") for t in by)
        or (ranking and len(by) != 1)
        or (spread and not by and not statistics)
    ):
        raise Unreadable
    if any(
        t.field and t.field.measured and t.field.column.distinct > _MOST_GROUPS and not t.condition and t.which == "by"
        for t in by
        if not (t.variable and t.variable.cut)
    ):
        s.wonder("A measurement has too many values to group by. Say where to split it.")
    arguments: dict[str, Any] = {"by": [_within(s, unit, token) for token in by], "statistics": statistics}
    if not ranking and any(t.lead[-1:] == ("which",) for t in by) and statistics:
        s.wonder("This gives the figure for each, and does not pick one.")
    if ranking:
        several = bool(re.search(r"(?<![sui])s$", by[0].text.lower()))
        arguments |= {"top": top or (_MOST_COMMON if several else 1), "ascending": ranking[0].which == "min"}
        if len(statistics) > 1 or len({token.which for token in ranking}) > 1:
            raise Unreadable
    # "What share of women are in each arm" divides the women among the arms.
    divided = by and by[0].verb and not any(token.verb for token in s.all("condition"))
    if not shared or not s.has("condition") or divided:
        if shared and not by:
            raise Unreadable
        return ("summarise", arguments), None
    if statistics:
        raise Unreadable
    return ("summarise", arguments), _denominator(s, shared[0])


def _counted_column(s: Sentence, token: Token, counts: list[Token]) -> Function | None:
    """ "How many centres" counts a column's different values, and "how many infections" adds up a tally."""
    assert token.field
    asking = [t for t in counts if 0 < token.at - t.pieces[-1].word <= 1 + s.has("distinct")]
    if not asking or token.verb:
        return None
    if s.has("distinct"):
        return "distinct"
    if not token.text.lower().endswith("s") or asking[0].text.lower() == "count":
        return None
    if token.field.measured:
        return "sum" if token.field.tally else "distinct" if token.field.is_called("site") else None
    # "Smokers" are people, not kinds of smoking.
    people = token.text.lower().endswith(("ers", "ics", "ors", "ees")) and not token.field.is_called("site")
    if people or any(plain(value.shown) in english.NO - {"0", "f", "n"} for value in token.field.column.values):
        s.wonder(f"This counts the different values of {token.field.column.shown}.")
    if s.has("condition") and token.field.column.distinct <= FEW_LEVELS and s.all("condition")[0].verb:
        return None
    if not token.field.column.entity and any(t.after("are", "were") for t in s.all("condition")):
        s.wonder(f"This counts the different values of {token.field.column.shown}.")
    return "distinct"


def _statistics(s: Sentence) -> list[Summary]:
    """Each function goes with the columns after it or, if there are none, with the only quantity named."""
    ranks = s.has("statistic", "share", "rate", "count") or any(t.after("which") for t in s.all("column"))
    for at, token in s.each("extreme"):
        if token.field or (is_quantity(s[at + 1]) and not ranks):
            token.kind = "extreme" if s.has("statistic") else "statistic"
            if token.field and all(t.field is not token.field for t in s.all("column")):
                s.tokens.insert(at + 1, Token("column", field=token.field, pieces=token.pieces))
    for token in s.aside:
        totalled = [t for t in s.all("column") if is_quantity(t) and t.field not in s.used]
        if token.kind == "total" and totalled and not s.has("statistic"):
            s.tokens.insert(s.tokens.index(totalled[0]), Token("statistic", "sum", pieces=token.pieces))
            s.take("count")
    functions = s.all("statistic")
    targets = [token for token in s.tokens if is_quantity(token)]
    if not functions:
        return []
    # The tool says why a column that is no quantity has no mean.
    targets = targets or [t for f in functions if (t := s.beside(f, 1)).kind == "column" and t.close]
    if not targets:
        raise Unreadable
    found: dict[tuple[str, object], Summary] = {}
    used: dict[Token, None] = {}
    for n, token in enumerate(functions):
        start = s.tokens.index(token)
        own = [t for t in targets if s.tokens.index(t) > start]
        limit = next((s.tokens.index(f) for f in functions[n + 1 :] if own and f.at > own[0].at), len(s))
        own = [t for t in own if s.tokens.index(t) < limit] or targets
        for before, target in zip([None, *own], own, strict=False):
            if before and before.field is not target.field and s.beside(target, -1).kind != "and" and not target.pause:
                raise Unreadable
            used[target] = None
            variable = target.variable or groups.of_column(cast("Any", target.field))
            for function in ("min", "max") if token.which == "range" else (cast("Function", token.which),):
                made = Summary(
                    function=function,
                    column=variable.column,
                    table=variable.table,
                    where=variable.where,
                    as_recorded=target.which == "recorded",
                )
                found[function, target.field] = made
    s.drop(*functions, *used)
    s.drop(*(t for t in s.all("unit") if any(o.field and o.field.unit == t.unit for o in targets)))
    return list(found.values())


def _within(s: Sentence, unit: TableLayout, token: Token) -> Variable:
    """In "which genes are amplified", the finding says which of the unit's rows are grouped."""
    variable, field, family = token.variable, token.field, s.family
    assert variable
    if not field or not variable.column or not family.genes(field.table) or field.table is unit:
        return variable
    left_out = _left_out(s) if field.column.entity else []
    own = [t for t in s.all("condition") if t.condition and family.genes(t.condition.table) and not t.owned]
    own = [
        t for t in own if t.condition and not t.condition.negated and not (t.condition.genes and field.column.entity)
    ]
    found = cast("list[Condition]", [t.condition for t in own])
    if any(c.table is not field.table for c in found):
        raise Unreadable
    if field.column.entity and len(family.genes(field.table)) > 1:
        s.wonder(f"This looks only at {field.column.shown}, and each {field.table.row} names two genes.")
    made = to_criteria(family, unit, found)
    if any(criterion.either for criterion in made):
        raise Unreadable
    s.drop(*own)
    where = [each for criterion in made for each in criterion.filters]
    where += [Filter(column=field.name, operator="not in", values=left_out)] if left_out else []
    return variable.model_copy(update={"where": where})


def _left_out(s: Sentence) -> list[Scalar]:
    """ "Genes other than TP53" leaves out a gene, not the patients who have it mutated."""
    found: list[Scalar] = []
    for token in s.all("condition"):
        rows, first, last = token.condition, token.pieces[0], token.pieces[-1]
        for each in (rows.either or [rows]) if rows and rows.negated else ():
            excepts = first.folded in ("other", "apart", "aside") or "except" in english.kinds(first.folded, first.root)
            bare = not token.owned and not english.kinds(last.folded, last.root) and last.text.isupper()
            if excepts and bare and isinstance(each.genes, list) and not each.filters:
                found += each.genes
                s.drop(*([token] if token in s.tokens else []))
    return found


def _denominator(s: Sentence, word: Token) -> list[Token]:
    """ "Among A, what share of B are C in D": A, B and D. What is left is the numerator."""
    every = s.all("condition")
    later = [token for token in every if token.at > word.at]
    if not later:
        later = [token for token in every if not token.after("among", "of", "in", "amongst")][:1] or every[-1:]
        if len(every) > 1 and not every[-1].after("among", "in") and later[0] is every[0]:
            s.wonder("I cannot tell which condition the share is of.")
        return [token for token in every if token not in later]
    base = [token for token in every if token not in later]
    verbs = [token for token in later if token.verb and not (token.after("and") and token is not later[0])]
    verbs = verbs or [
        token
        for token in later[1:]
        if "ed" in (token.pieces[-1].folded[-2:], s.said[-1][-2:]) and token is later[-1] and token.close
    ]
    if word.kind == "rate":
        start = 0
        if base and word.close:
            later, base = [base[-1], *later], base[:-1]
    elif verbs:
        start = later.index(verbs[0])
    else:
        places = [n for n, token in enumerate(later) if n and token.after("with", "who", "having", "on")]
        scoped = any(token.after("in", "among", "amongst") for token in later[1:])
        start = places[0] if places and not scoped else 0
        if len(places) > 1 or (len(later) > 1 and not places and not scoped):
            s.wonder("I cannot tell which condition the share is of.")
    end = next(
        (n for n in range(start + 1, len(later)) if later[n].after("in", "among", "amongst", "out", "within", "for")),
        len(later),
    )
    if word.kind == "rate" and end > 1 and "both" not in s.said and "co" not in s.said:
        s.wonder("This is the share that has all of these at once.")
    return [*base, *later[:start], *later[end:]]
