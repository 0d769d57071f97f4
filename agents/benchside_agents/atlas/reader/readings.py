"""Tries the likeliest meanings of a question's words in one atlas, and keeps those that make a call."""

import heapq
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from benchside import Problem
from benchside.reader.pieces import Piece
from benchside.tables import Atlas
from benchside_agents.atlas.query import checking
from benchside_agents.atlas.reader import tagging
from benchside_agents.atlas.reader.lexicon import PART, SYNONYM, Lexicon, Meaning
from benchside_agents.atlas.reader.question import Call
from benchside_agents.atlas.reader.rules import claims
from benchside_agents.atlas.reader.sentence import DATA, Sentence, Unreadable, Unsupported
from benchside_agents.atlas.request import Variable

MOST_TRIED = 160
# Readings whose scores are closer than this are a question for the user.
MARGIN = 0.045
_ANALYSES = {
    "survival": "Kaplan-Meier estimate of {time}",
    "follow_up": "Median follow-up ({time})",
    "cox": "Cox model of {time} on {covariates}",
    "crosstab": "{rows} against {columns}",
    "compare": "Comparison of {value}",
    "correlate": "Correlation of {x} with {y}",
    "distribution": "Distribution of {value}",
}

Choice = tuple[tuple[int, int, Meaning], ...]
Read = Callable[[Sentence, Atlas], list[Call]]


@dataclass
class Reading:
    atlas: str
    tool: str
    arguments: dict[str, Any]
    says: str
    unread: frozenset[int]
    """By the clause's words."""
    score: float
    doubt: str
    notes: list[str]
    yields: list[str]
    meanings: Choice
    refused: bool
    """The tool will say why it cannot be done."""

    def has(self, *kinds: str) -> bool:
        return any(meaning.kind in kinds for _, _, meaning in self.meanings)

    @property
    def exact(self) -> bool:
        """Every column and value is called what the data call it, and a tool does what is asked."""
        named = [m for _, _, m in self.meanings if m.kind in DATA]
        return self.tool != "lacking" and all(m.score > SYNONYM for m in named)

    @property
    def stretched(self) -> bool:
        """It takes "patients" for rows that are called something else."""
        return any(meaning.which == "person" and meaning.score <= PART for _, _, meaning in self.meanings)

    @property
    def data(self) -> list[int]:
        """The pieces at which it names a column or value."""
        return [start for start, _, meaning in self.meanings if meaning.kind in DATA]


def of(
    pieces: Sequence[Piece],
    lexicon: Lexicon,
    read: Read,
    given: tagging.Spans,
    names: Mapping[str, Meaning],
    near: Callable[[str], list[Meaning]] | None,
) -> tuple[list[Reading], list[tagging.Place]]:
    """`near` gives the columns that may be meant by words that name none."""
    pieces, mended = tagging.respell(pieces, lexicon)
    places = tagging.tag(pieces, lexicon, given, names)
    found = _tried(pieces, lexicon, read, places, mended)
    strange = [at for at, (_, _, meanings) in enumerate(places) if [m.kind for m in meanings] == ["unknown"]]
    if near and strange and strange[-1] - strange[0] < 3 and all(reading.unread for reading in found):
        start, stop = places[strange[0]][0], places[strange[-1]][1]
        if len(strange) == stop - start and (guesses := near(" ".join(piece.text for piece in pieces[start:stop]))):
            guessed = [*places[: strange[0]], (start, stop, guesses), *places[strange[-1] + 1 :]]
            found += _tried(pieces, lexicon, read, guessed, mended)
    return found, places


def _tried(
    pieces: Sequence[Piece], lexicon: Lexicon, read: Read, places: Sequence[tagging.Place], mended: Mapping[int, str]
) -> list[Reading]:
    found: list[Reading] = []
    unknown = sum(all(m.kind in ("unknown", "elsewhere") for m in meanings) for _, _, meanings in places)
    best: float | None = None
    for tried, (score, chosen) in enumerate(_choices(places) if unknown * 2 < len(places) else ()):
        if tried >= (MOST_TRIED if unknown < 2 else MOST_TRIED // 8) or (best is not None and score < best - MARGIN):
            break
        s = Sentence.of(lexicon.family, pieces, chosen)
        try:
            calls = read(s, lexicon.atlas)
            s.untrue = [token for call in calls for token in claims.untrue(s, call.tool, call.arguments)]
        except Unreadable:
            continue
        except Unsupported as lacking:
            s.drop(*(token for token in s.tokens if token.kind != "unknown"))
            s.doubt = ""
            calls = [Call("lacking", {"analysis": str(lacking)}, says="An analysis that no tool here does")]
        if any(token.kind in ("not", "except") for token in s.unread()):
            # Without its negation, it would be the opposite of what was asked.
            continue
        # Of two readings, the one that needs fewer tables of findings is the likelier.
        tables = {
            table.name for _, _, m in chosen if (table := m.table or (m.field and m.field.table)) and table.coverage
        }
        score -= 2 * MARGIN * max(len(tables) - 1, 0)
        made = [_reading(s, lexicon.atlas, call, chosen, score, [*mended.values()]) for call in calls]
        if best is None and any(not (each.unread or each.refused) for each in made):
            best = score
        found += [each for each in made if not (each.refused and tried)]
    return found


def _reading(s: Sentence, atlas: Atlas, call: Call, chosen: Choice, score: float, notes: list[str]) -> Reading:
    refused = False
    try:
        said = call.says or says(atlas, call.tool, call.arguments)
    except Problem:
        said, refused = f"“{' '.join(s.said)}” in {atlas.name}", True
    unread = frozenset(piece.word for token in s.unread() for piece in token.pieces)
    arguments = {key: plain(part) for key, part in call.arguments.items() if part}
    notes = [*notes, *s.notes]
    return Reading(
        atlas.name, call.tool, arguments, said, unread, score, s.doubt, notes, _yields(s, call), chosen, refused
    )


def plain(part: Any) -> Any:
    if isinstance(part, list):
        return [plain(each) for each in part]
    return part.model_dump(exclude_defaults=True) if isinstance(part, BaseModel) else part


def _yields(s: Sentence, call: Call) -> list[str]:
    if call.unit is None or call.tool not in ("summarise", "list_rows"):
        return []
    grouped = [(each.table, each.column) for each in call.arguments.get("by") or ()]
    named = [f.column.entity for f in s.family.fields if f.column.entity and (f.table.name, f.name) in grouped]
    return named[:1] + ([call.unit.row.capitalize()] if call.unit.key else [])


def _choices(places: Sequence[tagging.Place]) -> Iterator[tuple[float, Choice]]:
    """One meaning for each place, the best in sum first."""

    def score(picks: tuple[int, ...]) -> float:
        return sum(
            meanings[pick].score * (stop - start) for (start, stop, meanings), pick in zip(places, picks, strict=True)
        )

    first = (0,) * len(places)
    waiting, seen = [(-score(first), first)], {first}
    while waiting:
        worse, picks = heapq.heappop(waiting)
        yield (
            -worse,
            tuple((start, stop, meanings[pick]) for (start, stop, meanings), pick in zip(places, picks, strict=True)),
        )
        for at, pick in enumerate(picks):
            other = (*picks[:at], pick + 1, *picks[at + 1 :])
            if pick + 1 < len(places[at][2]) and other not in seen:
                seen.add(other)
                heapq.heappush(waiting, (-score(other), other))


def says(atlas: Atlas, tool: str, arguments: dict[str, Any]) -> str:
    """The call in words. The agent's own checks do the saying, so one that does not fit raises a Problem."""
    if tool == "summarise":
        return checking.summary(atlas, **arguments).says()
    if tool == "list_rows":
        return checking.listing(atlas, **arguments).says()
    selected = checking.selection(atlas, arguments["of"])
    said = {
        key: " and ".join(
            checking.variable(selected, each).says() for each in (part if isinstance(part, list) else [part])
        )
        for key, part in arguments.items()
        if isinstance(part, Variable) or key == "covariates"
    }
    said.setdefault("time", "survival")
    test = arguments.get("test") or arguments.get("method") or "auto"
    text = _ANALYSES[tool].format(**said) + (f" by {said['by']}" if "by" in said else "")
    if event := arguments.get("event"):
        text += f" with {event.column} = {' or '.join(map(str, event.values))} as the event"
    text += f" at {', '.join(f'{moment:g}' for moment in arguments['at'])}" if arguments.get("at") else ""
    return f"{text[0].upper()}{text[1:]}{'' if test == 'auto' else f' ({test})'}, for {selected.says()}"
