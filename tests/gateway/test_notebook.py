from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.gateway import plates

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


def test_a_form_shows_its_choices_and_can_be_sent_again_after_a_refusal(site):
    plates.serve(site)
    chat = connect(site.running.link)
    asked = chat.ask("anything in the wells?")
    assert "Treatment arm (arm, needed): one of treated, untreated. Now: untreated." in asked.text
    assert "G39 and 360 more" in asked.text
    assert asked.options[0].form["properties"]["genes"]["items"]["enum"] == plates.GENES
    assert plates.REFUSAL in chat.choose(1, genes=plates.GENES[:1], wells=97).text
    done = chat.choose(1, genes=plates.GENES[:1])
    assert (done.table["wells"].tolist(), done.options) == ([12], [])


def test_a_question_is_answered_from_a_later_connection(site):
    plates.serve(site)
    first = connect(site.running.link)
    first.ask("anything in the wells?")
    done = connect(site.running.link, thread=first.thread).choose(1, genes=plates.GENES[:1])
    assert done.table["wells"].tolist() == [12]
    with pytest.raises(Problem, match="no option 1"):
        connect(site.running.link, thread=first.thread).choose(1)


def test_a_fork_goes_on_from_a_response_or_from_the_last_one(site):
    plates.serve(site)
    chat = connect(site.running.link)
    liver = chat.ask("which genes were hits in the liver screen?")
    chat.ask("and kidney?")
    for fork, drug in ((chat.fork(liver), "albumab"), (chat.fork(), "umodine")):
        assert fork.ask("which drugs target those genes?").table["drug"].tolist() == [drug, "cyprinib"]
    assert len(site.http.get("/api/threads").json()["threads"]) == 3
