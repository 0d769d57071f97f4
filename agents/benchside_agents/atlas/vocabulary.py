"""Finds the words of a clause that mean something for one table: its own names and values, and words about tables."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from rapidfuzz.distance import OSA

from benchside.reader import grammar, words
from benchside.reader.clause import Clause
from benchside.reader.grammar import Comparison, Span
from benchside.tables.layout import Atlas, Column, TableLayout, Value, plain

# The agent's own English, by the part that it plays. A name after the colon says which one of its kind.
WORDS = {
    "count": ", ".join(grammar.COUNT),
    "share": "percentage, percent, proportion, fraction, share",
    "group": ", ".join(grammar.GROUP) + ", in every, each, across",
    "divide": "break, break down, down, split, stratify",
    "not": ", ".join(word for word in grammar.NEGATION if word not in ("except", "excluding")) + ", haven't, wasn't",
    "except": "except, excluding, other than",
    "and": "and, but, both",
    "versus": "vs, versus",
    "or": "or",
    "is": "=, equals, equal to",
    "missing": "missing, unknown, null, unrecorded, no value, no data",
    "present": "recorded, available, measured, non-missing",
    "statistic:mean": "mean, average",
    "statistic:median": "median",
    "statistic:min": "min, minimum",
    "statistic:max": "max, maximum",
    "statistic:sum": "sum, total",
    "statistic:range": "range",
    "distinct": "distinct, different, unique",
    "extreme:max": "highest, largest, greatest, biggest, longest, most",
    "extreme:min": "lowest, smallest, shortest, fewest, least",
    "top:max": "top",
    "top:min": "bottom",
    "first": "first",
    "sort": "sorted by, ordered by, ranked by",
    "direction:max": "descending, descending order, highest first, largest first",
    "direction:min": "ascending, ascending order, lowest first, smallest first",
    "spread": "distribution, breakdown, frequency, most common, commonest",
    "describe": "describe, description, summarise, summarize, summary, overview, explain, define, coded, contain",
    "means": "mean",
    "columns": "column, variable, field, schema, data dictionary",
    "level": "value, level, category, data",
    "source": "atlas, atlases, table, study, trial, dataset, data set, data, cohort",
    "noun": "row, record",
    "verb": "received, got, get, given, took, take, used, underwent, treated with, assigned, randomised, randomized",
    "link": "where, whose, among, within, all, only, just, in total, overall, altogether, enrolled, included",
    "survival": "survival, survive, survivor, kaplan-meier, kaplan meier, log-rank, logrank, hazard, hazard ratio, cox",
    "statistics": "p-value, significant, t-test, chi-square, correlation, regression, plot, chart, histogram",
    "change": "delete, remove, drop, update, insert, change, edit, rename, set, truncate, alter, add, erase, overwrite",
}
# Each in the smallest unit of its kind.
_METRIC = ({"mm": 1, "cm": 10}, {"mg": 1, "g": 1000, "kg": 1_000_000})
_SHORTEST_RESPELLED = 5
_YES = ("yes", "true", "y")
_RANGE = re.compile(r"(\d+(?:\.\d+)?)-(\d+(?:\.\d+)?)")


@dataclass(frozen=True, eq=False)
class Meaning:
    kind: str
    which: str = ""
    column: Column | None = None
    value: Value | None = None
    comparison: Comparison | None = None
    scale: Fraction = Fraction(1)
    """How many of the column's own unit make one of this."""
    respelt: str = ""
    """The name that these words miss by one slip."""


@dataclass(frozen=True)
class Token:
    span: Span
    meaning: Meaning

    @property
    def kind(self) -> str:
        return self.meaning.kind


Index = dict[tuple[str, ...], list[Meaning]]


def index(atlas: Atlas, table: TableLayout) -> Index:
    """Every phrase that means something, by its stems."""
    found: Index = defaultdict(list)

    def add(phrases: Iterable[str], meaning: Meaning) -> None:
        for stems in {words.stems(phrase) for phrase in phrases} - {()}:
            found[stems].append(meaning)

    for part, phrases in WORDS.items():
        kind, _, which = part.partition(":")
        add(phrases.split(", "), Meaning(kind, which))
    add(names(atlas), Meaning("atlas"))
    nouns = [table.row, table.plural, *table.row_words, *([table.name] if table.name != atlas.name else [])]
    add(nouns, Meaning("noun"))
    # A key named like the rows would turn "patients over 60" into a range of ids.
    taken = {words.stems(noun) for noun in nouns}
    for column in table.columns:
        own = [column.name, words.spell_out(column.name), column.title, *column.words]
        own = [name for name in own if words.stems(name) not in taken and _stands_alone(name)]
        add(own, Meaning("column", column=column))
        add((f"number of {name}" for name in own if column.quantity), Meaning("column", column=column))
        add(column.units, Meaning("unit", column=column))
        for unit, scale in _other_units(column):
            add([unit], Meaning("other unit", column=column, scale=scale))
        add((f"{word} than" for word in column.above), Meaning("comparative", ">", column))
        add((f"{word} than" for word in column.below), Meaning("comparative", "<", column))
        add((f"{link} {word}" for word in column.above for link in ("or", "and")), Meaning("onwards", ">=", column))
        add((f"{link} {word}" for word in column.below for link in ("or", "and")), Meaning("onwards", "<=", column))
        add(column.highest, Meaning("superlative", "max", column))
        add(column.lowest, Meaning("superlative", "min", column))
        for value in {plain(value.value): value for value in column.values}.values():
            if plain(value.shown) in _YES:
                # Where there is a title, the bare name may be an everyday word that means much less.
                add([column.title, *column.words] if column.title else own, Meaning("value", "flag", column, value))
            else:
                spelt = [str(value.value), value.label, *value.words]
                add((name for name in spelt if _stands_alone(name)), Meaning("value", "", column, value))
            add(value.near, Meaning("value", "near", column, value))
    return dict(found)


def _other_units(column: Column) -> Iterator[tuple[str, Fraction]]:
    for sizes in _METRIC:
        if own := sizes.get(next(iter(column.units), "")):
            yield from ((unit, Fraction(size, own)) for unit, size in sizes.items() if size != own)


def names(atlas: Atlas) -> list[str]:
    return [atlas.name, words.spell_out(atlas.name), atlas.source.title, *atlas.layout.words]


def _stands_alone(name: str) -> bool:
    """A number, a letter or "no" is a value only next to its column's name."""
    folded = words.fold(name)
    common = folded in grammar.FILLER or folded in ("no", "false")
    return len(folded) > 1 and not common and grammar.number(folded) is None


def find(clause: Clause, known: Index) -> list[list[Token]]:
    """The clause from left to right, each place with its possible meanings. Of two that overlap, the longer wins."""
    found: dict[Span, list[Meaning]] = defaultdict(list)
    stems = [word.stem for word in clause.words]
    for start in range(len(stems)):
        for stop in range(start + 1, min(start + 12, len(stems)) + 1):
            if meanings := known.get(tuple(stems[start:stop])):
                found[Span(start, stop)] += meanings
    explained = {i for span in found for i in span.words}
    for span, meanings in _respelt(clause, known, explained):
        found[span] += meanings
    for comparison in _numbers(clause):
        found[comparison.span].append(Meaning("number", comparison=comparison))
    kept = {clause.reference.span: [Meaning("reference")]} if clause.reference else {}
    for span in sorted(found, key=lambda span: (span.start - span.stop, span.start)):
        if not any(span.overlaps(other) for other in kept):
            kept[span] = found[span]
    covered = {i for span in kept for i in span.words}
    for i in range(len(stems)):
        if i not in covered and not clause.is_filler(i):
            kept[Span(i, i + 1)] = [Meaning("unknown")]
    return [[Token(span, meaning) for meaning in kept[span]] for span in sorted(kept)]


def _respelt(clause: Clause, known: Index, explained: set[int]) -> Iterator[tuple[Span, list[Meaning]]]:
    """The columns that an unknown word would name but for one slip. Never values: a rare one is not a typo."""
    stems = [word.stem for word in clause.words]
    for i, stem in enumerate(stems):
        if i in explained or clause.is_filler(i) or len(stem) < _SHORTEST_RESPELLED or not stem.isalpha():
            continue
        for phrase, meanings in known.items():
            columns = [replace(m, respelt=m.column.shown) for m in meanings if m.kind == "column" and m.column]
            for at, word in enumerate(phrase if columns else ()):
                span = Span(i - at, i - at + len(phrase))
                mended = (*stems[max(span.start, 0) : i], word, *stems[i + 1 : span.stop])
                if mended == phrase and OSA.distance(stem, word) == 1:
                    yield span, columns


def _numbers(clause: Clause) -> Iterator[Comparison]:
    """The grammar's comparisons, and ranges written "50-60" or "50 to 60"."""
    yield from clause.comparisons
    folded = [word.folded for word in clause.words]
    for i, word in enumerate(folded):
        if match := _RANGE.fullmatch(word):
            span, ends = Span(i, i + 1), (grammar.number(match[1]), grammar.number(match[2]))
        elif word in ("to", "–") and 0 < i < len(folded) - 1:
            span, ends = Span(i - 1, i + 2), (grammar.number(folded[i - 1]), grammar.number(folded[i + 1]))
        else:
            continue
        if ends[0] is not None and ends[1] is not None:
            yield Comparison(span, "between", (ends[0], ends[1]))
