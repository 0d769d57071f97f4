"""Says a traversal as a noun phrase: "Genes associated with Marfan syndrome"."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from benchside_agents.kg.graph import Step, is_mutual, listed, noun, plural
from benchside_agents.kg.plan import Start


@dataclass(frozen=True)
class Condition:
    """What one start demands of a result."""

    start: Start
    subject: str
    steps: Sequence[Step]

    def says(self) -> str:
        text = self.subject
        text += " or a narrower term" if self.start.narrower else ""
        text += " or a longer name" if self.start.longer_names else ""
        if not self.steps:
            return f"among {text.removeprefix('any of ') if self.start.ref else text}"
        for step in self.steps[:-1]:
            text = f"{plural(noun(step.end))} {_reached(step, text)}"
        text = _reached(self.steps[-1], text)
        if self.start.match == "all" and len(self.steps) > 1:
            text += f", not always through the same {noun(self.steps[0].end)}"
        return text


def phrase(label: str, conditions: Sequence[Condition], *, others: bool = False, count: bool = False) -> str:
    linked = " and ".join(each.says() for each in conditions if each.steps)
    text = f"{'number of ' if count else ''}{'other ' if others else ''}{plural(noun(label))} {linked}".strip()
    text = ", ".join([text, *(each.says() for each in conditions if not each.steps)])
    return text[0].upper() + text[1:]


def named(names: Sequence[str], match: str, label: str | None = None) -> str:
    """With a label, also their type, unless a lone name says it."""
    word = noun(label) if label else ""
    if len(names) == 1:
        return names[0] if not word or names[0].lower().endswith(f" {word}") else f"the {word} {names[0]}"
    kind = f"the {plural(word)} " if word else ""
    if match == "all":
        return f"{'both' if len(names) == 2 else 'all of'} {kind}{listed(names)}"
    return kind + listed(names, "or")


def _reached(step: Step, origin: str) -> str:
    """What is true of the nodes at a step's end. A schema words its edges for one node: "treats", "is seen in"."""
    edge = step.edge
    forward = edge.forward[0] if edge.forward else f"has the link “{noun(edge.type)}” to"
    if step.direction == "forward" and not edge.backward:
        return f"that {origin} {forward}"
    verb, _, rest = (edge.backward[0] if step.direction == "forward" else forward).partition(" ")
    if verb == "is" and rest == f"the {noun(step.end)} of":
        words = ["of"]
    elif verb == "is":
        words = ["that are", rest] if rest.partition(" ")[0] in ("a", "an", "the", "") else [rest]
    elif verb == "has":
        words = ["with", rest]
    else:
        words = ["that", re.sub(r"(?:(?<=ss)|(?<=[cs]h)|(?<=[xo]))es$|(?<!s)s$", "", re.sub(r"ies$", "y", verb)), rest]
    either = step.direction == "either" and not is_mutual(edge)
    return " ".join(filter(None, [*words, origin])) + (", or the reverse" if either else "")
