"""Writes papers, with their authors, concepts, references and words, merging those that are there already."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from benchside import Context
from benchside_agents.literature.library import names
from benchside_agents.literature.library.paper import Paper

WORKSPACE = ""
"""The owner of the papers that everyone sees."""
_LABELS = {"doi": "DOI", "pmid": "PMID", "citation_count": "citation count"}


@dataclass(frozen=True)
class Outcome:
    kind: Literal["added", "merged", "unchanged", "skipped"]
    note: str = ""


@dataclass(eq=False)
class _Row:
    paper: Paper
    id: int | None = None
    changed: bool = False
    absorbed: bool = False


def lock(ctx: Context, owner: str) -> None:
    """One owner's papers have one writer until the transaction ends, or two imports could each add the same paper."""
    ctx.sql("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [f"literature:{owner}"])


def add(ctx: Context, owner: str, papers: Sequence[Paper]) -> list[Outcome]:
    """All or none. They are found by their words at once, and by their meaning after `vectors.fill`."""
    with ctx.transaction():
        lock(ctx, owner)
        stored = ctx.sql(
            """SELECT id, record FROM literature_papers WHERE owner = %s
               AND id IN (SELECT paper FROM literature_identifiers WHERE identifier = ANY(%s)) ORDER BY id""",
            [owner, [each for paper in papers for each in paper.identifiers]],
        )
        shelf = _Shelf([_Row(Paper.model_validate(row["record"]), row["id"]) for row in stored])
        outcomes = [shelf.place(paper) for paper in papers]
        ctx.sql("DELETE FROM literature_papers WHERE id = ANY(%s)", [[r.id for r in shelf.rows if r.absorbed and r.id]])
        if changed := [row for row in shelf.rows if row.changed and not row.absorbed]:
            _write(ctx, owner, changed)
    return outcomes


class _Shelf:
    def __init__(self, rows: list[_Row]) -> None:
        self.rows = rows
        self._named: dict[str, set[int]] = defaultdict(set)
        for number in range(len(rows)):
            self._index(number)

    def _index(self, number: int) -> None:
        for identifier in self.rows[number].paper.identifiers:
            self._named[identifier].add(number)

    def _find(self, paper: Paper, identifiers: set[str]) -> list[int]:
        found = sorted({number for identifier in identifiers for number in self._named[identifier]})
        return [number for number in found if not self.rows[number].absorbed and self.rows[number].paper.may_be(paper)]

    def _namesakes(self, paper: Paper) -> list[int]:
        """The one paper with this title, year and first author. Of several, only one that this record went into."""
        found = self._find(paper, paper.identifiers)
        holding = [number for number in found if (kept := self.rows[number].paper).merge(paper) == kept]
        return found if len(found) == 1 else holding[:1]

    def place(self, paper: Paper) -> Outcome:
        found = self._find(paper, paper.certain) or self._namesakes(paper)
        if not found:
            if not paper.title:
                return Outcome("skipped", "It has no title.")
            self.rows.append(_Row(paper, changed=True))
            self._index(len(self.rows) - 1)
            return Outcome("added")
        row = self.rows[found[0]]
        before, row.paper = row.paper, row.paper.merge(paper)
        # A record with a DOI and a PMID may show that two papers are one.
        for twin in (self.rows[number] for number in found[1:]):
            if row.paper.may_be(twin.paper):
                row.paper, twin.absorbed, row.changed = row.paper.merge(twin.paper), True, True
        self._index(found[0])
        shared = min(before.certain & paper.certain, default="").partition(":")[0]
        note = f"Same {_LABELS.get(shared, 'title, year and first author')} as an earlier record."
        if row.paper == before:
            return Outcome("unchanged", note)
        row.changed = True
        return Outcome("merged", note + _difference(before, row.paper))


def _difference(before: Paper, after: Paper) -> str:
    fields = [name for name in Paper.model_fields if name not in ("aliases", "variants")]
    gained = [_LABELS.get(name, name) for name in fields if getattr(before, name) != getattr(after, name)]
    said = f" Gained: {', '.join(gained)}." if gained else ""
    for name, values in after.variants.items():
        if values != before.variants.get(name):
            said += f" Kept aside, since it differs: {_LABELS.get(name, name)} “{values[-1][:100]}”."
    return said


def _write(ctx: Context, owner: str, rows: list[_Row]) -> None:
    fresh = ctx.sql(
        """INSERT INTO literature_papers (owner, title, abstract, venue, authors, record, words, length)
           SELECT %s, '', '', '', '', '{}', '', 0 FROM generate_series(1, %s::integer) RETURNING id""",
        [owner, sum(row.id is None for row in rows)],
    )
    for row, made in zip([row for row in rows if row.id is None], fresh, strict=True):
        row.id = made["id"]
    given = {"ids": [row.id for row in rows], "rows": json.dumps([_columns(row) for row in rows])}
    ctx.sql(
        """WITH authors AS (DELETE FROM literature_authors WHERE paper = ANY(%(ids)s)),
                concepts AS (DELETE FROM literature_concepts WHERE paper = ANY(%(ids)s))
           SELECT""",
        given,
    )
    ctx.sql(
        """WITH given AS (
             SELECT * FROM jsonb_to_recordset(%(rows)s::jsonb) AS given (
               id bigint, doi text, pmid text, title text, abstract text, year integer, venue text, authors text,
               citation_count integer, record jsonb, text text, identifiers text[], people jsonb, concepts jsonb)),
           stale AS (
             DELETE FROM literature_vectors USING given JOIN literature_papers stored USING (id)
             WHERE paper = given.id AND (stored.title, stored.abstract) <> (given.title, given.abstract)),
           identifiers AS (
             INSERT INTO literature_identifiers SELECT id, unnest(identifiers) FROM given ON CONFLICT DO NOTHING),
           cited AS (
             INSERT INTO literature_references
             SELECT id, jsonb_array_elements_text(record -> 'references') FROM given ON CONFLICT DO NOTHING),
           authors AS (
             INSERT INTO literature_authors SELECT id, person.*
             FROM given, jsonb_to_recordset(people) person (position integer, key text, name text, affiliation text)),
           concepts AS (
             INSERT INTO literature_concepts SELECT id, concept.*
             FROM given, jsonb_to_recordset(concepts) concept (key text, name text, kind text))
           UPDATE literature_papers stored
           SET (doi, pmid, title, abstract, year, venue, authors, citation_count, record, words, length) = (
             given.doi, given.pmid, given.title, given.abstract, given.year, given.venue, given.authors,
             given.citation_count, given.record, parsed, (SELECT coalesce(sum(cardinality(positions)), 0)
                                                          FROM unnest(parsed)))
           FROM given, to_tsvector('english', given.text) parsed WHERE stored.id = given.id""",
        given,
    )


def _columns(row: _Row) -> dict[str, Any]:
    paper, record = row.paper, row.paper.model_dump()
    terms = [*(("keyword", term) for term in paper.keywords), *(("topic", term) for term in paper.topics)]
    concepts = {names.fold(term): {"key": names.fold(term), "name": term, "kind": kind} for kind, term in terms}
    # The title is there twice, so that its words count double.
    text = ". ".join([paper.title, paper.title, paper.abstract, *paper.keywords, *paper.topics])
    return {
        **{name: record[name] for name in ("doi", "pmid", "title", "abstract", "year", "venue", "citation_count")},
        "id": row.id,
        "authors": "; ".join(author.name for author in paper.authors),
        "record": record,
        "text": names.searchable(text),
        "identifiers": sorted(paper.identifiers),
        "people": [
            {"position": position, "key": names.fold(author.name), **author.model_dump()}
            for position, author in enumerate(paper.authors, 1)
        ],
        "concepts": list(concepts.values()),
    }
