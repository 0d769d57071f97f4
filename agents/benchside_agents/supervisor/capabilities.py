"""Small talk and "what can you do?", answered from what is really there."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import Literal

from benchside import Agent, Context, Offer, escape
from benchside.platform.protocol.cards import SuggestionsCard
from benchside.platform.store.log import Writer
from benchside.reader import grammar, words
from benchside_agents.supervisor import background
from benchside_agents.supervisor.faults import as_problem
from benchside_agents.supervisor.roster import Roster
from benchside_agents.supervisor.turn import Turn

_MOST_SUGGESTIONS = 10


@dataclass
class Entry:
    agent: Agent
    offers: list[Offer]
    trouble: str | None


def classify(text: str) -> Literal["thanks", "about"] | None:
    """Filler alone proves nothing: "show that" is a follow-up, and "what is WAS?" is about a gene."""
    typed = [word for word in words.split(text[:200]) if word.text not in "!-–—"]
    said = {word.folded for word in typed}
    symbol = not text.isupper() and any(len(word.text) > 1 and word.text.isupper() for word in typed)
    if len(text) > 200 or symbol:
        return None
    asks = "?" in text or said & {"which", "show", "list", "give", "find", "can", "could"}
    if said & grammar.THANKS and said <= grammar.FILLER | grammar.THANKS | grammar.WARMTH | {"help"} and not asks:
        return "thanks"
    if not said <= grammar.FILLER | grammar.ABOUT | grammar.THANKS or said & {"that", "good", "great"}:
        return None
    return "about" if not said or said & {*grammar.ABOUT, "hi", "hello", "you", "i", "there"} else None


def answer(turn: Turn, on: str | None, *, about: bool) -> None:
    entries = background.watched(lambda: catalogue(turn, on), turn.check) if about else []
    with turn.writing() as writer:
        turn.reply(writer, "answered", describe(turn, entries) if about else "I am here when you need me.")
        suggest(turn, writer, entries)


def catalogue(turn: Turn, on: str | None = None) -> list[Entry]:
    return gather(turn.desk.roster, lambda agent: turn.context(agent, on))


def gather(roster: Roster, context: Callable[[str], Context]) -> list[Entry]:
    entries = []
    for agent in roster:
        try:
            trouble = roster.trouble(agent.name)
            offers = [] if trouble else roster.offers(agent, context(agent.name))
        except Exception as error:
            offers, trouble = [], str(as_problem(error, "It"))
        entries.append(Entry(agent, offers, trouble))
    return entries


def describe(turn: Turn, entries: list[Entry]) -> str:
    parts = ["Here is what I can work with."]
    for entry in entries:
        lines = [f"- **{escape(offer.name)}**: {escape(offer.description)}" for offer in entry.offers]
        if entry.trouble:
            lines = [f"- Not available now. {escape(entry.trouble)}"]
        if lines:
            parts.append(f"**{escape(entry.agent.name)}**: {escape(entry.agent.description)}\n\n" + "\n".join(lines))
    if flows := turn.config.workflows:
        lines = [f"- **{escape(name)}**: {escape(flow.description)}" for name, flow in flows.items()]
        parts.append("**Workflows**, started with “run” and their name\n\n" + "\n".join(lines))
    if not turn.desk.models:
        parts.append(
            "No language model is connected, so I answer plain questions and ask when I am unsure. With a model I "
            "can also read freer wording, write queries and summarise."
        )
    return "\n\n".join(parts)


def suggest(turn: Turn, writer: Writer, entries: list[Entry], most: int = _MOST_SUGGESTIONS) -> None:
    """Questions to try, taken in turns so that every agent and source has one."""

    def in_turns(lists: list[list[str]]) -> list[str]:
        return list(filter(None, chain.from_iterable(zip_longest(*lists))))

    questions = in_turns([in_turns([list(offer.examples) for offer in entry.offers]) for entry in entries])
    if questions:
        writer.show(SuggestionsCard(id=turn.key("suggestions"), questions=questions[:most]))
