"""The literature agent and its tools."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from benchside import Agent, Answer, Ask, Context, Problem, Ref
from benchside_agents.literature import attached, examples, importing
from benchside_agents.literature.library import lookup
from benchside_agents.literature.library.shelf import Shelf
from benchside_agents.literature.request import Count, Measure, Text, Year
from benchside_agents.literature.tools import (
    citations,
    concepts,
    curating,
    europe_pmc,
    influence,
    offers,
    people,
    research,
    themes,
    web,
)
from benchside_agents.literature.wording import Years

HERE = Path(__file__).parent


agent = Agent(
    "literature",
    "Searches scientific papers (the imported corpus; Europe PMC and the web if enabled), answers research questions "
    "from them, and follows their citations, authors, topics and trends",
    prompt=HERE / "prompt.md",
    migrations=HERE / "migrations",
)
agent.offers(offers.offers)
agent.proposes(attached.propose)


@agent.tool(examples=examples.SEARCH, yields=["Paper"])
def search_papers(
    ctx: Context,
    text: Text,
    source: Literal["imported", "epmc"] = "imported",
    count: Count = 20,
    since: Year = None,
    until: Year = None,
    after: Year = None,
    before: Year = None,
    year: Year = None,
) -> Answer:
    """Find papers on a topic. `epmc` is Europe PMC, live."""
    years = Years.of(since, until, after, before, year)
    if source == "epmc":
        return europe_pmc.search(ctx, text, years, count)
    return themes.find(Shelf.of(ctx), text, years, count)


@agent.tool(examples=examples.RESEARCH, yields=["Paper"])
def review_literature(ctx: Context, question: Text) -> Answer:
    """Answer a research question from the papers' text and citations at once."""
    return research.review(Shelf.of(ctx), question)


@agent.tool(examples=examples.EXPLORE, yields=["Paper"])
def explore_papers(
    ctx: Context,
    show: Literal["citers", "references", "citation_network", "similar", "abstracts"],
    paper: Text | None = None,
    papers: Ref | None = None,
    generations: Annotated[int, Field(ge=1, le=50)] = 1,
    count: Count | None = None,
) -> Answer | Ask:
    """Explore a paper, or earlier papers."""
    shelf = Shelf.of(ctx)
    if isinstance(chosen := lookup.papers(shelf, paper, papers), Ask):
        return chosen
    if show in ("citers", "references"):
        return citations.follow(shelf, chosen, generations, count, incoming=show == "citers")
    if generations > 1 or (count and show != "similar"):
        raise Problem("Only citers and references have generations, and only they and similar papers take a count.")
    if show == "similar":
        return themes.similar(shelf, chosen, count or 20)
    return citations.among(shelf, chosen) if show == "citation_network" else themes.abstracts(shelf, chosen)


@agent.tool(examples=examples.PATH, yields=["Paper"])
def citation_path(ctx: Context, start: Text, end: Text) -> Answer | Ask:
    """Find the shortest citation paths between two papers."""
    shelf = Shelf.of(ctx)
    if isinstance(first := lookup.one(shelf, start, "start"), Ask):
        return first
    last = lookup.one(shelf, end, "end")
    return last if isinstance(last, Ask) else citations.path(shelf, first, last)


@agent.tool(examples=examples.MOST_CITED, yields=["Paper"])
def most_cited_papers(
    ctx: Context,
    text: Text | None = None,
    papers: Ref | None = None,
    measure: Measure = "corpus",
    count: Count = 20,
    since: Year = None,
    until: Year = None,
    after: Year = None,
    before: Year = None,
    year: Year = None,
) -> Answer:
    """Rank papers by citations."""
    shelf = Shelf.of(ctx)
    chosen = lookup.scope(shelf, text, papers, Years.of(since, until, after, before, year))
    return influence.rank(shelf, chosen, measure, count)


@agent.tool(examples=examples.AUTHOR, yields=["Paper"])
def author_papers(
    ctx: Context,
    author: Text,
    since: Year = None,
    until: Year = None,
    after: Year = None,
    before: Year = None,
    year: Year = None,
) -> Answer | Ask:
    """List an author's papers."""
    shelf, years = Shelf.of(ctx), Years.of(since, until, after, before, year)
    person = people.find(shelf, author)
    return person if isinstance(person, Ask) else people.papers(shelf, person, years)


@agent.tool(examples=examples.COLLABORATORS, yields=["Author"])
def collaborators(ctx: Context, author: Text) -> Answer | Ask:
    """List an author's co-authors."""
    shelf = Shelf.of(ctx)
    person = people.find(shelf, author)
    return person if isinstance(person, Ask) else people.collaborators(shelf, person)


@agent.tool(examples=examples.TOPICS, yields=["Concept"])
def paper_topics(
    ctx: Context,
    text: Text | None = None,
    papers: Ref | None = None,
    count: Count = 20,
    since: Year = None,
    until: Year = None,
    after: Year = None,
    before: Year = None,
    year: Year = None,
) -> Answer:
    """Count the topics of papers."""
    shelf = Shelf.of(ctx)
    return concepts.topics(shelf, lookup.scope(shelf, text, papers, Years.of(since, until, after, before, year)), count)


@agent.tool(examples=examples.RELATED, yields=["Concept"])
def related_concepts(ctx: Context, concept: Text, count: Count = 20) -> Answer | Ask:
    """Find the concepts that share papers with a concept."""
    return concepts.related(Shelf.of(ctx), concept, count)


@agent.tool(examples=examples.TREND)
def publication_trend(ctx: Context, text: Text | None = None, since: Year = None, until: Year = None) -> Answer:
    """Chart the papers on a topic per publication year."""
    return themes.trend(Shelf.of(ctx), text, Years(since, until))


@agent.tool(examples=examples.WEB)
def search_web(ctx: Context, text: Text, count: Annotated[int, Field(ge=1, le=50)] = 10) -> Answer:
    """Search the web, live."""
    return web.search(ctx, text, count)


agent.tool(effect="write", examples=examples.IMPORT)(curating.import_papers).preview(curating.preview_import)
agent.tool(effect="write", examples=examples.REMOVE)(curating.remove_papers).preview(curating.preview_removal)
agent.tool(effect="compute", examples=examples.INDEX)(curating.index_papers).preview(curating.preview_index)
agent.task(importing.import_files)
agent.task(importing.index)
agent.continuation(curating.papers_imported)
agent.continuation(curating.papers_indexed)
