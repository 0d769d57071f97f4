"""The wordings that the local reader learns from. The papers and people are invented.

Each has a word of the literature's own, so that it takes no question about a graph's ancestors or a table's trend.
"""

from typing import Any

Examples = dict[str, dict[str, Any]]

_TOPIC, _CONCEPT, _AUTHOR = "gut bacteria", "inflammation", "Ada Okafor"
_DOI, _TITLE = "10.5555/bile.1", "Bile acids shape gut bacteria"
_OTHER = "10.5555/diet.1"


def _each(*wordings: str, **arguments: Any) -> Examples:
    """The first argument fills each `{}`, and is left out of a wording that has none."""
    (name, value), *rest = arguments.items()
    return {each.format(value): dict(rest) | ({name: value} if "{}" in each else {}) for each in wordings}


def _periods(opening: str, **arguments: Any) -> Examples:
    periods: Examples = {
        "since 2015": {"since": 2015},
        "until 2020": {"until": 2020},
        "after 2012": {"after": 2012},
        "before 2020": {"before": 2020},
        "in 2016": {"year": 2016},
        "between 2012 and 2020": {"since": 2012, "until": 2020},
        "from 2012 to 2020": {"since": 2012, "until": 2020},
    }
    return {f"{opening} {words}": arguments | years for words, years in periods.items()}


SEARCH = {
    **_each(
        "Find papers on {}",
        "Find articles about {}",
        "Are there any publications on {}?",
        "Find studies about {}",
        "Show me research on {}",
        "Find literature on {}",
        "Search the literature for {}",
        "Search the papers for {}",
        "Search the corpus for {}",
        "Find papers on {} in the corpus",
        "Search for papers on {}",
        "Look for papers about {}",
        "I'm looking for papers about {}",
        "Which papers discuss {}?",
        "Which papers deal with {}?",
        "Which papers mention {}?",
        "How many papers are there on {}?",
        "Which papers are related to {}?",
        "What has been published on {}?",
        "What has been written about {}?",
        text=_TOPIC,
    ),
    f"Find 5 papers on {_TOPIC}": {"text": _TOPIC, "count": 5},
    f"Show the top 5 papers on {_TOPIC}": {"text": _TOPIC, "count": 5},
    f"Give me the 5 best papers about {_TOPIC}": {"text": _TOPIC, "count": 5},
    f"What are the 5 most relevant papers on {_TOPIC}?": {"text": _TOPIC, "count": 5},
    f"Find 5 articles on {_TOPIC} published since 2015": {"text": _TOPIC, "since": 2015, "count": 5},
    f"Find papers on {_TOPIC} published since 2015": {"text": _TOPIC, "since": 2015},
    **_periods(f"Find papers on {_TOPIC}", text=_TOPIC),
    **_each(
        "Search Europe PMC for {}",
        "Search Europe PMC for papers on {}",
        "Find papers on {} in Europe PMC",
        "Find Europe PMC papers on {}",
        "Look up {} in Europe PMC",
        text=_TOPIC,
        source="epmc",
    ),
}

RESEARCH = _each(
    "What does the literature say about {}?",
    "What does the research say about {}?",
    "What do the papers say about {}?",
    "What is known about {}?",
    "What is known about {} in the literature?",
    "Review the literature on {}",
    "Give me a literature review of {}",
    "Give me a literature review on {}",
    "Summarise the research on {}",
    "Summarize the literature on {}",
    "Give me an overview of the research on {}",
    "What is the state of the art in {}?",
    question=_TOPIC,
)

_CITATIONS = {
    "Show the citation network of those papers": {"show": "citation_network"},
    "How do those papers cite each other?": {"show": "citation_network"},
    **_each(
        "Who cites those papers?",
        "Which papers cite those papers?",
        "Who cites {}?",
        "Which papers cite {}?",
        "Who cites the paper {}?",
        "Which papers cite the paper {}?",
        "Which articles cite {}?",
        "Which papers reference {}?",
        "Show the citations of {}",
        "Where is {} cited?",
        "How often has {} been cited?",
        "How many times was {} cited?",
        "How many papers cite {}?",
        paper=_DOI,
        show="citers",
    ),
    **_each(
        "What do those papers cite?",
        "Which papers do those papers cite?",
        "List the references of those papers",
        "What does {} cite?",
        "Which papers does {} cite?",
        "What does the paper {} cite?",
        "What is cited by {}?",
        "What is cited in {}?",
        "Which papers are cited by {}?",
        "Which papers are cited in {}?",
        "List the references of the paper {}",
        "Show the reference list of {}",
        "Show the bibliography of {}",
        paper=_OTHER,
        show="references",
    ),
    **_each(
        "Which papers build on {}?",
        "Which papers descend from {}?",
        "What later work built on {}?",
        "Show the descendants of the paper {}",
        "Show the citation descendants of {}",
        paper=_TITLE,
        show="citers",
        generations=3,
    ),
    **_each(
        "Which papers does {} build on?",
        "Which papers led to {}?",
        "What earlier work led to {}?",
        "Show the ancestors of the paper {}",
        "Show the citation ancestors of {}",
        "Trace the citation lineage of {}",
        "Trace the lineage of the paper {}",
        paper=_OTHER,
        show="references",
        generations=3,
    ),
    **_each("Who cites {}, within 2 generations?", paper=_DOI, show="citers", generations=2),
    **_each("What does {} cite, within 2 generations?", paper=_OTHER, show="references", generations=2),
}

PATH = {
    wording.format(_OTHER, _DOI): {"start": _OTHER, "end": _DOI}
    for wording in (
        "Find a citation path from {} to {}",
        "Is there a citation path between {} and {}?",
        "What is the shortest citation path from {} to {}?",
        "What is the shortest citation path between {} and {}?",
        "Show a chain of citations from {} to {}",
        "How are the papers {} and {} connected?",
        "How is {} connected to {} by citations?",
    )
}

MOST_CITED = {
    **_each(
        "What are the most cited papers?",
        "What are the most influential papers?",
        "Which paper is cited most?",
        "Which papers have the most citations?",
        "What are the most cited papers in the corpus?",
        "What are the most influential papers in the corpus?",
        "Which of those papers are most cited?",
        "Which of those papers are the most influential?",
        "What are the most cited of those papers?",
        "What are the most influential of those papers?",
        "Rank those papers by citations",
        "What are the most cited papers on {}?",
        "What are the most highly cited papers on {}?",
        "What are the most influential papers on {}?",
        "What are the most important papers on {}?",
        "What are the key papers on {}?",
        "Find seminal papers about {}",
        "Which papers on {} are cited most?",
        "Which papers on {} have the most citations?",
        text=_TOPIC,
    ),
    "Show the 5 most cited papers": {"count": 5},
    "Show the top 5 most cited papers": {"count": 5},
    "Show the top 5 most influential papers": {"count": 5},
    f"Show the top 5 most cited papers on {_TOPIC}": {"text": _TOPIC, "count": 5},
    "What are the most cited papers worldwide?": {"measure": "worldwide"},
    f"What are the most cited papers on {_TOPIC} worldwide?": {"text": _TOPIC, "measure": "worldwide"},
    **_periods("List the most cited papers"),
}

_SIMILAR = {
    **_each(
        "Find papers similar to {}",
        "Which articles are similar to {}?",
        "Which papers are most similar to {}?",
        "Find more papers like {}",
        "Find papers like {}",
        "Which papers resemble {}?",
        paper=_TITLE,
        show="similar",
    ),
    f"Find 3 papers similar to {_DOI}": {"paper": _DOI, "show": "similar", "count": 3},
}

_ABSTRACTS = _each(
    "Show the abstracts of those papers",
    "Show the abstract of {}",
    "What is the paper {} about?",
    "Who wrote the paper {}?",
    "Look up the paper {}",
    paper=_DOI,
    show="abstracts",
)

EXPLORE = _CITATIONS | _SIMILAR | _ABSTRACTS

AUTHOR = {
    **_each(
        "List the papers by {}",
        "Show publications by {}",
        "Find articles by {}",
        "Which papers were written by {}?",
        "Which papers did {} write?",
        "Which papers has {} written?",
        "What has {} published?",
        "What did {} publish?",
        "Which papers were authored by {}?",
        "How many papers has {} published?",
        author=_AUTHOR,
    ),
    **_periods(f"Find papers by {_AUTHOR}", author=_AUTHOR),
}

COLLABORATORS = _each(
    "Who are the co-authors of {}?",
    "Who are the coauthors of {}?",
    "Who are the collaborators of {}?",
    "Who does {} collaborate with?",
    "Who has {} collaborated with?",
    "Who collaborates with {}?",
    "Who are the top collaborators of {}?",
    "Which authors has {} worked with?",
    "Who has {} worked with?",
    "Who has published with {}?",
    "Who has {} written papers with?",
    "Show the co-author network of {}",
    "Show the collaboration network of {}",
    author=_AUTHOR,
) | _each(
    "Who are {} collaborators?",
    "Who are {} co-authors?",
    "Who are {} most frequent collaborators?",
    author=f"{_AUTHOR}'s",
)

TOPICS = {
    **_each(
        "What are the main topics in the corpus?",
        "What are the main topics in the literature?",
        "What are the main topics in my library?",
        "What are the main topics of the papers?",
        "What are the most common topics in the corpus?",
        "Which topics does the corpus cover?",
        "Which topics do the papers cover?",
        "What are the main research themes?",
        "What are the topics of those papers?",
        "What are the main topics of those papers?",
        "Which topics do those papers cover?",
        "What are the main topics of papers on {}?",
        "Which topics come up in papers on {}?",
        "What are the main themes in research on {}?",
        text=_TOPIC,
    ),
    "List the top 5 research topics": {"count": 5},
    **_periods("Show the main research topics"),
}

RELATED = {
    **_each(
        "Which concepts are related to {}?",
        "Which topics are related to {}?",
        "Which keywords go with {}?",
        "Which topics co-occur with {}?",
        "Which topics appear together with {}?",
        concept=_CONCEPT,
    ),
    f"Show 5 concepts related to {_CONCEPT}": {"concept": _CONCEPT, "count": 5},
}

TREND = {
    **_each(
        "How many papers were published each year?",
        "How many papers are there per year?",
        "How many papers are in the corpus?",
        "Show the papers by year",
        "How has research on {} changed over the years?",
        "How has research on {} changed over time?",
        "How has interest in {} changed over time?",
        "How has interest in {} changed over the years?",
        "How has the topic {} developed over time?",
        "Is research on {} growing?",
        "How did research on {} evolve?",
        "Show the trend of {} papers over the years",
        "What are the research trends in {}?",
        "Show the publication trend for {}",
        "Show the publication trend of {}",
        "Show the trend of papers on {}",
        "What is the trend in research on {}?",
        "Show the trend of {} in the literature",
        "Plot the number of papers on {} per year",
        "Plot papers on {} over time",
        "Chart papers on {} by year",
        "How many papers on {} were published each year?",
        text=_TOPIC,
    ),
    f"Show the publication trend for {_TOPIC} since 2015": {"text": _TOPIC, "since": 2015},
    f"Show the publication trend for {_TOPIC} from 2012 to 2020": {"text": _TOPIC, "since": 2012, "until": 2020},
}

WEB = {
    **_each("Search the web for {}", "Search the internet for {}", "Look up {} online", text=_TOPIC),
    f"Find 5 web pages about {_TOPIC}": {"text": _TOPIC, "count": 5},
}

IMPORT: Examples = {
    "Import these papers": {},
    "Import papers": {},
    "Import the attached papers": {},
    "Import the papers in this file": {},
    "Import the papers in these files": {},
    "Import these references": {},
    "Add these papers": {},
    "Add these papers to my library": {},
    "Add these papers to the corpus": {},
    "Import these papers for the workspace": {"workspace": True},
}

REMOVE: Examples = {
    "Remove the paper 10.1000/xyz123": {},
    "Remove those papers": {},
    "Delete those papers from my library": {},
    "Remove all my papers": {"everything": True},
}

INDEX = ["Index the papers again"]
