"""Reads conditions on a table's numbers, and an order for its rows, out of a clause."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from benchside import ArtifactCard
from benchside.reader import Clause, Comparison, Span, grammar
from benchside_agents.results.reader import columns
from benchside_agents.results.tools.sifting import Condition, Order, Test

MISSING = ("missing", "na", "nas", "nan", "nans", "null", "nulls", "missing values", "na values")
_SORT = ("sort", "sorted", "order", "ordered", "rank", "ranked")
_SIGNED = {"highest": True, "descending": True, "lowest": False, "ascending": False}
_SIZED = {"largest": True, "biggest": True, "greatest": True, "most": True, "smallest": False, "fewest": False}
ORDERING = ("top", *_SORT, *_SIGNED, *_SIZED)
_SIGNS = {"up": 1, "upregulated": 1, "up-regulated": 1, "down": -1, "downregulated": -1, "down-regulated": -1}
_ABSOLUTE = ("abs", "absolute", "|")
_MIRRORED: dict[Test, Test] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_TIMES = re.compile(r"(.+?)-?fold")


@dataclass
class Criteria:
    """Words that set nothing stay out of `read`."""

    clause: Clause
    card: ArtifactCard
    names: Sequence[str]
    read: set[int] = field(default_factory=set)
    where: list[Condition] = field(default_factory=list)
    orders: list[Order] = field(default_factory=list)
    """Several, if the words leave it open."""
    top: int | None = None
    subsets: list[str] = field(default_factory=list)
    doubt: str = ""

    def __post_init__(self) -> None:
        self.mentions = columns.mentioned(self.clause, self.names)
        self._folded = [*(word.folded for word in self.clause.words), ""]
        folds = [name for name in self.names if columns.is_fold(name)]
        self._fold = folds[0] if len(folds) == 1 else None
        compared = {i for each in self.clause.comparisons for i in each.span.words}
        signs = [span for span in self.find(_SIGNS) if not span.words & compared]
        self._sign = _SIGNS[self._folded[signs[0].start]] if self._fold and len(signs) == 1 else 0
        self._times()
        for comparison in self.clause.comparisons:
            self._compare(comparison)
        self._missing()
        self._order()
        self._subsets(signs[0] if self._sign else None)

    def find(self, phrases: Iterable[str]) -> list[Span]:
        named = self.read.union(*(span.words for span in self.mentions))
        return [span for span in self.clause.find(phrases, exact=True) if not span.words & named]

    def take(self, *spans: Span) -> None:
        self.read.update(*(span.words for span in spans))

    def _beside(self, span: Span, *, before: bool, also: Sequence[str] = ()) -> tuple[Span, str, bool] | None:
        """The unread column next to these words, with any sign that its absolute value is meant."""
        for own, column in self.mentions.items():
            start = own.start - (own.start > 0 and self._folded[own.start - 1] in _ABSOLUTE)
            whole = Span(start, own.stop + (self._folded[start] == self._folded[own.stop] == "|"))
            gap = range(whole.stop, span.start) if before else range(span.stop, whole.start)
            joined = all(self.clause.is_filler(i) or self._folded[i] in also for i in gap)
            if gap.start <= gap.stop and joined and not whole.words & self.read:
                return Span(min(whole.start, gap.start), max(whole.stop, gap.stop)), column, whole != own
        return None

    def _times(self) -> None:
        """ "More than 2-fold", in the direction that the clause names, or else in either."""
        for at, word in enumerate(self._folded[:-1]):
            apart = self._folded[at + 1] == "fold"
            times = grammar.number(word if apart else match[1] if (match := _TIMES.fullmatch(word)) else "")
            if not self._fold or times is None or times <= 1:
                continue
            leads = [(s, test) for test, said in grammar.BEFORE_NUMBER.items() for s in self.find(said) if s.stop == at]
            lead, test = min(leads) if leads else (Span(at, at), None)
            if test in (None, ">", ">="):
                self._by_fold(self._fold, ">" if test == ">" else ">=", times)
                stop = at + 1 + apart
                self.take(Span(lead.start, stop + (self._folded[stop] == "change")), *self.find(["change", "changed"]))

    def _by_fold(self, column: str, test: Test, times: float) -> None:
        test, value = (_MIRRORED[test], -math.log2(times)) if self._sign < 0 else (test, math.log2(times))
        self.where.append(Condition(column=column, absolute=not self._sign, test=test, value=value))

    def _compare(self, comparison: Comparison) -> None:
        percent = self._folded[comparison.span.stop] == "%"
        span, test = Span(comparison.span.start, comparison.span.stop + percent), comparison.operator
        found = self._beside(span, before=True) or (self._beside(span, before=False) if percent else None)
        if found is None or span.words & self.read:
            return
        whole, column, absolute = found
        values = [value / 100 if percent else value for value in comparison.values]
        if columns.is_p(column):
            # "FDR 5%" and "FDR = 0.05" give a cutoff.
            test = "<" if test in (None, "=") and values[0] else test
            if max(values) > 1 or (percent and len(values) > 1):
                return
        elif percent:
            return
        if test is None:
            return
        if columns.is_fold(column) and not re.search(r"log|lfc", self.clause.quote(whole), re.IGNORECASE):
            if test not in (">", ">=") or values[0] <= 1:
                return
            self._by_fold(column, ">" if test == ">" else ">=", values[0])
            self.doubt = f"{column} is on a log2 scale, where {values[0]:g}-fold is {math.log2(values[0]):.3g}."
        elif columns.is_fold(column) and self._sign < 0 and min(values) > 0 and not absolute:
            return
        else:
            tests: list[Test] = [">=", "<="] if test == "between" else [test]
            pairs = zip(tests, sorted(values), strict=True)
            self.where += [Condition(column=column, absolute=absolute, test=t, value=value) for t, value in pairs]
        self.take(whole, span)

    def _missing(self) -> None:
        for span in self.find(MISSING):
            if found := self._beside(span, before=False) or self._beside(span, before=True):
                self.where.append(Condition(column=found[1], test="is missing"))
                self.take(span, found[0])

    def _order(self) -> None:
        ways, tops, verbs = self.find([*_SIGNED, *_SIZED]), self.find(["top"]), self.find(_SORT)
        cues = [*(self.find(["by"]) if ways or tops or verbs else []), *ways, *verbs]
        found = next(((cue, at) for cue in cues if (at := self._beside(cue, before=False))), None)
        if found is None or len(ways) > 1:
            return
        cue, (whole, column, absolute) = found
        counts = [each for each in self.clause.comparisons if not each.operator and not each.span.words & self.read]
        # "Sort the top 10 by…" and "which of the top 10…" take the top first, which this does not.
        inner = tops and any(self._folded[i] in (*_SORT, "of", "among", "many") for i in range(tops[0].start))
        if inner or (tops and self.where and self.clause.find(["which", "are", "is", "do", "any"], exact=True)):
            return
        self.take(
            cue, whole, *ways, *tops, *verbs, *(s for s in self.find(["first"]) if ways and ways[0].stop == s.start)
        )
        if len(counts) == 1 and isinstance(count := counts[0].values[0], int) and count > 0:
            self.top = count
            self.take(counts[0].span)
        elif ways and not verbs and self.clause.find(["has", "is"], exact=True):
            self.top = 1
        way = self._folded[ways[0].start] if ways else "top" if tops else ""
        descending = (_SIGNED | _SIZED).get(way)
        fold = columns.is_fold(column)
        if descending is None and (columns.is_p(column) or (tops and fold)):
            descending = fold
        kinds = [absolute]
        if fold and not absolute and way and self._sign < 0:
            kinds = [True, False] if way in _SIGNED else [True]
        elif fold and not absolute and way and not self._sign and way not in _SIGNED:
            kinds = [True, False]
        directions = [True, False] if descending is None else [descending]
        self.orders = [Order(column=column, absolute=kind, descending=each) for kind in kinds for each in directions]

    def _subsets(self, sign: Span | None) -> None:
        """A cutoff that the clause gives takes the place of the subset's own."""
        stated = {each.column for each in self.where if columns.is_p(each.column)}
        spans = self.find(word for subset in self.card.subsets for word in subset.words)
        for span, subset in ((span, subset) for span in spans for subset in self.card.subsets):
            own = [(column, test, value) for column, test, value in subset.where if not isinstance(value, str)]
            if span in self.clause.find(subset.words, exact=True) and len(own) == len(subset.where):
                self._add(Condition(column=c, test=test, value=value) for c, test, value in own if c not in stated)
                self.subsets.append(subset.name)
                self.take(span)
        if sign and self._fold and not sign.words & self.read and (self.where or self.orders):
            self._add([Condition(column=self._fold, test=">" if self._sign > 0 else "<")])
            self.take(sign)

    def _add(self, conditions: Iterable[Condition]) -> None:
        """A sign goes without saying beside a bound that is further from zero."""
        for new in conditions:
            same = [e for e in self.where if (e.column, e.test[0], e.absolute) == (new.column, new.test[0], False)]
            if new.value or not any(each.value > 0 if new.test[0] == ">" else each.value < 0 for each in same):
                self.where += [new] if new not in self.where else []
