"""What a tool's name, description and examples teach the reader."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Any

from benchside.platform.results import Ref
from benchside.reader import blocks, grammar, values, wordings, words
from benchside.reader.clause import Clause, Reference
from benchside.reader.grammar import Span
from benchside.reader.proposal import Proposal
from benchside.reader.values import Found, Parameter
from benchside.reader.wordings import Phrase, Wording
from benchside.sdk.tool import Tool

# In a description, these say what the tool does. In a request, they ask for something more.
_SHAPING = frozenset(map(words.stem, ["each", "every", "per", "over", *grammar.LIMITING - {"by"}]))


@dataclass
class Learnt:
    """What a tool's own words teach."""

    parameters: list[Parameter]
    text: Parameter | None
    """The parameter that takes free text, if there is just one."""
    paraphrases: list[str]
    vocabulary: set[str] = field(default_factory=set)
    said: set[str] = field(default_factory=set)
    """The stems of all its examples' words, apart from the values."""
    loose: set[str] = field(default_factory=set)
    """Those that no value follows."""
    name: set[str] = field(default_factory=set)
    """The stems of its name, without the verb."""
    verbs: set[str] = field(default_factory=set)
    nouns: set[str] = field(default_factory=set)
    """For what it lists, and what it cannot do without."""
    implying: list[tuple[set[str], Mapping[str, Any]]] = field(default_factory=list)
    """Arguments that examples imply, each with the stems that only those examples all have."""
    wordings: list[Wording] = field(default_factory=list)
    phrases: list[Phrase] = field(default_factory=list)
    referred: set[str] = field(default_factory=set)
    """The nouns after "those" in the examples."""
    languages: set[str] = field(default_factory=set)
    """Those that the examples' fences name."""


def headline_of(tool: Tool) -> str:
    return " ".join(re.split(r"(?<=\.)\s|\n\n", tool.description)[0].split()).rstrip(".")


@lru_cache(maxsize=1000)
def openings(tool: Tool) -> set[str]:
    """The verbs with which its examples give an order."""
    first = (words.split(question)[:1] for question in tool.examples)
    return {word.folded for own in first for word in own if word.text.isalpha()} - grammar.FILLER - grammar.ASKING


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
    bare: list[Wording] = []
    implying: dict[str, tuple[set[str], Mapping[str, Any]]] = {}
    for question, arguments in tool.examples.items():
        clause, found = _read_example(learnt, question, arguments)
        implied = {name: value for name, value in arguments.items() if name not in found.arguments}
        parts, without, phrases = wordings.learn(clause, found, parameters)
        learnt.wordings.append(Wording(parts, implied))
        learnt.phrases += [phrase for phrase in phrases if phrase not in learnt.phrases]
        # What an example implies may be meant by its optional words.
        # And "Look up X in Scopus" without its choice would claim any "Look up X".
        chosen = any(isinstance(own, Parameter) and not own.is_number for each in phrases for own in each.parts)
        is_open = any(isinstance(own, Parameter) and own.is_free_text for own in without)
        bare += [Wording(without)] if phrases and not implied and not (chosen and is_open) else []
        learnt.paraphrases.append(Proposal("", {}, "", paraphrases=(), masks=found.masks).masked(clause))
        # An example that implies an argument has words that mean it, and those must not pass as mere vocabulary.
        own = [word for i, word in enumerate(clause.words) if not found.has(i)]
        (loaded if implied else plain).update(_affirmed(own))
        learnt.loose.update(word.stem for i, word in enumerate(clause.words) if not found.has(i + 1))
        stems = {word.stem for word in own if word.folded not in grammar.FILLER}
        learnt.said |= stems
        implying.setdefault(repr(implied), (stems, implied))[0].intersection_update(stems)
    learnt.wordings += bare
    learnt.implying = [(stems - plain, implied) for stems, implied in implying.values() if implied and stems - plain]
    learnt.verbs = set(map(words.stem, openings(tool)))
    named = {word.stem for word in words.split(name) if word.folded not in grammar.FILLER}
    learnt.name = named - learnt.verbs or named
    needed = [own.name for own in parameters if own.required and not (own.is_free_text or own.is_reference)]
    things = words.split(words.spell_out(" ".join([*tool.yields, *needed])))
    learnt.nouns = {word.stem for word in things if word.folded not in grammar.FILLER}
    learnt.vocabulary = plain | (_affirmed(words.split(headline)) - loaded - _SHAPING)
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
    for name, value in arguments.items():
        spans = [span for span in clause.find([str(value)], exact=True) if found.is_free(span)]
        if spans:
            found.take(name, value, spans[0])
    if learnt.text and learnt.text.name not in found.arguments:
        values.take_quoted(learnt.text, clause, found)
    if any(own.is_reference and not own.takes_attachments for own in learnt.parameters):
        clause.reference = _pointer(clause, found)
        learnt.referred.update(type_stems(clause.reference) if clause.reference else ())
    values.take_typed(learnt.parameters, clause, found)
    for parameter in learnt.parameters:
        if span := found.spans.get(parameter.name):
            parameter.before.update(filter(None, [values.stem_at(clause, span.start - 1)]))
            if span.stop < len(clause.words) and not clause.is_filler(span.stop):
                parameter.after.add(clause.words[span.stop].stem)
    return clause, found


def _pointer(clause: Clause, found: Found) -> Reference | None:
    """An example's "those genes", "it" or "a3", which has no earlier result to mean."""
    for i, word in enumerate(clause.words):
        last = i + 1 == len(clause.words) or clause.is_filler(i + 1) or found.has(i + 1)
        if found.has(i):
            continue
        if word.folded in ("those", "these") or (
            word.folded == "this" and not last and clause.words[i + 1].folded != "up"
        ):
            noun = "" if last or clause.words[i + 1].folded in grammar.LIMITING else clause.words[i + 1].text
            return Reference(Span(i, i + 1 + bool(noun)), Ref(artifact=""), noun, "")
        if word.folded in ("them", "it") or grammar.label(word.text):
            return Reference(Span(i, i + 1), Ref(artifact=""), "", "")
    return None
