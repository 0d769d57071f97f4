"""Reads the design and the contrast of a run out of a clause. Names come from the sample sheet."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

from benchside.files import Column, Layout
from benchside.reader import Clause, Span, grammar, words
from benchside.wording import some
from benchside_agents.pipeline.manifest import WITHOUT, Pipeline
from benchside_agents.pipeline.plans import design

# The language of experimental design, whatever the pipeline or the data.
VERSUS = ("vs", "versus", "v", "against", "over", "compared to", "compared with", "relative to", "than")
COMPARE = ("compare", "comparison", "contrast")
BETWEEN = ("between", "across")
BY = ("by", "effect of", "response to", "after", "change with", *BETWEEN, *COMPARE)
UNITS = ("sample", "group", "cell", "condition", "ones")
_ADJUSTING = ("adjust", "control", "account", "correct", "block", "pair", "match")
ADJUST = (*(f"{verb} {by}" for verb in _ADJUSTING for by in ("for", "by", "on")), "covariate", "design", "~")
AS_COVARIATE = ("as covariate", "as a covariate", "as a blocking factor", "into account", "in the design")
LEAVING_OUT = (*grammar.EXCEPT, "without", "drop", "dropping", "remove", "removing")
_LONGEST_NAME = 6
AS_REFERENCE = tuple(f"as {the}{noun}" for the in ("", "the ") for noun in ("reference", "reference level", "baseline"))


@dataclass
class Request:
    """Only words that changed an argument, or that stand for what it already says, enter `read`."""

    clause: Clause
    read: set[int]
    arguments: dict[str, Any] = field(default_factory=dict)
    says: list[str] = field(default_factory=list)
    doubt: str = ""
    masks: dict[Span, str] = field(default_factory=dict)
    title: frozenset[int] = frozenset()
    """The words that name the pipeline."""
    adjusted: list[Column] = field(default_factory=list)
    unadjusted: list[Column] = field(default_factory=list)

    def find(self, phrases: Iterable[str], *, exact: bool = False) -> list[Span]:
        """Among the words that are not yet read."""
        return [span for span in self.clause.find(phrases, exact=exact) if not span.words & self.read]

    def take(self, *spans: Span) -> None:
        self.read.update(*(span.words for span in spans))

    def between(self, first: Span, second: Span) -> list[str]:
        return [word.folded for word in self.clause.words[first.stop : second.start]]

    def put(self, name: str, value: Any, *spans: Span) -> None:
        self.arguments[name] = value
        self.says.append(f"{name} {value}")
        self.take(*spans)

    def adjoin(self, first: Span, second: Span, *also: str) -> bool:
        """Whether the second follows the first, with only filler and these words between."""
        between = range(first.stop, second.start)
        return first.stop <= second.start and all(
            self.clause.is_filler(i) or self.clause.words[i].folded in also for i in between
        )


def read_experiment(request: Request, pipeline: Pipeline, layout: Layout) -> None:
    design_name, contrast_name = pipeline.parameter("design"), pipeline.parameter("contrast")
    for cue in request.find(LEAVING_OUT, exact=True)[:1]:
        if names := listed_samples(request, layout, cue.stop):
            request.arguments[WITHOUT] = design.spell_contrast(*names)
            request.says.append(f"without {some(names)}")
            request.take(cue, *(span for span in request.find(["and", "but"]) if span.stop == cue.start))
    covariates = request.adjusted = _covariates(request, layout) if design_name else []
    tested = _contrast(request, layout, contrast_name) if contrast_name else None
    if design_name and covariates:
        others = [column for column in covariates if column is not tested]
        request.arguments[design_name] = design.spell_design([*others, tested] if tested else others)
        if others:
            request.says.append(f"adjusting for {' and '.join(column.say() for column in others)}")


def listed_samples(request: Request, layout: Layout, start: int) -> list[str]:
    """Read a list of samples from this word on. A group, such as "batch 2", stands for all of its samples."""
    clause, meanings = request.clause, _sample_names(layout)
    folded = [*(word.folded for word in clause.words), ""]
    found: list[str] = []
    at, stop, kinds = start, start, set[str]()
    while at < len(clause.words) and at not in request.read:
        spans = (Span(at, end) for end in range(min(at + _LONGEST_NAME, len(clause.words)), at, -1))
        span = next((s for s in spans if clause.quote(s).casefold() in meanings), None)
        if span is None or all(map(clause.is_filler, span.words)):
            if folded[at] not in ("the", "and", "sample", "samples"):
                break
            at += 1
            continue
        (kind, names), *rivals = meanings[clause.quote(span).casefold()]
        # In "without s1, treated vs control", the list ends before the comparison.
        if rivals or kinds - {kind} or folded[span.stop] in VERSUS:
            break
        kinds.add(kind)
        found += names
        at = stop = span.stop + (folded[span.stop] in ("sample", "samples"))
    request.take(Span(start, stop))
    return list(dict.fromkeys(found))


def _sample_names(layout: Layout) -> dict[str, set[tuple[str, tuple[str, ...]]]]:
    """For each name, the columns that have it as a level, with its samples. A sample's own name comes first."""
    found: dict[str, set[tuple[str, tuple[str, ...]]]] = defaultdict(set)
    for column in (each for each in layout.columns if not each.numeric):
        members = defaultdict(list)
        for sample, level in zip(layout.samples, column.values, strict=True):
            members[level].append(sample)
        for level, said in [(each, name) for each in column.sizes for name in (each, *column.levels.get(each, []))]:
            for lead in [column.name, *column.words, *([""] if grammar.number(said) is None else [])]:
                found[f"{lead} {said}".strip().casefold()].add((column.name, tuple(members[level])))
    own: dict[str, set[tuple[str, tuple[str, ...]]]] = defaultdict(set)
    for sample in layout.samples:
        own[sample.casefold()].add(("", (sample,)))
    return {**found, **own}


def mentions_of(request: Request, layout: Layout) -> list[tuple[Span, Column]]:
    """Columns in the clause, in order. Of two that overlap, the longer; words that could be either of two, neither."""
    found = [
        (span, column)
        for column in layout.columns
        for span in request.find([column.name, words.spell_out(column.name), *column.words])
        if not all(map(request.clause.is_filler, span.words))
    ]
    clear = [
        (span, column)
        for span, column in found
        if not any(
            rival is not column and span.overlaps(other) and len(other.words) >= len(span.words)
            for other, rival in found
        )
    ]
    return sorted(clear, key=lambda mention: mention[0])


def _covariates(request: Request, layout: Layout) -> list[Column]:
    mentions = mentions_of(request, layout)
    lists: list[tuple[Span, list[Column]]] = []
    for cue in request.find(ADJUST):
        whole, listed = cue, list[Column]()
        for span, column in mentions:
            if request.adjoin(whole, span, "and", "+", "=", "~", "both"):
                whole, listed = Span(whole.start, span.stop), [*listed, column]
        lists.append((whole, listed))
    for cue in request.find(AS_COVARIATE):
        whole, listed = cue, []
        for span, column in reversed(mentions):
            if request.adjoin(span, whole, "and"):
                whole, listed = Span(span.start, whole.stop), [column, *listed]
        lists.append((whole, listed))
    found: dict[str, Column] = {}
    for whole, listed in sorted(lists, key=lambda each: each[0]):
        if listed and not whole.words <= request.read:
            negations = [span for span in request.find(grammar.NEGATION, exact=True) if span.stop == whole.start]
            joins = [
                span
                for span in request.find(["and", "but", "while", "taking", "put"])
                if span.stop == min([whole, *negations]).start
            ]
            request.take(whole, *negations, *joins)
            request.unadjusted += listed if negations else []
            found |= {} if negations else {column.name: column for column in listed}
    return list(found.values())


def _levels(request: Request, column: Column) -> list[tuple[Span, str]]:
    """Levels that differ only in their ending or case are told apart by spelling, or not at all."""
    names = {level: [level, *column.levels.get(level, [])] for level in column.sizes}
    found = [(span, level) for level, phrases in names.items() for span in request.find(phrases)]

    def strength(span: Span, level: str) -> tuple[int, bool]:
        return len(span.words), request.clause.quote(span) in names[level]

    clear = [
        (span, level)
        for span, level in found
        if not any(
            rival != level and span.overlaps(other) and strength(other, rival) >= strength(span, level)
            for other, rival in found
        )
    ]
    return sorted(clear)


def _contrast(request: Request, layout: Layout, name: str) -> Column | None:
    mentions = mentions_of(request, layout)
    readings = []
    for column in (each for each in layout.columns if not each.numeric):
        own = [span for span, mentioned in mentions if mentioned is column]
        trial = Request(request.clause, set(request.read))
        if (levels := _groups(trial, column, own)) is not None:
            trial.take(*own, *trial.find(COMPARE))
            readings.append((trial, column, levels))
    if not readings:
        return None
    readings.sort(key=lambda reading: (-len(reading[2]), -len(reading[0].read)))
    trial, column, levels = readings[0]
    request.read, request.doubt = trial.read, trial.doubt
    if rivals := [other.name for each, other, _ in readings[1:] if each.read == trial.read]:
        request.doubt = f"These groups are in {column.name}, but also in {some(rivals)}."
    request.arguments[name] = design.spell_contrast(column.name, *levels)
    request.says.insert(0, design.Contrast(column, *levels).says if levels else f"by {column.say()}")
    return column


def _groups(request: Request, column: Column, own: list[Span]) -> list[str] | None:
    """The tested and the reference level; none if only the column is named; None if it is not what is compared."""
    levels = _levels(request, column)
    reference = None
    for cue in request.find(AS_REFERENCE):
        for span, level in levels:
            if span.stop == cue.start and reference is None:
                reference = level
                request.take(span, cue)
    padding = {i for span in [*own, *request.find([*UNITS, "the"])] for i in span.words}
    for (first, one), (second, other) in combinations(levels, 2):
        if one == other or first.overlaps(second) or reference not in (None, one, other):
            continue
        link = " ".join(request.clause.words[i].folded for i in range(first.stop, second.start) if i not in padding)
        before = Span(min([first, *(span for span in own if span.stop == first.start)]).start, first.stop)
        leads = [span for span in request.find([*COMPARE, *BETWEEN]) if request.adjoin(span, before)]
        listed = not link and "," in request.clause.quote(Span(first.start, second.stop)) and before != first
        if not (link in VERSUS or listed or (leads and link in ("to", "with", "and"))):
            continue
        request.take(Span(first.start, second.stop), *leads)
        request.take(*(span for span in request.find(UNITS) if span.start == second.stop))
        # "A and B" gives no direction.
        if link == "and" and reference is None:
            reference = column.reference if column.reference in (one, other) else None
            request.doubt = "" if reference else f"Either {one} or {other} could be the reference."
        return [other, one] if reference == one else [one, other]
    if reference:
        others = [level for level in column.sizes if level != reference]
        return [others[0], reference] if len(others) == 1 else None
    for span in own:
        if leads := [cue for cue in request.find(BY) if request.adjoin(cue, span)]:
            request.take(*leads, *(unit for unit in request.find(UNITS) if unit.start == span.stop))
            return []
    return None
