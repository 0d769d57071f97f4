"""What another user, another site and a user at a limit get. The routes' table is in test_routes.py."""

import json
import logging
import uuid
from typing import get_args

import pytest
from tests.gateway.site import send, until
from tests.gateway.test_handlers import ARN, socket_event
from websockets.exceptions import ConnectionClosed, InvalidStatus

from benchside import Agent, Context, Table, Wait
from benchside.errors import Unauthorized
from benchside.platform import jobs, redaction
from benchside.platform.protocol import frames
from benchside.platform.protocol.jobs import JobEvent
from benchside.platform.settings import Settings
from benchside.platform.store import log
from benchside.testing import Chat, ScriptedModel, output
from benchside_agents.results.agent import agent as results
from benchside_functions import authorizer, invocation, wiring
from benchside_infra.local.gateway.lambdas import invoke


def limited(site, **limits):
    site.settings = site.settings.model_copy(update=limits)
    site.start()


def replies(socket):
    """All that comes before the answer to a ping."""
    send(socket, type="ping")
    return list(iter(lambda: json.loads(socket.recv(30)), {"type": "pong"}))


def test_another_user_gets_nothing_from_any_frame(site, issuer):
    turn, run = site.new_turn(), str(uuid.uuid4())
    with log.writing(site.platform, turn.thread) as writer:
        event = JobEvent(job=run, state="RUNNING")
        blank = {"step": "", "agent": "", "title": "", "task": None, "payload": None}
        jobs.add(writer, jobs.JobRecord(id=run, thread=turn.thread, plan=run, event=event, **blank))
    prompts = {kind: str(uuid.uuid4()) for kind in ("approval", "question")}
    for kind, key in prompts.items():
        body = json.dumps({"card": {"options": [{"label": "secret"}]}})
        site.db.all("INSERT INTO prompts VALUES (%s, %s, %s, 1, %s, %s)", [key, turn.thread, kind, turn.id, body])
    upload = site.http.post("/api/uploads", json={"name": "a", "size": 1}).json()
    site.http.put(upload["url"], content=b"a")
    site.http.post(f"/api/uploads/{upload['id']}/complete")
    socket = site.socket(issuer.token(sub="local"))
    send(socket, type="message", id="own", text="mine")
    own, theirs = until(socket, "ack")["thread"], turn.thread
    send(socket, type="unsubscribe", thread=own)
    replies(socket)
    decide = {"type": "decide", "id": "d", "approval": prompts["approval"], "decision": "approve"}
    choose = {"type": "choose", "id": "c", "question": prompts["question"], "option": 0}
    subscribe = {"type": "subscribe", "thread": theirs}
    refused = [
        subscribe,
        {"type": "chunk", "id": "k", "index": 0, "count": 1, "data": json.dumps(subscribe)},
        {"type": "message", "id": "m", "thread": theirs, "text": "hello"},
        {"type": "message", "id": "u", "thread": own, "text": "", "uploads": [upload["id"]]},
        *({**frame, "thread": thread} for frame in (decide, choose) for thread in (theirs, own)),
        {"type": "cancel", "thread": theirs},
        *({"type": "cancel", "thread": t, **what} for t in (theirs, own) for what in ({"run": run}, {"turn": turn.id})),
    ]
    silent = [{"type": "unsubscribe", "thread": theirs}, {"type": "watch"}]
    kinds = {each.model_fields["type"].default for each in get_args(get_args(frames.ClientFrame)[0])}
    assert {frame["type"] for frame in [*refused, *silent]} | {"ping"} == kinds
    for frame in refused:
        send(socket, **frame)
        assert [reply.get("code") for reply in replies(socket)] == ["not_found"], frame
    for frame in silent:
        send(socket, **frame)
    turn.say("secret")
    assert replies(socket) == []
    assert site.db.all("SELECT cancelled FROM turns WHERE thread = %s", [theirs]) == [{"cancelled": False}]
    assert jobs.find(site.db, run).event.state == "RUNNING"


def test_a_typed_call_cannot_reach_another_users_result(database_url, embedder):
    agent = Agent("notes", "Keeps notes")

    @agent.tool(examples=["Show the notes"])
    def notes(ctx: Context) -> Table:
        """Show the notes."""
        return Table(["note"], [["secret"]])

    given = {"database_url": database_url, "embedder": embedder}
    with Chat(agent, results, user="one", **given) as one, Chat(agent, results, user="two", **given) as two:
        key = one.say("Show the notes").artifacts[0].id
        call = frames.ToolCall(agent="results", tool="select", arguments={"table": {"artifact": key}})
        answers = [chat.reply(chat._request(frames.Message, text="x", call=call)) for chat in (one, two)]
    assert [len(answer.artifacts) for answer in answers] == [1, 0]


@pytest.mark.parametrize(
    ("origin", "allowed"),
    [("https://page.example", True), ("https://page.example.evil.test", False), ("null", False), (None, True)],
)
def test_the_authorizer_checks_the_origin(site, issuer, origin, allowed):
    limited(site, origins="https://page.example")
    headers = {"Host": "socket.example"} | ({"Origin": origin} if origin else {})
    asked = socket_event("$connect", "CONNECT", methodArn=ARN, headers=headers)
    asked["queryStringParameters"] = {"token": issuer.token()}
    if allowed:
        assert invoke(authorizer.handler, asked)["principalId"] == "oidc:other"
    else:
        with pytest.raises(Unauthorized):
            invoke(authorizer.handler, asked)


def test_a_socket_that_outlives_its_token_hears_nothing_and_is_closed(site, issuer):
    socket = site.socket(issuer.token())
    send(socket, type="message", id="m", text="hello")
    turn = site.next_turn()
    until(socket, "event")
    site.db.all("UPDATE connections SET expires_at = now()")
    turn.say("too late").end()
    wiring.supervisor().sweep()
    with pytest.raises(ConnectionClosed):
        socket.recv(30)


def test_a_user_over_the_rate_is_told_when_to_retry_and_holds_up_nobody(site, issuer):
    limited(site, user_requests_per_minute=2)
    socket, http = site.socket(issuer.token()), site.http_as(issuer.token())
    assert http.get("/api/me").status_code == 200
    refusal = http.get("/api/me")
    assert (refusal.status_code, refusal.headers["Retry-After"]) == (429, str(refusal.json()["retry_after"]))
    send(socket, type="message", id="m", text="hello")
    error = until(socket, "error")
    assert (error["code"], error["id"]) == ("busy", "m") and 0 < error["retry_after"] <= 30
    assert f"Try again in {error['retry_after']} second" in error["message"]
    with pytest.raises(InvalidStatus, match="429"):
        site.socket(issuer.token())
    assert site.db.all("SELECT id FROM turns") == []
    assert site.http_as(issuer.token(sub="third")).get("/api/me").status_code == 200
    assert all(site.http.get("/api/me").status_code == 200 for _ in range(5))
    site.db.all("UPDATE allowances SET full_at = full_at - make_interval(secs => %s)", [error["retry_after"]])
    send(socket, type="message", id="m", text="hello")
    assert until(socket, "ack")["id"] == "m"


def test_waiting_messages_are_counted_across_threads(site, issuer):
    limited(site, user_open_turns=2)
    socket = site.socket(issuer.token())
    for key in "abca":
        send(socket, type="message", id=key, text="hello")
    answers = [reply for reply in replies(socket) if reply["type"] != "event"]
    assert [(reply["id"], reply.get("code")) for reply in answers] == [
        ("a", None),
        ("b", None),
        ("c", "busy"),
        ("a", None),
    ]
    assert answers[2]["retry_after"] and len(site.db.all("SELECT id FROM threads")) == 2


def test_uploads_have_a_daily_allowance(site, issuer):
    limited(site, user_upload_gb_per_day=1)
    http = site.http_as(issuer.token())
    answers = [http.post("/api/uploads", json={"name": "a", "size": n * 10**8}) for n in (11, 6, 6, 4)]
    assert [answer.status_code for answer in answers] == [413, 200, 429, 200]
    assert answers[2].json()["retry_after"] == pytest.approx(0.2 * 86_400, abs=600)


def test_a_user_may_have_only_so_many_runs(database_url, embedder):
    agent = Agent("oven", "Bakes")

    @agent.tool(examples=["Bake a loaf"])
    def bake(ctx: Context) -> Wait:
        """Bake a loaf."""
        return Wait(ctx.job("Baking"), then="baked")

    @agent.continuation
    def baked(ctx, job):
        return "Baked."

    with Chat(agent, database_url=database_url, embedder=embedder, settings=Settings(user_open_runs=1)) as chat:
        [run] = chat.say("Bake a loaf").cards("run")
        refused = chat.say("Bake a loaf")
        assert refused.cards("run") == [] and "the limit is 1. Try again in 60 seconds" in refused.text
        chat.report(JobEvent(job=run.id, state="COMPLETE"))
        assert chat.say("Bake a loaf").cards("run")


def test_a_user_out_of_tokens_keeps_the_local_reader(database_url, embedder):
    with (
        ScriptedModel(output({"kind": "small_talk"})) as model,
        Chat(
            results, database_url=database_url, embedder=embedder, model=model, settings=Settings(user_tokens_per_day=9)
        ) as chat,
    ):
        assert chat.say("fine weather for ducks").status == "answered"
        refused = chat.say("fine weather for geese")
        assert refused.model_calls == 0 and "limit of 9 model tokens a day. Try again in" in refused.text
        assert chat.say("What can you do?").status == "answered"


def test_no_secret_reaches_a_log(issuer, monkeypatch, caplog):
    monkeypatch.setenv("BENCHSIDE_SECRET_LIMS_PASS", 'a "quoted" one')
    Settings(database_url="postgresql://me:p%40ssw0rd-1@db/x", wes_token="wes-bearer-1")
    secrets = ["p@ssw0rd-1", "wes-bearer-1", 'a "quoted" one', issuer.token()]
    shaped = {"bolt://u:{}@h": "hunter2", "/x?a=1&secret={}": "0123456789abcdef", "Bearer {}": "opaque-token"}
    text = " ".join([*secrets, *(shape.format(value) for shape, value in shaped.items())])

    @invocation.observed
    def handler(event, context):
        raise ValueError(f"Refused: {text}")

    redaction.cover_root_logger()
    with pytest.raises(RuntimeError) as raised:
        invoke(handler, {})
    record = logging.LogRecord("x", logging.ERROR, "", 0, "Failed", (), (ValueError, ValueError(text), None))
    lines = [str(raised.value), invocation.logger.registered_formatter.format(record), caplog.handler.format(record)]
    for line in lines:
        assert line.count("[hidden]") >= 7
        assert not any(piece in line for piece in ["ssw0rd", "wes-bearer", "quoted", "eyJ", *shaped.values()])
