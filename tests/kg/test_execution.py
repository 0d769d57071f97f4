"""Queries that are slow, cancelled or out of time, on the real graph server and with real job processes."""

import json
import threading
import time

import psutil
import pytest

from benchside import Job, Problem, Query, graphs
from benchside.data.graphs import bolt
from benchside.errors import BadSettings, Cancelled, NotFound, TimedOut
from benchside.platform.protocol.cards import RunCard
from benchside_agents.kg.agent import agent
from benchside_agents.kg.tools import execution, queries

ENDLESS = "MATCH (a:Phenotype), (b:Phenotype), (c:Gene) WHERE a.name + b.name = c.name RETURN count(*) AS n"


def on_server(graph):
    with bolt.driver(graph.settings).session(database=graph.settings.neo4j_database) as session:
        return [text for text in session.run("SHOW TRANSACTIONS").value("currentQuery") if "a.name + b.name" in text]


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def goes_idle(graph):
    until(lambda: not on_server(graph))
    until(lambda: psutil.Process(graph.server.pid).cpu_percent(0.5) < 5)


def states(chat):
    return [row["state"] for row in chat.say("list my queries").rows]


def test_a_timeout_stops_its_own_query_and_no_other(graph):
    stop, ended = threading.Event(), []

    def read(**how):
        return list(bolt.read(graph.settings, graph.hpo.layout["database"], ENDLESS, **how))

    def other():
        try:
            read(timeout=120, stop=stop)
        except Cancelled:
            ended.append(True)

    thread = threading.Thread(target=other)
    thread.start()
    with pytest.raises(TimedOut):
        read(timeout=0.5)
    assert len(on_server(graph)) == 1
    stop.set()
    thread.join()
    assert ended
    goes_idle(graph)


@pytest.mark.parametrize(
    "question",
    [
        "Which pests damage tomato?",
        "What is the shortest path between ladybird and tomato?",
        "MATCH (p:Plant) RETURN p.name, p.height, [1, 2] AS pair ORDER BY p.name LIMIT 3",
    ],
)
def test_a_job_gives_the_answer_that_the_turn_would_have(open_chat, question):
    quick = open_chat(background_after=600).say(question, on="garden")
    chat = open_chat(background_after=0)
    assert not chat.say(question, on="garden").artifacts
    chat.restart()
    late = chat.wait()
    assert late.text == quick.text
    shown = {"kind", "title", "columns", "rows", "total", "query", "entities"}
    assert late.artifacts[0].model_dump(include=shown) == quick.artifacts[0].model_dump(include=shown)
    assert late.artifacts[0].rows
    assert states(chat) == ["done"]


def test_a_job_as_the_first_release_stored_it_still_runs(open_chat, monkeypatch):
    chat, launched = open_chat(background_after=0), []
    launch = chat.platform.launcher.launch

    def as_stored(job, task, payload):
        launched.append(payload.pop("agent"))
        launch(job, "benchside_agents.kg.query_job:run", payload)

    monkeypatch.setattr(chat.platform.launcher, "launch", as_stored)
    chat.say("Which pests damage cabbage?", on="garden")
    assert chat.wait().artifacts[0].rows[0][0] == "Slug"
    assert launched == ["kg"]


def test_a_query_has_the_fingerprint_that_the_first_release_stored_with_its_job():
    layout = {"database": "plot", "nodes": [], "edges": []}
    graph = graphs.Graph(None, graphs.DataSource(kind="graph", name="plot", version="1", title="Plot", layout=layout))
    query = Query(language="cypher", text="RETURN $ids, $n", parameters={"ids": ["b", "a"], "n": 1})
    assert graph._fingerprint(query) == "a3a0083cde39e4ed3b55a9a6e9896e703b86be0098271017512a7e50e3ee389c"


def test_a_later_step_waits_for_the_job(open_chat):
    chat = open_chat(background_after=0)
    first = chat.say("Which pests damage cabbage, then which predators eat those?", on="garden")
    assert len(first.cards(RunCard)) == 1
    assert chat.wait().artifacts[0].rows[0][0] == "Slug"
    assert chat.wait().artifacts[0].rows[0][0] == "Hedgehog"


@pytest.mark.parametrize("words", [None, "cancel it", "please stop {id}"])
def test_a_slow_query_leaves_the_thread_usable_and_stops_when_cancelled(graph, open_chat, words):
    chat = open_chat(background_after=1)
    [card] = chat.say(ENDLESS, on="hpo").cards(RunCard)
    until(lambda: on_server(graph))
    [row] = chat.say("is my query still running?").rows
    assert row["state"] == "running"
    if words:
        assert f"Cancelled {row['id']}" in chat.say(words.format(**row)).text
    else:
        chat.cancel(card.id)
    assert "cancelled" in chat.wait().text
    goes_idle(graph)
    assert states(chat) == ["cancelled"]
    assert "already ended" in chat.say(f"cancel {row['id']}").text


def test_cancelling_the_turn_stops_its_query(graph, open_chat):
    chat = open_chat(background_after=600)
    turn = chat.send(ENDLESS, on="hpo")
    until(lambda: on_server(graph))
    chat.cancel()
    assert chat.reply(turn).status == "cancelled"
    goes_idle(graph)
    assert states(chat) == ["cancelled"]


@pytest.mark.parametrize("background_after", [0, 5])
def test_a_query_out_of_time_names_its_limit(graph, open_chat, background_after):
    chat = open_chat(background_after=background_after, query_timeout=1)
    reply = chat.say(ENDLESS, on="hpo")
    assert "query_timeout" in (reply if background_after else chat.wait()).text
    goes_idle(graph)
    assert states(chat) == ["timed out"]


def test_a_connected_graphs_password_reaches_the_job(graph, graph_db, open_chat, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_GARDEN_PASSWORD", graph.settings.neo4j_password.get_secret_value())
    server = {"uri": graph.settings.neo4j_uri, "user": "reader", "password_variable": "BENCHSIDE_GARDEN_PASSWORD"}
    change = "UPDATE sources SET layout = %s WHERE id = %s"
    graph_db.all(change, [json.dumps(graph.garden.layout | {"server": server}), graph.garden.id])
    try:
        chat = open_chat(background_after=0)
        chat.say("Which pests damage cabbage?", on="garden")
        assert chat.wait().artifacts[0].rows[0][0] == "Slug"
        assert graph.settings.neo4j_password.get_secret_value() not in str(graph_db.all("SELECT payload FROM jobs"))
    finally:
        graph_db.all(change, [json.dumps(graph.garden.layout), graph.garden.id])


def test_rows_are_not_given_as_the_answer_to_another_query(desk):
    arguments = {"cypher": "MATCH (p:Plant) RETURN p.name", "graph": "garden"}
    job = Job("", data={"tool": "run_cypher", "arguments": arguments, "fingerprint": "of an older version"})
    with pytest.raises(Problem, match="changed while the query ran"):
        agent._continuations["collect"](desk.ctx, job)


def test_a_query_is_known_to_its_owner_alone(desk):
    desk.call("run_cypher", cypher="MATCH (p:Plant) RETURN p.name", graph="garden")
    [record] = graphs.queries(desk.ctx)
    assert (record.state, record.rows) == ("done", 4)
    desk.ctx.user = "eve"
    with pytest.raises(NotFound):
        queries.cancel(desk.ctx, record.label)


def test_a_misspelt_setting_is_named(desk):
    desk.ctx.settings = {"query_timeot": 5}
    with pytest.raises(BadSettings, match="query_timeot"):
        execution.Settings.of(desk.ctx)
