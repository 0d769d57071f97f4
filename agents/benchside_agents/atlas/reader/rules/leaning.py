"""Finds the other calls that a short request may mean, given the last answer: "KM", "what is the median age?"."""

from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.rules.thread import Thread
from benchside_agents.atlas.reader.sentence import DATA, Sentence
from benchside_agents.atlas.request import Selection

_SAYS_WHOM = ("atlas", "source", "afresh", "whole", "cohort", "earlier", "pointer")
_QUESTION = frozenset({"how", "what", "which", "who", "is", "are", "was", "were", "do", "does", "did", "has", "have"})


def on_last(s: Sentence, past: Thread, draft: Draft) -> list[Draft]:
    """The call with the last one's conditions and groups, as far as the words give none in their place."""
    focus = past.focus
    if not focus or not draft.selections or past.saving or past.tool == "save_cohort" or _stands_alone(s):
        return []
    whom = draft.selections[-1]
    if whom.atlas != focus.atlas:
        return []
    grouped = draft
    if past.groups and not whom.where and not draft.under("by") and not draft.arguments.get("top"):
        if draft.tool == "summarise":
            grouped = draft.changed(by=[*past.groups])
        elif draft.tool in ("survival", "distribution") and past.groups[0].column not in _columns(draft):
            grouped = draft.changed(by=past.groups[0])
    found = [_within(grouped, each) for each in (past.out_of, focus) if each]
    return [each for at, each in enumerate(found) if each not in (draft, draft.changed(), *found[:at])]


def _stands_alone(s: Sentence) -> bool:
    """It says whom it is about, or is a whole question that names several things."""
    named = [token for token in s.heard if token.kind in (*DATA, "survival", "endpoint")]
    rows = any(t.kind == "noun" and t.table and not s.family.genes(t.table) and t.which != "specimen" for t in s.heard)
    whom = rows or any(token.kind in _SAYS_WHOM for token in s.heard)
    return whom or (len(named) > 1 and not _QUESTION.isdisjoint(s.said) and "ones" not in s.said)


def _columns(draft: Draft) -> set[str]:
    tested = {each.column for criterion in draft.criteria for each in criterion.filters}
    return tested | {variable.column for variable in draft.variables if variable.column}


def _within(draft: Draft, last: Selection) -> Draft:
    """A condition gives way if its column now makes the groups, or has another condition."""
    splits = {each.column for each in draft.under("by", "rows", "covariates")}
    splits |= {f.column for criterion in draft.criteria if not criterion.table for f in criterion.filters}
    tests = [criterion.filters for criterion in draft.criteria]
    same_unit = last.table == draft.selections[0].table
    where = [
        each.model_copy(update={"table": each.table if same_unit else each.table or last.table})
        for each in last.where
        if not any(f.column in splits for f in each.filters) and each.filters not in tests
    ]
    made = draft.narrowed(where)
    for selection in made.selections:
        selection.cohort, selection.among = last.cohort, last.among
    return made
