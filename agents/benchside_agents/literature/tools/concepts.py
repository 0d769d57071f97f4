"""The topics and keywords that papers are filed under."""

from math import log

from rapidfuzz import fuzz

from benchside import Answer, Ask, EntityColumn, Problem, Subgraph, Table, escape
from benchside_agents.literature.library import names
from benchside_agents.literature.library.lookup import MOST_CHOICES, Selection
from benchside_agents.literature.library.shelf import Row, Shelf
from benchside_agents.literature.wording import counted, listed, quoted, titled

_CONCEPTS = EntityColumn(type="Concept", id_column="id", namespace="concept name", name_column="concept")
_NEAR = 80
_FEWEST_SHARED = 2


def tally(shelf: Shelf, papers: list[int] | None = None) -> list[Row]:
    """Each concept of these papers, with how many of them and of all papers have it. The commonest come first."""
    return shelf.sql(
        """SELECT * FROM (
               SELECT mode() WITHIN GROUP (ORDER BY name) AS concept, c.key AS id, count(*) AS papers_in_corpus,
                      count(*) FILTER (WHERE %(ids)s::bigint[] IS NULL OR paper = ANY(%(ids)s)) AS papers
               FROM literature_concepts c JOIN literature_visible(%(user)s) p ON p.id = paper GROUP BY c.key) counted
           WHERE papers > 0 ORDER BY papers DESC, id""",
        ids=papers,
    )


def typical(shelf: Shelf, papers: list[int]) -> list[Row]:
    """The concepts that these papers have more often than the rest do, by Dunning's log-likelihood ratio."""
    found = []
    for row in tally(shelf, papers):
        lift = row["papers"] * shelf.size / (len(papers) * row["papers_in_corpus"])
        if row["papers"] >= _FEWEST_SHARED and lift > 1:
            score = _g_squared(row["papers"], len(papers), row["papers_in_corpus"], shelf.size)
            found.append(row | {"lift": round(lift, 2), "g_squared": round(score, 2)})
    return sorted(found, key=lambda row: -row["g_squared"])


def topics(shelf: Shelf, chosen: Selection, count: int) -> Answer:
    rows, reading = tally(shelf, chosen.ids), f"The commonest topics of {chosen.says}"
    if not rows:
        summary = f"No topic or keyword was imported for {escape(chosen.says)}."
        return Answer(summary, reading=reading, notes=chosen.notes)
    method = f"The index terms and author keywords of {chosen.says} were counted, once for each paper."
    table = Table(
        ["concept", "papers", "percent", "id"],
        [(r["concept"], r["papers"], round(100 * r["papers"] / len(chosen.ids), 1), r["id"]) for r in rows[:count]],
        entities=[_CONCEPTS],
        ranking="by number of papers, most first",
        **shelf.provenance(
            titled(reading, count, len(rows), "first"), method, "topics", papers=chosen.says, count=count
        ),
    )
    summary = f"Found {counted(len(rows), 'topic')} (index terms and author keywords) in {escape(chosen.says)}."
    return Answer(summary + listed(count, len(rows), "commonest"), table, reading=reading, notes=chosen.notes)


def related(shelf: Shelf, name: str, count: int) -> Answer | Ask:
    concept = _find(shelf, name)
    if isinstance(concept, Ask):
        return concept
    filed = shelf.sql(
        "SELECT id FROM literature_concepts c JOIN literature_visible(%(user)s) ON id = paper WHERE c.key = %(key)s",
        key=concept["id"],
    )
    rows = [row for row in typical(shelf, [each["id"] for each in filed]) if row["id"] != concept["id"]]
    reading = f"Concepts related to {quoted(concept['concept'])}"
    rule = (
        f"at least {_FEWEST_SHARED} of the {counted(len(filed), 'paper')} filed under "
        f"{quoted(concept['concept'])}, and more than chance would give"
    )
    if not rows:
        return Answer(f"No concept shares {escape(rule)}.", reading=reading)
    measure = "Dunning's log-likelihood ratio (G²); lift is the shared papers over the number expected by chance"
    method = f"Concepts that shared {rule} were ranked by {measure}."
    title = titled(reading, count, len(rows), "strongest")
    provenance = shelf.provenance(title, method, "related_concepts", concept=concept["concept"], count=count)
    top = rows[:count]
    table = Table(
        ["concept", "shared_papers", "papers_in_corpus", "lift", "g_squared", "id"],
        [[row[key] for key in ("concept", "papers", "papers_in_corpus", "lift", "g_squared", "id")] for row in top],
        entities=[_CONCEPTS],
        ranking="by G², strongest first",
        **provenance,
    )
    own = (concept["concept"], concept["id"], "Concept")
    edges = [(*own, "occurs with", row["concept"], row["id"], "Concept", row["g_squared"]) for row in top]
    summary = f"Found {counted(len(rows), 'concept')} sharing {escape(rule)}. They are ranked by {measure}."
    graph = Subgraph.of(edges, ["g_squared"], **provenance)
    return Answer(summary + listed(count, len(rows), "strongest"), table, graph, reading=reading)


def _find(shelf: Shelf, name: str) -> Row | Ask:
    wanted, rows = names.fold(name), tally(shelf)
    if not rows:
        raise Problem("No topic or keyword was imported with the corpus's papers.")
    if exact := next((row for row in rows if row["id"] == wanted), None):
        return exact
    alike = sorted(rows, key=lambda row: -fuzz.ratio(wanted, row["id"]))[:MOST_CHOICES]
    near = {row["id"]: row for row in alike if fuzz.ratio(wanted, row["id"]) >= _NEAR + 10}
    near |= {row["id"]: row for row in rows if wanted and f" {wanted}" in f" {row['id']}"}
    near |= {row["id"]: row for row in alike if fuzz.ratio(wanted, row["id"]) >= _NEAR}
    if not near:
        raise Problem(f"No topic or keyword is like {quoted(name)}. Ask for the topics of papers on it instead.")
    choices = {
        f"{row['concept']} ({counted(row['papers'], 'paper')})": {"concept": row["concept"]}
        for row in list(near.values())[:MOST_CHOICES]
    }
    return Ask(f"No topic or keyword is exactly {quoted(name)}. Which do you mean?", choices, ["concept"])


def _g_squared(both: int, first: int, second: int, total: int) -> float:
    cells = (
        (both, first, second),
        (first - both, first, total - second),
        (second - both, total - first, second),
        (total - first - second + both, total - first, total - second),
    )
    return 2 * sum(seen * log(seen * total / (row * column)) for seen, row, column in cells if seen > 0)
