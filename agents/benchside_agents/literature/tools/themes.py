"""What the papers' text says: search, similar papers, abstracts and trends."""

from benchside import Answer, Ask, Chart, Problem, escape
from benchside_agents.literature.library import lookup, search, vectors
from benchside_agents.literature.library.lookup import Selection
from benchside_agents.literature.library.shelf import Shelf, paper_table
from benchside_agents.literature.wording import Years, cited, counted, kept, listed, named, quoted, titled

MOST_ABSTRACTS = 10
_SHARE = "percent_of_year"


def find(shelf: Shelf, text: str, years: Years, count: int) -> Answer:
    shelf.ctx.progress("Searching the papers")
    found = search.search(shelf.ctx, text, since=years.since, until=years.until, limit=count)
    reading = f"Papers on {quoted(text)}{years.says}"
    among = f"the corpus's {counted(found.searched, 'paper')}{years.says}"
    if not found.hits:
        return Answer(f"Nothing is close to {escape(quoted(text))} among {among}.", reading=reading, notes=found.notes)
    method = (
        f"The titles, abstracts and keywords of {among} were searched for {quoted(text)} {how(shelf, found)}. "
        f"The matches were ranked by relevance. {kept(len(found.hits), found.total)}"
    )
    provenance = shelf.provenance(
        titled(reading, len(found.hits), found.total),
        " ".join([method, *found.notes]),
        "search",
        text=text,
        since=years.since,
        until=years.until,
        count=count,
    )
    table = paper_table(shelf.papers(hit.paper for hit in found.hits), [], "by relevance, best first", provenance)
    summary = _tally(found, f"{escape(quoted(text))} among {among}") + listed(len(found.hits), found.total)
    return Answer(summary, table, reading=reading, notes=found.notes)


def _tally(found: search.Found, what: str) -> str:
    """Closeness has no sharp edge, so the count that leads is one that anybody can repeat."""
    if search.LOOSE in found.notes:
        return f"Found {counted(found.total, 'paper')} only loosely related to {what}."
    if not found.complete:
        return f"**No paper has every word** of {what}. Found {counted(found.total, 'paper')} that may be related."
    more = f" Another {found.total - found.complete:,} may be related." * (found.total > found.complete)
    return f"Found {counted(found.complete, 'paper')} with every word of {what}.{more}"


def how(shelf: Shelf, found: search.Found) -> str:
    meaning = f" and by embedding ({shelf.ctx.embedding_model}), combined"
    return "by full text (BM25)" + ("" if vectors.NO_PGVECTOR in found.notes else meaning)


def similar(shelf: Shelf, chosen: Selection, count: int) -> Answer | Ask:
    if not (paper := chosen.paper):
        first = shelf.papers(chosen.ids[: lookup.MOST_CHOICES])
        choices = {f"{named(each)}, {each['key']}": {"paper": each["key"], "papers": None} for each in first}
        return Ask(f"Similar to which of {chosen.says}?", choices)
    found = search.similar(shelf.ctx, paper["id"], limit=count)
    reading, notes = f"Papers similar to {chosen.says}", [*chosen.notes, *found.notes]
    if not found.hits:
        return Answer(f"No paper in the corpus is close to {cited(paper)}.", reading=reading, notes=notes)
    method = f"Papers were ranked by their likeness to {chosen.says} {how(shelf, found)}. "
    method += kept(len(found.hits), found.total)
    title = titled(reading, len(found.hits), found.total, "closest")
    provenance = shelf.provenance(title, method, "similar", paper=paper["key"], count=count)
    table = paper_table(shelf.papers(hit.paper for hit in found.hits), [], "by likeness, closest first", provenance)
    summary = f"Found {counted(found.total, 'paper')} that may be related to {cited(paper)}."
    return Answer(summary + listed(len(found.hits), found.total, "closest"), table, reading=reading, notes=notes)


def abstracts(shelf: Shelf, chosen: Selection) -> Answer:
    rows = shelf.sql("SELECT id, abstract FROM literature_visible(%(user)s) WHERE id = ANY(%(ids)s)", ids=chosen.ids)
    texts = {row["id"]: row["abstract"] for row in rows}
    papers = [paper | {"abstract": texts[paper["id"]]} for paper in shelf.papers(chosen.ids)]
    parts = [
        f"{cited(paper)}\n\n> {escape(paper['abstract'])}" if paper["abstract"] else f"{cited(paper)}: no abstract."
        for paper in papers[:MOST_ABSTRACTS]
    ]
    if len(papers) > MOST_ABSTRACTS:
        parts.append(f"Those are the first {MOST_ABSTRACTS}. The table has all {len(papers):,}.")
    reading = f"The abstract{'s' * (len(papers) > 1)} of {chosen.says}"
    provenance = shelf.provenance(reading, "Abstracts were taken as imported.", "abstracts", papers=chosen.says)
    table = paper_table(papers, ["abstract"], None, provenance)
    return Answer("\n\n".join(parts), table, reading=reading, notes=chosen.notes)


def trend(shelf: Shelf, text: str | None, years: Years) -> Answer:
    chosen = lookup.scope(shelf, text, None, years)
    if not chosen.ids:
        raise Problem(f"There is nothing to chart for {chosen.says}. Try fewer words, or search for papers on it.")
    tallies = shelf.sql(
        """SELECT year, count(*) FILTER (WHERE id = ANY(%(ids)s)) AS papers, count(*) AS total
           FROM literature_visible(%(user)s) GROUP BY year""",
        ids=chosen.ids,
    )
    counts = {row["year"]: (row["papers"], row["total"]) for row in tallies}
    undated, _ = counts.pop(None, (0, 0))
    if undated == len(chosen.ids):
        raise Problem(f"No year was imported for any of {chosen.says}.")
    rows = []
    for year in range(max(min(counts), years.since or 0), min(max(counts), years.until or max(counts)) + 1):
        papers, total = counts.get(year, (0, 0))
        rows.append((year, papers, total, round(100 * papers / total, 2) if total else None))
    active = [row for row in rows if row[1]]
    most = max(row[1] for row in active)
    peaks = ", ".join(str(row[0]) for row in active if row[1] == most)
    summary = f"Counted {escape(chosen.says)}. They run from {active[0][0]} to {active[-1][0]}, "
    summary += f"with the most in {peaks} ({most:,})."
    method = f"The count was of {chosen.says}, by year of publication."
    if text:
        top = max(active, key=lambda row: row[3] or 0)
        summary += f" Their largest share of a year's papers is {top[3]:g}% ({top[1]:,} of {top[2]:,}, in {top[0]})."
        stemmed = " Words matched in any order and with any ending; synonyms were not counted."
        summary += stemmed
        method += f"{stemmed} Shares are of all the corpus's papers of that year."
    summary += f" Left out {counted(undated, 'paper')} with no year." if undated else ""
    reading = f"Papers{f' on {quoted(text)}' if text else ''} by year{years.says}"
    provenance = shelf.provenance(reading, method, "trend", text=text, since=years.since, until=years.until)
    chart = Chart(["year", "papers", "all_papers", _SHARE], rows, spec=_spec(shares=bool(text)), **provenance)
    return Answer(summary, chart, reading=reading)


def _spec(*, shares: bool) -> dict[str, object]:
    def panel(mark: object, field: str, title: str) -> dict[str, object]:
        year = {"field": "year", "type": "ordinal", "title": "Year", "axis": {"labelOverlap": True, "labelAngle": 0}}
        return {"mark": mark, "encoding": {"x": year, "y": {"field": field, "type": "quantitative", "title": title}}}

    bars = panel(
        {"type": "bar", "color": "#4c78a8", "tooltip": True}, "papers", "Papers (bars)" if shares else "Papers"
    )
    line = panel({"type": "line", "color": "#e45756", "tooltip": True}, _SHARE, "% of the year's papers (line)")
    return {"layer": [bars, line], "resolve": {"scale": {"y": "independent"}}} if shares else bars
