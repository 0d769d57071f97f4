"""Reads tags, priority and lists of values, for any reader of single runs.

The words for tags and priority are cut out. A list is read by giving that reader the clause once for each of its
items, and counts only if every such clause is read in full and they differ in one argument alone.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from benchside.reader import Clause, Proposal, Span, grammar
from benchside_agents.pipeline.reader.experiment import VERSUS

Propose = Callable[[Clause], Iterable[Proposal]]
LEVELS = {"high": 5, "higher": 5, "top": 10, "highest": 10, "normal": 0, "low": -5, "lower": -5, "lowest": -10}
TAGGED = ("tagged", "tagged as", "tagged with", "tag", "tags", "tag it", "tag them", "tag it as", "tag them as")
BATCH = ("as a batch", "in a batch", "a batch of", "in one batch", "separately", "each of")
MOST_ITEM_WORDS = 7
MOST_TRIALS = 40


@dataclass
class _Options:
    arguments: dict[str, Any] = field(default_factory=dict)
    says: list[str] = field(default_factory=list)
    words: set[int] = field(default_factory=set)


def read(clause: Clause, propose: Propose, argument: str) -> list[Proposal]:
    """`argument` is the name under which the tool takes the lists."""
    options = _options(clause)
    plain = _without(clause, options.words, propose)
    runs = [each for each in plain if _starts(each)]
    if not runs:
        return list(propose(clause)) if options.words else plain
    if all(each.unread(clause) for each in runs):
        trials = (_batch(clause, options, items, joint, propose, argument) for items, joint in _lists(clause))
        runs = next(([batch] for _, batch in zip(range(MOST_TRIALS), trials, strict=False) if batch), runs)
    for each in runs:
        each.arguments, each.says = each.arguments | options.arguments, ", ".join([each.says, *options.says])
    return runs if options.words else [*runs, *(each for each in plain if not _starts(each))]


def _starts(proposal: Proposal) -> bool:
    return proposal.tool == "rerun" or (proposal.tool.startswith("run_") and proposal.tool != "run_status")


def _options(clause: Clause) -> _Options:
    found, folded = _Options(), [*(word.folded for word in clause.words), "", ""]

    def cut(start: int, stop: int) -> None:
        while start and folded[start - 1] in ("and", "with", "at", "as", "a", "the"):
            start -= 1
        found.words.update(range(start, stop))

    for span in clause.find(["priority"], exact=True)[:1]:
        at = span.stop + (folded[span.stop] in ("=", "of"))
        level = LEVELS.get(folded[at], grammar.number(folded[at]))
        if folded[span.start - 1] in LEVELS:
            level, span = LEVELS[folded[span.start - 1]], Span(span.start - 1, span.stop)
        else:
            span = Span(span.start, at + 1)
        if level is not None:
            cut(span.start, span.stop)
            found.arguments["priority"] = level
            found.says.append(f"priority {level}")
    for span in clause.find(TAGGED, exact=True)[:1]:
        tags, at = [], span.stop
        while at < len(clause.words) and at not in found.words:
            quoted = re.match(r"[\"“']([^\"”']+)", clause.text[clause.words[at].start - 1 :])
            tags.append(quoted[1] if quoted else clause.words[at].text)
            end = clause.words[at].start + len(tags[-1])
            at = next((index for index, word in enumerate(clause.words) if word.start >= end), len(clause.words))
            # A second tag is told from more of the request only by ending it.
            if folded[at] != "and" or not found.words.issuperset(range(at + 2, len(clause.words))):
                break
            at += 1
        if tags:
            cut(span.start, min(at, len(clause.words)))
            found.arguments["tags"] = tags
            found.says.append(f"tagged {' and '.join(tags)}")
    return found


def _without(clause: Clause, cut: set[int], propose: Propose) -> list[Proposal]:
    """What is proposed for the clause without these words, which then count as read."""
    if not cut:
        return list(propose(clause))
    kept, text = [index for index in range(len(clause.words)) if index not in cut], clause.text
    for index in sorted(cut, reverse=True):
        end = clause.words[index + 1].start if index + 1 in cut else clause.words[index].end
        text = f"{text[: clause.words[index].start]} {text[end:]}"
    reference = clause.reference
    if reference and not reference.span.words & cut:
        start = kept.index(reference.span.start)
        reference = replace(reference, span=Span(start, start + len(reference.span.words)))
    part = replace(clause, text=text, reference=reference)
    if (reference and reference.span.words & cut and reference is clause.reference) or len(part.words) != len(kept):
        return []
    return [
        replace(
            each,
            read=frozenset({*cut, *(kept[index] for index in each.read)}),
            masks={Span(kept[span.start], kept[span.stop - 1] + 1): mask for span, mask in each.masks.items()},
        )
        for each in propose(part)
    ]


def _lists(clause: Clause) -> Iterator[tuple[list[Span], int]]:
    """The ways in which the words round an "and" could be a list, and where that "and" is."""
    folded = [word.folded for word in clause.words]

    def comma(index: int) -> bool:
        return index > 0 and "," in clause.text[clause.words[index - 1].end : clause.words[index].start]

    def shape(span: Span) -> str | None:
        own = folded[span.start : span.stop]
        if any(map(comma, range(span.start + 1, span.stop))) or "and" in own:
            return None
        if len(own) == 1:
            return "word" if grammar.number(own[0]) is None else "number"
        if len(own) == 2 and own[1] == "%":
            return "number"
        return "contrast" if sum(word in VERSUS for word in own) == 1 == sum(w in VERSUS for w in own[1:-1]) else None

    def earlier(items: list[Span], kind: str, stop: int) -> Iterator[list[Span]]:
        for start in range(stop - 1, max(stop - MOST_ITEM_WORDS, 0) - 1, -1):
            if shape(Span(start, stop)) == kind:
                longer = [Span(start, stop), *items]
                if comma(start):
                    yield from earlier(longer, kind, start)
                yield longer

    joints = [index for index, word in enumerate(folded) if word == "and"]
    for joint, size in product(joints, range(1, MOST_ITEM_WORDS + 1)):
        last = Span(joint + 1, joint + 1 + size)
        if last.stop <= len(folded) and (kind := shape(last)):
            yield from ((items, joint) for items in earlier([last], kind, joint))


def _batch(
    clause: Clause, options: _Options, items: Sequence[Span], joint: int, propose: Propose, argument: str
) -> Proposal | None:
    listed = {joint, *(index for span in [*items, *clause.find(BATCH, exact=True)] for index in span.words)}
    readings = []
    for item in items:
        found = _without(clause, options.words | (listed - item.words), propose)
        whole = [each for each in found if _starts(each) and not each.unread(clause)]
        if len(whole) != 1:
            return None
        readings += whole
    first = readings[0]
    if any((each.tool, each.arguments.keys()) != (first.tool, first.arguments.keys()) for each in readings):
        return None
    differing = [name for name in first.arguments if any(o.arguments[name] != first.arguments[name] for o in readings)]
    if len(differing) != 1:
        return None
    [name] = differing
    values = [each.arguments[name] for each in readings]
    arguments = {key: value for key, value in first.arguments.items() if key != name}
    return replace(
        first,
        arguments=arguments | {argument: [{"name": name, "values": values}]},
        says=f"{first.says}; and the same with {name} {' and '.join(map(str, values[1:]))}",
        doubt=next((each.doubt for each in readings if each.doubt), ""),
        exact=all(each.exact for each in readings),
    )
