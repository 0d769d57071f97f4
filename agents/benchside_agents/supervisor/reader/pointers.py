"""Finds the words that point at an earlier result."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from benchside.data.graphs import layout
from benchside.platform.store import search, sources
from benchside.platform.store.plans import Step
from benchside.reader import grammar, words
from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside_agents.supervisor.turn import Turn

_PLURAL = ("those", "these")
_SINGULAR = ("this", "that")
_PRONOUNS = ("them", "they", "their", "it", "its", "this", "that")
_BEFORE = ("previous", "earlier", "last", "above", "same")
_AFTER = ("from before", "from earlier", "above")
_PICKED = ("selected", "ticked", "checked", "picked", "highlighted")
_DEGREE = ("most", "least", "top")
_RESULT = ("result", "table", "list", "one", "row")


@dataclass
class Pointer:
    span: Span
    type: str | None = None
    top: int | None = None
    name: str | None = None
    about: str = ""
    """Words that say which result, as in "the asthma genes from before"."""
    optional: bool = False
    """The words may not point at anything: "the top 5 patients by age", "their symptoms"."""
    size: int | None = None
    """How many the user takes there to be, as in "those 5 genes"."""
    back: bool = False
    """The words reach past the last answer, as "from before" does."""
    subset: str | None = None
    picked: bool = False
    """The rows that were ticked in the page."""

    @property
    def is_label(self) -> bool:
        """It says "a3", which unlike a saved name is hardly the name of anything in the data."""
        return bool(self.name and grammar.label(self.name))


def find(turn: Turn, clause: Clause, planned: Sequence[Step]) -> Pointer | None:
    """`planned` holds the steps for the clauses before this one."""
    labels = [word.folded for word in clause.words if grammar.label(word.text)]
    named = clause.find([*labels, *search.names(turn.db, turn.open.thread)], exact=True)
    named = [span for span in named if not span.start or clause.words[span.start - 1].folded != "as"]
    if narrowed := _narrowed(turn, clause, planned, named):
        return narrowed
    hints = {*_PLURAL, *_PRONOUNS, *_BEFORE, *_PICKED, "selection", "before", "top", "save", "result", "results"}
    if not named and not any(word.folded in hints for word in clause.words):
        return None
    nouns = _nouns(turn, clause, planned)
    if named:
        return _named(clause, named[0], nouns)
    first = not planned and not search.has_any(turn.db, turn.open.thread)
    return next((each for each in _pointing(clause, nouns) if not (first and _is_bound(clause, each.span))), None)


def _is_bound(clause: Clause, span: Span) -> bool:
    """Whether the sentence itself may say who is meant, as in "those who died" and "before they left"."""
    before, word, after = ["", *(word.folded for word in clause.words), ""][span.start : span.start + 3]
    if word in ("they", "their"):
        return span.start > 2 and before in ("in", "before", "after", "when", "until", "while")
    return word == "those" and after in ("who", "whose", "with", "without", "aged")


def _narrowed(turn: Turn, clause: Clause, planned: Sequence[Step], named: Sequence[Span]) -> Pointer | None:
    """Read "[those] [top N] upregulated genes [in a3]" and "the top N genes that are upregulated"."""
    declared = search.subsets(turn.db, turn.open.thread)
    declared += [item for step in planned for item in step.subsets.items()]
    names = {words.stems(phrase): name for name, phrases in declared for phrase in phrases or [name]}
    spans = clause.find(phrase for name, phrases in declared for phrase in phrases or [name])
    if not spans:
        return None
    nouns = _nouns(turn, clause, planned)
    folded = [*(word.folded for word in clause.words), ""]
    for span in spans:
        start, (last, kind) = span.start, nouns.get(span.stop, (span, None))
        closing = span.stop == len(clause.words)
        for noun, its_kind in nouns.values() if closing else ():
            if " ".join(folded[noun.stop : span.start]) in ("that are", "which are", "that were", "that go"):
                start, kind = noun.start, its_kind
        head = _head(clause, start - 2, {}) if start >= 2 else None
        top = head.top if head else None
        if last is span and start == span.start and not (top and closing):
            continue
        # "The most upregulated" and "the 20 upregulated" ask for an order or a number that a subset does not have.
        if not top and start and (folded[start - 1] in _DEGREE or grammar.number(folded[start - 1]) is not None):
            continue
        start -= 2 * bool(top)
        pointed = bool(start) and folded[start - 1] in _PLURAL
        table = next((n for n in named if n.start == last.stop + 1 and folded[last.stop] in ("in", "of", "from")), None)
        if named and not table:
            continue
        name = clause.quote(table).casefold() if table else None
        whole, subset = Span(start - pointed, (table or last).stop), names[words.stems(clause.quote(span))]
        # Right after a step that makes such a table, the words can hardly mean anything else.
        just_made = any(subset in step.subsets for step in planned)
        return Pointer(whole, kind, top, name, optional=not (pointed or just_made), subset=subset)
    return None


def _nouns(turn: Turn, clause: Clause, planned: Sequence[Step]) -> dict[int, tuple[Span, str | None]]:
    """Where the clause names a type of entity, or just a result, by the index of the noun's first word."""
    types = [*search.entity_types(turn.db, turn.open.thread), *(kind for step in planned for kind in step.yields)]
    known: dict[str, str | None] = dict.fromkeys(_RESULT)
    for source in sources.visible(turn.db, turn.open.owner, layout.KIND):
        for node in source.layout["nodes"]:
            known.update(dict.fromkeys([words.spell_out(node["label"]), *node["words"]], node["label"]))
    known.update({words.spell_out(kind): kind for kind in types})
    by_stems = {words.stems(noun): kind for noun, kind in known.items()}
    return {span.start: (span, by_stems[words.stems(clause.quote(span))]) for span in clause.find(known)}


def _head(clause: Clause, start: int, nouns: dict[int, tuple[Span, str | None]]) -> Pointer:
    """Read "[top] [N] [of] [those] [noun]" from this word on."""
    folded = [*(word.folded for word in clause.words), "", "", ""]
    pointer, at = Pointer(Span(start, start)), start
    count = grammar.number(folded[at + 1]) if folded[at] == "top" else None
    if count is not None and count >= 1 and count == int(count):
        pointer.top, at = int(count), at + 2
        if folded[at] == "of" and folded[at + 1] in (*_PLURAL, "them"):
            at += 2
    if at in nouns:
        span, pointer.type = nouns[at]
        at = span.stop
    pointer.span = Span(start, at)
    return pointer


def _named(clause: Clause, span: Span, nouns: dict[int, tuple[Span, str | None]]) -> Pointer:
    name = grammar.label(clause.quote(span)) or clause.quote(span).casefold()
    if span.start and clause.words[span.start - 1].folded in ("in", "of", "from"):
        for start in range(max(0, span.start - 6), span.start - 1):
            if (head := _head(clause, start, nouns)).span.stop == span.start - 1:
                return Pointer(Span(start, span.stop), head.type, head.top, name)
    head = _head(clause, span.stop, nouns)
    return Pointer(Span(span.start, head.span.stop), head.type, head.top, name)


def _picking(clause: Clause, nouns: dict[int, tuple[Span, str | None]]) -> Iterator[Pointer]:
    """Read "the selected genes", "my selection" and "the genes that I ticked"."""
    folded = ["", *(word.folded for word in clause.words), ""]
    for i, word in enumerate(folded[1:-1]):
        before = folded[i]
        if word == "selection" and before in ("my", "the", "this", "that"):
            yield Pointer(Span(i - 1, i + 1), picked=True, back=True)
        elif word in _PICKED and before in ("my", "the", *_PLURAL):
            span, kind = nouns.get(i + 1, (Span(i, i + 1), None))
            yield Pointer(Span(i - 1, span.stop), kind, picked=True, back=True)
        elif word in _PICKED:
            for span, kind in nouns.values():
                if set(folded[span.stop + 1 : i + 1]) - {"that", "have", "just"} in ({"i"}, {"i've"}):
                    yield Pointer(Span(span.start, i + 1), kind, picked=True, back=True)


def _pointing(clause: Clause, nouns: dict[int, tuple[Span, str | None]]) -> Iterator[Pointer]:
    """The pointers in a clause, the plainest first. The words of any other stay unread."""
    folded = [word.folded for word in clause.words]
    if folded[:2] == ["save", "as"]:
        yield Pointer(Span(1, 2))
    yield from _picking(clause, nouns)
    for tail in clause.find(_AFTER, exact=True):
        for span, kind in nouns.values():
            if span.stop == tail.start and (tail.stop - tail.start > 1 or tail.stop == len(folded)):
                opening = [i for i in range(max(0, span.start - 6), span.start) if folded[i] in ("the", *_PLURAL)]
                start = opening[-1] + 1 if opening else span.start
                head = _head(clause, start, nouns)
                about = "" if head.span.stop == span.stop else " ".join(folded[start + 2 * bool(head.top) : span.start])
                yield Pointer(Span(start - bool(opening), tail.stop), kind, head.top, about=about, back=True)
    for i, word in enumerate(folded):
        if word == "top" and (head := _head(clause, i, nouns)).top:
            pointed = i and folded[i - 1] in _PLURAL
            head.optional = not pointed and "of" not in folded[i : head.span.stop]
            head.span = Span(i - bool(pointed), head.span.stop)
            yield head
    for i, word in enumerate(folded[:-1]):
        size = grammar.number(folded[i + 1]) if word in _PLURAL else None
        if isinstance(size, int) and (i + 2 in nouns or i + 2 == len(folded)):
            span, kind = nouns.get(i + 2, (Span(i, i + 2), None))
            yield Pointer(Span(i, span.stop), kind, size=size)
    for i, word in enumerate(folded):
        head = _head(clause, i + 1, nouns)
        has_noun = head.span.stop > i + 1
        singular = has_noun and word in _SINGULAR and not folded[head.span.stop - 1].endswith("s")
        compared = word == "same" and folded[head.span.stop : head.span.stop + 1] == ["as"]
        if word in _PLURAL or singular or (word in _BEFORE and has_noun and not compared):
            yield Pointer(Span(i, head.span.stop), head.type, head.top, back=word in ("previous", "earlier"))
    for i, word in enumerate(folded):
        closing = i == len(folded) - 1 or folded[i + 1] == "as"
        if word in _PRONOUNS and not clause.words[i].text.isupper() and (closing or word not in _SINGULAR):
            yield Pointer(Span(i, i + 1), optional=True)
    for span in clause.find(["on the result", "on the results"], exact=True):
        yield Pointer(Span(span.start + 1, span.stop), optional=True)
