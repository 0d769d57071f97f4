"""Turns the conditions that were read into a request's criteria."""

from collections.abc import Sequence
from dataclasses import replace

from benchside.tables import TableLayout
from benchside_agents.atlas.reader.fields import Family
from benchside_agents.atlas.reader.rules.conditions import among, opposite
from benchside_agents.atlas.reader.sentence import Condition, Unreadable
from benchside_agents.atlas.request import Criterion, Filter


def to_criteria(family: Family, unit: TableLayout, conditions: Sequence[Condition], taken: int = 0) -> list[Criterion]:
    """`taken` is the highest number that a group of alternatives already has."""
    found: list[Criterion] = []
    if any(condition.table is unit and condition.at_least > 1 for condition in conditions):
        raise Unreadable
    for number, condition in enumerate(conditions, taken + 1):
        options = [
            each
            for option in condition.either or [replace(condition, negated=False)]
            for each in _sides(family, option)
        ]
        if condition.negated:
            found += [_criterion(family, unit, replace(option, negated=not option.negated)) for option in options]
        elif len(options) > 1:
            if any(option.negated and option.genes and len(family.genes(option.table)) > 1 for option in options):
                raise Unreadable
            found += [_criterion(family, unit, option).model_copy(update={"either": number}) for option in options]
        else:
            made = _criterion(family, unit, options[0])
            if (made.filters or made.table) and made not in found and not _joins_row(family, unit, found, made):
                found.append(made)
    fixed = [
        f.column
        for c in found
        if not (c.table or c.negated or c.either)
        for f in c.filters
        if f.operator in ("=", "between")
    ]
    if len(fixed) > len(set(fixed)):
        raise Unreadable
    return found


def _sides(family: Family, condition: Condition) -> list[Condition]:
    """A finding that names two genes, as a fusion does, may have the one asked for on either side."""
    if not (genes := condition.genes):
        return [condition]
    sides = []
    for field in family.genes(condition.table):
        named = (
            among(field, genes).filters
            if isinstance(genes, list)
            else [Filter(column=field.name, operator="in", ref=genes)]
        )
        sides.append(replace(condition, filters=[*named, *condition.filters]))
    return sides


def _joins_row(family: Family, unit: TableLayout, found: list[Criterion], made: Criterion) -> bool:
    """What is said of a unit's visits or samples is said of one and the same, unless it is said of one column."""
    table = next(table for table in family.tables if table.name == (made.table or unit.name))
    if not family.many(table, unit) or family.genes(table) or made.negated:
        return False
    for other in found:
        named = [{f.column for f in each.filters if f.operator in ("=", "in")} for each in (made, other)]
        apart = named[0] & named[1]
        if other.table == made.table and not other.negated and other.either is None and not apart:
            other.filters, other.at_least = [*other.filters, *made.filters], max(other.at_least, made.at_least)
            return True
    return False


def _criterion(family: Family, unit: TableLayout, condition: Condition) -> Criterion:
    filters, negated, field = condition.filters, condition.negated, condition.field
    if negated and len(filters) == 1 and not family.many(condition.table, unit):
        [only], negated = filters, False
        if field and field.flag and only.operator == "=" and only.values[0] in field.flag:
            filters = among(field, [value for value in field.flag if value != only.values[0]]).filters
        else:
            filters = [opposite(only)]
    table = None if condition.table is unit else condition.table.name
    return Criterion(filters=list(filters), table=table, negated=negated, at_least=condition.at_least)
