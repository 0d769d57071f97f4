"""The edges that a verb, or the lack of one, may mean between two labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchside.graphs import noun
from benchside.wording import plural
from benchside_agents.kg.graph import Step
from benchside_agents.kg.reader.slots.items import Said, Slot, Verb
from benchside_agents.kg.reader.words.lexicon import SENSES, Lexicon, Meaning, is_setting, listing
from benchside_agents.kg.request import Filter

# Two readings are told apart only if their costs differ by a whole notch.
NOTCH = 0.5
_IMPLIED = 3.0
_VAGUE = frozenset({"associate", "involve"})
# "Asthma drugs" are drugs for asthma.
_NO_HINT = frozenset({"for"})
_AGAINST = frozenset({"prevent", "contraindicate"})
_HINTS = {name: frozenset(listing(sense.get("hints", ""))) for name, sense in SENSES.items()}


@dataclass(frozen=True)
class Route:
    steps: tuple[Step, ...]
    """From the parent. Several are alternatives, as "regulates" may be up or down."""
    cost: float
    doubt: str = ""
    where: tuple[Filter, ...] = ()
    transitive: bool = False
    stands_in: bool = False
    """The graph lacks the relationship that was named, and this is the nearest."""
    vague: bool = False
    """The question only says that they are linked, and the graph has no link so general."""
    then: "Route | None" = None
    """The second half, where the question leaves out the type in between."""

    @property
    def end(self) -> str:
        return (self.then or self).steps[0].end


def can_hold(lexicon: Lexicon, role: Verb, slot: Slot) -> bool:
    """Whether things of this type can be what a role noun says, as a gene can be a target and a drug cannot."""
    found = (route for label in slot.labels for route in between(lexicon, label, (), role.said[0], True))
    return any(route.cost <= 2 * NOTCH and not route.doubt for route in found)


def between(
    lexicon: Lexicon,
    origin: str,
    ends: Sequence[str],
    said: Said | None,
    is_subject: bool,
    hints: frozenset[str] = frozenset(),
    *,
    is_role: bool = True,
) -> list[Route]:
    """`ends` is empty for any label. `is_subject` says whether the origin is the verb's subject."""
    by_end: dict[str, list[Step]] = {}
    for step in lexicon.steps[origin]:
        by_end.setdefault(step.end, []).append(step)
    found: list[Route] = []
    for end in ends or by_end:
        if end in by_end:
            found += _direct(lexicon, by_end[end], said, is_subject, hints, is_role)
        elif end != origin:
            found += _implied(lexicon, by_end, end, said, is_subject, hints)
    return found


def _direct(
    lexicon: Lexicon, steps: Sequence[Step], said: Said | None, is_subject: bool, hints: frozenset[str], is_role: bool
) -> list[Route]:
    if said is None:
        return [_bare(lexicon, step, hints) for step in steps]
    found = [route for meaning in said.meanings for route in _meant(lexicon, steps, said, meaning, is_subject, is_role)]
    if not found and said.senses & _VAGUE:
        return [Route((step,), 3 * NOTCH, vague=True) for step in steps]
    if not (said.passive or is_role or "in" in hints) and any(SENSES.get(s, {}).get("level") for s in said.senses):
        # What is decreased in a disease does not decrease it.
        doubt = "The graph gives a level in these, not an effect on them."
        found = [replace(r, doubt=doubt) if noun(r.steps[0].edge.type).endswith("ed in") else r for r in found]
    best: dict[object, Route] = {}
    for route in sorted(found, key=lambda route: (route.cost, not route.transitive, repr(route.where))):
        best.setdefault(route.steps, route)
    return list(best.values())


def _bare(lexicon: Lexicon, step: Step, hints: frozenset[str]) -> Route:
    senses = lexicon.senses_of(step.edge)
    hinted = any((hints or _NO_HINT) & _HINTS.get(sense, frozenset()) for sense in senses)
    route = Route((step,), 0 if hinted else NOTCH if "associate" in senses else 2 * NOTCH)
    if step.origin == step.end and not ("like" in hints and hinted):
        things = plural(noun(step.end))
        return replace(
            route, cost=route.cost + _IMPLIED, doubt=f"The question does not say how the {things} are linked."
        )
    # "Prevents" says less than that two things go together.
    if senses.keys() & _AGAINST or _of_purpose(lexicon, step, hints, hinted):
        doubt = f"The graph says only “{noun(step.edge.type)}” of these, which may not be what you ask."
        return replace(route, cost=route.cost + NOTCH, doubt=doubt)
    return route


def _of_purpose(lexicon: Lexicon, step: Step, hints: frozenset[str], hinted: bool) -> bool:
    """Whether the words ask what something is good for, where the edge may say the opposite: "resistant to"."""
    senses = lexicon.senses_of(step.edge).keys()
    said = hints & _HINTS["treat"]
    if not said or senses & {"associate", "treat", "palliate", "bind", "inhibit"}:
        return False
    if said - {"for", "take", "taken", "use"}:
        return True
    if hinted:
        return False
    if "cause" in senses:
        return step.direction == "forward"
    own = (lexicon.senses_of(each.edge) for each in lexicon.steps[step.origin] if each.direction == "forward")
    return "for" in said and "contain" not in senses and any("treat" in each for each in own)


def _meant(
    lexicon: Lexicon, steps: Sequence[Step], said: Said, meaning: Meaning, is_subject: bool, is_role: bool
) -> Iterator[Route]:
    is_agent = is_subject != (meaning.back != (said.passive and not meaning.stative))
    known = [SENSES[sense] for sense in said.senses if sense in SENSES]
    loose = not is_role and any(sense.get("loose") or sense.get("mutual") for sense in known)
    if not is_role and any(sense.get("level") for sense in known):
        loose |= is_setting(steps[0].origin) or is_setting(steps[0].end)
    own = {"=": 0, "~": 2 * NOTCH}.get(meaning.sense[0], NOTCH)
    others = SENSES.get(meaning.sense, {}).get("else", [])
    for rank, option in enumerate([meaning.sense, *others]):
        wanted = option.lstrip("-").split("+")
        having = [(step, s) for step in steps for s in wanted if s in lexicon.senses_of(step.edge)]
        right = [step for step, sense in having if _agrees(lexicon, step, sense, is_agent != (option[0] == "-"))]
        cost, doubt = own + rank * NOTCH, ""
        if not right and having and steps[0].origin != steps[0].end:
            right = [step for step, _ in having]
            if loose or meaning.sense in _VAGUE or SENSES.get(meaning.sense, {}).get("mutual"):
                cost += NOTCH / 2
            else:
                cost, doubt = cost + _IMPLIED, "In this graph, that relationship runs the other way."
        name, _, value = meaning.sense[1:].partition("=")
        where = (Filter(property=name, operator="=", values=[value]),) if meaning.sense[0] == "~" else ()
        for group in [right] if len(wanted) > 1 and right else [[step] for step in right]:
            yield Route(tuple(group), cost, doubt, where, meaning.sense == "descend", rank > 0 and _may_differ(meaning))
        if right:
            return


def _may_differ(meaning: Meaning) -> bool:
    return meaning.sense not in (*_VAGUE, "descend", "contain", "alter")


def _agrees(lexicon: Lexicon, step: Step, sense: str, is_agent: bool) -> bool:
    source_is_patient = lexicon.senses_of(step.edge)[sense]
    return step.direction == "either" or ((step.direction == "forward") != source_is_patient) == is_agent


def _implied(
    lexicon: Lexicon,
    by_end: dict[str, list[Step]],
    end: str,
    said: Said | None,
    is_subject: bool,
    hints: frozenset[str],
) -> Iterator[Route]:
    """Through a type that was not named. It is assumed only for membership, or a lone way by mere association."""
    halves = [
        (first, second)
        for middle, first in by_end.items()
        if middle != first[0].origin and (second := [step for step in lexicon.steps[middle] if step.end == end])
    ]
    ways = sum(len(first) * len(second) for first, second in halves)
    for first, second in halves:
        doubt = f"This graph links them only through {plural(noun(first[0].end))}."
        for spoken, silent in [(first, second), (second, first)]:
            for route in _direct(lexicon, spoken, said, is_subject, hints, False):
                for other in _direct(lexicon, silent, None, is_subject, hints, False):
                    member = "contain" in lexicon.senses_of(other.steps[0].edge) and len(silent) == 1
                    loose = any("associate" in lexicon.senses_of(half.steps[0].edge) for half in (route, other))
                    sure = not route.doubt and not other.doubt and (member or (loose and ways == 1))
                    start, then = (route, other) if spoken is first else (other, route)
                    cost = _IMPLIED + route.cost + other.cost
                    yield replace(start, cost=cost, doubt="" if sure else doubt, then=then)
