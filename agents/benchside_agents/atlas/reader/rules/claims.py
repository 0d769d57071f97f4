"""Checks what each word asserts against the call that was made, the column beside it, or its place.

A word that is not true counts as unread. The names in the tables are those of the lines in english.txt.
"""

from collections.abc import Callable
from typing import Any

from benchside.tables import plain
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.english import rooted
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.rules.heard import TESTS, TIMED, Heard
from benchside_agents.atlas.reader.sentence import DATA, Sentence, Token

_THINGS = (*DATA, "event", "wild", "altered", "noun", "missing", "present", "survival", "endpoint", "rest", "cohort")
_WHOM = (
    *_THINGS,
    "pointer",
    "earlier",
    "source",
    "atlas",
    "topic",
    "whole",
    "not",
    "more",
    "number",
    "both",
    "several",
)
_TREATMENT = rooted("therapy treatment drug regimen arm rx tx trt medication dose chemotherapy placebo intervention")
_ILLNESS = rooted("stage grade histology cancer tumour disease diagnosis subtype oncotree")
_EARLIER = rooted("prior previous history baseline before pre")
_SPLITS = ("number", "split", "quantile", "halves", "cut", "statistic")


def _mentions(field: Field, words: frozenset[str]) -> bool:
    values = " ".join(value.shown for value in field.column.present[:20])
    return not words.isdisjoint(field.words | rooted(values))


def _is_fact(field: Field) -> bool:
    return bool(field.flag) or any("never" in plain(value.shown) for value in field.column.present)


def _is_status(w: Heard, field: Field | None) -> bool:
    statuses = {time.column.censored_by for time in w.s.family.times}
    return field is not None and (field.name in statuses or field.is_called("dead") or field.opposite == "dead")


def _governs(w: Heard) -> Token:
    """What a verb is said of: its object, or in the passive its subject."""
    after = w.near(1, "about", "not", "both", "more", "number", "unit", "several", "extreme", "only", "topic")
    passive = any(token.kind == "verb" and not token.which for token in w.s.heard[: w.at])
    if after.kind in _THINGS or not passive:
        return after
    return w.near(-1, "about", "not", "and", "versus")


def _is_had(w: Heard) -> bool:
    """What is had must be in the call, or be what the whole study is about."""
    thing = _governs(w)
    if w.near(1).kind == "topic" or (w.near(1, "more").kind == "number" and w.filters):
        return True
    return thing.kind in _THINGS and (thing.kind != "noun" or bool(w.call.criteria)) and not w.is_modifier


def _came_later(w: Heard) -> bool:
    """It is said of a fact that picks the patients, unless the column says that it came before."""
    field = _governs(w).field
    picks = field and (field.flag or _is_status(w, field)) and any(each.column == field.name for each in w.filters)
    return bool(field and picks and not field.words & _EARLIER) and w.touching(-1).kind != "verb"


def _is_state(w: Heard, token: Token) -> bool:
    """A yes-or-no column may only say that it was once so."""
    named = token.kind == "value" and token.field is not None and not token.field.flag
    return named or token.kind == "event" or _is_status(w, token.field)


def _is_given(w: Heard) -> bool:
    """In "treated with X drug" the verb has already said that X is a treatment."""
    verb = w.s.heard[max(w.at - 2, 0)]
    return verb.kind == "verb" and verb.text.lower().startswith(("treated", "receiv", "given"))


def _is_reference(w: Heard) -> bool:
    named = [value for token in (w.near(-1, "about"), w.near(1, "about")) for value in token.values]
    return any(variable.levels and variable.levels[-1] in named for variable in w.call.variables)


def _compares(w: Heard) -> bool:
    """ "Before" and "over" need a bound. "Higher" may instead be what a test or the groups show."""
    after = w.near(1, "column", "about", "versus", "and", "more")
    bounded = after.kind in ("number", "statistic", "unit")
    bounded = bounded or (
        w.near(-1).kind in ("or", "and") and w.near(-1, "or", "and", "unit", "column").kind in ("number", "value")
    )
    if bounded or any(each.other for each in w.filters):
        return True
    if w.text == "fewer" and w.near(1).kind not in _THINGS:
        return False
    return (
        w.text.endswith(("er", "more", "less"))
        and w.text not in ("over", "under", "after")
        and (w.tests or w.has("by"))
    )


def _makes_groups(w: Heard) -> bool:
    after = w.near(1, "about", "claim", "whole", "number", "unit")
    if (
        after.kind == "noun"
        or w.near(1).kind == "number"
        or (w.near(1).kind == "edge" and w.token.which and w.has("by"))
    ):
        return True
    return bool(w.call.variables) and after.kind in (
        *DATA,
        "count",
        "statistic",
        "share",
        "rate",
        "quantile",
        "halves",
        "event",
    )


def _is_waived(w: Heard) -> bool:
    """What is said not to matter must be no part of the call. A model may be "including" a variable."""
    after = w.near(1, "about", "not")
    parts = {each.column for each in (*w.filters, *(w.call.variables if w.text != "including" else ()))}
    return after.kind not in ("edge", "more", "number", "gene") and not (after.field and after.field.name in parts)


def _is_the_event(w: Heard) -> bool:
    """In an analysis of survival, "died" and "alive" must name its outcome, unless they pick the patients."""
    time = next((f for f in w.s.family.times if any(f.name == each.column for each in w.call.under("time"))), None)
    if time is None or any(each.column == time.column.censored_by for each in w.filters):
        return True
    if w.token.which in ("dead", "alive") and w.s.family.endpoint(time) == "relapse" and not w.said("endpoint"):
        return False
    return w.touching(1).kind != "noun" and (w.token.which not in ("no", "alive") or w.has("at"))


def _names_the_rows(w: Heard) -> bool:
    """In "volunteer patients" the first noun picks some of them."""
    table, after = w.token.table, w.touching(1)
    if w.text in ("volunteer", "recipient", "respondent") and w.token.which and w.near(-1).kind != "group":
        return False
    if w.text.startswith("animal") and table and table.row in ("patient", "participant", "person"):
        return False
    return not (
        w.token.which in ("person", "anyone")
        and after.kind == "noun"
        and after.table is table
        and after.which != "anyone"
        and not after.pause
    )


def _totals(w: Heard) -> bool:
    """The "total" of "total cholesterol" is part of a name."""
    after = w.touching(1)
    if after.kind == "column" and after.field and after.field.measured and not after.field.tally:
        return "sum" in w.functions
    return w.text not in ("pooled", "combined") or w.near(-1, "about", "noun").kind in ("value", "gene", "number")


_CHECKS: dict[str, Callable[[Heard], object]] = {
    "claim single": lambda w: w.tests and w.covariates < 2,
    "claim model": lambda w: w.runs("cox"),
    "claim analysis": lambda w: w.runs(*TESTS, *TIMED),
    "claim tested": lambda w: w.tests,
    "claim coefficient": lambda w: w.runs("correlate", "crosstab", "cox"),
    "claim correlation": lambda w: w.runs("correlate"),
    "claim probability": lambda w: w.has("at", "share_of"),
    "claim unpaired": lambda w: w.runs("compare"),
    "claim welch": lambda w: w.call.arguments.get("test") == "t",
    "claim ranked": lambda w: {*w.call.under("test", "method")} & {"mann-whitney", "kruskal-wallis", "spearman"},
    "claim linear": lambda w: (
        w.runs("cox")
        and not any(each.cut for each in w.call.variables)
        and w.is_of(lambda field: field.measured, "unit")
    ),
    "claim timed": lambda w: w.runs(*TIMED) or any(field.is_interval for field in w.s.used),
    "claim reference": _is_reference,
    "claim ties": lambda w: w.has("top"),
    "claim inclusive": lambda w: any(each.operator in ("between", "<=", ">=") for each in w.filters),
    "claim several": lambda w: w.has("by") or len(w.call.under("statistics")) > 1,
    "claim typical": lambda w: w.functions & {"mean", "median"},
    "claim once": lambda w: w.runs("summarise"),
    "claim plain": lambda w: w.runs("summarise") and w.near(1).kind in ("statistic", "count", "share"),
    "claim figure": lambda w: w.touching(-1).kind not in DATA and w.touching(1).kind not in DATA,
    "claim profiled": lambda w: w.said("gene") and w.s.family.findings,
    "claim ending": lambda w: w.runs(*TIMED) or any(_is_status(w, field) for field in w.s.used),
    "about level": lambda w: w.is_of(lambda field: not field.flag and not field.column.entity, "missing", "present"),
    "about score": lambda w: w.is_of(
        lambda field: field.ordered and not (field.flag or field.is_age or field.is_interval)
    ),
    "about count": lambda w: w.is_of(lambda field: field.column.type == "integer" and not (field.flag or field.is_age)),
    "about assay": lambda w: any(t.field and not t.field.grouping and t.pieces[0].text.isupper() for t in w.owners),
    "about kind": lambda w: w.is_of(lambda field: not field.flag and (field.grouping or w.said(*_SPLITS))),
    "about group": lambda w: (
        w.is_of(lambda field: field.grouping or w.said(*_SPLITS), "gene", "wild", "noun", "number", "rest", "cohort")
        and not (w.covariates > 1 and w.text.startswith(("strat", "subgroup")))
    ),
    "about treatment": lambda w: w.is_of(
        lambda field: _mentions(field, _TREATMENT) or (field.grouping and _is_given(w))
    ),
    "about duration": lambda w: w.is_of(lambda field: field.is_interval),
    "about positive": lambda w: w.is_of(lambda field: rooted("positive") <= field.words or field.column.entity, "gene"),
    "about illness": lambda w: (
        w.is_of(lambda field: not _ILLNESS.isdisjoint(field.words))
        or (w.text == "disease" and w.touching(-1).kind in ("noun", "wild") and w.said("gene"))
    ),
    "about gene": lambda w: any(t.kind == "gene" or (t.table and w.s.family.genes(t.table)) for t in w.owners),
    "about fact": lambda w: w.is_of(_is_fact),
    "about baseline": lambda w: w.is_of(lambda field: field.is_age and field.words <= rooted("age aged years old")),
    "about column": lambda w: any(token.kind == "column" for token in w.owners),
    "link than": lambda w: w.said("more", "relate", "rest", "survival", "common", "test") and w.near(1).kind != "edge",
    "link among": lambda w: w.near(1, "about").kind in (*_WHOM, "top", "extreme"),
    "link clause": lambda w: w.near(1, "statistic", "count").kind in (*_WHOM, "about"),
    "link how": lambda w: w.analyses or w.has("by", "statistics") or w.runs("describe"),
    "link as": lambda w: w.near(1).kind != "edge",
    "link ever": lambda w: any(
        t.kind in ("gene", "event")
        or (t.table and w.s.family.root(t.table) is not t.table)
        or (t.field and t.field.flag)
        or (t.kind == "column" and t.field and _is_fact(t.field))
        for t in (w.near(1), *([w.near(-1, "about")] if w.text != "ever" else []))
    ),
    "link any": lambda w: (
        any(each.table or w.text != "a single" for each in w.call.criteria) or (w.has("by") and w.s.family.findings)
    ),
    "link waived": _is_waived,
    "link during": lambda w: (
        w.near(1, "whole").kind in ("number", "source") or w.near(-1).kind == w.near(1).kind == "value"
    ),
    "link still": lambda w: _is_state(w, w.near(1)),
    "link included": lambda w: not w.is_modifier,
    "link rough": lambda w: w.near(1).kind in ("count", "share", "statistic", "edge") or w.touching(1).pause,
    "link down": lambda w: w.said("spread", "only"),
    "link back": lambda w: w.s.editing or w.near(1).kind in ("source", "atlas", "noun") or w.near(-1).kind != "edge",
    "link asking": lambda w: (
        w.token.pause or w.near(-1, "atlas", "source").kind == "edge" or w.near(1).kind in ("curve", "cox")
    ),
    "verb having": _is_had,
    "verb following": _came_later,
    "verb assigned": lambda w: (field := _governs(w).field) and _mentions(field, _TREATMENT | rooted("group")),
    "verb arising": lambda w: _governs(w).kind == "event" or _is_status(w, _governs(w).field),
    "verb seen": lambda w: w.near(-1, "about").kind in _THINGS and w.near(-1).which != "person" and not w.is_modifier,
    "verb member": lambda w: w.near(1, "more", "between").kind != "number",
    # The rules take these wherever they stand.
    "curve": lambda w: w.runs("survival"),
    "curve test": lambda w: w.runs("survival") and w.tests,
    "cox": lambda w: w.runs("cox"),
    "cox ratio": lambda w: w.runs("cox", "survival") and w.tests,
    "cox multivariable": lambda w: w.covariates > 1,
    "adjust": lambda w: w.covariates > 1,
    "test": lambda w: w.tests,
    "relate": lambda w: w.tests or w.has("by"),
    "plot": lambda w: (w.analyses and not w.runs("follow_up")) or w.tallies,
    "plot histogram": lambda w: w.runs("distribution") or w.tallies,
    "plot bars": lambda w: (
        w.tallies or w.runs("crosstab") or (w.runs("distribution") and w.is_of(lambda f: f.grouping))
    ),
    "plot boxes": lambda w: w.runs("distribution", "compare"),
    "plot spread": lambda w: w.runs("distribution", "compare", "crosstab") or w.tallies,
    "spread": lambda w: w.has("by", "rows") or any(each.cut for each in w.call.variables),
    "spread strata": lambda w: (
        w.has("by") and (w.near(1).kind == "group" or w.near(-1).kind == "edge") and w.said("group")
    ),
    "statistic": lambda w: w.token.which in w.functions or w.token.which == "range" or w.runs("describe") or w.s.doubt,
    "share": lambda w: w.has("share_of", "at") or w.tallies or w.runs("crosstab"),
    "rate": lambda w: (
        w.has("share_of") or w.tallies or w.runs("crosstab") or (w.runs(*TIMED) and w.text in ("rate", "rates"))
    ),
    "event": _is_the_event,
    "correlate": lambda w: w.runs("correlate") or "scatter" not in w.text,
    "describe": lambda w: (
        w.runs("describe")
        or (w.near(-1, "atlas", "source").kind == "edge" and not w.text.endswith("ed"))
        or w.text.startswith("summar")
    ),
    "afresh": lambda w: not w.at or w.token.pause or w.touching(1).pause,
    "noun": _names_the_rows,
    "sort": lambda w: w.has("sort", "top"),
    "more": _compares,
    "group": _makes_groups,
    "group each": lambda w: _makes_groups(w) and (w.covariates < 2 or w.is_of(lambda field: field.measured, "unit")),
    "both": lambda w: len(w.filters) + len(w.call.variables) > 1 and (w.text in ("both", "all of") or w.said("gene")),
    "both three": lambda w: len(w.call.criteria) == 3,
    "only": lambda w: (
        w.s.editing
        or w.filters
        or w.has("top", "columns")
        or w.call.where
        or any(each.levels for each in w.call.variables)
    ),
    "whole": lambda w: (
        not (w.near(1).kind == "and" and w.has("by"))
        and (w.text in ("all", "overall") or w.touching(1).kind not in DATA)
    ),
    "total": _totals,
    "ids": lambda w: (
        w.runs("list_rows")
        or (w.is_of(lambda field: field.column.entity or field.name == field.table.key, "noun") and w.has("by"))
    ),
}


def untrue(s: Sentence, tool: str, arguments: dict[str, Any]) -> list[Token]:
    call, found = Draft(tool, arguments), []
    for at, token in enumerate(s.heard):
        check = _CHECKS.get(f"{token.kind} {token.which}") or _CHECKS.get(token.kind)
        word = Heard(s, call, at)
        if token.kind == "about" and tool == "describe" and word.text in ("values", "levels", "categories"):
            continue
        if check and not check(word):
            found.append(token)
        elif token.kind == "about" and word.text.endswith("s") and word.touching(-1).kind == "count":
            # "How many kinds of…" asks for something else.
            found.append(token)
    return found
