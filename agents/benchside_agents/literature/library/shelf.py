"""The corpus as one user sees it, and the tables that are made from it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, LiteralString, Self, TypedDict

from benchside import Context, EntityColumn, Problem, Query, Source, Subgraph, Table
from benchside_agents.literature.wording import MOST_TITLE, counted

Row = dict[str, Any]
Link = tuple[int, int]
"""The citing paper and the cited one."""

PAPERS = EntityColumn(type="Paper", id_column="id", namespace="DOI or PMID", name_column="title")
HOW_TO_IMPORT = (
    "Attach a RIS, BibTeX, PubMed XML or JSON Lines file and say “Import these papers”, "
    "or run: benchside papers import FILE"
)
_DESCRIBED = ("title", "year", "authors", "venue", "doi")


class Provenance(TypedDict):
    title: str
    source: Source
    query: Query
    method: str


@dataclass(frozen=True)
class Shelf:
    ctx: Context
    size: int
    fingerprint: str

    @classmethod
    def of(cls, ctx: Context, *, may_be_empty: bool = False) -> Self:
        # Any change to a paper gives its row a new xmin, which saves reading every record.
        [row] = ctx.sql(
            """SELECT count(*) AS size, left(md5(sum(hashtext(key || ':' || xmin::text))::text), 8) AS fingerprint
               FROM literature_papers WHERE id IN (SELECT id FROM literature_visible(%s))""",
            [ctx.user],
        )
        if not row["size"] and not may_be_empty:
            raise Problem(f"There are no papers in the corpus yet. {HOW_TO_IMPORT}")
        return cls(ctx, row["size"], row["fingerprint"])

    def sql(self, statement: LiteralString, **parameters: Any) -> list[Row]:
        return self.ctx.sql(statement, {"user": self.ctx.user, **parameters})

    def papers(self, ids: Iterable[int]) -> list[Row]:
        """In the order given."""
        return self.sql(
            """SELECT id, key, title, year, authors, venue, doi, citation_count
               FROM unnest(%(ids)s::bigint[]) WITH ORDINALITY wanted (id, place)
               JOIN literature_visible(%(user)s) USING (id) ORDER BY place""",
            ids=list(ids),
        )

    def links(self, *, citing: Iterable[int] | None = None, cited: Iterable[int] | None = None) -> list[Link]:
        rows = self.sql(
            """SELECT citing, cited FROM literature_citations(%(user)s)
               WHERE (%(citing)s::bigint[] IS NULL OR citing = ANY(%(citing)s))
                 AND (%(cited)s::bigint[] IS NULL OR cited = ANY(%(cited)s)) ORDER BY citing, cited""",
            citing=None if citing is None else list(citing),
            cited=None if cited is None else list(cited),
        )
        return [(row["citing"], row["cited"]) for row in rows]

    def unlinked(self) -> str:
        """Why there are no citations to find, if the cause is the import and not the papers."""
        if self.sql("SELECT FROM literature_citations(%(user)s) LIMIT 1"):
            return ""
        return " The corpus has no citations at all: no imported record lists another of its papers as a reference."

    def provenance(self, title: str, method: str, operation: str, **parameters: Any) -> Provenance:
        return Provenance(
            title=title[:MOST_TITLE],
            source=Source(name="Imported papers", version=f"{self.fingerprint}, with {counted(self.size, 'paper')}"),
            query=Query(
                language="literature",
                text=operation,
                parameters={name: value for name, value in parameters.items() if value is not None},
            ),
            method=method,
        )


def paper_table(papers: Sequence[Row], extra: Sequence[str], ranking: str | None, provenance: Provenance) -> Table:
    columns = [*_DESCRIBED, *extra]
    rows = [[*(None if paper[name] == "" else paper[name] for name in columns), paper["key"]] for paper in papers]
    return Table([*columns, "id"], rows, entities=[PAPERS], ranking=ranking, **provenance)


def network(papers: Mapping[int, Row], links: Iterable[Link], provenance: Provenance) -> Subgraph:
    def node(paper: int) -> tuple[str, str, str]:
        return papers[paper]["title"], papers[paper]["key"], "Paper"

    details = provenance.copy()
    details["title"] = f"Citations: {provenance['title']}"
    return Subgraph.of([(*node(citing), "cites", *node(cited)) for citing, cited in links], **details)
