"""Shows a thread in a terminal. Text from data reaches it as text: never as escape codes or as markup."""

import json
import re
from dataclasses import dataclass, field

from rich import box
from rich.console import Console
from rich.markdown import Markdown
from rich.table import Table
from rich.text import Text

from benchside.client import forms
from benchside.platform.protocol.cards import ArtifactCard, Card, Cell, PlanCard, ProgressCard, QuestionCard, RunCard
from benchside.platform.protocol.events import Event
from benchside.platform.protocol.frames import Delta, Logged
from benchside.platform.protocol.outcome import Outcome, describe

SHOWN_ROWS = 20
_NARROWEST_COLUMN = 12
_CELL_CHARACTERS = 200
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_STYLES = {"problem": "red", "approval": "yellow", "question": "yellow", "reading": "cyan"}


def harmless(text: str) -> str:
    """Control characters, and those that reverse the direction of text, are spelt out."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


@dataclass
class _Message:
    logged: str = ""
    covered: int = 0
    deltas: dict[int, str] = field(default_factory=dict)
    printed: str = ""

    @property
    def text(self) -> str:
        text, index = self.logged, self.covered
        while index in self.deltas:
            text, index = text + self.deltas[index], index + 1
        return text


class Screen:
    def __init__(self, console: Console | None = None) -> None:
        self.console = console or Console(markup=False, emoji=False, highlight=False)
        self._messages: dict[str, _Message] = {}
        self._cards: dict[str, str] = {}
        self._open_line: str | None = None

    def say(self, text: str, style: str = "", *, verbatim: bool = False) -> None:
        """On a terminal, lines break between words, unless the text is for copying."""
        self.end_line()
        self.console.print(Text(harmless(text), style), soft_wrap=verbatim or not self.console.is_terminal)

    def prompt(self) -> None:
        if self._open_line != "prompt":
            self.end_line()
            self.console.print(Text("\n> ", "bold"), end="")
            self._open_line = "prompt"

    def entered(self) -> None:
        """The terminal has echoed the user's own end of line."""
        self._open_line = None

    def end_line(self) -> None:
        if self._open_line:
            self.console.print()
            self._open_line = None

    def show(self, update: Logged | Delta) -> None:
        event = update.event
        if event["type"] == "TEXT_MESSAGE_CHUNK" and event.get("role") == "user":
            self.say(f"\n> {event['delta']}", "bold")
        elif event["type"] == "TEXT_MESSAGE_CHUNK":
            self._text(event, update.index if isinstance(update, Delta) else None)
        elif event["type"] == "ACTIVITY_SNAPSHOT":
            outcome = Outcome()
            outcome.add(event)
            if not isinstance(card := outcome.items.get(event["messageId"], ""), str):
                self._card(card)
        elif event["type"] == "RUN_FINISHED" and event["result"]["status"] == "cancelled":
            self.say("The turn was cancelled.", "dim")

    def _text(self, event: Event, index: int | None) -> None:
        key = event["messageId"]
        message = self._messages.setdefault(key, _Message())
        if index is None:
            message.logged += event["delta"]
            message.covered = (event.get("metadata") or {}).get("deltas", message.covered)
        else:
            message.deltas[index] = event["delta"]
        text = message.text
        if message.printed.startswith(text):
            return
        if index is None and not message.printed and not message.covered:
            self.end_line()
            self.console.print(Markdown(harmless(text), hyperlinks=False))
        else:
            # Markdown cannot be laid out until it is whole, so streamed text is printed as it is written.
            continues = text.startswith(message.printed)
            if self._open_line != key or not continues:
                self.end_line()
            fresh = text[len(message.printed) :] if continues else text
            self.console.print(Text(harmless(fresh)), end="", soft_wrap=True)
            self._open_line = key
        message.printed = text

    def _card(self, card: Card) -> None:
        words = _words(card)
        if not words or self._cards.get(card.id) == words:
            return
        self._cards[card.id] = words
        self.say(words, "bold" if isinstance(card, ArtifactCard) else _STYLES.get(card.card, "dim"))
        if isinstance(card, ArtifactCard):
            self._artifact(card)

    def _artifact(self, card: ArtifactCard) -> None:
        if card.kind == "file":
            self.say(f"{card.file_name}, {card.size or 0:,} bytes. Download it from the web page.", "dim")
        else:
            self._table(card)
        if card.source:
            self.say(f"Source: {card.source.name} {card.source.version}".strip(), "dim")
        if card.query:
            self.say(card.query.text, "dim", verbatim=True)
            if card.query.parameters:
                values = json.dumps(card.query.parameters, ensure_ascii=False)
                self.say(f"Parameters: {_shortened(values, 1000)}", "dim", verbatim=True)

    def _table(self, card: ArtifactCard) -> None:
        rows, columns = card.rows[:SHOWN_ROWS], card.columns[: max(1, self.console.width // _NARROWEST_COLUMN)]
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for position, name in enumerate(columns):
            numeric = all(not isinstance(row[position], str) for row in rows)
            table.add_column(Text(harmless(name)), justify="right" if numeric else "left", overflow="fold")
        for row in rows:
            table.add_row(*(Text(harmless(_cell(value))) for value in row[: len(columns)]))
        self.console.print(table)
        hidden = card.columns[len(columns) :]
        beyond = f" Columns not shown: {_shortened(', '.join(hidden), 300)}." if hidden else ""
        self.say(f"{len(rows):,} shown of {card.total:,} {'row' if card.total == 1 else 'rows'}.{beyond}", "dim")


def _words(card: Card) -> str:
    match card:
        case ArtifactCard():
            return f"{card.label}: {card.title}"
        case ProgressCard():
            return card.text
        case PlanCard():
            return "\n".join(["Plan:", *(f"{n}. {step.task} ({step.agent})" for n, step in enumerate(card.steps, 1))])
        case RunCard():
            done = sum(step.state == "done" for step in card.steps)
            steps = f", {done} of {len(card.steps)} steps done" if card.steps else ""
            return f"{card.title}: {card.state.lower().replace('_', ' ')}{steps}. {card.message}".strip()
        case QuestionCard() if card.options and not card.closed:
            if fields := forms.describe(card.options):
                return f"{describe(card)}\n{fields}\nIn `benchside chat`, answer with a form's number to fill it in."
            return f"{describe(card)}\nAnswer with a number, or ask again."
    return describe(card)


def _cell(value: Cell) -> str:
    return "" if value is None else f"{value:.6g}" if _is_fraction(value) else _shortened(str(value), _CELL_CHARACTERS)


def _is_fraction(value: Cell) -> bool:
    return isinstance(value, float) and not (value.is_integer() or abs(value) >= 1e5)


def _shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[:most]}…"
