"""The reader by examples on the shipped agents: no word is passed over, and follow-ups go by the tools' types."""

import pytest
from tests.fixtures.changed_meanings import variants

from benchside import Ref
from benchside.platform.state import LastCall
from benchside.reader import edits, examples
from benchside.reader.clause import Clause, Reference
from benchside.reader.grammar import Span
from benchside_agents.code.agent import agent as code
from benchside_agents.literature.agent import agent as literature
from benchside_agents.results.agent import agent as results
from benchside_agents.writer.agent import agent as writer

SEARCH = literature, "search_papers", {"text": "sleep", "since": 2015}
PLOT = code, "plot", {"table": {"artifact": "a1"}, "x": "year"}


def clause_of(text):
    clause = Clause(text)
    for span in clause.find(["a1", "them", "those papers"], exact=True)[:1]:
        kind = "Paper" if span != Span(span.start, span.start + 1) else ""
        clause.reference = Reference(span, Ref(artifact="a1"), kind, "a1")
    return clause


def calls(proposals, clause):
    """Those that could be acted on, however near they are to an example."""
    return [(each.tool, each.arguments) for each in proposals if not (each.unread(clause) or each.doubt or each.form)]


def read(agent, text):
    clause = clause_of(text)
    return calls(examples.propose_among(agent._taught.values(), clause), clause)


def edited(last, text):
    agent, tool, arguments = last
    said, call = edits.follow_up(text), LastCall(agent=agent.name, tool=tool, arguments=arguments)
    clause = Clause(said.rest, edit=edits.Edit(said.kind, call, said.old, text))
    return clause, examples.propose_edit(agent.tools[tool], clause, clause.edit)


@pytest.mark.parametrize("agent", [code, literature, results, writer], ids=lambda agent: agent.name)
def test_a_word_that_changes_the_meaning_never_leaves_the_call_as_it_was(agent):
    asked = [text for tool in agent.tools.values() for text in list(tool.examples)[::5] if "```" not in text]
    answered = {text: found for text in asked if (found := read(agent, text))}
    assert len(answered) >= 0.8 * len(asked)
    # "The last result" is the one that these tools take anyway.
    changed = {text: [v for v in variants(text, 3) if not (agent is results and "last" in v)] for text in answered}
    assert [v for text, own in changed.items() for v in own if any(c in answered[text] for c in read(agent, v))] == []


@pytest.mark.parametrize(
    ("last", "text", "change"),
    [
        (SEARCH, "what about research ethics?", None),
        (SEARCH, "what about bile acids?", {"text": "bile acids"}),
        (SEARCH, "and on bile acids since 2018?", {"text": "bile acids", "since": 2018}),
        (SEARCH, "only since 2018", {"since": 2018}),
        (SEARCH, "only before 2020", {"before": 2020}),
        (SEARCH, "2018 instead of 2015", {"since": 2018}),
        (SEARCH, "between 2012 and 2014", {"since": 2012, "until": 2014}),
        (SEARCH, "try Europe PMC", {"source": "epmc"}),
        (SEARCH, "what about before 2020?", None),
        (SEARCH, "and in 2016?", None),
        (SEARCH, "only in mice", None),
        (SEARCH, "without mice", None),
        (SEARCH, "what about treemaps from Stanford?", None),
        (SEARCH, "Find papers on memory since 2018", None),
        (PLOT, "as a line chart", {"kind": "line"}),
        (PLOT, "by venue", {"x": "venue"}),
        (PLOT, "venue instead of year", {"x": "venue"}),
        (PLOT, "venue instead of title", None),
        ((writer, "report", {}), "in HTML", {"format": "HTML"}),
    ],
)
def test_a_follow_up_changes_the_value_of_its_type_or_is_not_acted_on(last, text, change):
    clause, proposals = edited(last, text)
    assert calls(proposals, clause) == ([(last[1], last[2] | change)] if change else [])


def test_a_limit_that_may_join_or_replace_another_is_offered_both_ways():
    offered = [each.arguments for each in edited(SEARCH, "what about before 2020?")[1]]
    assert offered == [{"text": "sleep", "before": 2020}, {"text": "sleep", "since": 2015, "before": 2020}]


@pytest.mark.parametrize(
    "text",
    [
        "What is the fold change of CRISPLD2?",
        "Is there a trend in survival over time?",
        "Which genes are related to asthma?",
        "how many per year",
        "What is the shortest path between TP53 and asthma?",
        "Search for the most common mutation",
    ],
)
def test_words_that_do_not_speak_of_papers_get_no_reading_about_papers(text):
    assert examples.propose_among(literature.tools.values(), Clause(text)) == []
