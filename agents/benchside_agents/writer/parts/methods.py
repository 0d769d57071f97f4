"""Writes a methods paragraph and its appendix from provenance alone."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from itertools import groupby
from typing import Any

from benchside import ArtifactCard, Exchange, Query, Source
from benchside_agents.writer.document import Block, Heading, Listing, Paragraph, counted, joined, sentence
from benchside_agents.writer.material import USER, inputs
from benchside_agents.writer.parts.references import References

_LANGUAGES = {"cypher": "Cypher", "sql": "SQL", "python": "Python"}
_LISTED_VALUES = 200


@dataclass
class Statement:
    """A query, a script or a run's parameters, and the results that came from it."""

    number: int
    query: Query
    answer: Exchange
    cards: list[ArtifactCard]

    @property
    def name(self) -> str:
        return f"Q{self.number}"


class Methods:
    def __init__(self, lineage: Sequence[Exchange], references: References) -> None:
        self._lineage, self._references = lineage, references
        self.statements: list[Statement] = []
        self._of: dict[str, Statement] = {}
        for answer in lineage:
            for card in answer.artifacts:
                if card.query:
                    self._note(answer, card, card.query)

    def _note(self, answer: Exchange, card: ArtifactCard, query: Query) -> None:
        def same(other: Query) -> bool:
            return (other.text, other.database, parameters(other)) == (query.text, query.database, parameters(query))

        statement = next((each for each in self.statements if same(each.query)), None)
        if statement is None:
            self.statements.append(statement := Statement(len(self.statements) + 1, query, answer, []))
        statement.cards.append(card)
        self._of[card.label] = statement

    def sources(self) -> list[Source]:
        found = (card.source for answer in self._lineage for card in answer.artifacts if card.source)
        return list({source.model_dump_json(): source for source in found}.values())

    def data(self) -> str:
        named = [
            f"{each.name}{f' (version {each.version})' if each.version else ''} {self._references.source(each)}"
            for each in self.sources()
        ]
        given = [card for answer in self._lineage if answer.agent == USER for card in answer.artifacts]
        named += [
            f"the user’s {f'file {card.file_name}' if card.file_name else 'list'} ({card.label})" for card in given
        ]
        return f"Data came from {joined(named)}." if named else ""

    def paragraph(self) -> str:
        steps = [step for answer in self._lineage if answer.agent != USER for step in self._steps(answer)]
        sentences = [self.data()]
        # Queries of one source that follow each other share a sentence.
        for opening, group in groupby(dict.fromkeys(steps), key=lambda step: step[0]):
            endings = [ending for _, ending in group]
            sentences += [f"{opening} {joined(endings)}."] if opening else endings
        last = len(self.statements)
        where = f"; the appendix has the exact queries and parameters (Q1{f' to Q{last}' * (last > 1)})" * bool(last)
        return " ".join(filter(None, [*sentences, f"The work was done in Benchside {version('benchside')}{where}."]))

    def _steps(self, answer: Exchange) -> Iterator[tuple[str, str]]:
        """A sentence's opening, which others may share, and its rest."""
        described = {card.method: card for card in reversed(answer.artifacts) if card.method}
        for method, card in reversed(described.items()):
            statement = self._of.get(card.label)
            first, stop, rest = sentence(method).partition(". ")
            yield "", f"{first.rstrip('.')} ({statement.name}){stop or '.'}{rest}" if statement else sentence(method)
        if described or not answer.artifacts:
            return
        card = next((card for card in answer.artifacts if card.query), answer.artifacts[0])
        task, size = f"“{answer.reading.rstrip('.')}”", "" if card.kind == "file" else counted(card.total, "row")
        if card.query is None:
            yield "", f"The step {task} gave {card.label}{f' ({size})' if size else ''}."
            return
        names = ", ".join(dict.fromkeys(self._of[each.label].name for each in answer.artifacts if each.query))
        language = card.query.language
        if language == "python":
            read = joined([ref.artifact for ref in inputs(card).values()])
            made = joined([f"{each.label} ({each.title})" for each in answer.artifacts])
            yield "", f"A Python script ({names}) made {made}{f' from {read}' if read else ''}."
        else:
            how = f" in {_LANGUAGES[language.lower()]}" if language.lower() in _LANGUAGES else ""
            opening = f"{card.source.name if card.source else f'The {answer.agent} agent'} was queried{how}"
            yield opening, f"for {task} ({names}; {size})"

    def appendix(self) -> list[Block]:
        blocks: list[Block] = [Heading("Appendix: queries and parameters")] if self.statements else []
        for each in self.statements:
            query, source = each.query, each.cards[0].source
            about = [f"Used for {joined([card.label for card in each.cards])}."]
            if source:
                about.append(sentence(f"Source: {', version '.join(filter(None, [source.name, source.version]))}"))
            blocks += [
                Heading(f"{each.name}. {each.cards[0].title}", 2),
                Paragraph.of(" ".join([*about, *map(sentence, each.answer.notes)]), "note"),
                Listing(query.text, query.language),
            ]
            if given := parameters(query):
                blocks.append(Listing("\n".join(f"{name} = {_value(value)}" for name, value in given.items())))
        return blocks


def parameters(query: Query) -> dict[str, Any]:
    """Without those that only say how a script's results were collected."""
    hidden = ("prelude", "output") if query.language == "python" else ()
    return {name: value for name, value in query.parameters.items() if name not in hidden}


def _value(value: object) -> str:
    if isinstance(value, list) and len(value) > _LISTED_VALUES:
        return f"{_value(value[:_LISTED_VALUES])} and {len(value) - _LISTED_VALUES:,} more, which an export lists"
    return json.dumps(value, ensure_ascii=False)
