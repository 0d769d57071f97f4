"""The units that an analysis can use, their values as numbers or groups, and an account of those left out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from benchside import BadArguments, Context
from benchside.tables import plain
from benchside.wording import capitalised
from benchside_agents.atlas.asking import Rewrite, Unsure
from benchside_agents.atlas.query.checking import listed
from benchside_agents.atlas.query.frame import Frame, frame
from benchside_agents.atlas.query.selection import Measure, Selected
from benchside_agents.atlas.request import Selection, Variable

MOST_GROUPS = 20
# A quantity with no more values than this, such as a score, may stand for groups.
MOST_SCORES = 10
_WHOLE = "group"
_YES_NO = {"yes": "no", "true": "false", "positive": "negative", "y": "n"}


@dataclass
class Series:
    measure: Measure
    levels: Sequence[Any]
    values: list[Any]
    given: Variable

    @property
    def name(self) -> str:
        measure = self.measure
        if measure.test:
            return measure.name
        return replace(measure, levels=[], cut=measure.cut if isinstance(measure.cut, str) else None).says()

    @property
    def quantity(self) -> bool:
        return self.measure.quantity

    @property
    def ordered(self) -> bool:
        measure = self.measure
        return bool(measure.cut or measure.levels or (measure.column and measure.column.type == "date"))

    @property
    def censored(self) -> bool:
        return bool(self.measure.column and self.measure.column.censored_by)

    @property
    def unit(self) -> str:
        return self.measure.column.units[0] if self.measure.column and self.measure.column.units else ""

    @property
    def titled(self) -> str:
        return capitalised(self.name) + (
            f" ({self.unit})" if self.unit and f"({self.unit})" not in self.name.lower() else ""
        )

    def label(self, value: Any) -> str:
        column = self.measure.column
        if column and not self.measure.cut and (known := [v for v in column.values if v.value == value and v.label]):
            return known[0].label
        if isinstance(value, bool):
            return "yes" if value else "no"
        return f"{value:.15g}" if isinstance(value, float) else str(value)


@dataclass
class Groups:
    name: str
    labels: list[str]
    codes: list[int]
    reference: int = 0

    @property
    def head(self) -> str:
        return capitalised(self.name)

    @property
    def baseline(self) -> str:
        return self.labels[self.reference]

    @property
    def reference_last(self) -> list[int]:
        return sorted(range(len(self.labels)), key=lambda code: code == self.reference)

    def named(self, code: int) -> str:
        """A label such as “no” or “2” says little without its variable."""
        return f"{self.head}: {self.labels[code]}" if self.name != _WHOLE else self.labels[code]

    def marked(self, code: int) -> str:
        return self.labels[code] + (" (reference)" if code == self.reference else "")


@dataclass
class Sample:
    frame: Frame
    series: list[Series]
    owners: list[Any]
    """For each unit, the key of the row that it belongs to, such as a sample's patient."""
    exclusions: list[tuple[int, str]] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, ctx: Context, selected: Selected, variables: Sequence[Variable]) -> "Sample":
        """The units that have a value of every variable."""
        of: Selection = selected.given.model_copy(update={"atlas": selected.atlas.name, "table": selected.table.name})
        owner = [Variable(column=j.column) for j in selected.atlas.layout.joins if j.table == selected.table.name][:1]
        found = frame(ctx, of, [*variables, *owner])
        columns = [[row[i] for row in found.rows] for i in range(len(variables))]
        series = [Series(*each) for each in zip(found.measures, found.levels, columns, variables, strict=False)]
        sample = cls(found, series, [row[-1] if owner else None for row in found.rows])
        for each in series:
            sample.exclude(each, lambda value: value is None, _why_absent(each))
        return sample

    def exclude(self, series: Series, unusable: Callable[[Any], bool], cause: str) -> None:
        kept = [i for i, value in enumerate(series.values) if not unusable(value)]
        if len(kept) < self.count:
            self.exclusions.append((self.count - len(kept), cause))
            self.owners = [self.owners[i] for i in kept]
            for each in self.series:
                each.values = [each.values[i] for i in kept]
        if not kept:
            raise BadArguments(f"There is nothing to analyse among the {self.frame.selected.says()}. {self.accounting}")

    @property
    def count(self) -> int:
        return len(self.owners)

    def counted(self, count: int) -> str:
        return self.frame.selected.table.counted(count)

    @property
    def heading(self) -> str:
        return capitalised(self.frame.selected.table.plural)

    @property
    def everyone(self) -> str:
        return f"All {self.frame.selected.table.plural}"

    @property
    def accounting(self) -> str:
        causes = "; ".join(f"{count:,} {cause}" for count, cause in self.exclusions)
        left_out = f"Excluded{', in this order' if len(self.exclusions) > 1 else ''}: {causes}."
        used = f"Analysed {self.count:,} of {self.counted(len(self.frame.rows))}."
        return " ".join([used, left_out if causes else "None was excluded.", *self.remarks, *self.frame.caveats])

    @property
    def cautions(self) -> list[str]:
        known, selected = [owner for owner in self.owners if owner is not None], self.frame.selected
        if len(set(known)) == len(known):
            return []
        name = next(join.parent for join in selected.atlas.layout.joins if join.table == selected.table.name)
        parent = next(table for table in selected.atlas.layout.tables if table.name == name)
        return [
            f"{self.counted(len(known))} come from {parent.counted(len(set(known)))} but are treated as independent, "
            f"so intervals and p-values may be too small. Ask about {parent.plural} to count each once."
        ]

    def whole(self) -> Groups:
        return Groups(_WHOLE, [self.everyone], [0] * self.count)

    def varying(self, series: Series) -> Series:
        if min(series.values) == max(series.values):
            raise BadArguments(f"{self._constant(series)}, so it cannot be tested.")
        return series

    def groups(self, series: Series, least: int = 2, most: int = MOST_GROUPS) -> Groups:
        present = set(series.values)
        levels = [level for level in series.levels if level in present]
        levels += sorted(present.difference(levels))
        if series.quantity and not series.measure.levels and len(levels) > MOST_SCORES:
            raise Unsure(
                f"{capitalised(series.name)} is a quantity with {len(levels):,} values, not a set of groups. "
                "Where should it be split? You can also ask again with a number.",
                {f"At the {cut}": _splitting(series.given, cut) for cut in ("median", "tertiles", "quartiles")},
            )
        if len(levels) > most:
            raise BadArguments(
                f"{capitalised(series.name)} has {len(levels):,} groups, and this analysis takes at most {most:,}. "
                "Name those that you want."
            )
        if len(levels) < least:
            raise BadArguments(f"{self._constant(series)}, so there is no second group to compare with.")
        asked, seen = series.measure.levels or list(series.measure.cohorts), set(map(plain, levels))
        if empty := [series.label(level) for level in asked if level not in present and plain(level) not in seen]:
            self.remarks.append(f"No {self.frame.selected.table.plural} are left in {listed(empty)}.")
        labels = [series.label(level) for level in levels]
        if len(set(labels)) < len(labels):
            labels = [f"{label} ({level})" for label, level in zip(labels, levels, strict=True)]
        codes = {level: code for code, level in enumerate(levels)}
        reference = len(labels) - 1 if asked else _usual_reference(labels)
        return Groups(series.name, labels, [codes[value] for value in series.values], reference)

    def _constant(self, series: Series) -> str:
        return (
            f"{capitalised(series.name)} is {series.label(series.values[0])} in all of the {self.counted(self.count)}"
        )


def _splitting(given: Variable, cut: str) -> Rewrite:
    whole = given.model_dump(mode="json")
    return lambda arguments: {
        name: whole | {"cut": cut} for name in ("by", "rows", "columns") if arguments.get(name) == whole
    }


def _usual_reference(labels: list[str]) -> int:
    """The absence of a thing, a control, or else the first group."""
    folded = [plain(label) for label in labels]
    usual = [*(no for yes, no in _YES_NO.items() if yes in folded), "control", "placebo", "vehicle", "untreated"]
    return next((folded.index(label) for label in usual if label in folded), 0)


def _why_absent(series: Series) -> str:
    measure = series.measure
    if measure.also:
        return "unknown for one of the conditions"
    if measure.test:
        return f"{'not profiled' if measure.rows.coverage else 'unknown'} for {series.name}"
    if measure.cohorts:
        return "not in exactly one of the cohorts"
    if measure.levels:
        return f"whose {series.name} is missing or none of {listed(map(series.label, measure.levels))}"
    return f"with {'no single' if measure.several else 'missing'} {series.name}"
