"""Lines a clause up with an example, word for word, so that each value is what stands in the example's place."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchside.reader import grammar, values
from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside.reader.values import Found, Parameter

Part = str | Parameter
"""A word's stem, or the place of a value."""
_Taken = list[tuple[Parameter, Span, Any]]
_COURTESY = frozenset({"please", "thanks"})
_ARTICLES = frozenset({"a", "an", "the"})
_SAME = {"about": "on", "what": "who"}
_MOST_TRIES = 5000


@dataclass
class Wording:
    parts: list[Part]
    implied: Mapping[str, Any] = field(default_factory=dict)
    """The arguments that its words mean without spelling them."""


@dataclass
class Phrase:
    """Optional values with the words that lead them in, such as "since 2015". It can join any wording of its tool."""

    parts: list[Part]
    precedes: str | None = None
    """With no such words, the stem that must follow, as in "10 samples"."""


def _stem(clause: Clause, index: int) -> str:
    stem = values.stem_at(clause, index)
    return _SAME.get(stem, stem)


def is_vague(clause: Clause, found: Found) -> bool:
    """Whether it has one value, and only filler besides."""
    return len(found.spans) == 1 and all(found.has(i) or clause.is_filler(i) for i in range(len(clause.words)))


def learn(clause: Clause, found: Found, parameters: Sequence[Parameter]) -> tuple[list[Part], list[Part], list[Phrase]]:
    """An example's parts, the same without its optional phrases, and those.

    Filler counts just before a value, as "to Oslo" is not "from Oslo", and just after free text, which it ends.
    All of it counts where there is nothing else, or "What is known about X?" would fit "Tell me about X".
    """
    places = {found.spans[own.name].start: own for own in parameters if own.name in found.spans}
    ends = {found.spans[own.name].stop for own in places.values() if own.is_free_text}
    vague = bool(ends) and is_vague(clause, found)

    def counts(i: int) -> bool:
        leads = i + 1 in places and i > 0 and clause.words[i].folded not in _ARTICLES
        # "Who cites X?" is not the order "Cite X".
        subject = not i and _stem(clause, 0) == "who" and 2 in places and not clause.is_filler(1)
        return not clause.is_filler(i) or (
            (vague or leads or subject or i in ends) and clause.words[i].folded not in _COURTESY
        )

    parts: dict[int, Part] = {
        i: places.get(i) or _stem(clause, i)
        for i in range(len(clause.words))
        if i in places or (not found.has(i) and counts(i))
    }
    bare, phrases = dict(parts), list[Phrase]()
    for i, own in sorted(places.items()):
        if own.required or own.is_free_text or own.is_reference:
            continue
        cue, following = parts.get(i - 1) if i > 1 else None, parts.get(found.spans[own.name].stop)
        if cue in ("and", "to") and phrases and i - 2 in places and i - 2 not in bare:
            phrases[-1].parts += [parts[i - 1], own]
        elif isinstance(cue, str):
            phrases.append(Phrase([cue, own]))
        elif isinstance(following, str):
            phrases.append(Phrase([own], following))
        else:
            continue
        del bare[i]
        if isinstance(cue, str):
            del bare[i - 1]
    return list(parts.values()), list(bare.values()), phrases


class Alignment:
    """The ways in which one clause fits a tool's wordings."""

    def __init__(self, clause: Clause, phrases: Sequence[Phrase]) -> None:
        self._clause, self._phrases = clause, phrases
        self._stems = [_stem(clause, i) for i in range(len(clause.words))]
        self._quotes = {span.start: (span, text) for span, text in values.quoted(clause)}
        self._inside = {i for span, _ in self._quotes.values() for i in span.words}
        self._pointed = clause.reference.span.words if clause.reference else frozenset()
        self._fits: dict[str, list[tuple[Span, Any]]] = {}
        self._tries = 0

    def of(self, wording: Wording) -> Iterator[Found]:
        """Those with the shortest free text come first."""
        if all(part in self._stems for part in wording.parts if isinstance(part, str)):
            for taken in self._rest(wording.parts, 0, [], after_text=False):
                found = Found()
                for own, span, value in taken:
                    found.take(own.name, value, span)
                yield found

    def _rest(
        self, parts: Sequence[Part], at: int, taken: _Taken, *, after_text: bool, inner: int = 0
    ) -> Iterator[_Taken]:
        """`inner` counts the leading parts that are a phrase's, within which no other starts."""
        self._tries += 1
        if at == len(self._stems) or self._tries > _MOST_TRIES:
            yield from [] if parts or at < len(self._stems) else [taken]
            return
        part, plain = parts[0] if parts else None, at not in self._inside and at not in self._pointed
        left = max(inner - 1, 0)
        if isinstance(part, str):
            if plain and self._stems[at] == part:
                yield from self._rest(parts[1:], at + 1, taken, after_text=False, inner=left)
        elif part and not any(own is part for own, _, _ in taken):
            for span, value in self._values(part, at):
                more = [*taken, (part, span, value)]
                yield from self._rest(parts[1:], span.stop, more, after_text=part.is_free_text, inner=left)
        if inner or not plain or (isinstance(part, Parameter) and part.is_free_text and at):
            return
        for phrase in self._phrases:
            if phrase.precedes is None or phrase.precedes == part:
                yield from self._rest([*phrase.parts, *parts], at, taken, after_text=False, inner=len(phrase.parts))
        # "Vitamin a" ends with a word that is filler elsewhere.
        if self._clause.is_filler(at) and (not after_text or self._clause.words[at].folded in _COURTESY):
            yield from self._rest(parts, at + 1, taken, after_text=after_text)

    def _values(self, own: Parameter, at: int) -> Iterator[tuple[Span, Any]]:
        clause = self._clause
        if own.is_free_text:
            if at in self._quotes:
                yield self._quotes[at]
                return
            for stop in range(at + 1, len(self._stems) + 1):
                if stop - 1 in self._inside or stop - 1 in self._pointed:
                    return
                if not all(map(clause.is_filler, range(at, stop))):
                    yield Span(at, stop), clause.quote(Span(at, stop))
        elif own.is_number and not own.many:
            if at not in self._inside and (number := grammar.number(clause.words[at].folded)) is not None:
                yield Span(at, at + 1), number
        else:
            if own.name not in self._fits:
                self._fits[own.name] = [fit for fit in own.fitting(clause) if fit[0].start not in self._inside]
            starts, given, stop = {span.start: (span, value) for span, value in self._fits[own.name]}, [], at
            while stop in starts:
                span, value = starts[stop]
                given.append(value)
                yield Span(at, span.stop), list(given) if own.many else value
                if not own.many:
                    return
                stop = span.stop + (_stem(clause, span.stop) == "and")
