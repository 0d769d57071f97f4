"""Questions about an invented corpus, asked in words, on a real Postgres."""

import json
import threading

import pytest
from tests.literature import invented
from tests.sdk.service import Service, reply

from benchside import Context, Problem
from benchside.model.strict import declare
from benchside.platform.protocol.cards import QuestionCard
from benchside.reader.clause import Clause
from benchside.reader.examples import propose_among
from benchside.testing import Chat, ScriptedModel, call, check_contract, output, say
from benchside_agents.literature.agent import agent
from benchside_agents.literature.library.shelf import Shelf
from benchside_agents.literature.tools import research
from benchside_agents.supervisor.model import specs


@pytest.fixture(scope="module")
def library(postgres, embedder):
    service = Service(reply({"hitCount": 0, "results": []}))
    config = {"agents": {"literature": {"settings": {"europe_pmc": service.url, "searxng": service.url}}}}
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder, config=config) as chat:
        invented.load(chat)
        private = invented.paper("secret.1", "Secret gut bacteria", 2021, ["Ada Okafor"], ["Diet"], ["bile.1"])
        invented.load(chat, [private], "someone else")
        yield chat
    service.close()


@pytest.fixture
def chat(library):
    library.thread = None
    return library


def ids(answer):
    return [row["id"].removeprefix("10.5555/") for row in answer.rows]


def options(answer):
    assert answer.status == "needs_input"
    return [option.label for option in answer.cards(QuestionCard)[0].options]


def test_it_keeps_the_contract(chat):
    check_contract(chat, agent)


def test_the_tools_cost_a_model_little():
    sent = [declare(spec, "parameters") for spec in specs.of(agent.tools.values())]
    assert len(json.dumps(sent, separators=(",", ":"))) < 10_000


def test_a_cut_list_says_so_and_has_its_provenance(chat):
    answer = chat.say("Find 2 papers on gut bacteria")
    [table] = answer.artifacts
    assert table.title.endswith("the best 2 of 6")
    assert "only the best 2" in answer.text
    assert (table.total, table.entities[0].type, table.query.parameters["text"]) == (2, "Paper", "gut bacteria")
    assert table.source.version.endswith("with 9 papers")


@pytest.mark.parametrize(
    ("period", "years"),
    [
        ("since 2016", {2016, 2020}),
        ("after 2016", {2020}),
        ("before 2015", {2012}),
        ("until 2015", {2012, 2015}),
        ("in 2015", {2015}),
        ("between 2013 and 2016", {2015, 2016}),
    ],
)
def test_each_limit_on_years_has_its_own_ends(chat, period, years):
    assert {row["year"] for row in chat.say(f"Find papers on gut bacteria {period}").rows} == years


def test_a_topic_that_the_corpus_lacks_gives_no_papers(chat):
    for question in ("Find papers on volcanic eruptions", "Review the literature on volcanic eruptions"):
        answer = chat.say(question)
        assert "Nothing is close" in answer.text
        assert not answer.artifacts


def test_a_trend_gives_counts_and_shares_and_says_what_it_counted(chat):
    answer = chat.say("How has research on gut bacteria changed over time?")
    by_year = {year: rest for year, *rest in answer.artifacts[0].rows}
    assert [by_year[year] for year in (2009, 2010, 2012, 2020)] == [[0, 1, 0], [0, 0, None], [1, 2, 50], [2, 3, 66.67]]
    assert "every word of “gut bacteria”" in answer.text
    assert "1 paper with no year" in answer.text


@pytest.mark.parametrize("name", ["10.5555/bile.1", "https://doi.org/10.5555/BILE.1", "bile acids shape gut bacteria"])
def test_citers_are_found_by_doi_or_title_and_kept_apart_from_the_outside_count(chat, name):
    answer = chat.say(f"Who cites {name}?")
    assert ids(answer) == ["mice.1", "pmid:77", "bile.2"]
    assert "3 papers" in answer.text
    assert "40 citations from anywhere" in answer.text
    assert answer.artifacts[1].kind == "subgraph"


@pytest.mark.parametrize("wording", ["What does {} cite?", "Show papers cited by {}", "What is cited in {}?"])
def test_references_are_not_mistaken_for_citers(chat, wording):
    answer = chat.say(wording.format("10.5555/bile.1"))
    assert ids(answer) == ["method.1"]
    assert "identifies 2 references" in answer.text


def test_a_lineage_counts_generations_and_says_when_it_goes_on(chat):
    whole = chat.say("Trace the citation lineage of 10.5555/diet.1")
    assert [row["generation"] for row in whole.rows] == [1, 1, 2, 3]
    assert "goes on" not in whole.text
    assert "goes on" in chat.say("What does 10.5555/diet.1 cite, within 2 generations?").text


def test_paths_are_all_the_shortest_in_either_direction(chat):
    answer = chat.say("Find a citation path from 10.5555/method.1 to 10.5555/diet.1")
    assert "3 citations. It is one of 2" in answer.text
    assert "is cited by" in answer.text
    assert answer.artifacts[1].total == 5
    assert "Neither paper descends" in chat.say("Find a citation path from 10.5555/mice.1 to 10.5555/bile.2").text
    assert "No citations" in chat.say("Find a citation path from 10.5555/sleep.2 to 10.5555/bile.2").text


def test_a_shared_or_near_title_is_a_question(chat):
    assert len([label for label in options(chat.say('Who cites "Sleep and memory"?')) if "sleep." in label]) == 2
    for name in ("Bile acids shap gut bacteria", "Okafor et al. 2012", "Bile acids"):
        assert "10.5555/bile.1" in options(chat.say(f'Who cites "{name}"?'))[0]
    assert len(chat.choose(1).rows) == 3


@pytest.mark.parametrize(
    ("question", "cause"),
    [
        ("Who cites 10.5555/absent.1?", "no paper with the DOI"),
        ("Who cites 10.5555/secret.1?", "no paper with the DOI"),
        ("Who cites Tidal forces on icy moons?", "No title"),
        ("List the papers by Zebedee Quux", "No author"),
        ("Which concepts are related to volcanoes?", "No topic or keyword"),
        ("Show the publication trend for volcanoes", "nothing to chart"),
        ("Find papers on sleep since 2020 until 2010", "No year is both"),
    ],
)
def test_a_name_that_matches_nothing_is_never_answered_with_none(chat, question, cause):
    answer = chat.say(question)
    assert answer.status == "failed"
    assert cause in answer.text


def test_influence_says_its_measure(chat):
    inside = chat.say("Show the 2 most cited papers")
    assert [(row["citations_in_corpus"], row["imported_citation_count"]) for row in inside.rows] == [(3, 40), (2, 900)]
    assert "corpus's papers that cite each" in inside.text
    outside = chat.say("What are the most cited papers worldwide?")
    assert ids(outside) == ["method.1", "bile.2", "bile.1"]
    assert "6 papers with no imported count" in outside.text


def test_an_earlier_result_can_be_ranked_and_followed(chat):
    chat.say("List the papers by Ada Okafor")
    assert ids(chat.say("Which of those papers are most cited?")) == ["bile.1", "bile.2", "diet.1"]
    assert chat.say("Show the citation network of those papers").artifacts[0].total == 2
    assert set(ids(chat.say("Who cites a1?"))) == {"mice.1", "pmid:77", "bile.2", "diet.1"}


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *((name, 3) for name in ("ada okafor", "Okafor, Ada", "A. Okafor", "Okafor A", "Okafor", "Dr. Ada Okafor")),
        ("Jose Muller", 2),
        *((name, 1) for name in ("van Dijk KL", "K.-L. van Dijk", "van Dijk", "van Dijk, Kwan-Li")),
    ],
)
def test_an_author_is_known_in_the_usual_forms(chat, name, count):
    assert len(chat.say(f"List the papers by {name}").rows) == count


def test_a_name_that_may_be_several_people_is_a_question(chat):
    labels = options(chat.say("List the papers by J. Smith"))
    assert labels[:3] == ["J. Smith (1 paper)", "Jane Smith (1 paper)", "John Smith (1 paper)"]
    assert ids(chat.choose(1)) == ["mice.1"]
    labels = options(chat.say("List the papers by Jane Smith"))
    assert ids(chat.choose(labels.index("All of these together") + 1)) == ["mice.1", "method.1"]
    assert options(chat.say("List the papers by Wei Chen"))[:2] == ["Wei Chen (1 paper)", "Wei Chen 0002 (1 paper)"]
    assert ids(chat.say("List the papers by Wei Chen 0002")) == ["sleep.2"]
    assert options(chat.say("List the papers by Ada Okafur"))[0] == "Ada Okafor (3 papers)"


def test_collaborators_are_ranked_by_shared_papers(chat):
    answer = chat.say("Who has Ada Okafor collaborated with?")
    assert [(row["author"], row["shared_papers"]) for row in answer.rows] == [("José Müller", 2), ("John Smith", 1)]
    assert len(chat.say("Who are José Müller's co-authors?").rows) == 2


def test_a_concept_that_is_merely_common_is_not_the_most_related(chat):
    assert chat.say("What are the main topics in the corpus?").rows[0]["concept"] == "Humans"
    first, second = chat.say("Which concepts are related to inflammation?").rows
    assert (first["concept"], first["lift"], first["g_squared"], second["concept"]) == ("Microbiome", 3, 5.72, "Humans")
    assert options(chat.say("Which concepts are related to inflamation?"))[0] == "Inflammation (2 papers)"


def test_a_research_question_credits_each_side_and_cites_only_what_it_found(chat):
    answer = chat.say("What does the literature say about gut bacteria?")
    found_by = dict(zip(ids(answer), (row["found_by"] for row in answer.rows), strict=True))
    assert (found_by["bile.1"], found_by["diet.1"], found_by["method.1"]) == ("both", "text search", "citation graph")
    assert "[10.5555/bile.1](https://doi.org/10.5555/bile.1)" in answer.text
    assert "“Bile acids changed which gut bacteria grew.”" in answer.text
    assert "sleep" not in answer.text
    assert "no DOI" in chat.say("Show the abstract of PMID 77").text


def test_the_vaguest_research_question_gives_way_to_other_agents():
    def read(text):
        return [p for p in propose_among(agent.tools.values(), Clause(text)) if not p.form]

    [known] = read("What is known about TP53?")
    assert (known.tool, known.arguments, known.fallback) == ("review_literature", {"question": "TP53"}, True)
    assert read("Tell me about TP53") == read("Show the network of TP53") == read("List the ancestors of gout") == []


def test_the_two_sides_run_at_once_and_one_may_fail(chat):
    meeting = threading.Barrier(2, timeout=20)

    def text(shelf, question):
        meeting.wait()
        return research.by_text(shelf, question)

    def graph(shelf, question):
        meeting.wait()
        raise Problem("The graph is down.")

    answer = research.review(Shelf.of(Context(chat.platform, chat.user)), "gut bacteria", (text, graph))
    assert "**Citation graph:** It failed, so this answer is partial. The graph is down." in answer.text
    assert "Found by the text search alone" in answer.text


def test_a_papers_text_stays_text(chat):
    text = chat.say("Show the abstract of 10.5555/mice.1").text
    assert r"\<b\>in\</b\> \[mice\](http://example.org) \*and\*" in text
    assert r"!\[x\]" in text


def test_a_model_may_cite_only_what_was_retrieved(chat, embedder):
    plan = {"kind": "steps", "steps": [{"name": "find", "agent": "literature", "task": "Find work on bile"}]}
    words = say("Bile matters (https://doi.org/10.5555/bile.1). So does sleep (10.5555/bile.invented).")
    with (
        ScriptedModel(output(plan), call("search_papers", text="bile acids"), words) as model,
        Chat(agent, database_url=chat.platform.db.url, embedder=embedder, model=model) as modelled,
    ):
        text = modelled.say("Any news of bile?", use_model=True).text
    assert "Bile matters" in text
    assert "invented" not in text


def test_an_empty_corpus_says_how_to_fill_it_and_one_without_references_says_so(postgres, embedder):
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder) as chat:
        assert "papers import" in chat.say("What can you do?").text
        assert "papers import" in chat.say("Find papers on sleep").text
        invented.load(chat, [each.model_copy(update={"references": []}) for each in invented.PAPERS])
        assert "no citations at all" in chat.say("Who cites 10.5555/bile.1?").text
        assert ids(chat.say("What are the most cited papers?"))[0] == "method.1"


@pytest.mark.parametrize(
    "condition", [" in the 2010s", " published in Nature", " in Nature", " from Stanford", ", newest first"]
)
def test_a_condition_that_no_tool_has_is_not_searched_for(chat, condition):
    answer = chat.say(f"Find papers on gut bacteria{condition}")
    assert (answer.status, answer.artifacts) == ("needs_input", [])


def test_a_search_says_when_no_paper_has_every_word(chat):
    assert "No paper has every word" in chat.say("Find papers on gut bacteria composition").text


def test_a_paper_may_be_called_by_a_part_of_its_title(chat):
    assert "Bile acids shape gut bacteria" in options(chat.say("What does the acids shape paper cite?"))[0]


@pytest.mark.parametrize("text", ["Show those papers", "Translate those papers", "I need 5 cheap papers"])
def test_a_change_to_the_corpus_is_not_offered_unless_it_was_asked_for(chat, text):
    chat.say("Find papers on gut bacteria")
    answer = chat.say(text)
    assert not any(verb in answer.text for verb in ("Remove", "Import", "Index"))
