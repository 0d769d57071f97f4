"""One plan over the literature, code and writer agents, beside all the others, and what is left when one fails."""

import io

import docx
import pytest
from tests.literature import invented

from benchside import Problem
from benchside.testing import Chat, ScriptedModel, call, output, say
from benchside_agents.code.agent import agent as code
from benchside_agents.literature.agent import agent as literature
from benchside_agents.writer.agent import agent as writer

ASKED = "find papers on gut bacteria, chart them by year and write a one-page brief"


@pytest.fixture(scope="module")
def library(postgres, embedder):
    with Chat(database_url=postgres.new_database(), embedder=embedder) as chat:
        invented.load(chat)
        yield chat


@pytest.fixture
def chat(library):
    library.thread = None
    return library


def made(reply):
    return [(card.agent, card.kind) for card in reply.artifacts]


def brief(chat, reply):
    key = chat.platform.db.one("SELECT file_key FROM artifacts WHERE id = %s", [reply.artifacts[-1].id])["file_key"]
    with chat.platform.files.open(key) as file:
        document = docx.Document(io.BytesIO(file.read()))
    return document, "\n".join(paragraph.text for paragraph in document.paragraphs)


@pytest.mark.parametrize(
    "text", [ASKED, "Find papers about gut bacteria. Then plot them by year, and then write a brief in Word"]
)
def test_it_is_one_plan_with_no_model(chat, text):
    reply = chat.say(text)
    assert (reply.status, reply.agents) == ("answered", ["literature", "code", "writer"]), reply.text
    assert made(reply) == [("literature", "table"), ("code", "chart"), ("writer", "file")]
    papers, chart, _ = reply.artifacts
    years = [row[papers.columns.index("year")] for row in papers.rows]
    assert {year: count for year, count in chart.rows if count} == {y: years.count(y) for y in years if y}
    document, words = brief(chat, reply)
    assert len(document.inline_shapes) == 1 and papers.rows[0][papers.columns.index("doi")] in words


@pytest.mark.parametrize(
    ("agent", "tool", "left"),
    [(literature, "search_papers", []), (code, "plot", ["table", "file"]), (writer, "brief", ["table", "chart"])],
)
def test_a_failure_is_named_and_the_rest_is_kept(chat, monkeypatch, agent, tool, left):
    def broken(*_, **__):
        raise Problem("The disk is full.")

    monkeypatch.setattr(agent.tools[tool], "function", broken)
    reply = chat.say(ASKED)
    assert (reply.status, [card.kind for card in reply.artifacts]) == ("failed", left)
    assert (reply.cards("problem")[0].agent, reply.cards("problem")[0].message) == (agent.name, "The disk is full.")
    assert not left or "This answer is partial" in reply.text
    if "file" in left:
        assert "The disk is full" in brief(chat, reply)[1]


def test_a_model_hands_the_results_on_by_reference(library, embedder):
    steps = [
        {"name": "papers", "agent": "literature", "task": "Find papers on gut bacteria"},
        {"name": "chart", "agent": "code", "task": "Chart them by year", "needs": ["papers"]},
        {"name": "brief", "agent": "writer", "task": "Write a brief", "needs": ["papers", "chart"]},
    ]

    def answer(request):
        ways = {
            "search_papers": {"text": "gut bacteria"},
            "plot": {"table": {"artifact": "papers"}, "x": "year"},
            "brief": {},
        }
        tool = next((name for name in ways if name in request.tools and name not in called), None)
        called.add(tool)
        return call(tool, **ways[tool]) if tool else say("Done.")

    called = set()
    with (
        ScriptedModel(output({"kind": "steps", "steps": steps}), *[answer] * 7) as model,
        Chat(database_url=library.platform.db.url, embedder=embedder, model=model) as chat,
    ):
        reply = chat.say(ASKED, use_model=True)
    assert made(reply) == [("literature", "table"), ("code", "chart"), ("writer", "file")]


def test_a_chart_of_a_cut_list_says_that_it_is_of_a_part(chat):
    reply = chat.say("find 2 papers on gut bacteria, chart them by year and write a one-page brief")
    assert reply.artifacts[1].title == "Papers in a1 by year (Papers on “gut bacteria”: the best 2 of 6)"
    assert any(line.startswith("Figure 1") and "the best 2 of 6" in line for line in brief(chat, reply)[1].splitlines())


def test_a_bare_import_goes_by_what_the_file_holds(chat, tmp_path):
    (papers := tmp_path / "mine.ris").write_text("TY  - JOUR\nTI  - Kinases of the retina\nER  - \n")
    (table := tmp_path / "mine.csv").write_text("id,age\n1,50\n")
    (unknown := tmp_path / "mine.dat").write_text("id,age\n1,50\n")
    assert chat.say("import these", files=[papers]).agents == ["literature"]
    chat.thread = None
    [question] = chat.say("import these", files=[unknown]).cards("question")
    assert ["Import", "mine.dat"] in [option.label.split()[:2] for option in question.options]
    chat.thread = None
    assert chat.say("import these", files=[table]).agents == ["atlas"]
