"""Reads a design and a contrast against a sample sheet, and refuses those that cannot be fitted."""

import csv
import io
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import mul

from benchside import BadArguments
from benchside.files import Column, Layout
from benchside.grids import is_number
from benchside.wording import some


@dataclass(frozen=True)
class Contrast:
    """Positive fold changes mean more in `test` than in `reference`."""

    column: Column
    test: str
    reference: str

    def __str__(self) -> str:
        return spell_contrast(self.column.name, self.test, self.reference)

    @property
    def smaller_group(self) -> int:
        return min(self.column.sizes[self.test], self.column.sizes[self.reference])

    @property
    def says(self) -> str:
        return f"{self.column.name}: {self.column.say(self.test)} vs {self.column.say(self.reference)}"


def spell_contrast(*parts: str) -> str:
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(parts)
    return line.getvalue()


def spell_design(columns: Iterable[Column]) -> str:
    def term(column: Column) -> str:
        name = f"`{column.name}`" if "+" in column.name else column.name
        return f"{'numeric' if column.numeric else 'factor'}({name})" if column.cast else name

    return "~ " + " + ".join(map(term, columns))


def match(text: str, names: Mapping[str, Sequence[str]], what: str) -> str:
    """By its exact name, else its name in any case, else a declared word. Never by resemblance."""
    folded = text.casefold()
    found = (
        [name for name in names if name == text]
        or [name for name in names if name.casefold() == folded]
        or [name for name, words in names.items() if folded in map(str.casefold, words)]
    )
    if len(found) > 1:
        raise BadArguments(f"“{text}” could mean {' or '.join(found)}. Give its exact name.")
    if not found:
        raise BadArguments(f"“{text[:100]}” is not {what}, which has: {some(names)}.")
    return found[0]


def column(layout: Layout, text: str) -> Column:
    name = match(text, {each.name: each.words for each in layout.columns}, "a column of the sample sheet")
    return next(each for each in layout.columns if each.name == name)


def read_design(layout: Layout, text: str) -> list[Column]:
    """A sum of columns. It is only ever split, never evaluated."""
    names = {each.name for each in layout.columns}
    found: dict[str, Column] = {}
    for part in re.findall(r"(?:`[^`]*`|[^+])+", text.strip().removeprefix("~")):
        cast = re.fullmatch(r"(?:as\.)?(factor|numeric)\((.+)\)", part.strip())
        term = (cast[2] if cast else part).strip().strip("`")
        if term not in names and re.search(r"[:*/^(|~]", term):
            raise BadArguments(
                f"A design is a sum of sample-sheet columns, such as “~ batch + condition”. “{term[:100]}” is not "
                "one: there are no interactions, and no functions but factor() and numeric()."
            )
        if term:
            named = column(layout, term)
            found[named.name] = (
                named.model_copy(update={"numeric": cast[1] == "numeric", "cast": True}) if cast else named
            )
    return list(found.values())


def read_contrast(layout: Layout, text: str) -> list[Contrast]:
    """Every contrast that `column,test,reference`, or only the start of it, could mean."""
    parts = [part.strip() for part in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])]
    if not 1 <= len(parts) <= 3:
        raise BadArguments("A contrast is a column, the level to test and the reference level, with commas between.")
    factor = column(layout, parts[0])
    if factor.numeric:
        raise BadArguments(f"{factor.name} is a quantity, not a grouping, so it has no levels to compare.")
    known = {level: factor.levels.get(level, []) for level in factor.sizes}
    levels = [match(part, known, f"a level of {factor.name}") for part in parts[1:]]
    if len(known) < 2:
        raise BadArguments(f"{factor.name} is the same in every sample, so there is nothing to compare.")
    if len(levels) == 2 and levels[0] == levels[1]:
        raise BadArguments(f"The contrast compares {levels[0]} with itself.")
    refuse_lone(factor, levels if factor.comparable else factor.sizes)
    if not factor.comparable:
        raise BadArguments(f"{factor.name} does not have two groups of two or more samples, so it cannot be tested.")
    return [Contrast(factor, *levels)] if len(levels) == 2 else contrasts(factor, *levels)


def refuse_lone(factor: Column, levels: Iterable[str]) -> None:
    for level in levels:
        if factor.sizes[level] < 2:
            raise BadArguments(
                f"The group {level} of {factor.name} has only one sample. Each group needs two or more, or its "
                "variance cannot be estimated."
            )


def contrasts(factor: Column, test: str | None = None) -> list[Contrast]:
    """Against the declared reference level if there is one; else both ways round."""
    levels = factor.comparable
    references = [factor.reference] if factor.reference in levels and factor.reference != test else levels
    return [
        Contrast(factor, one, other) for other in references for one in levels if one != other and test in (None, one)
    ]


def check(columns: Sequence[Column], names: Sequence[str] = ()) -> None:
    """Refuse a design whose effects cannot be told apart, or that leaves nothing to estimate variance from."""
    for each in columns:
        if missing := each.values.count(""):
            which = some(name for name, value in zip(names, each.values, strict=False) if not value)
            raise BadArguments(f"{each.name} has no value for {missing} of the {len(each.values)} samples: {which}.")
        spellings = {level.casefold(): level for level in each.sizes}
        # Short ones may differ by case alone, as the genotypes Aa and aa do.
        if odd := next(
            (level for level in each.sizes if len(level) > 3 and spellings[level.casefold()] != level), None
        ):
            raise BadArguments(f"{each.name} has both “{odd}” and “{spellings[odd.casefold()]}”. Use one spelling.")
        if len(each.sizes) < 2:
            raise BadArguments(f"{each.name} is the same in every sample, so it cannot be in the design.")
        if not each.numeric and len(each.sizes) == len(each.values):
            raise BadArguments(f"{each.name} is different in every sample, so it is confounded with everything else.")
    samples, coefficients = len(columns[0].values), 1 + sum(_width(each) for each in columns)
    if not _independent(columns):
        # Drop every column that the dependence can do without, to name only those at fault.
        culprits = list(columns)
        for each in columns:
            if not _independent(rest := [other for other in culprits if other is not each]):
                culprits = rest
        raise BadArguments(
            f"The design is confounded: the effects of {' and '.join(each.name for each in culprits)} cannot be told "
            "apart in these samples. Leave one out, but mind that the other then stands for both."
        )
    if coefficients >= samples:
        raise BadArguments(
            f"The design has {coefficients} coefficients for {samples} samples, which leaves no replicates to estimate "
            "variance from. Adjust for fewer columns."
        )


def fits(columns: Sequence[Column]) -> bool:
    try:
        check(columns)
    except BadArguments:
        return False
    return True


def _width(each: Column) -> int:
    return 1 if each.numeric else len(each.sizes) - 1


def _vectors(each: Column) -> list[list[float]]:
    if not each.numeric:
        return [[float(value == level) for value in each.values] for level in list(each.sizes)[1:]]
    try:
        numbers = [float(value) for value in each.values]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        words = some(value for value in each.sizes if not is_number(value))
        raise BadArguments(f"{each.name} is a quantity, but some of its values are not numbers: {words}.")
    return [numbers]


def _independent(columns: Sequence[Column]) -> bool:
    """Whether the model matrix has full rank, by Gram-Schmidt: the worker has no numeric library."""
    basis: list[list[float]] = []
    for original in (vector for each in columns for vector in _vectors(each)):
        mean = math.fsum(original) / len(original)
        vector = [value - mean for value in original]
        before = math.hypot(*vector)
        for unit in basis:
            shared = math.fsum(map(mul, vector, unit))
            vector = [value - shared * along for value, along in zip(vector, unit, strict=True)]
        if (left := math.hypot(*vector)) <= 1e-8 * before:
            return False
        basis.append([value / left for value in vector])
    return True
