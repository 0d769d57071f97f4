"""The paths that a schema allows between the words of a clause, each with the words that it reads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise, product

from benchside.reader import grammar
from benchside.reader.grammar import Span
from benchside_agents.kg import vocabulary
from benchside_agents.kg.findings import Findings, Phrase, core, covered
from benchside_agents.kg.graph import Step, noun, plural

MOST_PATHS = 24


@dataclass(frozen=True)
class Stop:
    """A type on the path, and the words that stand for it."""

    label: str
    span: Span


@dataclass(frozen=True)
class Path:
    steps: tuple[Step, ...]
    read: frozenset[int] = frozenset()
    doubt: str = ""
    implied: bool = False
    """It passes through a type that the clause does not name."""


def through(found: Findings, stops: Sequence[Stop], *, others: Sequence[Span] = ()) -> Iterator[Path]:
    """Paths that visit the stops in order. A phrase within one of `others` belongs to another path."""
    hops = list(pairwise(stops))
    gaps = [between(origin.span, end.span) for origin, end in hops]
    options = [
        _hop(found, origin, end, covered([*others, *gaps[:i], *gaps[i + 1 :]]) - gaps[i].words)
        for i, (origin, end) in enumerate(hops)
    ]
    for parts in islice(product(*options), MOST_PATHS):
        yield _joined(parts)


def implied(found: Findings, origin: Stop, end: Stop) -> list[Path]:
    """Two hops through a type that is not named, where no edge joins the two ends."""
    graph = found.graph
    paths = []
    for label in dict.fromkeys(step.end for step in graph.steps(origin.label)):
        if label not in (origin.label, end.label):
            first = _hop(found, origin, Stop(label, end.span), frozenset())
            second = _hop(found, Stop(label, origin.span), end, frozenset())
            paths += [_joined(parts) for parts in product(first, second)]
    one_way = len(paths) == 1 and origin.label != end.label
    doubt = "" if one_way else f"No one relationship joins this {noun(origin.label)} to {plural(noun(end.label))}."
    return [Path(path.steps, path.read, doubt, implied=True) for path in paths[:MOST_PATHS]]


def named_only(found: Findings, origin: Stop) -> list[Path]:
    """With no noun for the results, as in "what causes X?", a phrase alone names the hop."""
    paths = []
    for label in dict.fromkeys(step.end for step in found.graph.steps(origin.label)):
        paths += _hop(found, origin, Stop(label, Span(0, 0)), frozenset())
    telling = covered(phrase.span for phrase in found.phrases if core(phrase.text))
    vague = covered(found.find(grammar.RELATED))
    choice = len(found.graph.steps(origin.label)) > 1
    doubt = "The question does not say what kind of thing to look for."
    return [
        path if not choice or path.read & (telling - vague) else Path(path.steps, path.read, doubt)
        for path in paths
        if path.read & (telling | vague)
    ]


def between(one: Span, other: Span) -> Span:
    first, second = sorted([one, other])
    return Span(first.stop, max(first.stop, second.start))


def _joined(parts: Sequence[Path]) -> Path:
    return Path(
        tuple(step for part in parts for step in part.steps),
        frozenset().union(*(part.read for part in parts)),
        next((part.doubt for part in parts if part.doubt), ""),
    )


def _hop(found: Findings, origin: Stop, end: Stop, barred: frozenset[int]) -> list[Path]:
    steps = found.graph.steps(origin.label, end.label)
    vague = covered(found.find(grammar.RELATED)) - barred
    phrases = [p for p in found.phrases if not p.span.words & barred and any(p.edge == step.edge for step in steps)]
    # A type's noun that is also in a phrase ("has the symptom") does not choose among edges, nor does "has" where
    # a fuller phrase stands too.
    nouns = covered(n.span for n in found.nouns)
    telling = [p for p in phrases if core(p.text) and not p.span.words <= nouns] or phrases
    paths = []
    for step in steps:
        own = [phrase for phrase in phrases if phrase.edge == step.edge]
        if origin.label != end.label:
            own = [phrase for phrase in own if not _reversed(found, phrase, origin.span, step)]
        read = covered(phrase.span for phrase in own)
        read |= {p.span.stop for p in own if found.word(p.span.stop) in vocabulary.PREPOSITIONS} - found.taken
        named = [phrase for phrase in telling if phrase in own]
        if origin.label == end.label and step.direction != "either":
            ways = {_goes_forward(found, phrase, origin.span) for phrase in named} - {None}
            if ways == {step.direction != "forward"} or not (named or vague):
                continue
            doubt = "" if len(ways) == 1 else "This relationship has a direction, and the question does not settle it."
            paths.append(Path((step,), read if named else read | vague, doubt))
        elif len(steps) == 1 and (named or origin.label != end.label or vague):
            paths.append(Path((step,), read | vague))
        elif named:
            paths.append(Path((step,), read))
        else:
            ends = f"{plural(noun(origin.label))} and {plural(noun(end.label))}"
            paths.append(
                Path((step,), read | vague, f"The question does not say which relationship between {ends} is meant.")
            )
    return paths


def _reversed(found: Findings, phrase: Phrase, origin: Span, step: Step) -> bool:
    """Whether a verb makes the wrong end its subject: what eats X is not what X eats."""
    declared = phrase.text.split()
    if not core(phrase.text) or (declared[0] in ("is", "has") and declared[-1] != "by"):
        return False
    return _goes_forward(found, phrase, origin) == (step.direction != "forward")


def _goes_forward(found: Findings, phrase: Phrase, origin: Span) -> bool | None:
    """Whether the words make the origin the edge's source. None if they allow both."""
    declared = phrase.text.split()
    before = origin.stop <= phrase.span.start
    following = found.word(phrase.span.stop)
    leading = found.word(origin.start - (2 if found.word(origin.start - 1) in ("the", "a", "an") else 1))
    if not core(phrase.text):
        # "X is a …" or "… is a X"; but "what is a X?" asks what X is.
        subject = before if before or found.word(phrase.span.start - 1) != "what" else None
    elif declared[0] in ("has", "have") or declared[-1] == "of":
        holder = _holds_role(found, phrase.span, origin)
        subject = None if holder is None else holder == (declared[-1] == "of")
    elif following == "of" or (before and leading not in vocabulary.AUXILIARIES and not following):
        # "Targets of X" and "regulators of X" point opposite ways, and so do "X targets" and "X regulators".
        subject = None
    else:
        passive = following == "by" or (leading == "by" and origin.start > phrase.span.start)
        flipped = passive != (declared[-1] == "by")
        other_word = declared[-1] in vocabulary.PREPOSITIONS and declared[-1] != "by" and following != declared[-1]
        subject = None if other_word else before != flipped
    return None if subject is None else subject == phrase.forward


def _holds_role(found: Findings, role: Span, origin: Span) -> bool | None:
    """For a noun such as "parent": is the origin the parent (True), or the one that has it (False)?"""
    following = found.word(role.stop)
    if origin.stop <= role.start:
        return following == "of"
    if following in ("of", "for") or found.word(origin.stop) in vocabulary.HAVE:
        return False
    return True if role.stop == origin.start else None
