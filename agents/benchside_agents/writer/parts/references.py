"""Numbers the data sources and papers that a document cites, in the order in which it cites them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import quote

from benchside import ArtifactCard, EntityColumn, Source
from benchside_agents.writer.document import Line, Paragraph, Span, sentence, shortened

_DOI = re.compile(r"10\.\d{4,9}/\S+")
_MOST_AUTHORS = 6


@dataclass
class References:
    _entries: dict[str, tuple[int, Line]] = field(default_factory=dict)

    def source(self, source: Source) -> str:
        name = f"{source.name}, version {source.version}" if source.version else source.name
        parts = [name, source.credit, f"Licence: {source.licence}" if source.licence else ""]
        text = " ".join(sentence(part) for part in parts if part)
        return self._cite(text, [Span(text)])

    def paper(self, entity: EntityColumn, row: Mapping[str, object]) -> str:
        def value(column: str | None) -> str:
            return "" if column is None or row.get(column) is None else str(row[column]).strip()

        key, title = value(entity.id_column), value(entity.name_column)
        if not (key or title):
            return ""
        # In a table of pairs of papers, nothing says whose the other columns are.
        authors, year, venue, given = (
            value(column) if entity.name_column == "title" else "" for column in ("authors", "year", "venue", "doi")
        )
        doi = _DOI.search(given or key)
        parts = [_first(authors), title or key, ", ".join(filter(None, [venue, year]))]
        spans = [Span(" ".join(sentence(part) for part in parts if part) + (" " if doi else ""))]
        if doi:
            spans.append(Span(f"doi:{doi[0]}", link=f"https://doi.org/{quote(doi[0])}"))
        return self._cite(doi[0].lower() if doi else f"{entity.namespace} {key or title}", spans)

    def _cite(self, key: str, line: Line) -> str:
        number, _ = self._entries.setdefault(key, (len(self._entries) + 1, line))
        return f"[{number}]"

    def paragraphs(self) -> list[Paragraph]:
        return [Paragraph([Span(f"[{number}] "), *line], "note") for number, line in self._entries.values()]


def papers(card: ArtifactCard) -> list[EntityColumn]:
    return [entity for entity in card.entities if entity.type.casefold() == "paper"]


def _first(authors: str) -> str:
    names = authors.split("; ")
    return shortened("; ".join(names[:_MOST_AUTHORS]), 300) + " et al." * (len(names) > _MOST_AUTHORS)
