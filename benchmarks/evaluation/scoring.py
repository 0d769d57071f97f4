"""Decides whether an answer is right, wrong, or a question back."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from benchside.platform.protocol.cards import ArtifactCard
from benchside.platform.protocol.outcome import Outcome

Verdict = Literal["right", "asked", "failed", "wrong"]
Kind = Literal["names", "winner", "number", "numbers", "yes_no", "unanswerable"]

_NUMBER = re.compile(r"(?<![\w.])[-−]?\d[\d,]*(?:\.\d+)?(?:e[-+]?\d+)?(?![\w])")
# A longer table is a list of rows, in which any small number would turn up by chance.
_RESULT_ROWS = 30
_TOLERANCE = 2e-3


@dataclass(frozen=True)
class Question:
    id: str
    on: str
    text: str
    kind: Kind
    answer: Any
    any_of: bool = False


def judge(question: Question, outcome: Outcome) -> Verdict:
    status = outcome.endings[-1].status
    tables = [card for card in outcome.artifacts if card.kind in ("table", "subgraph")]
    if question.kind == "unanswerable":
        return "wrong" if status == "answered" and any(table.total for table in tables) else "right"
    if status != "answered":
        return "asked" if status == "needs_input" else "failed"
    said = " ".join(item for item in outcome.items.values() if isinstance(item, str))
    # A model may look things up on the way, and so does a plan of several steps. Their last table is the answer.
    roundabout = outcome.endings[-1].usage.model_calls or outcome.cards("plan")
    table = tables[-1 if roundabout else 0] if tables else None
    return "right" if _agrees(question, said, table) else "wrong"


def _agrees(question: Question, said: str, table: ArtifactCard | None) -> bool:
    match question.kind:
        case "names":
            wanted = {str(name).casefold() for name in question.answer}
            if not wanted or table is None or not table.total:
                return not wanted and not (table and table.total)
            return any(column == wanted or (question.any_of and column <= wanted) for column in _columns(table))
        case "winner":
            # The key names one of the tied winners, so every row must tie with it.
            if table is None or not any(question.answer.casefold() in column for column in _columns(table)):
                return False
            return table.total == 1 or (table.ranking is not None and len({row[-1] for row in table.rows}) == 1)
        case "yes_no":
            if word := re.match(r"\W*(yes|no)\b", said, re.IGNORECASE):
                return bool(question.answer) == (word[1].lower() == "yes")
            return any(bool(number) == bool(question.answer) for number in _headline(said))
        case "number" if float(question.answer).is_integer():
            alone = _cells(table) if table and table.total == 1 else []
            shares = _numbers(" ".join(re.findall(r"([\d.]+)%", said)[:1]))
            return question.answer in [*_headline(said), *shares, *([] if "**" in said else alone)]
    found = [*_numbers(said), *(_cells(table) if table and table.total <= _RESULT_ROWS else [])]
    expected = question.answer if question.kind == "numbers" else [question.answer]
    return all(any(math.isclose(number, wanted, rel_tol=_TOLERANCE) for number in found) for wanted in expected)


def _columns(table: ArtifactCard) -> Iterator[set[str]]:
    return ({str(cell).casefold() for cell in column} for column in zip(*table.rows, strict=True))


def _cells(table: ArtifactCard) -> list[float]:
    return [cell for row in table.rows for cell in row if isinstance(cell, int | float)]


def _numbers(text: str) -> list[float]:
    return [float(number.replace(",", "").replace("−", "-")) for number in _NUMBER.findall(text.replace("\\", ""))]


def _headline(said: str) -> Sequence[float]:
    """The first number of each bold phrase or, with none, the first of the text."""
    bold = [numbers[0] for phrase in re.findall(r"\*\*(.+?)\*\*", said) if (numbers := _numbers(phrase))]
    return bold or _numbers(said)[:1]
