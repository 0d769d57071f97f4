"""Reads a sample sheet, pairs its rows with the counts' columns, and narrows it to a cohort."""

import csv
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import islice

from benchside import BadArguments, Context, Problem, TooLarge, grids, tables
from benchside.files import Column, Layout
from benchside.wording import some
from benchside_agents.pipeline.inputs import origins
from benchside_agents.pipeline.inputs.counts import Matrix
from benchside_agents.pipeline.inputs.origins import Origin

MOST_SAMPLES = 20_000
_MISSING = re.compile(r"NA|NULL|(?i:#?n/a|nan)|#[A-Z/0]+[!?]")
_ENDINGS = re.compile(r"(?i)([._]?(Aligned|sorted|sortedByCoord|dedup|markdup|out)\b)*\.(bam|sam|cram|counts?|txt)$")


@dataclass
class Samples:
    layout: Layout
    id_header: str = "sample"
    columns: dict[str, str] = field(default_factory=dict)
    """The counts' column for each sample."""
    notes: list[str] = field(default_factory=list)

    def keep(self, places: Sequence[int]) -> None:
        columns = [c.model_copy(update={"values": [c.values[at] for at in places]}) for c in self.layout.columns]
        names = [self.layout.samples[at] for at in places]
        self.layout = self.layout.model_copy(update={"samples": names, "columns": columns})


def bare(names: Sequence[str]) -> Samples:
    """For counts that come without a sheet."""
    return Samples(Layout(description="", namespace="", samples=list(names), columns=[]))


def read(origin: Origin, counted: Sequence[str] = ()) -> Samples:
    """The ids are in the column that best matches the counts' samples, or else in the first that has no repeats."""
    if origin.data:
        return Samples(origin.data.layout)
    header, *rows = islice(origin.rows(), MOST_SAMPLES + 2)
    if len(rows) > MOST_SAMPLES:
        raise TooLarge(f"{origin.name} has over {MOST_SAMPLES:,} rows, too many for a sample sheet. Is it the counts?")
    wanted = set(map(_loose, counted))
    remarks = [row for row in rows if " " in row[0] and not any(row[1:]) and _loose(row[0]) not in wanted]
    if not (rows := [row for row in rows if row not in remarks]):
        raise BadArguments(f"{origin.name} has a header, but no samples.")
    if twice := [name for name, times in Counter(header).items() if name and times > 1]:
        raise BadArguments(f"{origin.name} has two columns named {twice[0]}. Rename one of them.")
    columns = [list(values) for values in zip(*rows, strict=True)]
    fits = [(len(wanted & set(map(_loose, values))), len(set(values)) == len(values)) for values in columns]
    key = fits.index(max(fits)) if counted or max(fits)[1] else 0
    if "" in columns[key]:
        row = rows[columns[key].index("")]
        raise BadArguments(f"A row of {origin.name} names no sample: {some(filter(None, row))}.")
    if twice := [name for name, times in Counter(columns[key]).items() if times > 1]:
        raise BadArguments(f"These samples are in {origin.name} twice: {some(twice)}.")
    others = [
        _column(origin, place, name, columns[place]) for place, name in enumerate(header) if name and place != key
    ]
    return Samples(Layout(description="", namespace="", samples=columns[key], columns=others), header[key])


def _column(origin: Origin, place: int, name: str, cells: list[str]) -> Column:
    # The workflow's copy has the ids under `sample`.
    name = "sample_label" if name == "sample" else name
    if origin.table:
        known = origin.table.columns[place]
        levels = {grids.as_text(value.value): [*filter(None, [value.label]), *value.words] for value in known.values}
        words = [word for word in dict.fromkeys([known.shown, *known.words]) if word.casefold() != name.casefold()]
        return Column(name=name, words=words, numeric=known.quantity and _quantity(cells), levels=levels, values=cells)
    values = ["" if _MISSING.fullmatch(cell) else cell for cell in cells]
    numeric = _quantity(values)
    return Column(name=name, numeric=numeric, values=[v.replace(",", ".") for v in values] if numeric else values)


def _quantity(values: Sequence[str]) -> bool:
    """Numbers name groups if each is repeated, as doses and donors are, or if they count 1, 2, 3, as batches do."""
    sizes = Counter(filter(None, values))
    # One stray word among many numbers is a slip, which the design's check names. It must not turn ages into groups.
    if len(sizes) <= 2 or sum(map(grids.is_number, sizes)) < len(sizes) * 0.8:
        return False
    serial = any(set(sizes) == {str(first + at) for at in range(len(sizes))} for first in (0, 1))
    return not serial and min(sizes.values()) == 1


def _loose(name: str) -> str:
    """A sample's name without featureCounts' path and ending, or the X and the dots that R gives it."""
    bare = _ENDINGS.sub("", name.rpartition("/")[2] if _ENDINGS.search(name) else name)
    return re.sub(r"[\W_]", ".", re.sub(r"^X(?=\d)", "", bare)).casefold()


def pair(samples: Samples, matrix: Matrix) -> None:
    """By name, never by position. A loose match counts only where it leaves no choice."""
    names = samples.layout.samples
    samples.columns = {name: name for name in names if name in matrix.samples}
    spare = [column for column in matrix.samples if column not in samples.columns]
    lacking = [name for name in names if name not in samples.columns]
    offered, asked = Counter(map(_loose, spare)), Counter(map(_loose, lacking))
    by_form = {_loose(column): column for column in spare}
    loose = {name: by_form[form] for name in lacking if offered[form := _loose(name)] == asked[form] == 1}
    samples.columns |= loose
    if loose:
        name, column = next(iter(loose.items()))
        samples.notes.append(f"{len(loose)} names are spelled otherwise in the counts, as {name} is {column}.")


def insist_on_pairs(samples: Samples, matrix: Matrix, counts: Origin, sheet: Origin, *, narrowed: bool) -> None:
    """An Atlas table or a cohort may well have members that were never sequenced. A file may not."""
    names, paired = samples.layout.samples, set(samples.columns.values())
    uncounted = [name for name in names if name not in samples.columns]
    unlisted = [column for column in matrix.samples if column not in paired]
    if not paired and set(matrix.first_ids) & set(names):
        raise BadArguments(f"{counts.name} has a row for each sample. It needs a column for each: transpose it.")
    faults = []
    if uncounted and not (paired and (narrowed or sheet.table)):
        faults.append(f"In the sample sheet ({sheet.name}) but not in the counts: {some(uncounted)}.")
    if unlisted:
        faults.append(f"In the counts ({counts.name}) but not in the sample sheet: {some(unlisted)}.")
    if faults:
        raise BadArguments(" ".join(["The two inputs do not have the same samples.", *faults]))
    if uncounted:
        samples.keep([at for at, name in enumerate(names) if name in samples.columns])
        samples.notes.append(f"{len(uncounted):,} of its {len(names):,} rows have no counts and are left out.")


def split(given: str | None) -> list[str]:
    """Names with commas between, as a line of CSV has them."""
    cells = next(csv.reader([" ".join((given or "").splitlines())], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def leave_out(samples: Samples, names: Sequence[str]) -> None:
    there = samples.layout.samples
    if unknown := [name for name in names if name not in there]:
        raise BadArguments(f"There is no sample {some(unknown)} to leave out. There are: {some(there)}.")
    if not (kept := [at for at, name in enumerate(there) if name not in names]):
        raise BadArguments("That would leave out every sample.")
    samples.keep(kept)


def narrow(ctx: Context, samples: Samples, given: str) -> tuple[str, str]:
    """Keep a cohort's samples. Returns the cohort's pinned name, and what was kept in words."""
    name, pin = origins.unpin(given)
    cohort = tables.cohort(ctx, name)
    members = set(tables.members(ctx, name))
    digest = hashlib.sha256(repr(sorted(members)).encode()).hexdigest()[:8]
    if pin not in ("", digest):
        raise Problem(f"The cohort {cohort.name} has been replaced since this plan was made, so nothing was run.")
    # A column must be named for the members. By its values alone, ages would pass for patients' numbers.
    headers = {grids.plain(each) for each in (cohort.key, cohort.row, f"{cohort.row} id")}
    named = [(c.name, c.values) for c in samples.layout.columns if grids.plain(c.name) in headers]
    for header, values in [*named, (samples.id_header or "sample", samples.layout.samples)]:
        if found := members.intersection(values):
            before = len(values)
            samples.keep([at for at, value in enumerate(values) if value in members])
            return f"{cohort.name}@{digest}", (
                f"{cohort.name}, of {cohort.atlas}: {len(found):,} of its {len(members):,} members have data here, "
                f"matched by {header}. That keeps {len(samples.layout.samples):,} of {before:,} samples."
            )
    raise BadArguments(
        f"None of the {len(members):,} members of {cohort.name} (such as {some(sorted(members)[:3])}) is among the "
        f"samples (such as {some(samples.layout.samples[:3])}). Give the sample sheet a column {cohort.key}."
    )
