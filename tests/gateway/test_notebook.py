from concurrent.futures import ThreadPoolExecutor

import pytest

from benchside import File, Problem, Query, Table
from benchside.client import connect
from benchside.platform.protocol import events


@pytest.fixture
def pool():
    with ThreadPoolExecutor(1) as pool:
        yield pool


def test_tables_become_data_frames_with_every_row(site, pool, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("hello")
    chat = connect(site.running.link)
    asked = pool.submit(chat.ask, "genes?", files=[notes])
    turn = site.next_turn()
    rows = [[f"{number:05}", number / 2] for number in range(12_345)]
    turn.give(Table(["id", "score"], rows, title="Genes", query=Query(language="sql", text="SELECT 1")))
    turn.give(File("plot.png", b"picture", "image/png"))
    turn.end()
    response = asked.result(60)
    assert response.table.to_numpy().tolist() == rows and response.table.attrs["query"]["text"] == "SELECT 1"
    assert (response.files, response.read("plot.png")) == (["plot.png"], b"picture")
    assert chat.thread == turn.thread and len(turn.request["uploads"]) == 1


def test_a_question_back_stops_a_script_until_it_is_answered(site, pool, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_HOME", str(site.home))
    chat = connect()
    asked = pool.submit(chat.ask, "MS genes?")
    site.next_turn().add(events.agent_text("t", "kg", "Which MS?")).end("needs_input")
    with pytest.raises(Problem, match=r"needs_input.*Which MS"):
        _ = asked.result(60).table
    with pytest.raises(Problem, match="no option 1"):
        chat.choose(1)


def test_a_wrong_address_or_token_is_named(site):
    with pytest.raises(Problem, match="a token"):
        connect(site.running.url)
    with pytest.raises(Problem, match="refused the token"):
        connect(site.running.url, "wrong").ask("hello")
