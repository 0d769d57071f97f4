import json
import threading
import time
import uuid
from dataclasses import replace

import pytest
from tests.gateway.site import TOKEN, Turn, send, until
from websockets.exceptions import ConnectionClosed, InvalidStatus

from benchside.client.link import Refused
from benchside.errors import Problem, TooLarge
from benchside.platform.protocol.frames import FRAME_BYTES, MESSAGE_CHARACTERS, Message
from benchside_functions import wiring
from benchside_functions.invocation import logger
from benchside_infra.local.gateway.apis import Limits
from benchside_infra.local.gateway.server import Gateway


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        until(socket, "nothing")
    return closed.value.rcvd.code


def said(client, count):
    return [client.receive(30).event["delta"] for _ in range(count)]


def test_a_bad_frame_gets_an_error_and_the_connection_goes_on(site):
    socket = site.socket()
    for text in ["{", "", "[]", '{"type": "shout"}', '{"type": "message"}', "[" * 20_000]:
        socket.send(text)
        assert until(socket, "error")["code"] == "bad_request"
    send(socket, type="message", id="m1", thread=str(uuid.uuid4()), text="hello")
    assert until(socket, "error")["code"] == "not_found"
    send(socket, type="message", id="m2", text="hello")
    assert until(socket, "ack")["id"] == "m2"


def test_a_message_up_to_the_limit_arrives_whole_and_a_longer_one_is_refused(site):
    client = site.client()
    with pytest.raises(Refused, match="The limit is 100,000"):
        client.send(Message(id="long", text="x" * (MESSAGE_CHARACTERS + 1)))
    with pytest.raises(TooLarge, match="100,000"):
        client.send(Message(id="huge", text="x" * 3_000_000))
    text = '🧬"\\é' * (MESSAGE_CHARACTERS // 4)
    client.send(Message(id="fits", text=text))
    assert said(client, 1) == [text]


def test_frames_may_have_32_kb_and_no_more(site):
    socket = site.socket()
    socket.send('{"type": "ping"}'.ljust(FRAME_BYTES))
    until(socket, "pong")
    socket.send('{"type": "ping"}'.ljust(FRAME_BYTES + 1))
    assert close_code(socket) == 1009
    with pytest.raises(ValueError, match="limit"):
        site.gateway.sockets.post("any", "é" * (FRAME_BYTES // 2 + 1))


def test_a_binary_frame_closes_the_connection(site):
    socket = site.socket()
    socket.send(b'{"type": "ping"}')
    assert close_code(socket) == 1003


def test_a_wrong_token_or_origin_cannot_connect(site):
    for options, status in [({"token": "wrong"}, 401), ({"token": ""}, 401), ({"origin": "http://other.test"}, 403)]:
        with pytest.raises(InvalidStatus) as refused:
            site.socket(**options)
        assert refused.value.response.status_code == status
    assert site.db.all("SELECT id FROM connections") == []
    site.socket(origin=site.gateway.url)
    assert site.db.all("SELECT owner FROM connections") == [{"owner": "local"}]


@pytest.mark.parametrize("limits", [Limits(idle_seconds=0.1), Limits(connection_seconds=0.1)])
def test_connections_do_not_last_for_ever(site, limits):
    site.start(limits=limits)
    assert close_code(site.socket()) == 1001


def test_a_slow_handler_times_out_and_the_connection_goes_on(site):
    site.start(limits=Limits(integration_seconds=1))
    socket = site.socket()
    with site.db.transaction() as tx:
        tx.execute("LOCK threads")
        send(socket, type="message", id="m", text="hello")
        assert json.loads(socket.recv(30))["message"] == "Endpoint request timed out"
        assert site.http.get("/api/threads").status_code == 504
    assert until(socket, "ack")["id"] == "m"


def test_a_client_that_does_not_read_is_dropped_without_blocking_the_sender(site):
    site.start(limits=Limits(backlog_bytes=1_000_000))
    socket = site.socket(max_queue=1)
    send(socket, type="ping")
    until(socket, "pong")
    [connection] = site.gateway.sockets.open
    assert not all(site.gateway.sockets.post(connection, "x" * 30_000) for _ in range(10_000))


def test_a_big_event_comes_in_chunks_that_fit(site):
    client = site.client()
    client.send(Message(id="m", text="hello"))
    turn = site.next_turn().say("é" * 200_000)
    assert said(client, 2) == ["hello", "é" * 200_000]
    socket = site.socket()
    send(socket, type="subscribe", thread=turn.thread, after=1)
    assert until(socket, "chunk")["count"] > 10


def test_the_client_gets_what_it_missed_while_the_server_was_away(site):
    client = site.client()
    client.send(Message(id="m", text="hello"))
    turn = site.next_turn()
    site.gateway.stop()
    for number in range(350):
        turn.say(str(number))
    site.start()
    assert said(client, 351) == ["hello", *map(str, range(350))]
    assert client.receive(0.1) is None


def test_a_message_sent_into_a_dead_connection_is_stored_once(site):
    client = site.client()
    site.start()
    first = client.send(Message(id="m", text="hello"))
    assert site.client().send(Message(id="m", text="hello")) == first
    assert len(site.db.all("SELECT id FROM turns")) == 1


def test_the_client_fills_in_pushes_that_were_lost(site):
    class Lossy:
        def post(self, connection, frame):
            return True

    client = site.client(ping_seconds=0.2)
    client.send(Message(id="m", text="hello"))
    turn = site.next_turn()
    unheard = Turn(replace(site.platform, sockets=Lossy()), turn.thread)
    unheard.say("lost")
    turn.say("pushed")
    assert said(client, 3) == ["hello", "lost", "pushed"]
    unheard.say("lost, and last")
    assert said(client, 1) == ["lost, and last"]


def test_a_socket_is_not_served_after_its_token_expires(site, issuer):
    expiry = int(time.time()) + 300
    socket = site.socket(issuer.token(exp=expiry))
    assert site.db.one("SELECT expires_at FROM connections")["expires_at"].timestamp() == expiry
    site.db.all("UPDATE connections SET expires_at = now()")
    send(socket, type="ping")
    assert until(socket, "error")["code"] == "unauthorized"
    assert close_code(socket) == 1000


def test_the_sweeper_has_a_real_worker_answer_a_turn_left_from_before_a_restart(site):
    client = site.client()
    ack = client.send(Message(id="m", text="What can you do?"))
    site.db.all("UPDATE turns SET created_at = now() - interval '1 hour'")
    site.start(real_worker=True)
    while (update := client.receive(90)).event["type"] != "RUN_FINISHED":
        pass
    assert update.turn == ack.turn


def test_a_failure_is_logged_without_the_token(site, caplog):
    caplog.handler.setFormatter(logger.registered_formatter)
    wiring.install(replace(site.platform, db=None))
    with pytest.raises(InvalidStatus):
        site.socket()
    assert site.http.get("/api/threads").json()["code"] == "internal"
    logged = caplog.text
    assert '"handler":"connect"' in logged
    assert TOKEN not in logged


def test_a_busy_port_is_named(site):
    with pytest.raises(Problem, match=f"Port {site.gateway.port} is already in use"):
        Gateway(site.home, site.gateway.port)


def test_stopping_says_goodbye_and_ends_the_gateways_thread(site):
    socket = site.socket()
    send(socket, type="ping")
    until(socket, "pong")
    before = sum(thread.name == "gateway" for thread in threading.enumerate())
    site.gateway.stop()
    assert close_code(socket) == 1001
    assert sum(thread.name == "gateway" for thread in threading.enumerate()) == before - 1
