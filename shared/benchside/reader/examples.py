"""Proposals for an agent that has no proposer of its own, from its tools' signatures and examples.

A value is recognised by its parameter's type: one of a set of choices, a match for a pattern, a date, a number, a
flag's name, a fenced block, or a reference to an earlier result. Free text is whatever is quoted, or stands where an
example's does, or else the one run of words that nothing else explains, which is only a guess.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from benchside.errors import BadArguments
from benchside.reader import blocks, grammar, revisions, values, words
from benchside.reader.clause import Clause
from benchside.reader.edits import Edit
from benchside.reader.grammar import Span
from benchside.reader.learning import Learnt, headline_of, learn, openings, type_stems
from benchside.reader.proposal import Proposal
from benchside.reader.values import Found
from benchside.reader.wordings import Alignment, is_vague
from benchside.sdk.tool import Tool

_NEAR = 0.5
_PLACE = re.compile(r"\b[a-z]+ (?:at|in) (?:the )?[A-Z][a-z]+(?: (?:of )?[A-Z][a-z]+)*\Z")
_NEW_SENTENCE = re.compile(r"[a-z]{4}[.?!]\s+[A-Z]")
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
    # The closing word of "summarise that" points at something, though it is filler elsewhere.
    dangling = not clause.reference and [word.folded for word in clause.words[-1:]] == ["that"]
    if dangling and any(own.is_reference and not own.many for own in learnt.parameters):
        return
    pointed = clause.reference.span.words if clause.reference else frozenset()
    worded, guess = _as_worded(tool, learnt, clause), None
    found, known = worded or Found(), set(range(len(clause.words))) - pointed
    if worded is None:
        if learnt.text:
            values.take_quoted(learnt.text, clause, found)
        values.take_typed(learnt.parameters, clause, found)
        known &= _known(learnt, clause, found)
        guess = _guess_text(learnt, clause, found, known | pointed)
        # A tool that takes any results at all is not meant by "show a3".
        only_pointed = bool(pointed) and len(found.masks) == 1 and sums_up(tool, {})
        if all(map(clause.is_filler, known)) and (guess or only_pointed or not found.masks):
            return
        # Nor does "by" or "how many" say which tool is to take all the other words as its text.
        if guess and all(clause.is_filler(i) or clause.words[i].folded in _EMPTY for i in known):
            return
        # A guess does not run from one sentence into the next.
        if guess and _NEW_SENTENCE.search(clause.quote(guess)):
            return
        if _lacks_order(tool, clause, found, known | pointed):
            return
        _take_attachments(learnt, clause, found)
        whole = all(i in known or found.has(i) or clause.is_filler(i) for i in range(len(clause.words)))
        takes_any = any(own.is_free_text for own in learnt.parameters)
        if (takes_any or not whole or not _accepts(tool, found.arguments)) and not _is_named(learnt, clause, found):
            return
    takers = {own.name for own in learnt.parameters if own.takes_attachments}
    attached = bool(takers & (found.arguments.keys() - found.spans.keys()))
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


def _known(learnt: Learnt, clause: Clause, found: Found) -> set[int]:
    """The tool's own words. One such as "before" is that only where a value follows it."""
    vocabulary = learnt.vocabulary.union(*(words.stems(words.spell_out(name)) for name in found.arguments))
    cues = {
        span.start - 1 for own in learnt.parameters if (span := found.spans.get(own.name)) and own.is_cued(clause, span)
    }
    limits = grammar.LIMITING - {"by"}
    return {
        i
        for i, word in enumerate(clause.words)
        if word.stem in vocabulary
        and not (word.folded in _LOGIC or i in found.unplaced or found.has(i))
        and (word.folded not in limits or word.stem in learnt.loose or i in cues)
    }


def _is_named(learnt: Learnt, clause: Clause, found: Found) -> bool:
    """Whether the clause speaks of this tool or its things, and does not merely share a word with an example."""
    said = {word.stem for word in clause.words}
    own = [each for each in learnt.parameters if each.name in found.spans]
    by_value = any("pattern" in each.schema for each in own)
    ordered = any(each.is_reference for each in own) and bool(said & learnt.verbs)
    return by_value or ordered or bool(said & learnt.nouns) or len(said & learnt.name) >= min(2, len(learnt.name))


def _take_attachments(learnt: Learnt, clause: Clause, found: Found, *, earlier: bool = False) -> None:
    """With `earlier`, a message that has no files means those of the last that had."""
    for own in learnt.parameters:
        if own.takes_attachments and own.name not in found.arguments:
            files = clause.files or (clause.earlier_files() if earlier and own.required else ())
            found.arguments |= {own.name: [{"artifact": file.label} for file in files]} if files else {}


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


def propose_beside(own: list[Proposal], tools: Iterable[Tool], clause: Clause) -> list[Proposal]:
    """An agent's own reading knows its data, so examples are tried only where it has none of every word."""
    if any(not (each.unread(clause) or each.fallback or each.form or each.doubt) for each in own):
        return own
    return [*own, *propose_among(tools, clause)]


def propose_edit(tool: Tool, clause: Clause, edit: Edit) -> list[Proposal]:
    """The call with the values that the clause gives, each in the place of the one of its type."""
    learnt, made = learn(tool), []
    worded = _as_worded(tool, learnt, clause)
    if worded and edit.kind != "swap":
        return []
    every = frozenset(range(len(clause.words)))
    # Which parameter a number alone is for is inferred, not said.
    bare = all(clause.is_filler(i) or grammar.number(clause.words[i].folded) is not None for i in every)
    bare &= bool(clause.comparisons)
    for found, read in [(worded, every)] if worded else _given(learnt, clause, edit):
        texts = [own for own in learnt.parameters if own.is_free_text and own.name in found.spans]
        guess = None if worded or not texts else found.spans[texts[0].name]
        said = {clause.words[i].stem for i in guess.words if not clause.is_filler(i)} if guess else set()
        # The tool's own words in a new text may ask for another tool, or for another setting.
        doubt = _doubt(learnt, clause, found, guess if said & learnt.said else None)
        made += [
            Proposal(
                tool.name,
                changed,
                describe(tool, changed, clause),
                paraphrases=learnt.paraphrases,
                read=read,
                masks=found.masks,
                doubt=doubt,
                exact=not (guess or (bare and not edit.old)),
                fallback=bool(guess),
                yields=tool.yields,
            )
            for changed in revisions.applied(learnt, edit, found)
            if changed != edit.call.arguments and _accepts(tool, changed)
        ]
    for proposal in made if len(made) > 1 else ():
        proposal.doubt = proposal.doubt or "It could change the last request in more than one way."
    return made


def _given(learnt: Learnt, clause: Clause, edit: Edit) -> list[tuple[Found, frozenset[int]]]:
    """The ways to take a follow-up's words as values, each with the words that it reads."""
    if ways := revisions.without_text(learnt, clause, edit):
        return [(found, frozenset(range(len(clause.words)))) for found in ways]
    found = Found()
    values.take_typed(learnt.parameters, clause, found)
    _take_attachments(learnt, clause, found)
    # Words that may stand alone must not pass as a change for being the tool's.
    read = revisions.beside(learnt, clause, found) | (_known(learnt, clause, found) if edit.kind != "set" else set())
    if found.arguments and all(i in read or found.has(i) or clause.is_filler(i) for i in range(len(clause.words))):
        return [(found, frozenset(read))]
    return [(found, frozenset(range(len(clause.words)))) for found in revisions.with_text(learnt, clause, edit)]


def _as_worded(tool: Tool, learnt: Learnt, clause: Clause) -> Found | None:
    """The values of a clause that is worded as an example is. Of several ways, that with the least free text."""
    alignment, ways = Alignment(clause, learnt.phrases), []
    texts = [own.name for own in learnt.parameters if own.is_free_text]
    for wording in learnt.wordings:
        for found in alignment.of(wording):
            _take_attachments(learnt, clause, found, earlier=not clause.edit)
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
    # "From Stanford" and "in Nature" say where it was written, not what it is about.
    placed = "from" in folded[1:] or _PLACE.search(text)
    second = grammar.THEN.search(text) or grammar.AND_ALSO.search(text)
    return bool(compared or led_in or loaded or qualified or placed or second)


def _doubt(learnt: Learnt, clause: Clause, found: Found, guess: Span | None) -> str:
    for own in learnt.parameters:
        if own.is_free_text and (span := found.spans.get(own.name)):
            if _may_be_more(learnt, clause, found, span):
                return f'All of "{clause.quote(span)}" would be taken as the {own.spelt}, and none as a condition.'
            if guess:
                return f'I took "{clause.quote(span)}" as the {own.spelt}.'
    reference = clause.reference
    taken = reference and reference.span in found.spans.values()
    if reference and taken and learnt.referred and learnt.referred.isdisjoint(type_stems(reference)):
        return f"This may not be meant for {reference.says}."
    return found.doubt
