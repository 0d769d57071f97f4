"""Reads what is said of columns: values, gaps and yes-or-no facts, and the scope of not and or."""

import re
from collections.abc import Sequence
from dataclasses import replace

from benchside.tables import Scalar, TableLayout, plain
from benchside_agents.atlas.reader.english import rooted
from benchside_agents.atlas.reader.fields import UNSAID, Field
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token
from benchside_agents.atlas.request import Filter, Operator

_HAVE_A = [(verb, article) for verb in ("have", "had", "with") for article in ("a", "an")]
_HAD = [(word,) for word in ("had", "have", "any", "received", "receive", "underwent", "got")]
_OPPOSITE: dict[Operator, Operator] = {
    "=": "!=",
    "<": ">=",
    ">": "<=",
    "in": "not in",
    "between": "not between",
    "missing": "present",
}
_OPPOSITE |= {other: one for one, other in _OPPOSITE.items()}


def among(field: Field, values: Sequence[Scalar], *, two_way: bool = False) -> Condition:
    only = Filter(column=field.name, operator="=" if len(values) == 1 else "in", values=list(values))
    return Condition(field.table, [only], field, two_way=two_way)


def opposite(given: Filter) -> Filter:
    return given.model_copy(update={"operator": _OPPOSITE[given.operator]})


def values(s: Sentence) -> None:
    """value [or value…], with its column's name on either side if it is said."""
    for at, token in s.each("column"):
        _literal(s, at, token)
    # In "male/female" the name of a column such as is_male is a value too.
    opposed = {t.field for t in s.all("value") if t.field and t.field.opposite and t.which != "bound"}
    for at, token in s.each("value"):
        assert token.field
        last, found = at, list(token.values)
        if spanned := _range(token, s[at + 1], token.field):
            last, found = at + 1, spanned
        elif token.field.ranks and s[at + 1].kind == "or" and s[at + 2].kind == "amount" and s[at + 2].which == "in":
            more = [value for value, rank in token.field.ranks.items() if rank in s[at + 2].values]
            last, found = (at + 2, found + more) if more and not s[at + 2].unit else (last, found)
        while step := _next_value(s, last, token.field):
            last += step
            found += s[last].values
        s.conclude(at, last, among(token.field, list(dict.fromkeys(found))))
    for _, token in s.each("condition"):
        for step in (1, -1, -2, -3):
            at = s.tokens.index(token)
            between = s.tokens[max(at + step + 1, 0) : at]
            named = s[at + step].kind == "column" and s[at + step].field is token.field
            named = named and (token.field not in opposed or s[at + step].which == "category")
            grouped = s[at + step - 1].kind in ("group", "statistic", "present") and s[at + step].close
            if named and not grouped and all(t.kind in ("is", "not") for t in between):
                s.drop(s[at + step], *(t for t in between if t.kind == "is"))


def _range(first: Token, last: Token, field: Field) -> list[Scalar]:
    """ "Stage II to IV" has the stages between them too."""
    if last.lead[-1:] not in (("to",), ("through",)) or not (last.field is field or last.kind == "amount"):
        return []
    ranks = field.ranks or {v.value: v.value for v in field.column.present if isinstance(v.value, int)}
    ends = [ranks.get(value) for value in first.values]
    ends += [ranks.get(v) if last.field is field else v if isinstance(v, int) else None for v in last.values]
    known = [end for end in ends if end is not None]
    if len(known) < len(ends) or last.kind not in ("value", "amount"):
        return []
    return [value for value, rank in ranks.items() if min(known) <= rank <= max(known)]


def _next_value(s: Sentence, last: int, field: Field) -> int:
    def same(token: Token) -> bool:
        return token.kind == "value" and token.field is field

    link, united = s[last + 1], (s.has("total") and "together" in s.said) or "combined" in s.said
    if (link.kind == "or" or (link.kind == "and" and united)) and same(s[last + 2]):
        return 2
    listed = (link.pause and s[last + 2].kind in ("or", "value")) or link.at == s[last].at
    return int(same(link) and not link.lead and listed)


def _literal(s: Sentence, at: int, column: Token) -> None:
    """A value that does not occur is passed on as typed, for the tool to say so. It is never mended."""
    stated = s[at + 1].kind == "is"
    given = s[at + 1 + stated]
    if given.kind != "unknown" or not column.field or column.field.column.type != "text" or column.field.flag:
        return
    if given.close and (stated or re.match(r"[A-Z][a-z]", given.text)):
        given.kind, given.field, given.values = "value", column.field, (given.text,)


def gaps(s: Sentence) -> None:
    """ "missing X", "X is unknown", "X on record"."""
    for at, token in s.each("missing", "present"):
        places = [at + 1, at - 1, *([at - 2] if s[at - 1].kind in ("not", "is") else [])]
        places = [i for i in places if s[i].kind == "column" and not s[max(i, at)].pause]
        places += [i for i, _ in s.each("column") if len(s.all("column")) == 1]
        if not places or not (field := s[places[0]].field):
            continue
        if token.kind == "present" and field.flag and not field.column.missing:
            continue
        only = Filter(column=field.name, operator="missing" if token.kind == "missing" else "present")
        unsaid = [v.value for v in field.column.present if str(v.value).casefold() == token.text.casefold()]
        column, apart = s[places[0]], abs(places[0] - at) > 1 and s.has("statistic")
        step = 1 if places[0] > at else -1
        link, other = s[places[0] + step], s[places[0] + 2 * step]
        shared = s[places[0] + 3 * step].kind not in ("amount", "missing", "present", "statistic")
        if (
            link.kind in ("and", "or")
            and other.kind == "column"
            and other.field
            and other.field.measured
            and shared
            and not other.verb
            and not s.has("statistic")
        ):
            # "Missing weight or height" says it of each.
            second = Condition(other.field.table, [only.model_copy(update={"column": other.field.name})], other.field)
            s.conclude(places[0] + 2 * step, places[0] + 2 * step, second)
            s.drop(*s.all("both"))
            at = s.tokens.index(token)
        s.conclude(at, at, among(field, unsaid) if unsaid else Condition(field.table, [only], field))
        s.drop(*([] if apart else [column]))


def facts(s: Sentence) -> None:
    """A yes-or-no column said alone means yes. So does "an event", and "no X" means that a count is 0."""
    for at, token in s.each("event"):
        if token.which in ("alive", "well") and (s[at + 1].kind == "amount" or s[at + 1].field in s.family.times):
            continue
        if token.which == "well" and [s.family.endpoint(time) for time in s.family.times] != ["relapse"]:
            continue
        if token.which == "yes" and token.after("as"):
            continue
        dead = [field for field in s.family.fields if field.flag and field.is_called("dead")]
        if token.which in ("dead", "alive") and len(dead) == 1 and dead[0].flag:
            s.conclude(at, at, among(dead[0], [dead[0].flag[token.which == "alive"]]))
            continue
        alive = [field for field in s.family.fields if field.opposite == "dead"]
        if token.which in ("dead", "alive") and len(alive) == 1 and alive[0].flag:
            s.conclude(at, at, among(alive[0], [alive[0].flag[token.which == "dead"]]))
            continue
        statuses = {s.family.field(time.table, time.column.censored_by) for time in s.family.times}
        if len(statuses) == 1 and (status := statuses.pop()) and (seen := status.column.event_values):
            other = [value.value for value in status.column.present if value.value not in seen]
            values = seen if token.which in ("yes", "dead") else other
            if token.which in ("dead", "alive"):
                if s.family.endpoint(s.family.times[0]) == "relapse" or status.column.labelled:
                    continue
                s.notes.append(
                    f"I took “{token.text}” for {status.column.shown} = {values[0]}; the data do not say so."
                )
            s.conclude(at, at, among(status, values))
    for at, token in s.each("column"):
        field, following = token.field, s[at + 1]
        assert field
        if token.which == "category":
            continue
        never = [v.value for v in field.column.present if "never" in plain(v.shown)]
        if never and token.lead[-1:] == ("ever",) and not field.flag:
            known = [v.value for v in field.column.present if plain(v.shown) not in UNSAID and v.value not in never]
            s.conclude(at, at, among(field, known, two_way=True))
        elif field.flag and following.kind != "status":
            signed = following.kind == "sign" and not following.pause
            value = field.flag[signed and following.which == "-"]
            s.conclude(at, at + signed, among(field, [value], two_way=not signed))
        elif field.tally and following.kind == "sign" and following.close:
            only = Filter(column=field.name, operator=">" if following.which == "+" else "=", values=[0])
            s.conclude(at, at + 1, Condition(field.table, [only], field))
        elif (
            token.lead[-1:] in _HAD
            and field.column.matching("none")
            and s.has("count", "share")
            and field not in s.used
        ):
            some = [v.value for v in field.column.present if plain(v.shown) not in {*UNSAID, "none"}]
            s.conclude(at, at, among(field, some, two_way=True))
        elif s[at - 1].text.lower() == "no" and (none := field.column.matching("none")) and token.close:
            s.conclude(at - 1, at, among(field, [value.value for value in none]))
        elif s[at - 1].kind == "not" and field.column.missing and _is_result(s, token) and not token.verb:
            s.conclude(at - 1, at, Condition(field.table, [Filter(column=field.name, operator="missing")], field))
        elif token.lead[-2:] in _HAVE_A and field.column.missing and _is_result(s, token) and s.has("count"):
            s.conclude(at, at, Condition(field.table, [Filter(column=field.name, operator="present")], field))
        elif field.column.type == "integer" and field.column.low == 0 and field.measured and not field.unit:
            if s[at - 1].text.lower() in ("no", "without", *(["never", "not"] * field.tally)) and not token.pause:
                s.conclude(at - 1, at, among(field, [0]))
            elif token.lead[-1:] == ("any",) or (
                field.tally and token.after("had", "have", "with", "were") and not s.has("statistic")
            ):
                only = Filter(column=field.name, operator=">", values=[0])
                s.conclude(at, at, Condition(field.table, [only], field))


def _is_result(s: Sentence, column: Token) -> bool:
    """ "No PD-L1 score" is a gap, where "no weight loss" is not."""
    last = [column.pieces[-1], *(t.pieces[0] for t in s.aside if t.at == column.pieces[-1].word + 1)]
    return any(piece.root in rooted("score value result measurement reading") for piece in last)


def waived(s: Sentence) -> None:
    """ "Regardless of sex" and "the unevaluable included" say that something is no condition."""
    for at, token in s.each("condition", "column"):
        included = token.pause and (s[at + 1].lead or tuple(s.said[-1:]))[:1] == ("included",)
        if (
            included
            or token.after("regardless", "irrespective", "whatever")
            or (token.pause and token.after("including"))
        ):
            s.drop(token)


def restated(s: Sentence) -> None:
    """ "Wild type (no mutation)" is one condition."""
    for at, token in s.each("condition"):
        if token.pause and not token.lead and token.condition == s[at - 1].condition:
            token.pause = False
            s.drop(token)


def logic(s: Sentence, unit: TableLayout) -> None:
    """ "Or" joins the conditions next to it. "Not" covers the next condition, with its alternatives."""
    for _, token in s.each("condition"):
        _any_of(s, token)
    for at, _ in s.each("or"):
        left, right = s[at - 1], s[at + 1]
        if left.condition and right.condition:
            if s[at - 2].condition and not s[at - 2].after("among", "of", "in") and left.pause and not left.lead:
                s.wonder("The comma may mean “and” or “or” here.")
            if s[at - 2].kind == "and" and s[at - 2].text.lower() == "and" and not left.after("either"):
                s.wonder("“And” and “or” can be grouped in two ways here.")
            _check_reach(s, at)
            s.conclude(at - 1, at + 1, _either(left.condition, right.condition))
    for at, token in s.each("not", "except"):
        skip = 1 + (s[at + 1].kind == "noun" and s[at + 2].kind == "condition")
        target = s[at + skip]
        if not target.condition or target.pause or target.after("than"):
            continue
        if s[at - 1].kind in ("and", "versus") and s[at - 1].lead[-1:] in (("with",), ("did",), ("do",), ("on",)):
            s.merge(at - 1, at + skip, target)
            s.tokens.insert(at, Token("rest"))
            continue
        following = s[at + skip + 1 + (s[at + skip + 1].kind in ("and", "noun"))]
        prefix = token.text.lower() in ("non", "never", "un")
        joined = s[at + skip + 1].text.lower() == "and" and token.text.lower() != "no"
        if following.condition and not prefix and not following.verb and not following.pause:
            adjacent = following.close and s[at + skip + 1] is following and token.text.lower() == "not"
            if token.kind == "except" or token.text.lower() == "other than" or (following.close and joined) or adjacent:
                s.wonder(f"“{token.text}” may cover one condition or both.")
        negated = replace(target.condition, negated=not target.condition.negated)
        if token.text.lower() == "minus" and s[at - 1].field is target.field:
            s.wonder("This is no difference between two groups.")
        if (
            token.text.lower() == "never"
            and target.field
            and target.field.column.type == "text"
            and target.field.column.distinct > 2
            and not target.field.flag
            and not s.family.many(target.condition.table, unit)
        ):
            s.wonder(f"Another value of {target.field.column.shown} need not mean “never”.")
        rows, named = target.condition, s[at - 1].condition
        of_row = named and named.table is rows.table and not named.filters and token.text.lower() == "not"
        several = rows.field and s.family.many(rows.table, unit) and not s.family.genes(rows.table)
        if several and len(rows.filters) == 1 and (of_row or token.text.lower() == "non"):
            # "A sample that is not primary" is a sample, not the lack of one.
            negated = replace(rows, filters=[opposite(rows.filters[0])])
        s.merge(at, at + skip, replace(target, condition=negated))
    for at, _ in s.each("or"):
        one, other = s[at - 1].condition, s[at + 1].condition
        if one and other and not one.either and not other.either:
            s.conclude(at - 1, at + 1, _either(one, other))


def _any_of(s: Sentence, token: Token) -> None:
    """After "any of" and "at least one of", each comma and "and" is an or."""
    if token.lead[-1:] != ("of",) or not token.after("any", "one", "either"):
        return
    at = s.tokens.index(token)
    while True:
        last = at + 1 + (s[at + 1].kind in ("and", "or"))
        one, other = s[at].condition, s[last].condition
        if not one or not other or s[last].lead or not (last > at + 1 or s[last].pause):
            return
        closed = last > at + 1
        s.conclude(at, last, _either(one, other))
        if closed:
            return


def _check_reach(s: Sentence, at: int) -> None:
    """ "Or" is taken to join single conditions, which is a guess where its sides may be whole phrases."""
    left, right = s[at - 1], s[at + 1]
    before, after = (
        {t.field for t in side if t.condition} - {None} for side in (s.tokens[: at - 1], s.tokens[at + 2 :])
    )
    parallel = right.field in before or left.field in after
    if left.field is not right.field and (
        parallel or (s[at - 2].condition and left.close and left.field and right.field)
    ):
        s.wonder("“Or” may join single conditions or whole phrases here.")
    if s[at - 2].kind == "not" and s[at].text.lower() == "or" and (right.verb or right.after("with", "who")):
        s.wonder(f"“{s[at - 2].text}” may cover one condition or both.")


def _either(left: Condition, right: Condition) -> Condition:
    same = left.field is right.field and not (left.negated or right.negated or left.either or right.either)
    if same and left.field and not left.genes and all(f.operator in ("=", "in") for f in left.filters + right.filters):
        return among(left.field, [*left.filters[0].values, *right.filters[0].values])
    return Condition(left.table, [], either=[*(left.either or [left]), *(right.either or [right])])
