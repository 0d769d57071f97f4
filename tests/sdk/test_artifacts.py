import pytest

from benchside import Agent, Answer, Chart, Context, Ref, Subgraph
from benchside.errors import BadRequest
from benchside.platform.protocol import frames
from benchside.platform.store import threads, uploads

agent = Agent("pictures", "Draws and reads files", prompt="Use the tools.")


@agent.tool(examples=["draw the harvest"])
def draw(ctx: Context) -> Answer:
    """Draw the harvest."""
    chart = Chart(["fruit", "kg"], [["pear", 3]], spec={"mark": "bar"})
    return Answer("", chart, Subgraph.of([["bee", "1", "Insect", "VISITS", "pear", "2", "Tree", 7]], ["times"]))


@agent.tool(examples=["count the bytes of a1"])
def weigh(ctx: Context, file: Ref) -> str:
    """Count the bytes of a file."""
    with ctx.open(file) as content:
        return f"{len(content.read())} bytes"


@pytest.fixture
def notes(tmp_path):
    (file := tmp_path / "notes.csv").write_text("a,b\n1,2\n")
    return file


def test_a_chart_and_a_subgraph_keep_their_rows(start_chat):
    chart, subgraph = start_chat(agent).say("draw the harvest").artifacts
    assert (chart.kind, chart.rows, chart.spec) == ("chart", [["pear", 3]], {"data": {"name": "rows"}, "mark": "bar"})
    assert (subgraph.kind, subgraph.columns[-2:], subgraph.total) == ("subgraph", ["target_type", "times"], 1)


def test_a_tool_reads_an_attached_file_by_reference(start_chat, notes):
    chat = start_chat(agent)
    chat.say("", files=[notes])
    assert "8 bytes" in chat.say("count the bytes of a1").text


def test_another_users_upload_cannot_be_attached(start_chat, notes):
    upload = start_chat(agent, user="ada")._upload(notes)
    with pytest.raises(BadRequest, match="no completed upload"):
        start_chat(agent, user="ben")._request(frames.Message, text="hello", uploads=[upload])


def test_deleting_a_thread_deletes_what_was_attached_to_it_alone(start_chat, notes):
    chat = start_chat(agent)
    own, shared = chat._upload(notes), chat._upload(notes)
    chat.reply(chat._request(frames.Message, text="one", uploads=[own, shared]))
    first, chat.thread = chat.thread, None
    chat.reply(chat._request(frames.Message, text="two", uploads=[shared]))
    threads.delete(chat.platform, chat.user, first)
    assert [upload.id for upload in uploads.completed(chat.platform.db, chat.user, 10)] == [shared]
    assert list(chat.platform.files.contents) == [uploads.file_key(shared)]
