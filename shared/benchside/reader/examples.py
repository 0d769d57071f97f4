"""Proposals for an agent that has no proposer of its own, from its tools' signatures and examples.

A value is recognised by its parameter's type: one of a set of choices, a match for a pattern, a date, a number, a
flag's name, a fenced block, or a reference to an earlier result. Free text is whatever is quoted, or stands where an
example's does, or else the one run of words that nothing else explains, which is only a guess.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from benchside.errors import BadArguments
from benchside.reader import blocks, grammar, values, words
from benchside.reader.clause import Clause
from benchside.reader.edits import Edit
from benchside.reader.grammar import Span
from benchside.reader.learning import Learnt, headline_of, learn, type_stems
from benchside.reader.proposal import Proposal
from benchside.reader.values import Found
from benchside.reader.wordings import Alignment, is_vague
from benchside.sdk.tool import Tool
from benchside.wording import fold

_NEAR = 0.5
_LOGIC = frozenset(("and", "or", "but", "only", *grammar.NEGATION, *grammar.OTHER))
_EMPTY = grammar.LIMITING.union(grammar.ASKING, ["many"])
_LOADED = _LOGIC.union(grammar.POINTERS, grammar.LIMITING)


def propose(tool: Tool, clause: Clause) -> Iterator[Proposal]:
    learnt = learn(tool)
    if clause.block:
        yield from _run_block(tool, learnt, clause, clause.block)
        return
    if not clause.reference and any(own.is_reference and own.required and not own.many for own in learnt.parameters):
        return
    pointed = clause.reference.span.words if clause.reference else frozenset()
    worded, guess = _as_worded(tool, learnt, clause), None
    found, known = worded or Found(), set(range(len(clause.words))) - pointed
    if worded is None:
        if learnt.text:
            values.take_quoted(learnt.text, clause, found)
        values.take_typed(learnt.parameters, clause, found)
        vocabulary = learnt.vocabulary.union(*(words.stems(words.spell_out(name)) for name in found.arguments))
        known = {i for i in known if clause.words[i].stem in vocabulary and clause.words[i].folded not in _LOGIC}
        known = {i for i in known - found.unplaced if not found.has(i)}
        guess = _guess_text(learnt, clause, found, known | pointed)
        # A tool that takes any results at all is not meant by "show a3".
        only_pointed = bool(pointed) and len(found.masks) == 1 and sums_up(tool, {})
        if all(map(clause.is_filler, known)) and (guess or only_pointed or not found.masks):
            return
        # Nor does "by" or "how many" say which tool is to take all the other words as its text.
        if guess and all(clause.is_filler(i) or clause.words[i].folded in _EMPTY for i in known):
            return
        if _lacks_order(tool, clause, found, known | pointed):
            return
        _take_attachments(learnt, clause, found)
    takers = {own.name for own in learnt.parameters if own.takes_attachments}
    attached = bool(clause.files and takers - found.spans.keys())
    has_text = any(own.is_free_text and own.name in found.spans for own in learnt.parameters)
    yield Proposal(
        tool.name,
        found.arguments,
        describe(tool, found.arguments, clause),
        paraphrases=learnt.paraphrases,
        read=frozenset(known),
        masks=found.masks,
        notes=values.respelt(learnt.parameters, clause, found),
        doubt=_doubt(learnt, clause, found, guess),
        exact=bool(worded),
        yields=tool.yields,
        floor=0 if worded else _NEAR,
        # Unchecked words about an earlier result give way to an agent that knows them from its schema.
        # So do those after an opening that any agent's question might have.
        # And so do files that the words do not say are this tool's.
        fallback=((bool(pointed) or is_vague(clause, found)) and has_text) or (attached and not worded),
        # Any words can pass as free text, so such a guess must not rival a reading that explains them.
        form=not _accepts(tool, found.arguments) or bool(guess),
        settled=attached,
    )


def _take_attachments(learnt: Learnt, clause: Clause, found: Found) -> None:
    for own in learnt.parameters:
        if own.takes_attachments and clause.files:
            found.arguments.setdefault(own.name, [{"artifact": file.label} for file in clause.files])


def _lacks_order(tool: Tool, clause: Clause, found: Found, explained: set[int]) -> bool:
    """Whether a tool with an effect shares only nouns with the clause, as "Remove those papers" and "Show those" do."""
    verbs = openings(tool) if tool.effect != "read" else ()
    if not verbs or clause.find([*verbs, words.spell_out(tool.name).split()[0]]):
        return False
    no_value = all(span.words <= explained for span in found.spans.values())
    if tool.effect == "write":
        return no_value or clause.text.rstrip().endswith("?")
    return no_value and not all(i in explained or clause.is_filler(i) for i in range(len(clause.words)))


def propose_among(tools: Iterable[Tool], clause: Clause) -> list[Proposal]:
    """One agent's proposals. A clause that is worded as an example is that tool's, or of several, the nearest's."""
    made = [(tool, proposal) for tool in tools for proposal in propose(tool, clause)]

    def free_words(tool: Tool, proposal: Proposal) -> int:
        texts = (proposal.arguments.get(own.name) for own in learn(tool).parameters if own.is_free_text)
        return sum(len(words.split(text)) for text in texts if text)

    worded = [(free_words(*each), each[1]) for each in made if each[1].exact and not each[1].unread(clause)]
    least = min((size for size, _ in worded), default=0)
    return [proposal for size, proposal in worded if size == least] or [proposal for _, proposal in made]


def propose_edit(tool: Tool, clause: Clause, edit: Edit) -> list[Proposal]:
    """The call with the values that the clause gives, each in the place of the one of its type."""
    learnt, found, before = learn(tool), Found(), edit.call.arguments
    values.take_typed(learnt.parameters, clause, found)
    _take_attachments(learnt, clause, found)
    vocabulary = learnt.vocabulary.union(*(words.stems(words.spell_out(name)) for name in found.arguments))
    known = {i for i, word in enumerate(clause.words) if word.stem in vocabulary and word.folded not in _LOGIC}
    guess = None
    if edit.kind == "swap" and not found.arguments:
        guess = _guess_text(learnt, clause, found, known)
    changed = dict(before)
    for own in (own for own in learnt.parameters if own.name in found.arguments):
        new, old = found.arguments[own.name], before.get(own.name) or []
        if edit.kind not in ("add", "remove"):
            changed[own.name] = new
        elif own.many:
            changed[own.name] = [each for each in old if each not in new] + (new if edit.kind == "add" else [])
        elif edit.kind == "add" and not old:
            changed[own.name] = new
        else:
            return []
    if edit.old and fold(edit.old) not in [fold(str(before.get(name))) for name in found.arguments]:
        return []
    if changed == before or not _accepts(tool, changed):
        return []
    unsure = guess and _may_be_more(learnt, clause, found, guess)
    return [
        Proposal(
            tool.name,
            changed,
            describe(tool, changed, clause),
            paraphrases=learnt.paraphrases,
            read=frozenset(known - found.unplaced),
            masks=found.masks,
            doubt=_doubt(learnt, clause, found, guess) if unsure or not guess else "",
            exact=not guess,
            fallback=bool(guess),
            yields=tool.yields,
        )
    ]


def _as_worded(tool: Tool, learnt: Learnt, clause: Clause) -> Found | None:
    """The values of a clause that is worded as an example is. Of several ways, that with the least free text."""
    alignment, ways = Alignment(clause, learnt.phrases), []
    texts = [own.name for own in learnt.parameters if own.is_free_text]
    for wording in learnt.wordings:
        for found in alignment.of(wording):
            _take_attachments(learnt, clause, found)
            agreed = all(found.arguments.setdefault(name, value) == value for name, value in wording.implied.items())
            if agreed and _accepts(tool, found.arguments):
                ways.append(found)
                break
    return min(ways, key=lambda way: sum(len(way.spans[n].words) for n in texts if n in way.spans), default=None)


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


def _may_be_more(learnt: Learnt, clause: Clause, found: Found, span: Span) -> bool:
    """Whether words that were taken as free text may hold a condition, or a second request."""
    if any(span == quote for quote, _ in values.quoted(clause)):
        return False
    text = clause.quote(span)
    compared = any(each.operator and each.span.overlaps(span) for each in clause.comparisons)
    unused = [own for own in learnt.parameters if own.name not in found.arguments and not own.is_reference]
    starts = [fit.start for own in unused for fit, _ in own.fitting(clause) if fit.overlaps(span)]
    led_in = any(start > span.start and clause.is_filler(start - 1) for start in starts)
    folded = [clause.words[i].folded for i in span.words]
    loaded = any(word in _LOADED or grammar.DECADE.fullmatch(word) for word in folded)
    # One of the tool's own verbs that leads on to more, as in "X published in Nature".
    inner = (i for i in range(span.start + 1, span.stop - 2) if clause.is_filler(i + 1))
    qualified = any(clause.words[i].folded.endswith("ed") and clause.words[i].stem in learnt.vocabulary for i in inner)
    return bool(compared or led_in or loaded or qualified or grammar.THEN.search(text) or grammar.AND_ALSO.search(text))


def _doubt(learnt: Learnt, clause: Clause, found: Found, guess: Span | None) -> str:
    for own in learnt.parameters:
        if own.is_free_text and (span := found.spans.get(own.name)):
            if _may_be_more(learnt, clause, found, span):
                return f'"{clause.quote(span)}" may be more than one plain {own.spelt}.'
            if guess:
                return f'I took "{clause.quote(span)}" as the {own.spelt}.'
    reference = clause.reference
    taken = reference and reference.span in found.spans.values()
    if reference and taken and learnt.referred and learnt.referred.isdisjoint(type_stems(reference)):
        return f"This may not be meant for {reference.says}."
    return found.doubt
