"""What a tool's name, description and examples teach the reader."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Any

from benchside.reader import blocks, grammar, values, words
from benchside.reader.clause import Clause, Reference
from benchside.reader.grammar import Span
from benchside.reader.proposal import Proposal
from benchside.reader.values import Found, Parameter
from benchside.sdk.results import Ref
from benchside.sdk.tool import Tool

_COURTESY = frozenset({"please", "thanks"})


@dataclass
class Learnt:
    """What a tool's own words teach."""

    parameters: list[Parameter]
    text: Parameter | None
    """The parameter that takes free text, if there is just one."""
    paraphrases: list[str]
    vocabulary: set[str] = field(default_factory=set)
    skeletons: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)
    """For each example, its words without filler and with each value as its stand-in; and the arguments it implies."""
    bare: set[tuple[str, ...]] = field(default_factory=set)
    """The same without their optional values, of the examples that imply nothing."""
    frames: set[tuple[tuple[str, ...], tuple[str, ...]]] = field(default_factory=set)
    """The words before and after each example's free text, without filler or optional values."""
    referred: set[str] = field(default_factory=set)
    """The nouns after "those" in the examples."""
    languages: set[str] = field(default_factory=set)
    """Those that the examples' fences name."""


def headline_of(tool: Tool) -> str:
    return " ".join(re.split(r"(?<=\.)\s|\n\n", tool.description)[0].split()).rstrip(".")


def type_stems(reference: Reference) -> tuple[str, ...]:
    return words.stems(words.spell_out(reference.type))


@lru_cache(maxsize=1000)
def learn(tool: Tool) -> Learnt:
    parameters = Parameter.all_of(tool.schema())
    free = [parameter for parameter in parameters if parameter.is_free_text]
    free = [parameter for parameter in free if parameter.required] or free
    name, headline = words.spell_out(tool.name), headline_of(tool)
    learnt = Learnt(parameters, free[0] if len(free) == 1 else None, [name, headline])
    plain = _affirmed(words.split(name))
    loaded: set[str] = set()
    read = [(*_read_example(learnt, question, arguments), arguments) for question, arguments in tool.examples.items()]
    for clause, found, arguments in read:
        implied = {name: value for name, value in arguments.items() if name not in found.arguments}
        learnt.skeletons.setdefault(skeleton(learnt, clause, found), implied)
        if not implied:
            learnt.bare.add(skeleton(learnt, clause, found, bare=True))
        if text := learnt.text and found.spans.get(learnt.text.name):
            left_out = optional_words(learnt, clause, found)
            kept = [(i, t) for i, t in tokens_of(clause, found) if i not in left_out and not clause.is_filler(i)]
            learnt.frames.add(
                (tuple(t for i, t in kept if i < text.start), tuple(t for i, t in kept if i >= text.stop))
            )
        learnt.paraphrases.append(Proposal("", {}, "", paraphrases=(), masks=found.masks).masked(clause))
        # An example that implies an argument has words that mean it, and those must not pass as mere vocabulary.
        (loaded if implied else plain).update(_affirmed([w for i, w in enumerate(clause.words) if not found.has(i)]))
    learnt.vocabulary = plain | (_affirmed(words.split(headline)) - loaded)
    if learnt.text:
        learnt.vocabulary.update(words.stems(learnt.text.spelt))
    return learnt


def _affirmed(phrase: list[words.Word]) -> set[str]:
    """The stems before any negation: a tool for "samples that are not checked" is not one for checked samples."""
    return {word.stem for word in takewhile(lambda word: word.folded not in grammar.NEGATION, phrase)}


def _read_example(learnt: Learnt, question: str, arguments: Mapping[str, Any]) -> tuple[Clause, Found]:
    block = blocks.find(question)
    clause, found = Clause(block.around if block else question), Found()
    learnt.languages.update([block.language] if block else [])
    if any(parameter.is_reference for parameter in learnt.parameters):
        clause.reference = _pointer(clause)
        learnt.referred.update(type_stems(clause.reference) if clause.reference else ())
    if learnt.text:
        values.take_quoted(learnt.text, clause, found)
    for name, value in arguments.items():
        spans = [span for span in clause.find([str(value)], exact=True) if found.is_free(span)]
        if spans and name not in found.arguments:
            found.take(name, value, spans[0])
    values.take_typed(learnt.parameters, clause, found)
    for parameter in learnt.parameters:
        if span := found.spans.get(parameter.name):
            parameter.before.update(filter(None, [values.stem_at(clause, span.start - 1)]))
            if span.stop < len(clause.words) and not clause.is_filler(span.stop):
                parameter.after.add(clause.words[span.stop].stem)
    return clause, found


def _pointer(clause: Clause) -> Reference | None:
    """An example's "those genes" or "them", which has no earlier result to mean."""
    for i, word in enumerate(clause.words):
        if word.folded in ("those", "these", "them"):
            noun = word.folded != "them" and i + 1 < len(clause.words) and not clause.is_filler(i + 1)
            return Reference(Span(i, i + 1 + noun), Ref(artifact=""), clause.words[i + 1].text if noun else "", "")
    return None


def optional_words(learnt: Learnt, clause: Clause, found: Found) -> set[int]:
    """The words of values that the tool can do without, each with the word that the examples put before it."""
    left_out: set[int] = set()
    for parameter in learnt.parameters:
        span = found.spans.get(parameter.name)
        if span and not (parameter.required or parameter is learnt.text or parameter.is_reference):
            left_out |= span.words | ({span.start - 1} if parameter.is_cued(clause, span) else set())
    return left_out


def tokens_of(clause: Clause, found: Found) -> list[tuple[int, str]]:
    """Each word's index and stem, with one stand-in for the words of a value."""
    starts = {span.start: stand_in for span, stand_in in found.masks.items()}
    return [(i, starts.get(i, word.stem)) for i, word in enumerate(clause.words) if i in starts or not found.has(i)]


def skeleton(learnt: Learnt, clause: Clause, found: Found, *, bare: bool = False) -> tuple[str, ...]:
    """Filler counts just before a value, as "to Oslo" is not "from Oslo", and after free text, as in "vitamin a"."""
    left_out = optional_words(learnt, clause, found) if bare else set()
    starts = {span.start for span in found.spans.values()} - left_out
    text = found.spans.get(learnt.text.name) if learnt.text else None

    def counts(i: int) -> bool:
        beside = i + 1 in starts or (text is not None and i == text.stop)
        return i in starts or not clause.is_filler(i) or (beside and clause.words[i].folded not in _COURTESY)

    return tuple(token for i, token in tokens_of(clause, found) if i not in left_out and counts(i))
