"""Proposals for an agent that has no proposer of its own, from its tools' signatures and examples.

A value is recognised by its parameter's type: one of a set of choices, a match for a pattern, a date, a number, a
flag's name, a fenced block, or a reference to an earlier result. Free text is whatever is quoted, or stands where an
example's does, or else the one run of words that nothing else explains, which is only a guess.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from benchside.errors import BadArguments
from benchside.reader import blocks, grammar, values, words
from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside.reader.learning import Learnt, headline_of, learn, optional_words, skeleton, tokens_of, type_stems
from benchside.reader.proposal import Proposal
from benchside.reader.values import Found
from benchside.sdk.tool import Tool

_NEAR = 0.5
_LOGIC = frozenset(("and", "or", "but", "only", *grammar.NEGATION, *grammar.OTHER))


def propose(tool: Tool, clause: Clause) -> Iterator[Proposal]:
    learnt, found = learn(tool), Found()
    if clause.block:
        yield from _run_block(tool, learnt, clause, clause.block)
        return
    if learnt.text:
        values.take_quoted(learnt.text, clause, found)
    values.take_typed(learnt.parameters, clause, found)
    pointed = clause.reference.span.words if clause.reference else frozenset()
    placed = _place_text(learnt, clause, found)
    vocabulary = learnt.vocabulary.union(*(words.stems(words.spell_out(name)) for name in found.arguments))
    known = {i for i, word in enumerate(clause.words) if word.stem in vocabulary and word.folded not in _LOGIC}
    known = {i for i in known - pointed - found.unplaced if not found.has(i)}
    guess = placed or _guess_text(learnt, clause, found, known | pointed)
    implied = learnt.skeletons.get(skeleton(learnt, clause, found))
    worded = implied is not None
    if not worded and skeleton(learnt, clause, found, bare=True) in learnt.bare:
        implied = {}
    masks = found.masks
    if implied is not None:
        found.arguments = {**implied, **found.arguments}
        known = set(range(len(clause.words))) - pointed
    elif all(map(clause.is_filler, known)) and (guess or not masks):
        return
    doubt = _doubt(learnt, clause, found, guess, as_example=implied is not None) or ("" if worded else found.doubt)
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


def _run_block(tool: Tool, learnt: Learnt, clause: Clause, block: blocks.Block) -> Iterator[Proposal]:
    """The code says for itself which results it reads, so words that point at one add nothing."""
    taker = next((parameter for parameter in learnt.parameters if parameter.is_code), None)
    if taker and block.language in {"", *learnt.languages}:
        named = {word.text for word in words.split(block.code)}
        read = {
            i
            for i, word in enumerate(clause.words)
            if word.folded not in _LOGIC
            and (word.stem in learnt.vocabulary or word.folded in grammar.POINTERS or word.text in named)
        }
        arguments = {taker.name: block.code}
        yield Proposal(
            tool.name,
            arguments,
            headline_of(tool),
            paraphrases=learnt.paraphrases,
            read=frozenset(read),
            yields=tool.yields,
            form=not _accepts(tool, arguments),
        )


@lru_cache(maxsize=1000)
def openings(tool: Tool) -> set[str]:
    """The verbs with which its examples give an order."""
    first = (words.split(question)[:1] for question in tool.examples)
    return {word.folded for own in first for word in own if word.text.isalpha()} - grammar.FILLER - grammar.ASKING


def sums_up(tool: Tool, arguments: Mapping[str, Any]) -> bool:
    """Whether it can take a list of results and was given none, so that it will look at whatever is there."""
    return any(own.is_reference and own.many and not arguments.get(own.name) for own in learn(tool).parameters)


def describe(tool: Tool, arguments: Mapping[str, Any], clause: Clause | None = None) -> str:
    """A call in plain words."""

    def shown(value: Any) -> str:
        if isinstance(value, dict) and "artifact" in value:
            pointed = clause.reference if clause else None
            return pointed.says if pointed and pointed.ref.artifact == value["artifact"] else str(value["artifact"])
        return ", ".join(map(shown, value)) if isinstance(value, list) else str(value)

    given = "; ".join(f"{words.spell_out(k)}: {shown(v)}"[:300] for k, v in arguments.items() if v not in (None, []))
    return headline_of(tool) + (f" ({given})" if given else "")


def _accepts(tool: Tool, arguments: Mapping[str, Any]) -> bool:
    try:
        tool.check(arguments)
    except BadArguments:
        return False
    return True


def _place_text(learnt: Learnt, clause: Clause, found: Found) -> Span | None:
    """Take the words between an example's opening and its close, though the tool may know some of them."""
    text = learnt.text
    if text is None or text.name in found.arguments:
        return None
    optional = optional_words(learnt, clause, found)
    tokens = [(i, t) for i, t in tokens_of(clause, found) if i not in optional and not clause.is_filler(i)]
    said = [token for _, token in tokens]
    for before, after in sorted(learnt.frames, key=lambda frame: -sum(map(len, frame))):
        inner = tokens[len(before) : len(tokens) - len(after)]
        if not inner or (*said[: len(before)], *said[len(said) - len(after) :]) != (*before, *after):
            continue
        span = Span(inner[0][0], inner[-1][0] + 1)
        if found.is_free(span) and not (clause.reference and span.overlaps(clause.reference.span)):
            trial = replace(found, arguments=dict(found.arguments), spans=dict(found.spans))
            trial.take(text.name, "", span)
            bare = skeleton(learnt, clause, trial, bare=True)
            if bare in learnt.bare or skeleton(learnt, clause, trial) in learnt.skeletons:
                found.take(text.name, clause.quote(span), span)
                return span
    return None


def _guess_text(learnt: Learnt, clause: Clause, found: Found, explained: set[int]) -> Span | None:
    if learnt.text is None or learnt.text.name in found.arguments:
        return None
    left = [i for i in range(len(clause.words)) if not (i in explained or clause.is_filler(i) or found.has(i))]
    if not left or not found.is_free(span := Span(left[0], left[-1] + 1)):
        return None
    if clause.reference and span.overlaps(clause.reference.span):
        return None
    found.take(learnt.text.name, clause.quote(span), span)
    return span


def _doubt(learnt: Learnt, clause: Clause, found: Found, guess: Span | None, *, as_example: bool) -> str:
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
    if reference and taken and learnt.referred and learnt.referred.isdisjoint(type_stems(reference)):
        return f"This may not be meant for {reference.says}."
    return ""
