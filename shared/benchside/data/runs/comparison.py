"""Compares two runs: their records, and the output tables that list the same kind of thing."""

import csv
import io
import math
import operator
import statistics
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from benchside.data.runs.records import Listing, Record
from benchside.errors import BadArguments, NotFound, TooLarge
from benchside.platform.ports import Files
from benchside.platform.protocol.runs import Agreement, Comparison, Fact, Overlap

MOST_ROWS = 250_000
_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq}


def compare(files: Files, first: Record, second: Record) -> Comparison:
    if first.run.id == second.run.id:
        raise BadArguments(f"Both are {first.run.name}. Name two runs to compare.")
    one, other = first.facts, second.facts
    lines = [Fact(kind=key[0], name=key[1], first=one.get(key), second=other.get(key)) for key in one | other]
    found = Comparison(first=first.run.name, second=second.run.name, facts=lines)
    for run in (first.run, second.run):
        if run.state != "COMPLETE" or run.outputs_deleted_at:
            lack = f"The outputs of {run.name} were deleted" if run.outputs_deleted_at else f"{run.name} did not finish"
            lack = lack if run.ended_at else f"{run.name} has not ended"
            found.notes.append(f"{lack}, so only the records are compared.")
    if found.notes:
        return found
    pairs = list(_pairs(first, second))
    if not pairs:
        found.notes.append("They have no tables that list the same kind of thing, so only the records are compared.")
    for left, right in pairs:
        try:
            _compare(found, _read(files, first, left), _read(files, second, right))
        except (NotFound, TooLarge) as problem:
            found.notes.append(str(problem))
    return found


def _pairs(first: Record, second: Record) -> Iterator[tuple[Listing, Listing]]:
    """Tables of one name or, failing that, the only table of its type in each run."""
    for left in first.details.listings:
        alike = [right for right in second.details.listings if right.type == left.type]
        alone = len(alike) == 1 == sum(each.type == left.type for each in first.details.listings)
        yield from ((left, right) for right in alike if alone or right.file == left.file)


@dataclass
class _Rows:
    listing: Listing
    parameters: Mapping[str, Any]
    columns: list[str]
    values: dict[str, tuple[float, ...]]
    """By id. What is missing is NaN."""
    repeated: set[str]

    def subset(self, name: str | None) -> set[str] | None:
        """None if it is defined on something other than this table's numbers."""
        kept = set(self.values)
        for column, sign, limit in self.listing.subsets[name] if name else ():
            bound = self.parameters.get(limit) if isinstance(limit, str) else limit
            if column not in self.columns or not isinstance(bound, int | float):
                return None
            index = self.columns.index(column)
            kept = {key for key in kept if _OPERATORS[sign](self.values[key][index], bound)}
        return kept


def _read(files: Files, record: Record, listing: Listing) -> _Rows:
    key, where = f"{record.result['folder']}/{listing.file}", f"{listing.file} of {record.run.name}"
    if files.size(key) is None:
        raise NotFound(f"There is no {where} to compare.")
    with files.open(key) as stored:
        reader = csv.DictReader(io.TextIOWrapper(stored, "utf-8-sig", "replace", newline=""), delimiter="\t")
        header = reader.fieldnames or []
        if listing.id_column not in header:
            raise NotFound(f"{where} has no column {listing.id_column}, so it is not compared.")
        rows = _Rows(listing, record.run.parameters, [name for name in listing.numbers if name in header], {}, set())
        for count, row in enumerate(reader, 1):
            if count > MOST_ROWS:
                raise TooLarge(f"{where} has more than {MOST_ROWS:,} rows, so it is not compared.")
            if thing := row[listing.id_column]:
                if thing in rows.values:
                    rows.repeated.add(thing)
                rows.values[thing] = tuple(_number(row[name]) for name in rows.columns)
    return rows


def _number(cell: str | None) -> float:
    try:
        return float(cell or "nan")
    except ValueError:
        return math.nan


def _compare(found: Comparison, left: _Rows, right: _Rows) -> None:
    table = " and ".join(dict.fromkeys([left.listing.file, right.listing.file]))
    if repeated := left.repeated | right.repeated:
        found.notes.append(f"In {table}, ids with several rows cannot be paired and are left out: {len(repeated):,}.")
    for name in [None, *(name for name in left.listing.subsets if name in right.listing.subsets)]:
        one, other = left.subset(name), right.subset(name)
        if one is not None and other is not None:
            one, other = one - repeated, other - repeated
            sizes = {"only_first": len(one - other), "both": len(one & other), "only_second": len(other - one)}
            found.overlaps.append(Overlap(table=table, subset=name, **sizes))
    shared = [key for key in left.values if key in right.values and key not in repeated]
    if not shared:
        found.notes.append(f"In {table}, no id is in both runs. They may use different systems of ids.")
        return
    for column in (name for name in left.columns if name in right.columns):
        i, j = left.columns.index(column), right.columns.index(column)
        both = ((left.values[key][i], right.values[key][j]) for key in shared)
        pairs = [(x, y) for x, y in both if math.isfinite(x) and math.isfinite(y)]
        xs, ys = [x for x, _ in pairs], [y for _, y in pairs]
        agreeing = sum((x > 0, x < 0) == (y > 0, y < 0) for x, y in pairs)
        agreement = Agreement(
            table=table,
            column=column,
            pairs=len(pairs),
            pearson=_correlation(xs, ys),
            spearman=_correlation(_ranks(xs), _ranks(ys)),
            same_sign=agreeing / len(pairs) if min([0, *xs, *ys]) < 0 else None,
            largest_difference=max((abs(x - y) for x, y in pairs), default=None),
        )
        found.agreements.append(agreement)


def _correlation(xs: Sequence[float], ys: Sequence[float]) -> float | None:
    """None with under three pairs, or if either side is constant."""
    if len(xs) < 3 or len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    # Scaled, since the squares of very small p-values would underflow.
    x_scale, y_scale = max(map(abs, xs)), max(map(abs, ys))
    return max(-1.0, min(1.0, statistics.correlation([x / x_scale for x in xs], [y / y_scale for y in ys])))


def _ranks(values: Sequence[float]) -> list[float]:
    """Ties share their mean rank."""
    ranks, below = {}, 0
    for value, count in sorted(Counter(values).items()):
        ranks[value], below = below + (count + 1) / 2, below + count
    return [ranks[value] for value in values]
