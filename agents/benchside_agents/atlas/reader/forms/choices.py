"""What a form offers to choose from in one atlas, each under the name that the user knows it by."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, cast

from benchside import BadArguments, Problem
from benchside.reader import grammar
from benchside.tables import Atlas
from benchside.wording import capitalised
from benchside_agents.atlas.query import checking
from benchside_agents.atlas.query.selection import PARTS
from benchside_agents.atlas.reader.fields import Family, Field
from benchside_agents.atlas.reader.rules.groups import of_column
from benchside_agents.atlas.request import Criterion, Filter, Operator, Quantiles, Selection, Variable

MOST_VALUES = 12
MOST_CHOICES = 500
OPERATORS: dict[str, Operator] = {
    "is": "in",
    "is not": "not in",
    "is over": ">",
    "is at least": ">=",
    "is under": "<",
    "is at most": "<=",
    "is between": "between",
    "contains": "contains",
    "is missing": "missing",
    "is recorded": "present",
}


class Choices:
    def __init__(self, atlas: Atlas, family: Family, read: Mapping[str, Any]) -> None:
        """`read` holds the conditions and variables that were read from the message, which need not be plain ones."""
        self.atlas, self.family = atlas, family
        self.fields: dict[str, Field] = {}
        own = [f for f in family.fields if f.column.distinct and (f.table.name, f.name) not in family.links]
        for field in sorted(own, key=lambda field: bool(family.genes(field.table)))[:MOST_CHOICES]:
            label = capitalised(field.column.shown)
            label += f" (of {field.table.plural})" if family.genes(field.table) or label in self.fields else ""
            self.fields[label if label not in self.fields else f"{label} {field.name}"] = field
        self.variables = {label: Variable.model_validate(v) for label, v in read.get("variables", {}).items()}
        self.variables |= {label: of_column(field) for label, field in self.fields.items()}
        self.conditions = {
            label: [Criterion.model_validate(each) for each in criteria]
            for label, criteria in read.get("conditions", {}).items()
        }
        for label, field in self.fields.items():
            few = field.grouping and field.column.listed and 1 < field.column.distinct <= MOST_VALUES
            for value in field.column.present if few and len(self.conditions) < MOST_CHOICES else ():
                only = Filter(column=field.name, operator="=", values=[value.value])
                self.conditions[f"{label} is {value.shown}"] = [Criterion(table=field.table.name, filters=[only])]

    def name_variable(self, of: Selection, given: Variable) -> str | None:
        """Its label, which is added if need be. None if it does not fit the atlas."""
        with suppress(Problem):
            measure = checking.variable(checking.selection(self.atlas, of), given)
            given = given.model_copy(deep=True)
            for criterion in [given.has, *given.also] if given.has else ():
                criterion.table = criterion.table or of.table
            given.table = measure.rows.table.name if given.column else given.table
            known = next((label for label, variable in self.variables.items() if variable == given), None)
            label: str = known or capitalised(measure.says())
            self.variables = {label: given} | self.variables
            return label
        return None

    def name_conditions(self, of: Selection) -> list[str]:
        """A label for each criterion, or each set of alternatives."""
        groups: dict[object, list[Criterion]] = {}
        for at, each in enumerate(of.where):
            placed = each.model_copy(update={"table": each.table or of.table})
            groups.setdefault(-at - 1 if each.either is None else (each.either,), []).append(placed)
        labels = []
        for criteria in groups.values():
            with suppress(Problem):
                [step] = checking.selection(self.atlas, of.model_copy(update={"where": criteria})).steps
                known = next((label for label, own in self.conditions.items() if own == criteria), None)
                labels.append(known or capitalised(step.says()))
                self.conditions = {labels[-1]: criteria} | self.conditions
        return labels

    def criteria(self, labels: list[str], taken: int) -> list[Criterion]:
        """Values of one column are alternatives. `taken` is the highest number that alternatives already have."""
        found: list[Criterion] = []
        for number, label in enumerate(labels, taken + 1):
            for each in (each.model_copy(deep=True) for each in self.conditions[label]):
                each.either = None if each.either is None else number
                several = any(table.name == each.table for table in self.family.findings)
                column = None if several else _is_value(each)
                if like := next((old for old in found if column and _is_value(old) == column), None):
                    like.filters[0].operator = "in"
                    like.filters[0].values += each.filters[0].values
                else:
                    found.append(each)
        return found

    def criterion(self, label: str, how: str, typed: str) -> Criterion:
        """Of a table of findings, "is not" means that there is no such finding."""
        field, operator = self.fields[label], OPERATORS[how]
        said = re.split(r"\s+and\s+|\s+to\s+|,\s*" if operator == "between" else r"\s+or\s+|,\s+", typed.strip())
        values: list[Any] = [each for each in said if each and operator not in ("missing", "present")]
        if field.column.numeric:
            values = [each if (number := grammar.number(each)) is None else number for each in values]
        none = operator == "not in" and bool(self.family.genes(field.table))
        filters = [Filter(column=field.name, operator="in" if none else operator, values=values)]
        if (resting := self.family.resting(field.table)) and resting is not field:
            filters.append(Filter(column=resting.name, operator="!=", values=[0]))
        return Criterion(table=field.table.name, filters=filters, negated=none)

    def mutated(self, gene: str) -> Variable:
        table = self.family.findings[0]
        named = Filter(column=self.family.genes(table)[0].name, operator="=", values=[gene.strip()])
        return Variable(has=Criterion(table=table.name, filters=[named]))


def _is_value(criterion: Criterion) -> tuple[str | None, str] | None:
    """Its table and column, if it only picks values of that column."""
    plain = len(criterion.filters) == criterion.at_least == 1 and not criterion.negated and criterion.either is None
    if plain and criterion.filters[0].operator in ("=", "in") and not criterion.filters[0].ref:
        return criterion.table, criterion.filters[0].column
    return None


def numbers(typed: str, what: str) -> list[float]:
    found = [grammar.number(each) for each in re.split(r"[,;\s]+(?:and\s+)?", typed.strip())]
    if None in found:
        raise BadArguments(f"{what}, such as “10, 20”, not “{typed[:60]}”.")
    return [float(each) for each in found if each is not None]


def cut(typed: str) -> Quantiles | list[float]:
    name = typed.strip().lower().removeprefix("the ")
    return (
        cast("Quantiles", name)
        if name in PARTS
        else numbers(typed, f"Split it at the {', '.join(PARTS)}, or at numbers")
    )
