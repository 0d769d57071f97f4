"""Puts a question to the text and to the citation graph at once, and says which of them found each paper."""

import re
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from benchside import Answer, Problem, Table, escape
from benchside_agents.literature.library import search
from benchside_agents.literature.library.shelf import Row, Shelf, network, paper_table
from benchside_agents.literature.tools import concepts, themes
from benchside_agents.literature.wording import cited, counted, quoted

EACH_SIDE = 15
SEEDS = 50
_LISTED = 4
_LONGEST_EXCERPT = 400
_BOTH, _TEXT, _GRAPH = "both", "text search", "citation graph"


@dataclass
class Side:
    papers: list[int] = field(default_factory=list)
    says: str = ""
    notes: list[str] = field(default_factory=list)
    votes: Counter[int] = field(default_factory=Counter)
    failure: Problem | None = None


Look = Callable[[Shelf, str], Side]


def by_text(shelf: Shelf, question: str) -> Side:
    found = search.search(shelf.ctx, question, limit=EACH_SIDE)
    papers = [hit.paper for hit in found.hits]
    if not papers:
        return Side(says="Nothing was close.", notes=found.notes)
    says = f"The best {len(papers)} of {counted(found.total, 'paper')} that matched {themes.how(shelf, found)}."
    if typical := concepts.typical(shelf, papers)[:5]:
        says += f" Their distinctive topics are: {'; '.join(row['concept'] for row in typical)}."
    return Side(papers, says, found.notes)


def by_citations(shelf: Shelf, question: str) -> Side:
    """What the papers on the question cite, which finds groundwork that is worded differently."""
    found = search.search(shelf.ctx, question, limit=SEEDS)
    seeds = [hit.paper for hit in found.hits]
    if not seeds or search.LOOSE in found.notes:
        return Side(says="No paper clearly matched, so there was nowhere to start.")
    votes = Counter(paper for _, paper in shelf.links(citing=seeds))
    among = f"the {counted(len(seeds), 'paper')} that matched best"
    # A paper cites much that is beside its topic, so one citation says little.
    papers = [paper for paper, count in votes.most_common(EACH_SIDE) if count > 1]
    if not papers:
        return Side(says=f"No paper of the corpus was cited by more than one of {among}.{shelf.unlinked()}")
    return Side(papers, f"The {counted(len(papers), 'paper')} most cited by {among}.", votes=votes)


def review(shelf: Shelf, question: str, looks: tuple[Look, Look] = (by_text, by_citations)) -> Answer:
    def attempt(look: Look) -> Side:
        try:
            return look(shelf, question)
        except Problem as problem:
            return Side(says=f"It failed, so this answer is partial. {problem}", failure=problem)

    shelf.ctx.progress("Searching the text and the citation graph")
    with ThreadPoolExecutor(len(looks)) as pool:
        text, graph = pool.map(attempt, looks)
    reading = f"What the corpus says about {quoted(question)}"
    if not text.papers and not graph.papers:
        if failure := text.failure or graph.failure:
            raise failure
        summary = f"Nothing is close to {escape(quoted(question))} among the corpus's {counted(shelf.size, 'paper')}."
        return Answer(summary, reading=reading, notes=text.notes)
    papers = _merged(shelf, question, text, graph)
    parts = [f"**{search.LOOSE}**"] if search.LOOSE in text.notes else []
    parts += [
        f"Found {counted(len(papers), 'paper')} for {escape(quoted(question))}. This is a selection from the corpus's "
        f"{shelf.size:,}, and each quotation is from an abstract.",
        f"- **Text search:** {escape(text.says)}\n- **Citation graph:** {escape(graph.says)}",
    ]
    for group, heading in ((_BOTH, "both"), (_TEXT, "the text search alone"), (_GRAPH, "the citation graph alone")):
        if own := [paper for paper in papers if paper["found_by"] == group]:
            size = f"the first {_LISTED} of {len(own)}" if len(own) > _LISTED else str(len(own))
            parts += [f"**Found by {heading}** ({size})", "\n".join(map(_item, own[:_LISTED]))]
    method = (
        f"Papers on {quoted(question)} were sought in two ways. Text search: {text.says} Citation graph: {graph.says}"
    )
    title = f"A selection of {counted(len(papers), 'paper')} on {quoted(question)}"
    provenance = shelf.provenance(title, method, "research", question=question, each_side=EACH_SIDE, seeds=SEEDS)
    ranking = "with papers found both ways first, then by their best rank in either"
    shown: list[Table] = [paper_table(papers, ["found_by", "cited_by_matches", "excerpt"], ranking, provenance)]
    by_id = {paper["id"]: paper for paper in papers}
    if links := shelf.links(citing=by_id, cited=by_id):
        shown.append(network(by_id, links, provenance))
    return Answer("\n\n".join(parts), *shown, reading=reading, notes=text.notes)


def _merged(shelf: Shelf, question: str, text: Side, graph: Side) -> list[Row]:
    def order(paper: int) -> tuple[int, int, bool]:
        ranks = [side.papers.index(paper) for side in (text, graph) if paper in side.papers]
        return -len(ranks), min(ranks), paper not in text.papers

    ids = sorted({*text.papers, *graph.papers}, key=order)
    excerpts = _excerpts(shelf, question, ids)
    papers = shelf.papers(ids)
    for paper in papers:
        own = paper["id"]
        paper["found_by"] = _GRAPH if own not in text.papers else _BOTH if own in graph.papers else _TEXT
        paper["cited_by_matches"] = None if graph.failure else graph.votes[own]
        paper["excerpt"] = excerpts.get(own)
    return papers


def _excerpts(shelf: Shelf, question: str, ids: list[int]) -> dict[int, str]:
    """Of each abstract, the first sentence with the most of the question's words."""
    rows = shelf.sql("SELECT id, abstract FROM literature_visible(%(user)s) WHERE id = ANY(%(ids)s)", ids=ids)
    pairs = [
        (row["id"], each) for row in rows for each in re.split(r"(?<=\w\w[a-z)][.?!])\s+(?=[A-Z])", row["abstract"])
    ]
    best = shelf.sql(
        """SELECT DISTINCT ON (id) id, sentence
           FROM unnest(%(ids)s::bigint[], %(sentences)s::text[]) WITH ORDINALITY each (id, sentence, place)
           ORDER BY id, length(ts_delete(to_tsvector('english', %(question)s),
                                         tsvector_to_array(to_tsvector('english', sentence)))), place""",
        ids=[paper for paper, _ in pairs],
        sentences=[sentence for _, sentence in pairs],
        question=question,
    )
    return {
        row["id"]: row["sentence"][:_LONGEST_EXCERPT] + "…" * (len(row["sentence"]) > _LONGEST_EXCERPT) for row in best
    }


def _item(paper: Row) -> str:
    votes = f", cited by {paper['cited_by_matches']} of the matches" if paper["found_by"] != _TEXT else ""
    return f"- {cited(paper)}{votes}" + (f": {escape(quoted(paper['excerpt']))}" if paper["excerpt"] else "")
