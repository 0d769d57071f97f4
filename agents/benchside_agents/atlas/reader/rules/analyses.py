"""Chooses a test or model from the words of the question and the types of its variables."""

from collections.abc import Sequence
from typing import Any

from benchside.tables import TableLayout, may_be_time
from benchside_agents.atlas.reader import english
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.rules import amounts, groups
from benchside_agents.atlas.reader.sentence import Sentence, Token, Unreadable, Unsupported
from benchside_agents.atlas.request import Filter

Call = tuple[str, dict[str, Any]]

_LONGEST_DAYS = 40_000
NAMED = ("cox", "curve", "correlate", "crosstab", "compare")
_TIMED = ("survival", "endpoint", "curve")
_OF_SURVIVAL = english.rooted("survival surv os pfs rfs dfs efs dss free event death progression relapse recurrence")
_OF_WATCHING = english.rooted("follow followup fu futime observed observation study")


def read(s: Sentence, unit: TableLayout) -> Call | None:
    if times := _as_recorded(s):
        if [t.which for t in s.all("statistic")] != ["median"] or s.has("variable", "condition") or len(times) > 1:
            return None
        s.drop(
            *times, *s.all("statistic"), *(t for t in s.all("unit") if times[0].field and t.unit == times[0].field.unit)
        )
        return "follow_up", {"time": groups.as_variable(s, unit, times[0])}
    if _about_survival(s):
        return _survival(s, unit)
    compared = s.has("relate", "test") or (s.has("more") and any(t.which == "groups" for t in s.all("variable")))
    # "Is it higher in smokers?" sets them against the others.
    compared = compared or (
        s.has("more") and s.said[0] in ("is", "are", "was", "were") and len(s.all("condition")) == 1
    )
    figures = s.has("count") or (s.has("statistic", "share", "rate") and not s.has("test"))
    figures = figures and not ("difference" in s.said and "mean" in s.said)
    if s.has(*NAMED) or (compared and not figures) or (s.has("plot") and s.has("versus")):
        return _test(s, unit)
    if s.has("plot") and not figures:
        return _distribution(s, unit)
    return None


def _is_time(token: Token) -> bool:
    return token.kind == "column" and token.field is not None and token.field.column.censored_by is not None


def _as_recorded(s: Sentence) -> list[Token]:
    """The censored times whose mean or median is asked for in words that speak of observation, not of survival."""
    if not s.has("statistic") or s.has(*_TIMED, *NAMED, "relate", "test", "event", "plot"):
        return []
    statuses = {time.column.censored_by for time in s.family.times}
    decided = any(t.field and t.field.name in statuses for t in s.all("condition") if not t.after("to", "until"))
    averaged = "median" not in {token.which for token in s.all("statistic")}
    found = []
    for token in filter(_is_time, s.tokens):
        said = {piece.root for piece in token.pieces}
        if (
            not said & _OF_SURVIVAL
            and (said & _OF_WATCHING or decided or averaged)
            and not s.beside(token, 1).after("to", "until")
        ):
            token.which = "recorded"
            found.append(token)
    return found


def _about_survival(s: Sentence) -> bool:
    if s.has(*_TIMED, "cox"):
        return True
    timed = any(map(_is_time, s.tokens))
    if any(s[at].after("to", "until") and s[at - 1].text.lower() == "time" for at, _ in s.each("condition")):
        return True
    median = any(token.which in ("median", "mean") for token in s.all("statistic"))
    moment = s.has("amount") and s.has("share", "rate")
    if timed and (median or s.has("amount") or s.has("relate", "test", "variable", "plot")):
        return not s.has("correlate", "compare", "count", "extreme", "top") and (median or not s.has("statistic"))
    statuses = {time.column.censored_by for time in s.family.times}
    evented = any(token.field and token.field.name in statuses for token in s.all("condition"))
    paced = any(token.text.lower() in ("sooner", "faster", "earlier", "later") for token in s.all("more"))
    return (timed and len(s) == 1 and not s.has("total")) or (evented and (paced or moment))


def _time(s: Sentence) -> Field:
    """The one that is named, or the only one. It must not be another endpoint than the one asked for."""
    family = s.family
    named = {token.field for token in s.tokens if _is_time(token)}
    for token in s.all("condition", "column"):
        named |= {time for time in family.times if token.field and time.column.censored_by == token.field.name}
    times = [time for time in family.times if time in named] or family.times
    asked = s.all("endpoint")
    if not asked and len(times) > 1:
        times = [time for time in times if family.endpoint(time) == "death"]
    for token in asked:
        fitting = [time for time in times if family.endpoint(time) in (token.which, "")]
        if not fitting and len(times) == 1:
            s.wonder(f"These data have no {token.text}, only {times[0].column.shown}.")
        elif len(fitting) == 1 and not family.endpoint(fitting[0]):
            s.notes.append(f"I took {fitting[0].column.shown} for {token.text}; the data do not say what its event is.")
        elif len(fitting) == 1 and token.which == "relapse" and not _same_endpoint(fitting[0], token):
            s.wonder(f"{fitting[0].column.shown} may not be {token.text}.")
        times = fitting or times
    if len(times) != 1:
        raise Unreadable
    return times[0]


def _unpaired(s: Sentence) -> Field:
    """The time where no column is declared to be one. The tool asks for the event unless the question gave it."""
    possible = [field for field in s.family.fields if may_be_time(field.column)]
    named = [field for field in possible if any(token.field is field for token in s.all("column"))]
    if len(named or possible) != 1:
        raise Unreadable
    [time] = named or possible
    if not named:
        s.notes.append(f"I took {time.column.shown} for the time to the event.")
    return time


def _event(s: Sentence) -> Filter | None:
    """ "Time to rejection", "rejection-free survival" and "with status 2 as the event"."""
    for at, token in s.each("condition"):
        field, condition = token.field, token.condition
        if not field or not condition or condition.negated or condition.filters[0].operator not in ("=", "in"):
            continue
        words = [t for t in (s[at + 1], s[at - 1]) if t.kind == "event" and t.which == "yes"]
        words = [t for t in words if t.after("as", "is") or token.after("as", "is") or t is s[at - 1]]
        free = field.flag and token.pieces[-1].folded == "free"
        if words or free or (token.lead[-1:] in (("to",), ("until",)) and not s.beside(token, -1).condition):
            only = condition.filters[0]
            s.drop(token, *words[:1])
            return only.model_copy(update={"values": [field.flag[0]]}) if free and field.flag else only
    return None


def _same_endpoint(time: Field, token: Token) -> bool:
    """A column that gives itself a name such as PFS is not taken for DFS."""
    own = time.words & english.rooted("pfs rfs dfs efs")
    said = tuple(piece.root for piece in token.pieces)
    return not own or bool(
        {*said, *(word for other in english.variants(said) for word in other)} & time.words - {"free", "surviv"}
    )


def _survival(s: Sentence, unit: TableLayout) -> Call:
    functions = {token.which for token in s.all("statistic")}
    if s.has("count") or functions - {"median", "mean"}:
        raise Unreadable
    if "mean" in functions:
        s.wonder("Some of these times are censored, so their plain mean would mislead.")
    event = _event(s)
    time = _time(s) if s.family.times else _unpaired(s)
    if event and time.column.censored_by and event.column != time.column.censored_by:
        s.wonder(
            f"{time.column.shown} is the time to {time.column.censored_by}, and may not be that to {event.column}."
        )
    outcome = {"time": groups.of_column(time), "event": event}
    if not s.has(*_TIMED, "cox", "relate", "test", "amount", "plot", "variable") and not event:
        said = {piece.root for token in s.tokens if _is_time(token) for piece in token.pieces}
        if said and not said & _OF_SURVIVAL:
            s.wonder(
                "This is the Kaplan-Meier median. For that of the times as recorded, ask for the median follow-up."
            )
    for token in s.all("unit") if not time.unit and isinstance(time.column.high, int | float) else ():
        if token.unit and token.unit.size * float(time.column.high or 0) > _LONGEST_DAYS:
            s.wonder(f"{time.column.shown} does not seem to be in {token.unit.name}.")
    if "follow" in s.said and not s.has(*_TIMED, "cox", "relate", "test"):
        s.wonder("This is the time to the event, which is not the length of follow-up.")
    status = s.family.field(time.table, time.column.censored_by)
    s.used.update(filter(None, [time, status]))
    for token in s.all("column", "condition"):
        if (token.field is time and token.kind == "column") or (
            token.field is status and not _scoped(token) and not token.after("who", "that") and not _describes(s, token)
        ):
            s.drop(token)
    cox = s.has("cox", "adjust") or any(token.which == "adjust" for token in s.all("variable"))
    if s.has("curve") and not s.has("adjust") and {token.which for token in s.all("cox")} == {"ratio"}:
        # The curves come with their hazard ratios.
        cox = any(token.which == "adjust" for token in s.all("variable"))
    moments = [token for token in s.all("amount") if token.which == "in" and token.unit]
    at = [amounts.converted(s, time, float(value), token.unit) for token in moments for value in token.values]
    for token in s.all("amount"):
        if token.which == "in" and not token.unit and s.beside(token, 1).kind == "and" and moments:
            at.append(amounts.converted(s, time, float(token.values[0]), moments[0].unit))
            moments.append(token)
    if s.has("share") and not at:
        raise Unreadable
    if s.has("rate") and not at and not s.has("relate", "variable", "cox"):
        raise Unreadable
    compared = s.has("relate", "test", "more", "versus") or any(t.which == "test" for t in s.all("curve", "cox"))
    s.drop(*moments, *(token for token in s.all("unit") if not time.unit or token.unit == time.unit))
    s.take(*_TIMED, "cox", "relate", "test", "statistic", "plot", "share", "rate", "describe", "event", "spread")
    s.drop(*(token for token in s.all("more") if not token.field))
    tokens = _variables(s, 30 if cox else 1 if compared else 0, at_most=cox)
    s.take("group", "between", "adjust")
    variables = [groups.as_variable(s, unit, token) for token in tokens]
    _one_analysis(s, tokens, cox=cox)
    if variables and (cox or len(variables) > 1 or (_measured(tokens[0]) and tokens[0].which != "by")):
        if at or (not cox and len(variables) > 1):
            s.wonder("Curves are drawn by one variable at a time. This is a Cox model instead.")
        return "cox", {**outcome, "covariates": variables}
    if cox or (compared and not variables):
        raise Unreadable
    if variables and _measured(tokens[0]):
        variables[0] = variables[0].model_copy(update={"cut": "median"})
    return "survival", {**outcome, "by": next(iter(variables), None), "at": sorted(at)}


def _describes(s: Sentence, token: Token) -> bool:
    """ "Survival of censored patients" is of those patients, where "5-year survival rate of patients" is not."""
    return any(noun.kind == "noun" and noun.at == token.pieces[-1].word + 1 for noun in s.aside)


def _one_analysis(s: Sentence, tokens: Sequence[Token], *, cox: bool) -> None:
    """Several variables make one model only if nothing says that it is repeated, or stratified, by some of them."""
    said = {(token.kind, token.which) for token in s.heard}
    if len(tokens) < 2:
        return
    if ("spread", "strata") in said:
        raise Unsupported("strata" if cox else "subgroups")
    by = [token for token in tokens if token.which == "by"]
    if ("claim", "single") in said or (("group", "each") in said and len(by) == len(tokens)):
        raise Unsupported("each")
    # "Per year of age" names a covariate.
    by = [token for token in by if not (_measured(token) and {"per", "each"} & {*s.said})]
    within = any(token.kind == "column" and token.after("within", "among") for token in tokens)
    if within or (by and (not cox or tokens[0].which != "by")):
        raise Unsupported("subgroups")


def _scoped(token: Token) -> bool:
    """ "Among smokers" says who is analysed, never what is compared."""
    return token.after("among", "amongst", "within", "restricted") or (
        token.after("in") and not token.after("difference")
    )


def _measured(token: Token) -> bool:
    counted = token.variable is not None and token.which == "rows"
    cut = token.variable is not None and bool(token.variable.cut or token.variable.has or token.variable.levels)
    return counted or (not cut and token.field is not None and not token.field.grouping and not token.condition)


def _variables(s: Sentence, wanted: int, *, at_most: bool = False) -> list[Token]:
    """Columns and groups. If they are too few, conditions stand for their two groups where it is plain which."""
    found = s.all("column", "variable")
    found = [
        t for t in found if t.kind != "column" or not any(o.field is t.field and o.kind != "column" for o in found)
    ]
    found = list({t.field if t.kind == "column" else t: t for t in found}.values())
    if len(found) < wanted:
        every = [t for t in s.all("condition") if t.field is None or t.field not in {f.field for f in found}]
        free = [t for t in every if not _scoped(t)] or ([] if at_most and found else every)
        if not at_most and len(found) + len(free) > wanted:
            free = [t for t in free if t.condition and t.condition.two_way and not t.owned] or free
        if not at_most and len(found) + len(free) > wanted:
            s.wonder("I cannot tell which conditions pick the patients and which are compared.")
        # In "a model of age for women", the women come after what is modelled.
        late = [t for t in free[:1] if any(o.at < t.at and o.which != "adjust" for o in found)]
        picks = [t for t in late if at_most and (t.owned or t.after("for"))]
        if at_most and (picks or any(t.owned or not (t.condition and t.condition.two_way) for t in free[1:])):
            s.wonder("I cannot tell which conditions pick the patients and which are in the model.")
        found += [t for t in free if t not in picks][: wanted - len(found)]
    found.sort(key=s.tokens.index)
    if any(t.condition and t.field and not t.field.grouping and t.condition.filters[0].operator == "=" for t in found):
        raise Unreadable
    if any(token.kind == "column" and token.field and token.field.column.entity == "Gene" for token in found):
        raise Unreadable
    s.drop(*found)
    return found


def _which(tokens: Sequence[Token]) -> str:
    named = {token.which for token in tokens} - {"auto"}
    if len(named) > 1:
        raise Unreadable
    return next(iter(named), "auto")


def _test(s: Sentence, unit: TableLayout) -> Call | None:
    for token in s.all("more"):
        if token.field:
            token.kind = "column"
    if not s.has(*NAMED, "test") and len(s.all("column", "variable", "condition")) < 2:
        return None
    correlated, tabulated, compared = s.take("correlate"), s.take("crosstab"), s.take("compare")
    tokens = _variables(s, 2)
    s.take("relate", "test", "more", "between", "versus", "plot", "share", "rate", "group", "spread")
    means = s.take("statistic")
    if any(t.which == "adjust" for t in tokens) and len(tokens) > 2:
        raise Unsupported("adjusted")
    if len(tokens) > 2 and tokens[-1].which == "by" and tokens[-2].which != "by":
        raise Unsupported("subgroups")
    if len(tokens) != 2 or any(t.which == "adjust" for t in tokens) or {t.which for t in means} - {"mean", "median"}:
        raise Unreadable
    numeric = [t for t in tokens if (t.kind == "column" and t.field and t.field.measured) or t.which == "rows"]
    numeric += [t for t in tokens if t.which == "by" and _measured(t)]
    first, second = (groups.as_variable(s, unit, token) for token in tokens)
    if first == second:
        raise Unreadable
    if not tabulated and not compared and len(numeric) == 2 and (correlated or all(map(_measured, tokens))):
        return "correlate", {"x": first, "y": second, "method": _which(correlated)}
    if _which(correlated) != "auto":
        raise Unreadable
    values = [token for token in tokens if _measured(token)] or (numeric if compared or means else [])
    if values and not tabulated:
        value, by = (first, second) if values[0] is tokens[0] else (second, first)
        if len(values) > 1 and all(map(_measured, tokens)):
            raise Unreadable
        return "compare", {"value": value, "by": by, "test": _which(compared)}
    if values or compared or means:
        raise Unreadable
    s.take(*["count"] * bool(tabulated))
    return "crosstab", {"rows": first, "columns": second, "test": _which(tabulated)}


def _distribution(s: Sentence, unit: TableLayout) -> Call | None:
    values = [token for token in s.tokens if token.kind == "column" or token.which == "rows"]
    by = [token for token in s.all("variable") if token not in values]
    if len(values) != 1 or len(by) > 1 or not (_measured(values[0]) or "distribution" not in s.said):
        return None
    s.take("plot", "describe")
    s.drop(*values, *by)
    return "distribution", {"value": groups.as_variable(s, unit, values[0]), "by": by[0].variable if by else None}
