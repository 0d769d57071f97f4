"""Builds the traversals that a clause's anchors, nouns and phrases allow."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, product
from typing import Literal

from benchside.entities.lookup import How
from benchside.reader import grammar
from benchside.reader.grammar import Span
from benchside.reader.proposal import Proposal
from benchside_agents.kg import anchors, paths, phrases, vocabulary
from benchside_agents.kg.anchors import Anchor
from benchside_agents.kg.findings import Findings, Noun, covered, touch
from benchside_agents.kg.graph import noun, plural
from benchside_agents.kg.paths import MOST_PATHS, Path, Stop
from benchside_agents.kg.plan import MOST_HOPS, Start
from benchside_agents.kg.phrases import Condition


@dataclass(frozen=True)
class Leg:
    anchor: Anchor
    label: str
    path: Path

    @property
    def end(self) -> str:
        return self.path.steps[-1].end if self.path.steps else self.label


def traversals(found: Findings, starts: list[Anchor], nouns: list[Noun]) -> list[Proposal]:
    proposals: list[tuple[Sequence[Leg], Proposal]] = []
    for labels in islice(anchors.typings(starts), MOST_PATHS):
        own = [(legs, p) for legs, read in _routes(found, starts, labels, nouns) for p in _proposals(found, legs, read)]
        proposals += own
    whole = [(legs, proposal) for legs, proposal in proposals if not proposal.unread(found.clause)]
    if not whole:
        return [proposal for _, proposal in proposals if all(anchor.known for anchor in starts)]

    def cost(legs: Sequence[Leg]) -> tuple[bool, bool]:
        return any(leg.path.doubt for leg in legs), any(leg.path.implied for leg in legs)

    # A name may have several types. One that the words fit directly beats one that needs a guess.
    least = min(cost(legs) for legs, _ in whole)
    best = [proposal for legs, proposal in whole if cost(legs) == least or least[0]]
    # Whichever is run, its answer is that the name is not there.
    return best if all(anchor.known for anchor in starts) else [] if least[0] else best[:1]


def _routes(
    found: Findings, starts: list[Anchor], labels: Sequence[str], nouns: list[Noun]
) -> Iterator[tuple[Sequence[Leg], frozenset[int]]]:
    stops = [Stop(label, anchor.span) for label, anchor in zip(labels, starts, strict=True)]
    if nouns:
        target = _target(found, nouns)
        vias = sorted((n for n in nouns if n != target), key=lambda n: len(paths.between(n.span, starts[0].span).words))
        read = covered(n.span for n in nouns)
        if len(starts) == 1 and len(vias) < MOST_HOPS:
            for chosen in islice(product(*(n.labels for n in [*vias, target])), MOST_PATHS):
                route = [stops[0], *(Stop(label, n.span) for label, n in zip(chosen, [*vias, target], strict=True))]
                direct = list(paths.through(found, route))
                guess = not vias and (not direct or (labels[0] == chosen[0] and all(path.doubt for path in direct)))
                for path in [*direct, *(paths.implied(found, *route) if guess else ())]:
                    yield [Leg(starts[0], labels[0], path)], read
        elif not vias:
            for label in target.labels:
                yield from ((legs, read) for legs in _converging(found, starts, stops, Stop(label, target.span)))
    elif len(starts) == 1:
        how = frozenset({0}) if found.word(0) == "how" and found.word(1) in vocabulary.YES_NO else frozenset()
        yield from (([Leg(starts[0], labels[0], path)], how) for path in paths.named_only(found, stops[0]))
    elif starts[0].reference or found.word(0) in vocabulary.YES_NO:
        # "Which of those have X?" and "is A linked to B?" keep those of the first that the rest lead to.
        among = Leg(starts[0], labels[0], Path(()))
        yield from (([among, *legs], frozenset()) for legs in _converging(found, starts[1:], stops[1:], stops[0]))


def _target(found: Findings, nouns: list[Noun]) -> Noun:
    """The noun that is asked about, or else the first; of "disease genes", the second word."""
    asked = (n for n in nouns if {found.word(n.span.start - 1), found.word(n.span.start - 2)} & set(vocabulary.ASKING))
    target = next(asked, nouns[0])
    for left, right in pairwise(nouns):
        if (
            left == target
            and touch(found.clause, left.span, right.span)
            and not found.word(left.span.stop - 1).endswith("s")
        ):
            target = right
    return target


def _converging(found: Findings, starts: Sequence[Anchor], stops: Sequence[Stop], end: Stop) -> Iterator[list[Leg]]:
    """One hop from each anchor. A phrase belongs to the anchor that it leads up to."""
    spans = sorted([end.span, *(anchor.span for anchor in starts)])
    leads = {right: paths.between(left, right) for left, right in pairwise(spans)}
    options = []
    for anchor, stop in zip(starts, stops, strict=True):
        others = [leads[other.span] for other in starts if other != anchor and other.span in leads]
        own = paths.through(
            found, [stop, Stop(end.label, _just_before(leads.get(anchor.span), end.span))], others=others
        )
        options.append([Leg(anchor, stop.label, path) for path in own])
    return map(list, islice(product(*options), MOST_PATHS))


def _just_before(lead: Span | None, otherwise: Span) -> Span:
    return Span(lead.start, lead.start) if lead else otherwise


def _proposals(found: Findings, legs: Sequence[Leg], read: frozenset[int]) -> Iterator[Proposal]:
    shared, either = found.find(vocabulary.SHARED, exact=True), found.find(vocabulary.EITHER)
    read |= found.place.union(*(leg.anchor.read | leg.path.read for leg in legs))
    walking = [leg for leg in legs if leg.path.steps]
    for left, right in pairwise(walking):
        joints = {i for i in paths.between(left.anchor.span, right.anchor.span).words if found.word(i) == "and"}
        read |= joints
    lists = [leg for leg in walking if leg.anchor.joint == "and" or (leg.anchor.reference and shared)]
    steps = walking[0].path.steps
    returns = len(legs) == 1 and len(steps) > 1 and steps[-1].edge == steps[-2].edge and not walking[0].path.implied
    if returns or len(walking) > 1:
        read |= covered(shared)
    if found.word(0) == "and" and found.clause.reference:
        read |= {0}
    if any(leg.anchor.joint == "or" for leg in legs):
        read |= covered(either)
    if not lists or (returns and lists[0].anchor.reference):
        yield _proposal(found, legs, read, [], "")
    elif shared and len(steps) == 1:
        by = {span.stop for span in shared if found.word(span.stop) in ("by", "between")}
        yield _proposal(found, legs, read | covered(shared) | by, lists, "")
    elif shared:
        doubt = f"I can find those that are linked to each, but not only through one {noun(steps[0].end)}."
        yield _proposal(found, legs, read | covered(shared), lists, doubt)
    else:
        doubt = "“And” can mean linked to all of them, or to any."
        yield _proposal(found, legs, read, lists, doubt)
        yield _proposal(found, legs, read, [], doubt)


def _proposal(
    found: Findings, legs: Sequence[Leg], read: frozenset[int], all_of: Sequence[Leg], doubt: str
) -> Proposal:
    graph, end = found.graph, legs[0].end
    count = [s for s in found.find(grammar.COUNT, exact=True) if _leads_to_results(found, s, legs)]
    other = [s for s in found.find(grammar.OTHER, exact=True) if _leads_to_results(found, s, legs)]
    every = [s for s in found.find(vocabulary.EVERY) if _leads_to_results(found, s, legs)]
    others = bool(other) and any(leg.path.steps and (leg.label == end or leg.anchor.reference) for leg in legs)
    widen, lengthen = found.find(vocabulary.NARROWER), found.find(vocabulary.LONGER)
    read |= covered([*count, *every, *(other if others else ())])
    starts, conditions, masked = [], [], []
    for leg in legs:
        narrower = bool(widen and leg.path.steps and graph.hierarchy(leg.label))
        read |= covered(widen if narrower else ())
        match: Literal["any", "all"] = "all" if leg in all_of else "any"
        names = [mention.text for mention in leg.anchor.mentions]
        reference = leg.anchor.reference
        hops = [step.hop() for step in leg.path.steps]
        ref = reference.ref if reference else None
        longer = bool(lengthen and names)
        read |= covered(lengthen if longer else ())
        start = Start(
            type=leg.label, names=names, ref=ref, path=hops, match=match, narrower=narrower, longer_names=longer
        )
        starts.append(start)
        if reference:
            subject = f"all of {reference.says}" if match == "all" else reference.says
        else:
            subject = phrases.named(names, match, leg.label)
        conditions.append(Condition(start, subject, leg.path.steps))
        masked.append(Condition(start, f"this {noun(leg.label)}", leg.path.steps))
    mentions = [mention for leg in legs for mention in leg.anchor.mentions]
    arguments = {"starts": [start.model_dump(exclude_defaults=True) for start in starts], "graph": graph.source.name}
    return Proposal(
        "traverse",
        arguments | ({"others": True} if others else {}) | ({"count": True} if count else {}),
        f"{phrases.phrase(end, conditions, others=others, count=bool(count))}, in {graph.source.title}",
        paraphrases=[
            f"{'how many' if count else 'which'} {phrases.phrase(end, masked).lower()}",
            f"which {plural(noun(end))} are linked to this {noun(legs[-1].label)}",
        ],
        read=read,
        masks={mention.span: f"this {noun(leg.label)}" for leg in legs for mention in leg.anchor.mentions},
        exact=all(mention.how <= How.IDENTIFIER for mention in mentions) and not any(leg.path.implied for leg in legs),
        doubt=next((leg.path.doubt for leg in legs if leg.path.doubt), doubt),
        yields=list(dict.fromkeys([end, *(leg.label for leg in legs if len(legs) == 1 and leg.anchor.reference)])),
    )


def _leads_to_results(found: Findings, span: Span, legs: Sequence[Leg]) -> bool:
    """Whether "how many", "other" or "all" is said of the results, and not of something on the way to them."""
    between = covered(found.find([*grammar.OTHER, "the", "of"], exact=True))
    index = span.stop
    while index in between:
        index += 1
    if found.word(span.start) == "else":
        return found.word(span.start - 1) in vocabulary.ASKING
    if found.clause.quote(span).lower() == "how many" and index == len(found.clause.words):
        return len(legs) > 1 or len(legs[0].path.steps) == 1
    among = [leg.anchor.span for leg in legs if not leg.path.steps]
    named = [n for n in found.nouns if not any(n.span.overlaps(leg.anchor.span) for leg in legs)]
    if named:
        target = _target(found, named)
        return index == target.span.start or any(
            n.span.start == index and n.span.stop == target.span.start for n in named
        )
    return any(own.start <= index < own.stop for own in among) or span.start == 0
