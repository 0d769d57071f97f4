"""Proposals for an agent that has no proposer of its own, from its tools' signatures and examples.

A value is recognised by its parameter's type: one of a set of choices, a match for a pattern, a date, a number, a
flag's name, or a reference to an earlier result. Free text is whatever is quoted, or else the one run of words that
nothing else explains, which is only a guess unless the rest of the clause is worded as an example is.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from typing import Any

from benchside.errors import BadArguments
from benchside.reader import grammar, values, words
from benchside.reader.clause import Clause, Reference
from benchside.reader.grammar import Span
from benchside.reader.proposal import Proposal
from benchside.reader.values import Found, Parameter
from benchside.sdk.results import Ref
from benchside.sdk.tool import Tool

_NEAR = 0.5
_LOGIC = frozenset(("and", "or", "but", "only", *grammar.NEGATION, *grammar.OTHER))
_COURTESY = frozenset({"please", "thanks"})


@dataclass
class _Learnt:
    """What a tool's own words teach."""

    parameters: list[Parameter]
    text: Parameter | None
    """The parameter that takes free text, if there is just one."""
    paraphrases: list[str]
    vocabulary: set[str] = field(default_factory=set)
    skeletons: dict[tuple[str, ...], dict[str, Any]] = field(default_factory=dict)
    """For each example, its words without filler and with each value as its stand-in; and the arguments it implies."""
    referred: set[str] = field(default_factory=set)
    """The nouns after "those" in the examples."""


def propose(tool: Tool, clause: Clause) -> Iterator[Proposal]:
    learnt, found = _learn(tool), Found()
    if learnt.text:
        values.take_quoted(learnt.text, clause, found)
    values.take_typed(learnt.parameters, clause, found)
    pointed = clause.reference.span.words if clause.reference else frozenset()
    vocabulary = learnt.vocabulary.union(*(words.stems(words.spell_out(name)) for name in found.arguments))
    known = {i for i, word in enumerate(clause.words) if word.stem in vocabulary and word.folded not in _LOGIC}
    known = {i for i in known - pointed - found.unplaced if not found.has(i)}
    guess = _guess_text(learnt, clause, found, known | pointed)
    implied = learnt.skeletons.get(_skeleton(learnt, clause, found))
    masks = found.masks
    if implied is not None:
        found.arguments = {**implied, **found.arguments}
        known = set(range(len(clause.words))) - pointed
    elif all(map(clause.is_filler, known)) and (guess or not masks):
        return
    doubt = _doubt(learnt, clause, found, guess, as_example=implied is not None)
    yield Proposal(
        tool.name,
        found.arguments,
        describe(tool, found.arguments, clause),
        paraphrases=learnt.paraphrases,
        read=frozenset(known),
        masks=masks,
        notes=found.notes,
        doubt=doubt,
        exact=implied is not None,
        yields=tool.yields,
        floor=_NEAR if implied is None else 0,
        # Any words can pass as free text, so such a guess must not rival a reading that explains them.
        form=not _accepts(tool, found.arguments) or bool(guess and implied is None),
    )


def describe(tool: Tool, arguments: Mapping[str, Any], clause: Clause | None = None) -> str:
    """A call in plain words."""

    def shown(value: Any) -> str:
        if isinstance(value, dict) and "artifact" in value:
            return clause.reference.says if clause and clause.reference else str(value["artifact"])
        return ", ".join(map(shown, value)) if isinstance(value, list) else str(value)

    given = "; ".join(f"{words.spell_out(k)}: {shown(v)}"[:300] for k, v in arguments.items() if v not in (None, []))
    return _headline(tool) + (f" ({given})" if given else "")


def _headline(tool: Tool) -> str:
    return " ".join(re.split(r"(?<=\.)\s|\n\n", tool.description)[0].split()).rstrip(".")


def _accepts(tool: Tool, arguments: Mapping[str, Any]) -> bool:
    try:
        tool.check(arguments)
    except BadArguments:
        return False
    return True


def _guess_text(learnt: _Learnt, clause: Clause, found: Found, explained: set[int]) -> Span | None:
    if learnt.text is None or learnt.text.name in found.arguments:
        return None
    left = [i for i in range(len(clause.words)) if not (i in explained or clause.is_filler(i) or found.has(i))]
    if not left or not found.is_free(span := Span(left[0], left[-1] + 1)):
        return None
    if clause.reference and span.overlaps(clause.reference.span):
        return None
    found.take(learnt.text.name, clause.quote(span), span)
    return span


def _doubt(learnt: _Learnt, clause: Clause, found: Found, guess: Span | None, *, as_example: bool) -> str:
    if guess and learnt.text:
        within = [clause.words[i] for i in guess.words]
        compared = any(each.operator and each.span.overlaps(guess) for each in clause.comparisons)
        joined = grammar.THEN.search(clause.quote(guess)) or grammar.AND_ALSO.search(clause.quote(guess))
        if compared or joined or any(word.folded in _LOGIC or word.folded in grammar.POINTERS for word in within):
            return f'"{clause.quote(guess)}" may be more than one plain {learnt.text.spelt}.'
        if not as_example:
            return f'I took "{clause.quote(guess)}" as the {learnt.text.spelt}.'
    reference = clause.reference
    taken = reference and reference.span in found.spans.values()
    if reference and taken and learnt.referred and learnt.referred.isdisjoint(_type_stems(reference)):
        return f"This may not be meant for {reference.says}."
    return "" if as_example else found.doubt


def _type_stems(reference: Reference) -> tuple[str, ...]:
    return words.stems(words.spell_out(reference.type))


@lru_cache(maxsize=1000)
def _learn(tool: Tool) -> _Learnt:
    parameters = Parameter.all_of(tool.schema())
    free = [parameter for parameter in parameters if parameter.is_free_text]
    free = [parameter for parameter in free if parameter.required] or free
    name, headline = words.spell_out(tool.name), _headline(tool)
    learnt = _Learnt(parameters, free[0] if len(free) == 1 else None, [name, headline])
    plain = _affirmed(words.split(name))
    loaded: set[str] = set()
    for question, arguments in tool.examples.items():
        clause, found = _read_example(learnt, question, arguments)
        implied = {name: value for name, value in arguments.items() if name not in found.arguments}
        learnt.skeletons.setdefault(_skeleton(learnt, clause, found), implied)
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


def _read_example(learnt: _Learnt, question: str, arguments: Mapping[str, Any]) -> tuple[Clause, Found]:
    clause, found = Clause(question), Found()
    if any(parameter.is_reference for parameter in learnt.parameters):
        clause.reference = _pointer(clause)
        learnt.referred.update(_type_stems(clause.reference) if clause.reference else ())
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


def _skeleton(learnt: _Learnt, clause: Clause, found: Found) -> tuple[str, ...]:
    """Filler counts just before a value, as "to Oslo" is not "from Oslo", and after free text, as in "vitamin a"."""
    starts = {span.start: stand_in for span, stand_in in found.masks.items()}
    text = found.spans.get(learnt.text.name) if learnt.text else None

    def counts(i: int) -> bool:
        beside = i + 1 in starts or (text is not None and i == text.stop)
        return not clause.is_filler(i) or (beside and clause.words[i].folded not in _COURTESY)

    return tuple(
        starts.get(i, word.stem)
        for i, word in enumerate(clause.words)
        if i in starts or (not found.has(i) and counts(i))
    )
