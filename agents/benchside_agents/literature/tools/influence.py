"""Ranks papers by how often they are cited."""

from collections import Counter

from benchside import Answer, escape
from benchside_agents.literature.library.lookup import Selection
from benchside_agents.literature.library.shelf import Shelf, paper_table
from benchside_agents.literature.request import Measure
from benchside_agents.literature.wording import cited, counted, kept, listed, titled

COLUMNS = {"corpus": "citations_in_corpus", "worldwide": "imported_citation_count"}
_MEASURES = {
    "corpus": "the number of the corpus's papers that cite each",
    "worldwide": "the citation count that was imported with each record, which is from anywhere and is not updated",
}


def rank(shelf: Shelf, chosen: Selection, measure: Measure, count: int) -> Answer:
    if not chosen.ids:
        return Answer(f"There is nothing to rank among {escape(chosen.says)}. A search also finds related wordings.")
    notes = list(chosen.notes)
    if measure == "corpus" and (unlinked := shelf.unlinked()):
        measure = "worldwide"
        notes.append(f"{unlinked.strip()} So the imported counts were used.")
    inside = Counter(paper for _, paper in shelf.links(cited=chosen.ids))
    papers = [
        paper | {COLUMNS["corpus"]: inside[paper["id"]], COLUMNS["worldwide"]: paper["citation_count"]}
        for paper in shelf.papers(chosen.ids)
    ]
    column, reading = COLUMNS[measure], f"The most cited of {chosen.says}"
    known = sorted((p for p in papers if p[column] is not None), key=lambda paper: (-paper[column], paper["title"]))
    if not known:
        return Answer(f"No citation count was imported for any of {escape(chosen.says)}.", reading=reading, notes=notes)
    top = known[:count]
    summary = f"Ranked {escape(chosen.says)}. The measure is {_MEASURES[measure]}.{listed(len(top), len(known), 'top')}"
    if tied := sum(paper[column] == top[-1][column] for paper in known[count:]):
        summary += f" Its last is tied with {tied:,} more."
    if unknown := len(papers) - len(known):
        summary += f" Left out {counted(unknown, 'paper')} with no imported count."
    if best := top[0][column]:
        firsts = sum(paper[column] == best for paper in known)
        place = "First" if firsts == 1 else f"Joint first, of {firsts:,},"
        summary += f"\n\n{place} is {cited(top[0])}, with {counted(best, 'citation')}."
    else:
        summary += " None of them has any."
    method = f"The ranking of {chosen.says} was by {_MEASURES[measure]}. {kept(len(top), len(known))}"
    title = titled(reading, len(top), len(known), "top")
    provenance = shelf.provenance(title, method, "most_cited", papers=chosen.says, measure=measure, count=count)
    table = paper_table(top, list(COLUMNS.values()), f"by {column}, most first", provenance)
    return Answer(summary, table, reading=reading, notes=notes)
