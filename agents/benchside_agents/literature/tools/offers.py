"""What this user can really ask, with names from their own corpus."""

from collections.abc import Iterator

from benchside import Context, Offer
from benchside_agents.literature.library.shelf import HOW_TO_IMPORT, Shelf
from benchside_agents.literature.tools import concepts, europe_pmc, web
from benchside_agents.literature.wording import counted


def offers(ctx: Context) -> Iterator[Offer]:
    shelf = Shelf.of(ctx, may_be_empty=True)
    if shelf.size:
        yield _corpus(shelf)
    else:
        yield Offer("Papers", f"The corpus is empty. {HOW_TO_IMPORT}")
    if europe_pmc.is_on(ctx):
        yield Offer("Europe PMC", "Live search of life-science papers.", ["Search Europe PMC for CRISPR screens"])
    if web.is_on(ctx):
        yield Offer("The web", "Live search of web pages.", ["Search the web for RNA extraction protocols"])


def _corpus(shelf: Shelf) -> Offer:
    [span] = shelf.sql("SELECT min(year) AS first, max(year) AS last FROM literature_visible(%(user)s)")
    description = counted(shelf.size, "paper") + (f", {span['first']}–{span['last']}" if span["first"] else "")
    examples = []
    # The commonest topics of a corpus are those that all its papers share, and make dull questions.
    plain = [row for row in concepts.tally(shelf) if '"' not in row["concept"]]
    for row in ([row for row in plain if row["papers"] <= shelf.size / 10] or plain)[:1]:
        topic = f'"{row["concept"]}"'
        examples += [f"Find papers on {topic}", f"What does the literature say about {topic}?"]
        examples += [f"How has research on {topic} changed over the years?"] if span["first"] else []
    most_cited = shelf.sql("SELECT cited FROM literature_citations(%(user)s) GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")
    for paper in shelf.papers(row["cited"] for row in most_cited):
        examples += ["What are the most cited papers?", f'Who cites "{paper["key"]}"?']
    return Offer("Papers", f"{description}.", examples or ["How many papers were published each year?"])
