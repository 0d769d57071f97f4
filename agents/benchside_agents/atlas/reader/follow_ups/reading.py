"""Applies the rules to the words of a follow-up, and makes each change that they ask for."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from benchside import Ref
from benchside.reader import Edit
from benchside.tables import Atlas, Scalar, TableLayout, plain
from benchside_agents.atlas.reader import question
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.follow_ups import conditions, variables
from benchside_agents.atlas.reader.question import Call
from benchside_agents.atlas.reader.rules import amounts, figures, groups, thread
from benchside_agents.atlas.reader.rules.conditions import among
from benchside_agents.atlas.reader.rules.thread import Thread
from benchside_agents.atlas.reader.sentence import Sentence, Token, Unreadable, Unsupported
from benchside_agents.atlas.request import Selection, Summary, Variable

Change = Callable[[Draft], list[Draft]]
_MOST_LEVELS = 50
_TESTS = {"correlate": "method", "crosstab": "test", "compare": "test"}


@dataclass
class FollowUp:
    edit: Edit
    draft: Draft
    old: frozenset[str]
    """The columns, values and genes that are to give way."""
    ranked: Callable[[], Sequence[Scalar]]
    """The groups that the last answer ranked."""


def read(s: Sentence, atlas: Atlas, past: Thread, given: FollowUp) -> list[Call]:
    s.editing, draft = True, given.draft
    question.refuse(s)
    if draft.tool == "describe":
        return _description(s, atlas, given.edit)
    unit = thread.unit_of(s, draft.arguments["of"])
    if unit is None or s.has("afresh", "count", "share"):
        raise Unreadable
    s.drop(*(token for token in s.all("pointer") if token.which or token.text.lower() in ("them", "those", "these")))
    if draft.tool == "survival" and s.has("number") and s.has("unit"):
        s.take("rate")
    changes = list(_whom(s, atlas, past, unit, given.edit))
    whom = len(changes)
    if top := figures.size(s):
        changes.append(partial(_top, top, s.take("top")))
    said = s.has("group", "adjust")
    bare = [token.pieces for token in s.all("gene")]
    question.parts(s, unit)
    question.grouped(s, unit)
    changes += [*_groups(s, given), *_conditions(s, unit, given, bare), *_columns(s, unit, given)]
    changes += _settings(s, unit, given.edit)
    # Words that do not say that they go on from the last call are taken so only if they name one thing.
    if not changes or (given.edit.kind == "set" and len(changes) - whom > 1 and not said):
        raise Unreadable
    drafts = [draft]
    for change in changes:
        drafts = [made for each in drafts for made in change(each)]
    question.tidy(s)
    return [Call(each.tool, each.arguments, unit) for each in drafts if each != draft]


def _description(s: Sentence, atlas: Atlas, edit: Edit) -> list[Call]:
    if edit.kind != "swap" or len(s) != 1 or s[0].kind != "column":
        raise Unreadable
    s.tokens.insert(0, Token("describe"))
    return list(filter(None, [question.description(s, atlas)]))


def _whom(s: Sentence, atlas: Atlas, past: Thread, unit: TableLayout, edit: Edit) -> Iterator[Change]:
    """ "In everyone", a cohort's name, or an earlier result."""
    nouns = [token for token in s.all("noun") if token.table is unit]
    everyone = any(token.text.lower().startswith("every") for token in nouns)
    everyone = everyone or (s.has("whole") and bool(nouns or s.has("source")) and not s.has("only"))
    if everyone or s.has("earlier") or len(s.all("cohort")) == 1:
        if edit.kind in ("remove", "add"):
            raise Unreadable
        yield partial(_start_from, thread.scope(s, past, atlas), everyone)
    if any(t.table and not s.family.many(t.table, unit) and t.table is not unit for t in s.all("noun")):
        s.wonder(f"This is still about {unit.plural}.")


def _start_from(base: Selection, everyone: bool, draft: Draft) -> list[Draft]:
    made = draft
    for criterion in draft.selections[-1].where if everyone else ():
        made = made.replaced(criterion, None)
    made = made.changed()
    for selection in made.selections:
        selection.among = base.among or (None if everyone else selection.among)
        selection.cohort = base.cohort or (None if everyone else selection.cohort)
    return [made]


def _top(top: int, words: list[Token], draft: Draft) -> list[Draft]:
    given = draft.arguments
    highest = given.get("descending") if draft.tool == "list_rows" else not given.get("ascending")
    fits = all(word.which == ("max" if highest else "min") for word in words)
    return [draft.changed(top=top)] if fits and (given.get("top") or given.get("sort")) else []


def _groups(s: Sentence, given: FollowUp) -> Iterator[Change]:
    edit = given.edit
    adjusting = [token for token in s.all("variable") if token.which == "adjust"]
    by = [token for token in s.all("variable") if token.which == "by"]
    s.drop(*adjusting, *by)
    if (adjusting or by) and edit.kind in ("remove", "narrow"):
        raise Unreadable
    if by and given.draft.tool == "cox" and any(token.which == "strata" for token in s.all("spread")):
        raise Unsupported("strata")
    if adjusting:
        yield partial(variables.adjusted, new=[token.variable for token in adjusting if token.variable])
    if by:
        further = edit.kind == "add" or (bool(s.take("spread")) and "instead" not in edit.said.lower())
        yield partial(_regroup, given, [token.variable for token in by if token.variable], further)
    if (sorting := s.take("sort")) and len(columns := s.take("column")) == 1 and columns[0].field:
        order = groups.of_column(columns[0].field)
        down = any(token.which == "max" for token in s.take("direction"))
        yield lambda draft: [draft.changed(descending=down, sort=order)] * (draft.tool == "list_rows")
    elif sorting:
        raise Unreadable


def _regroup(given: FollowUp, new: list[Variable], further: bool, draft: Draft) -> list[Draft]:
    if not draft.arguments.get("top"):
        about_genes = any(each.table and each.column and each.levels for each in draft.under("by")[:1])
        before = draft.under("by")[:1] if about_genes and draft.tool == "summarise" and not further else []
        return variables.regrouped(draft, [*before, *new], further=further)
    # The groups or rows that were ranked stay, where a new ranking would pick others.
    if draft.tool == "list_rows":
        listed = draft.arguments["of"].model_copy(update={"where": [], "cohort": None})
        listed.among = Ref(artifact=given.edit.call.results[0]) if given.edit.call.results else None
        return [Draft("summarise", {"of": listed, "by": new})] if listed.among else []
    ranked = list(given.ranked())
    if len(by := draft.under("by")) != 1 or not 0 < len(ranked) <= _MOST_LEVELS:
        return []
    return [draft.changed(by=[by[0].model_copy(update={"levels": ranked}), *new], top=None, ascending=False)]


def _conditions(s: Sentence, unit: TableLayout, given: FollowUp, bare: list[Any]) -> Iterator[Change]:
    edit = given.edit
    for token in s.all("variable") if edit.kind in ("narrow", "remove") else ():
        if token.field and token.variable and token.variable.levels:
            token.kind, token.condition = "condition", among(token.field, token.variable.levels)
    found = s.all("condition")
    if edit.kind == "remove" and any(s.beside(t, -1).kind != "and" and not t.pause for t in found[1:]):
        # "Exclude women over 60" leaves out only those who are both.
        raise Unreadable
    s.drop(*found)
    for token in found:
        yield partial(_condition, s, unit, given, token, token.pieces in bare)


def _condition(s: Sentence, unit: TableLayout, given: FollowUp, token: Token, bare: bool, draft: Draft) -> list[Draft]:
    """A yes-or-no fact or a gene may also be meant as a variable."""
    edit, condition, old = given.edit, token.condition, given.old
    assert condition
    fact = condition.two_way and not condition.negated
    swaps = edit.kind in ("swap", "set")
    if bare and swaps and (found := conditions.other_gene(s, draft, condition, old)):
        return found
    if edit.kind == "remove" and fact and (found := variables.removed(draft, _names(token))):
        if conditions.takes_out(edit):
            return found
        return [*found, *conditions.changed(s, unit, draft, edit, condition)]
    picks = token.owned or token.after("in", "among", "within", "for")
    if edit.kind == "add" and (fact or draft.tool == "cox") and draft.tool in ("cox", "survival", "list_rows"):
        if picks or any(variables.is_named(Variable(has=each), _names(token)) for each in draft.where):
            return conditions.changed(s, unit, draft, edit, condition)
        return variables.added(draft, groups.as_variable(s, unit, token), measured=False)
    if old:
        gone = [each for each in draft.where if variables.is_named(Variable(has=each), old)]
        if len(gone) == 1:
            return conditions.changed(s, unit, draft.replaced(gone[0], None), replace(edit, kind="narrow"), condition)
        return variables.swapped(draft, groups.as_variable(s, unit, token), None, old, measured=False)
    split = [each for each in draft.variables if each.cut and token.field and each.column == token.field.name]
    scoped = re.search(r"\b(in|among|within)\b", edit.said, re.IGNORECASE)
    if swaps and split:
        moved = [] if scoped else [draft.replaced(split[0], groups.as_variable(s, unit, token))]
        if moved and not picks and not re.search(r"\b(for|the)\b", edit.said, re.IGNORECASE):
            return moved
        narrow = replace(edit, kind="narrow")
        starts = [*variables.removed(draft, _names(token)), draft]
        return [*(made for each in starts for made in conditions.changed(s, unit, each, narrow, condition)), *moved]
    found = conditions.changed(s, unit, draft, edit, condition)
    if swaps and fact and not scoped and len(by := draft.under("by")) == 1 and found[0].under("by") == by:
        return [draft.replaced(by[0], groups.as_variable(s, unit, token)), *found]
    return found


def _names(token: Token) -> frozenset[str]:
    genes = token.condition.genes if token.condition else None
    return frozenset(map(plain, genes) if isinstance(genes, list) else [token.field.name] if token.field else [])


def _columns(s: Sentence, unit: TableLayout, given: FollowUp) -> Iterator[Change]:
    edit = given.edit
    if s.has("statistic"):
        return
    for token in s.take("column", "variable"):
        new, field = groups.as_variable(s, unit, token), token.field
        measured = token.kind == "column" and field is not None and not field.grouping
        if edit.kind == "add":
            yield partial(variables.added, new=new, measured=measured)
        elif edit.kind == "remove":
            yield partial(_remove, _names(token))
        elif edit.kind == "swap" or (
            edit.kind == "set" and (token.which == "groups" or edit.call.outcome != "answered")
        ):
            if edit.kind == "set" and edit.call.outcome == "answered" and given.draft.where:
                s.wonder("This keeps the last answer's conditions.")
            yield partial(variables.swapped, new=new, field=field, old=given.old, measured=measured)
        else:
            raise Unreadable


def _remove(names: frozenset[str], draft: Draft) -> list[Draft]:
    """A column's name may also stand for the condition on it."""
    filtering = [each for each in draft.where if not each.either and variables.is_named(Variable(has=each), names)]
    unfiltered = draft
    for each in filtering:
        unfiltered = unfiltered.replaced(each, None)
    return [*variables.removed(draft, names), *([unfiltered] if filtering else [])]


def _settings(s: Sentence, unit: TableLayout, edit: Edit) -> Iterator[Change]:
    """Cut points, times, statistics and tests."""
    if edit.kind in ("remove", "narrow"):
        return
    for token in s.take("split", "halves", "amount"):
        yield partial(_number, s, token)
    if functions := s.take("statistic"):
        columns = [token.field for token in s.take("column") if token.field]
        if edit.kind == "set" and columns:
            raise Unreadable
        yield partial(_statistics, [token.which for token in functions], columns, edit.kind == "add")
    for token in s.take(*_TESTS):
        yield partial(_test, token)
    if len(s) == 1 and s.take("plot"):
        yield lambda draft: [draft.turned("distribution", "value", "by")] * (draft.tool == "compare")
    if s.take("cox"):
        yield lambda draft: variables.adjusted(draft, []) if draft.under("by", "covariates") else []


def _test(token: Token, draft: Draft) -> list[Draft]:
    return [Draft(draft.tool, draft.arguments | {_TESTS[token.kind]: token.which})] * (draft.tool == token.kind)


def _field(s: Sentence, table: str | None, column: str | None) -> Field | None:
    return next((f for f in s.family.fields if f.name == column and table in (None, f.table.name)), None)


def _number(s: Sentence, token: Token, draft: Draft) -> list[Draft]:
    """A number or a way of splitting, said without its column, goes where the call has one."""
    plain_number, found = token.kind == "amount", []
    if any(isinstance(value, str) for value in token.values):
        return []
    time = _field(s, None, draft.arguments["time"].column) if draft.arguments.get("time") else s.family.lifetime
    if plain_number and token.which == "in" and token.unit and token.unit.dimension == "time" and time:
        at = [amounts.converted(s, time, float(value), token.unit) for value in token.values]
        found += [draft.changed(at=at)] * (draft.tool == "survival")
    for each in draft.variables:
        tested = each.has.filters[0].column if each.has and each.has.filters else None
        field = _field(s, each.table, each.column or tested)
        splits = each.cut or (not plain_number and each not in draft.under("value", "x", "y", "sort"))
        if found and field and not field.unit and token.unit:
            continue
        if field and field.measured and splits and not each.also and (not plain_number or token.which == "in"):
            with suppress(Unreadable):
                found.append(
                    draft.replaced(
                        each, groups.split(s, field, replace(token, which="" if plain_number else token.which))
                    )
                )
    for criterion in draft.criteria if plain_number else ():
        for old in (old for old in criterion.filters if old.operator[0] in "<>" and not old.other):
            field = _field(s, criterion.table, old.column)
            if field and amounts.fits(field, token) and (token.which != "in" or len(token.values) == 1):
                said = replace(token, which=old.operator) if token.which == "in" else token
                found.append(draft.replaced(old, amounts.condition(s, field, said).filters[0]))
    return found


def _statistics(functions: list[str], columns: list[Field], more: bool, draft: Draft) -> list[Draft]:
    before: list[Summary] = draft.under("statistics")
    of = [Summary(function="mean", column=field.name, table=field.table.name) for field in columns] or before
    wanted = [each for function in functions for each in (("min", "max") if function == "range" else (function,))]
    made = [each.model_copy(update={"function": function}) for function in wanted for each in of]
    made = [*(before if more else []), *made]
    if draft.tool != "summarise" or not of or draft.under("share_of") or draft.arguments.get("top"):
        return []
    return [draft.changed(statistics=[each for at, each in enumerate(made) if each not in made[:at]])]
