"""Folds the events of one or more turns into what a reader of the chat would see."""

from dataclasses import dataclass, field
from typing import Any, TypeVar, overload

from pydantic import TypeAdapter

from benchside.platform.protocol.cards import USER, ArtifactCard, Card, ProblemCard, QuestionCard
from benchside.platform.protocol.events import Ending, Event

_CARD: TypeAdapter[Card] = TypeAdapter(Card)
_Kind = TypeVar("_Kind")


@dataclass
class Outcome:
    items: dict[str, str | Card] = field(default_factory=dict)
    """The agents' messages (Markdown) and cards, by id, in the order in which they first appeared."""
    endings: list[Ending] = field(default_factory=list)

    def add(self, event: Event) -> None:
        match event["type"]:
            case "TEXT_MESSAGE_CHUNK" if event["role"] == "assistant":
                self.items[event["messageId"]] = f"{self.items.get(event['messageId'], '')}{event['delta']}"
            case "ACTIVITY_SNAPSHOT" if event["content"].get("agent") != USER:
                self.items[event["messageId"]] = _CARD.validate_python(event["content"])
            case "RUN_FINISHED":
                self.endings.append(Ending.model_validate(event["result"]))

    @overload
    def cards(self, kind: type[_Kind]) -> list[_Kind]: ...
    @overload
    def cards(self, kind: str) -> list[Any]: ...
    def cards(self, kind: type[_Kind] | str) -> list[Any]:
        """The cards of one class, or of one kind as the protocol names it."""
        if isinstance(kind, str):
            return [item for item in self.items.values() if not isinstance(item, str) and item.card == kind]
        return [item for item in self.items.values() if isinstance(item, kind)]

    @property
    def artifacts(self) -> list[ArtifactCard]:
        return self.cards(ArtifactCard)

    @property
    def text(self) -> str:
        """All the words: readings, messages, plans to approve, questions and problems."""
        return "\n\n".join(filter(None, map(describe, self.items.values())))


def describe(item: str | Card) -> str:
    """An item as plain text; empty for a card that has no words of its own."""
    if isinstance(item, str):
        return item.strip()
    if isinstance(item, ProblemCard):
        return item.message
    if isinstance(item, QuestionCard) and item.closed:
        return "" if item.chosen is None else f"Chosen: {item.options[item.chosen].label}"
    if isinstance(item, QuestionCard):
        return "\n".join([item.text, *(f"{n}. {option.label}" for n, option in enumerate(item.options, 1))])
    if item.card == "reading":
        return " ".join([f"Read as: {item.says.rstrip('.')}.", *item.notes])
    if item.card == "suggestions":
        return "\n".join(["Try:", *(f"- {question}" for question in item.questions)])
    if item.card == "approval" and item.state != "pending":
        return f"{item.state.capitalize()}: {item.summary}"
    if item.card == "approval":
        details = [f"- {name}: {value}" for name, value in item.details.items()]
        closing = "Say yes to go ahead, or no."
        return "\n".join([item.summary, *details, *(f"- Then: {task}" for task in item.then), closing])
    return ""
