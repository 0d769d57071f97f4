"""Decides which of a thread's answers a document is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from benchside import ArtifactCard, Context, Exchange, Problem, Ref
from benchside_agents.writer.document import joined, sentence

USER = "user"
_LABEL = re.compile(r"\ba\d{1,9}\b")


@dataclass
class Material:
    answers: list[Exchange]
    """Each with only the artifacts that are wanted."""
    lineage: list[Exchange]
    """Those, and the earlier ones that they were made from."""
    missing: list[Exchange]
    """Steps that gave nothing."""
    parts: dict[str, Ref]
    """By label: the tables of which only the top rows or a subset were asked for."""
    says: str
    whole_thread: bool

    @property
    def cards(self) -> list[ArtifactCard]:
        return [card for answer in self.answers for card in answer.artifacts]

    def ref(self, card: ArtifactCard) -> Ref:
        return self.parts.get(card.label) or Ref(artifact=card.label)


def gather(ctx: Context, results: Sequence[Ref], *, whole_thread: bool) -> Material:
    """The results that are named; or else those of this plan's other steps, if it has any; or else the thread's."""
    history = [each for each in ctx.history() if each.agent != ctx.agent]
    answered = [each for each in history if not each.problem]
    missing = [each for each in history if each.problem and each.current]
    parts: dict[str, Ref] = {}
    if results:
        wanted = _named(ctx, results, answered, parts)
        answers, says = _only(answered, wanted), joined(sorted(wanted, key=lambda label: int(label[1:])))
    elif any(each.current for each in history) and not whole_thread:
        answers, says = [each for each in answered if each.current], "the results of this request"
    else:
        answers, says = answered, "this thread"
        missing = [each for each in history if each.problem]
    if not any(each.agent != USER or results for each in answers):
        causes = " ".join(gap(each) for each in missing[-3:])
        raise Problem(f"There is no result to write about. {causes or 'Ask a question first.'}")
    return Material(answers, _lineage(answered, answers), missing, parts, says, says == "this thread")


def gap(step: Exchange) -> str:
    return f"The {step.agent} agent gave no result for “{step.reading.rstrip('.')}”. {sentence(step.problem)}"


def _named(ctx: Context, results: Sequence[Ref], answered: Sequence[Exchange], parts: dict[str, Ref]) -> set[str]:
    wanted = set()
    for ref in results:
        card = ctx.artifact(ref)
        answer = next((each for each in answered if any(own.id == card.id for own in each.artifacts)), None)
        if answer is None:
            raise Problem(f"{card.label} ({card.title}) is a document already. Name the results that it was made from.")
        wanted.add(card.label)
        if ref.top or ref.subset:
            parts[card.label] = ref.model_copy(update={"artifact": card.label})
        elif ref.artifact not in (card.label, card.id):  # A step's name means all that it gave.
            wanted.update(own.label for own in answer.artifacts)
    return wanted


def _only(answers: Sequence[Exchange], labels: set[str]) -> list[Exchange]:
    kept = (replace(each, artifacts=tuple(c for c in each.artifacts if c.label in labels)) for each in answers)
    return [each for each in kept if each.artifacts]


def _lineage(answered: Sequence[Exchange], answers: Sequence[Exchange]) -> list[Exchange]:
    """A reading names by label each result that it starts from. One too many does no harm."""
    labels = {card.label for each in answers for card in each.artifacts}
    known = 0
    while known < len(labels):
        known = len(labels)
        for each in _only(answered, labels):
            labels.update(_LABEL.findall(" ".join([each.reading, *each.notes])))
            for card in each.artifacts:
                labels.update(_LABEL.findall(card.title), (ref.artifact for ref in inputs(card).values()))
    return _only(answered, labels)


def inputs(card: ArtifactCard) -> dict[str, Ref]:
    """The tables that a result's Python read, by the names that it knew them by."""
    given = card.query.parameters.get("inputs") if card.query and card.query.language == "python" else None
    return {name: Ref.model_validate(ref) for name, ref in given.items()} if isinstance(given, dict) else {}
