"""A small corpus of invented papers, whose answers can be worked out by eye.

diet.1 → bile.2 → bile.1 → method.1      (an arrow is a citation)
diet.1 → (no DOI) → bile.1               sleep.2 → sleep.1
mice.1 → bile.1, method.1
"""

from benchside import Context
from benchside_agents.literature.library import corpus, vectors
from benchside_agents.literature.library.paper import Author, Paper

HOSTILE = "Gut bacteria <b>in</b> [mice](http://example.org) *and* `rats`"


def paper(name, title, year, authors, topics=(), cites=(), abstract="", **more):
    return Paper(
        doi=name and f"10.5555/{name}",
        title=title,
        year=year,
        authors=[Author(name=each) for each in authors],
        topics=list(topics),
        references=[each if ":" in each else f"doi:10.5555/{each}" for each in cites],
        abstract=abstract,
        **more,
    )


PAPERS = [
    paper(
        "method.1", "A fast aligner for short reads", 2009, ["Jane Smith"], ["Software", "Humans"], citation_count=900
    ),
    paper(
        "bile.1",
        "Bile acids shape gut bacteria",
        2012,
        ["Ada Okafor", "José Müller"],
        ["Inflammation", "Microbiome", "Humans"],
        ["method.1", "absent.1"],
        "We fed volunteers for a month. Bile acids changed which gut bacteria grew. More work is needed.",
        citation_count=40,
    ),
    paper(
        "bile.2",
        "Gut bacteria modify bile in turn",
        2015,
        ["Ada Okafor", "José Müller", "John Smith"],
        ["Inflammation", "Microbiome", "Humans"],
        ["bile.1"],
        citation_count=55,
    ),
    paper(
        None, "Fibre feeds gut bacteria", 2016, ["Kwan-Li van Dijk"], ["Microbiome", "Humans"], ["bile.1"], pmid="77"
    ),
    paper("diet.1", "Diet and gut bacteria", 2020, ["Ada Okafor"], ["Diet", "Humans"], ["bile.2", "pmid:77"]),
    paper("mice.1", HOSTILE, 2020, ["J. Smith"], ["Mice"], ["bile.1", "method.1"], "Gut bacteria ![x](http://a.b)."),
    paper("sleep.1", "Sleep and memory", 2012, ["Wei Chen"], ["Sleep", "Humans"]),
    paper("sleep.2", "Sleep and memory", 2020, ["Wei Chen 0002"], ["Sleep", "Humans"], ["sleep.1"]),
    paper("undated.1", "Notes on gut bacteria", None, ["Lena Berg"]),
]


def load(chat, papers=PAPERS, owner=""):
    ctx = Context(chat.platform, chat.user)
    corpus.add(ctx, owner, papers)
    vectors.fill(ctx, owner)
