"""Adds a condition to a call, takes one out, or puts one in the place of its like.

Each function gives every call that may be meant. If there are several, the user chooses.
"""

import re

from benchside.reader import Edit
from benchside.tables import TableLayout, plain
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.rules.criteria import to_criteria
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Unreadable
from benchside_agents.atlas.request import Criterion, Filter

_CHOOSING = ("=", "in")


def takes_out(edit: Edit) -> bool:
    """ "Drop" and "remove" may be said of a part of the call. "Exclude" is said of those whom it describes."""
    return not re.search(r"\b(exclud|except|leav)", edit.said, re.IGNORECASE)


def changed(s: Sentence, unit: TableLayout, draft: Draft, edit: Edit, condition: Condition) -> list[Draft]:
    taken = max((criterion.either or 0 for criterion in draft.where), default=0)
    made = to_criteria(s.family, unit, [condition], taken)
    if not made:
        raise Unreadable
    if edit.kind == "remove":
        condition.negated = not condition.negated
        others = to_criteria(s.family, unit, [condition], taken)
        condition.negated = not condition.negated
        there = [old for old in draft.where if len(made) == 1 and _same(old, made[0])]
        if there and re.search(r"\b(drop|remove)\b", edit.said, re.IGNORECASE):
            return [draft.replaced(there[0], None)]
        if there:
            return [draft.replaced(there[0], None).narrowed(others), draft.replaced(there[0], None)]
        return [*_within_groups(s, draft, condition, made, leave=True), draft.narrowed(others)]
    new, narrowed = made[0], draft.narrowed(made)
    if within := _within_groups(s, draft, condition, made, leave=False):
        return [*within, narrowed]
    if len(made) == 1 and new.table and not condition.genes and (joined := _on_same_row(s, unit, draft, new)):
        return joined
    like = [old for old in (draft.where if edit.kind == "narrow" else draft.criteria) if _alike(unit, old, new)]
    like = like if len(made) == 1 else []
    single = not s.family.many(condition.table, unit)
    chosen = [old for old in like if single and {old.filters[0].operator, new.filters[0].operator} <= {*_CHOOSING}]
    if edit.kind == "narrow":
        return [draft.replaced(chosen[0], new) if chosen else narrowed]
    if edit.kind == "add":
        if chosen:
            values = list(dict.fromkeys([*chosen[0].filters[0].values, *new.filters[0].values]))
            only = Filter(column=new.filters[0].column, operator="in", values=values)
            return [draft.replaced(chosen[0], new.model_copy(update={"filters": [only]}))]
        s.wonder("This keeps only those of whom both hold.")
        return [narrowed]
    if like:
        return [draft.replaced(old, new) for old in like]
    if re.search(r"\b(in|among)\b", edit.said, re.IGNORECASE) and "instead" not in edit.said.lower():
        return [narrowed]
    return [narrowed, *(draft.replaced(old, new) for old in draft.where[-2:] if len(made) == 1 and not old.either)]


def _same(old: Criterion, new: Criterion) -> bool:
    def said(criterion: Criterion) -> object:
        return criterion.negated, [(f.column, f.operator, [*map(plain, f.values)]) for f in criterion.filters]

    return said(old) == said(new) and old.either is None


def _alike(unit: TableLayout, old: Criterion, new: Criterion) -> bool:
    on_table = (old.table or unit.name) == (new.table or unit.name) or old.table is None
    return (
        on_table and old.either is None and [f.column for f in old.filters[:1]] == [f.column for f in new.filters[:1]]
    )


def _on_same_row(s: Sentence, unit: TableLayout, draft: Draft, new: Criterion) -> list[Draft]:
    """ "G12C?" after a question about KRAS is about that mutation."""
    table = next(table for table in s.family.tables if table.name == new.table)
    own = [old for old in draft.criteria if old.table == new.table and not old.negated]
    if not s.family.many(table, unit) or new.negated or not new.filters:
        return []
    columns = {each.column for each in new.filters}
    kept = [[each for each in old.filters if each.column not in columns] for old in own]
    return [
        draft.replaced(old, old.model_copy(update={"filters": [*rest, *new.filters]}))
        for old, rest in zip(own, kept, strict=True)
    ]


def _within_groups(
    s: Sentence, draft: Draft, condition: Condition, made: list[Criterion], *, leave: bool
) -> list[Draft]:
    """After a ranking of genes, "only missense" may pick the findings that are ranked, or the patients."""
    grouping = [v for v in draft.under("by") if v.column and v.table == made[0].table and not v.has]
    if not grouping or not s.family.genes(condition.table) or len(made) > 1 or made[0].negated:
        return []
    filters = made[0].filters
    if leave:
        if len(filters) != 1 or filters[0].operator not in _CHOOSING:
            return []
        filters = [filters[0].model_copy(update={"operator": "not in"})]
    return [draft.replaced(grouping[0], grouping[0].model_copy(update={"where": [*grouping[0].where, *filters]}))]


def other_gene(s: Sentence, draft: Draft, condition: Condition, old: frozenset[str]) -> list[Draft]:
    """A bare symbol takes the place of a gene, whatever was asked of that one: "and EGFR?"."""
    columns = {field.name for table in s.family.findings for field in s.family.genes(table)}
    listed = {field.name for field in s.family.fields if field.column.listed}
    named = [f.values for c in draft.criteria for f in c.filters if f.column in columns and f.operator in _CHOOSING]
    found = []
    for genes in (genes for at, genes in enumerate(named) if genes not in named[:at]):
        if not isinstance(condition.genes, list) or (old and old.isdisjoint(map(plain, genes))):
            continue
        made, operator = draft, "=" if len(condition.genes) == 1 else "in"
        for criterion in draft.criteria:
            if own := [f for f in criterion.filters if f.column in columns and f.values == genes]:
                # A kind of mutation carries over to another gene, and a protein change does not.
                kept = [f for f in criterion.filters if f not in own and f.column in listed]
                new = own[0].model_copy(update={"operator": operator, "values": condition.genes})
                made = made.replaced(criterion, criterion.model_copy(update={"filters": [new, *kept]}))
        found.append(made)
    return found
