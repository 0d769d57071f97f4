"""Says a plan as a noun phrase: "Genes associated with the disease Marfan syndrome"."""

import re
from collections.abc import Mapping, Sequence

from benchside.graphs import noun
from benchside.wording import capitalised, listed, plural
from benchside_agents.kg.graph import Graph, Step, is_hierarchy, is_mutual
from benchside_agents.kg.query import verbs
from benchside_agents.kg.query.checking import Part, Plan, Tie, check
from benchside_agents.kg.query.filters import Test
from benchside_agents.kg.request import Order, Things, Wanted

Subjects = Mapping[tuple[int, ...], str]
"""What to call the named things of the part at each place, once they are known."""

_OPERATORS = {
    "=": "is",
    "in": "is",
    "!=": "is not",
    "<": "is under",
    "<=": "is at most",
    ">": "is over",
    ">=": "is at least",
    "missing": "is not recorded",
    "present": "is recorded",
}


def says(
    graph: Graph, things: Things, wanted: Wanted = "list", order: Order | None = None, others: bool = False
) -> str:
    return sentence(check(graph, things, wanted, order, others=others))


def sentence(plan: Plan, subjects: Subjects | None = None) -> str:
    root = plan.root
    if plan.wanted == "yes_no" and len(root.things.names) == 1 and (said := _conditions(root, subjects or {})):
        return f"Whether {_subject(root, subjects or {})} is among the {plural(noun(root.label))} {' and '.join(said)}"
    text = results(root, subjects or {}, others=plan.others)
    if plan.counted and not (plan.order and not plan.ranked_by):
        text += f", with the number of those {plural(noun(plan.counted.label))} for each"
    if plan.order:
        text += f", {f'the top {plan.order.top:,} with ties, ' if plan.order.top else ''}{ranking(plan)}"
    lead = {"list": "", "count": "number of ", "yes_no": "whether there are ", "evidence": "the evidence for "}
    text = lead[plan.wanted] + text
    return capitalised(text)


def ranking(plan: Plan) -> str | None:
    if plan.order and plan.ranked_by:
        return f"by {plan.ranked_by.field.words}, {'highest' if plan.order.descending else 'lowest'} first"
    if plan.order and plan.counted:
        return f"by number of {plural(noun(plan.counted.label))}, {'most' if plan.order.descending else 'fewest'} first"
    return None


def results(part: Part, subjects: Subjects, *, others: bool = False) -> str:
    text = f"{'other ' if others else ''}{plural(noun(part.label))} {' and '.join(_conditions(part, subjects))}".strip()
    if part.named and not (part.ties or part.tests):
        text = _subject(part, subjects).removeprefix("any of ")
    elif part.named:
        text += f", among {_subject(part, subjects).removeprefix('any of ')}"
    return text + (f", {_exceptions(part)}" if _exceptions(part) else "")


def named(names: Sequence[str], match: str, label: str | None = None) -> str:
    """With a label, also their type, unless a lone name says it."""
    word = noun(label) if label else ""
    if len(names) == 1:
        return names[0] if not word or names[0].lower().endswith(f" {word}") else f"the {word} {names[0]}"
    kind = f"the {plural(word)} " if word else ""
    if match == "all":
        return f"{'both' if len(names) == 2 else 'all of'} {kind}{listed(names)}"
    return kind + listed(names, "or")


def test(one: Test) -> str:
    values = listed([f"“{value}”" if isinstance(value, str) else str(value).lower() for value in one.values], "or")
    verb = _OPERATORS.get(one.operator, one.operator)
    if one.field.many and one.operator in ("=", "in", "!="):
        verb = "does not include" if one.operator == "!=" else "includes"
    words = f"“{one.field.words}” flag" if one.field.kind == "boolean" else one.field.words
    return f"{words} {verb} {values}".strip()


def clause(ties: Sequence[Tie], subjects: Subjects, *, last: bool = True) -> str:
    """Brackets close whatever could otherwise take the next condition for its own."""
    if len(ties) == 1:
        return _tie(ties[0], subjects, last=last)
    text = "either " + " or ".join(_tie(tie, subjects, last=tie is ties[-1]) for tie in ties)
    return text if last else f"({text})"


def _conditions(part: Part, subjects: Subjects) -> list[str]:
    clauses = part.clauses()
    clauses += [[tie] for tie in part.ties if tie.optional and any(p.things.counted for p in tie.to.parts())]
    alone = len(clauses) + len(part.tests) == 1
    return [
        *(f"whose {test(one)}" for one in part.tests),
        *(clause(ties, subjects, last=alone or (ties is clauses[-1] and len(ties) == 1)) for ties in clauses),
    ]


def _subject(part: Part, subjects: Subjects) -> str:
    things = part.things
    text = subjects.get(part.place)
    if text is None and things.ref:
        top = f"top {things.ref.top} " if things.ref.top else ""
        top += f"{things.ref.subset} " if things.ref.subset else ""
        text = f"{things.match} of the {top}{plural(noun(part.label))} in {things.ref.artifact}"
    text = text or named(things.names, things.match, part.label)
    text += " (only that entry)" * (things.narrower is False)
    return text + " or a narrower term" * bool(things.narrower) + " or a longer name" * things.longer_names


def _exceptions(part: Part) -> str:
    ref = part.things.except_ref
    left = [*part.things.except_names, *([f"those in {ref.artifact}"] if ref else [])]
    return f"except {listed(left)}" if left else ""


def _tie(tie: Tie, subjects: Subjects, *, last: bool) -> str:
    to, word, number, denied = tie.to, noun(tie.to.label), _number(tie), tie.at_most == 0
    if to.named:
        subject = _subject(to, subjects)
        text = f"{number} of {subject.removeprefix('any of ')}" if number else subject
    elif number:
        text = f"{number} {word if number.endswith(' 1') else plural(word)}"
    else:
        text = word if denied and not (to.ties or to.tests) else plural(word)
    many = not to.named and text != word and not number.endswith(" 1")
    many |= to.named and not number and to.things.match == "all" and (len(to.things.names) > 1 or bool(to.things.ref))
    steps = [step.reverse() for step in tie.steps]
    inverted = [step.direction == "forward" and not verbs.backward(step.edge) for step in steps]
    if denied and not to.named and not number:
        # "Ports that no ship visits", but "ships that do not visit any port".
        text, denied = (f"no {text}", False) if all(inverted) else (f"any {text}", True)
    conditions = _conditions(to, subjects)
    text = " ".join([text, " and ".join(conditions)]).strip() + (f" {_exceptions(to)}" if _exceptions(to) else "")
    tail = f", where the link’s {' and '.join(map(test, tie.tests))}" if tie.tests else ""
    below = all(is_hierarchy(step.edge) and step.direction == "forward" for step in tie.steps)
    tail += ", directly or in several steps" if tie.transitive else ", one level down" * below
    # Where the verb comes last, it must not seem to belong to the conditions before it.
    if conditions and (not last or tail or len(conditions) > 1 or any(inverted)):
        text = f"({text})"
    frames = list(dict.fromkeys(frame(step, negated=denied, many=many) for step in steps))
    joint = " and " if tie.at_most == 0 else " or "
    if all(not after for _, after in frames):
        return f"{joint.join(before for before, _ in frames)} {text}{tail}"
    return joint.join(f"{before} {text}{after}" for before, after in frames) + tail


def _number(tie: Tie) -> str:
    if tie.optional:
        return "any number" if tie.to.named else "zero or more"
    if tie.at_most is None:
        return f"at least {tie.at_least:,}" if tie.at_least > 1 else ""
    if tie.at_most == tie.at_least:
        return f"exactly {tie.at_most:,}" if tie.at_most else ""
    return f"{tie.at_least:,} to {tie.at_most:,}" if tie.at_least else f"at most {tie.at_most:,}"


def frame(step: Step, *, negated: bool, many: bool) -> tuple[str, str]:
    """The words before and after a step's origin that describe its ends. A schema words its edges for one node."""
    edge, no = step.edge, "not " * negated
    forward, backward = verbs.forward(edge), verbs.backward(edge)
    after = ", or the reverse" if step.direction == "either" and not is_mutual(edge) else ""
    if step.direction == "forward" and not backward:
        how, verb, rest = verbs.verb_of(forward)
        if verb == "is":
            verb = f"{'are' if many else 'is'} {no}"
        elif negated:
            verb = f"{'do' if many else 'does'} not {how}{_base(verb)}"
        else:
            verb = how + (_base(verb) if many else verb)
        return "that", f" {verb.strip()} {rest}".rstrip()
    how, verb, rest = verbs.verb_of(backward if backward and step.direction == "forward" else forward)
    if verb == "is" and rest == f"the {noun(step.end)} of":
        text = f"{no}of"
    elif verb == "is":
        text = f"that are {no}{rest}" if rest.partition(" ")[0] in ("a", "an", "the", "") else no + rest
    elif verb == "has":
        text = f"{'without' if negated else 'with'} {rest}"
    else:
        text = f"that {'do not ' * negated}{how}{_base(verb)} {rest}"
    return text.strip(), after


def _base(verb: str) -> str:
    if verb == "has":
        return "have"
    return re.sub(r"(?:(?<=ss)|(?<=[cs]h)|(?<=[xo]))es$|(?<!s)s$", "", re.sub(r"ies$", "y", verb))
