import json
import subprocess
import sys

import pytest
from tests.mcp_servers.serving import Freezer, eventually, has_ended

from benchside import Context, Problem, Unavailable
from benchside.errors import BadArguments, BadSettings, Cancelled, TooLarge
from benchside.mcp_servers import McpServer, agent_for

only_stdio = pytest.mark.parametrize("freezer", ["stdio"], indirect=True)
only_http = pytest.mark.parametrize("freezer", ["http"], indirect=True)


def context():
    return Context(None, "ada", "freezer")


def started(freezer, **more):
    agent = agent_for("freezer", McpServer(**freezer.config(**more)))
    agent._start(context())
    return agent


def run(agent, tool, /, **arguments):
    return agent.tools[tool](context(), **agent.tools[tool].check(arguments))


def test_every_page_of_tools_is_found_and_only_the_yaml_waives_approval(freezer):
    tools = started(freezer, read_only=["list_samples", "racks/photo.get"]).tools
    assert len(tools) == 11
    [photo] = [name for name in tools if name.startswith("racks_photo_get_")]
    assert {name for name, tool in tools.items() if tool.effect == "read"} == {"list_samples", photo}


def test_results_become_tables_files_and_text(freezer):
    agent = started(freezer, read_only=True)
    liver = run(agent, "list_samples", tissue="liver")
    [table] = liver.artifacts
    assert (liver.text, table.columns) == ("", ["id", "box", "tags"])
    assert table.rows == [["S-1", 4, None], ["S-2", 7, ["rna", "dna"]]]
    assert run(agent, "list_samples", tissue="lung").text == ""
    assert run(agent, "list_samples", tissue="skin").text == "The tool returned an empty list."

    boxes = run(agent, "first_boxes")
    assert (boxes.artifacts[0].rows, boxes.text) == ([[1], [2]], '```\n{\n  "total": 40\n}\n```')

    assert run(agent, "racks_photo_get").text == "Rack 1"
    [image] = run(agent, next(name for name in agent.tools if name.startswith("racks_photo_get_"))).artifacts
    assert (image.media_type, image.content) == ("image/png", b"\x89PNG\r\n\x1a\nrack")

    long = run(agent, "echo", self="ab", times=1_000_000)
    assert long.text.startswith("These are the first 20,000 of 2,000,000 characters.")
    assert long.artifacts[0].content == b"ab" * 1_000_000
    with pytest.raises(TooLarge, match="20 MB"):
        run(agent, "echo", self="a", times=10_100_000)


def test_bad_arguments_and_the_servers_errors_are_named(freezer):
    agent = started(freezer)
    with pytest.raises(BadArguments, match="sample: '104' does not match"):
        run(agent, "discard", sample="104")
    with pytest.raises(BadArguments, match="'reson' was unexpected"):
        run(agent, "discard", sample="S-1", reson="spilt")
    with pytest.raises(Problem, match="There is no sample S-0") as raised:
        run(agent, "discard", sample="S-0")
    assert not isinstance(raised.value, Unavailable)
    assert freezer.journal == []


def test_progress_arrives_and_cancelling_stops_the_servers_work(freezer):
    agent, ctx, reports = started(freezer), context(), []
    ctx._progress = lambda text: (reports.append(text), ctx._stop.set())
    pid = freezer.pid
    with pytest.raises(Cancelled):
        agent.tools["defrost"](ctx)
    assert reports == ["Melting (1 of 3)"]
    eventually(lambda: freezer.journal == ["defrost stopped"])
    assert (run(agent, "read_note").text, freezer.pid) == ("yes, approve", pid)


def test_a_write_that_is_cut_off_is_not_repeated_and_the_agent_recovers(freezer):
    agent = started(freezer)
    with pytest.raises(Unavailable, match="may or may not have taken effect"):
        run(agent, "crash")
    freezer.start()
    run(agent, "discard", sample="S-1")
    assert freezer.journal == ["crashed", "discarded S-1 expired"]


def test_a_write_is_not_lost_to_a_server_that_ended_while_idle(freezer):
    agent = started(freezer)
    freezer.stop()
    freezer.start()
    run(agent, "discard", sample="S-1")
    assert freezer.journal == ["discarded S-1 expired"]


@only_http
def test_health_follows_the_server(freezer):
    agent = started(freezer)
    tools = agent.tools
    freezer.stop()
    with pytest.raises(Unavailable, match="cannot be reached"):
        agent._health(context())
    freezer.start()
    agent._health(context())
    assert agent.tools is tools


@only_http
def test_a_wrong_or_missing_token_is_named_but_not_shown(freezer, monkeypatch):
    for token, says in [("guess", "HTTP 401"), ("gu\ness", "characters"), ("", "BENCHSIDE_SECRET_FREEZER_TOKEN")]:
        monkeypatch.setenv("BENCHSIDE_SECRET_FREEZER_TOKEN", token)
        with pytest.raises(Problem, match=says) as raised:
            started(freezer)
        assert "guess" not in str(raised.value)


@only_stdio
def test_the_server_gets_only_the_variables_that_are_named(freezer, monkeypatch):
    monkeypatch.setenv("LAB", "north")
    monkeypatch.setenv("DATABASE_PASSWORD", "private")
    agent = started(freezer, env={"RACKS": 4}, pass_env=["LAB"], secrets=["TOKEN"])
    seen = dict(run(agent, "environment").artifacts[0].rows)
    assert (seen["RACKS"], seen["LAB"], seen["TOKEN"]) == ("4", "north", "open-sesame")
    assert not {"DATABASE_PASSWORD", "BENCHSIDE_SECRET_FREEZER_TOKEN"} & seen.keys()


@only_stdio
def test_an_allow_list_hides_the_other_tools(freezer):
    assert list(started(freezer, tools=["discard"]).tools) == ["discard"]


@only_stdio
@pytest.mark.parametrize(
    ("more", "kind", "says"),
    [
        ({"read_only": ["list_sample"]}, BadSettings, "list_sample, which its MCP server lacks. It has: crash"),
        ({"command": "no-such-program"}, BadSettings, "no-such-program, was not found"),
        ({"pass_env": ["NOT_SET_ANYWHERE"]}, BadSettings, "NOT_SET_ANYWHERE"),
        ({"args": ["-c", "raise SystemExit(3)"]}, Unavailable, "stopped"),
    ],
)
def test_a_start_that_fails_says_why(freezer, more, kind, says):
    with pytest.raises(kind, match=says):
        started(freezer, **more)


WORKER = """
import json, sys, threading
from benchside import Context
from benchside.mcp_servers import McpServer, agent_for
agent, ctx = agent_for("freezer", McpServer(**json.loads(sys.argv[1]))), Context(None, "ada")
assert "mcp" not in sys.modules
agent._start(ctx)
threading.Thread(target=agent.tools["jam"], args=[ctx], daemon=True).start()
sys.stdin.read()
"""


@pytest.mark.parametrize("ending", ["exits", "is killed"])
def test_a_stuck_server_and_its_child_end_with_the_worker(tmp_path, ending):
    freezer = Freezer(tmp_path, "stdio")
    with subprocess.Popen(
        [sys.executable, "-c", WORKER, json.dumps(freezer.config())], stdin=subprocess.PIPE
    ) as worker:
        [line] = eventually(lambda: freezer.journal)
        pids = [freezer.pid, int(line.split()[1])]
        assert not any(map(has_ended, pids))
        if ending == "is killed":
            worker.kill()
    eventually(lambda: all(map(has_ended, pids)))
