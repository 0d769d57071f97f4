"""What a turn leaves out to be quick, and that it is safe to."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from psycopg.conninfo import conninfo_to_dict, make_conninfo
from tests.delivery.lab import until

from benchside.platform import ingress
from benchside.platform.protocol import events, frames
from benchside.platform.store import connections, log
from benchside.platform.store.database import Database

KEY_DATA = b"K\x00\x00\x00\x0c"


def test_a_client_that_subscribes_while_a_writer_commits_misses_nothing(chat):
    chat.say("run one")
    chat.settle()
    seen = len(chat.events())
    connections.connect(chat.db, "late", chat.user, datetime.now(UTC) + timedelta(hours=1))
    chat.frames.clear()
    frame = frames.Subscribe(thread=chat.thread, after=seen).model_dump_json()
    waiting = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'"
    with ThreadPoolExecutor(1) as pool, chat.db.transaction() as tx:
        writer = log.Writer(tx, chat.thread, None, None)
        writer.add(events.agent_text("m", "lab", "In the gap"))
        writer.flush()
        subscribing = pool.submit(ingress.receive, chat.platform, "late", frame)
        until(lambda: subscribing.done() or chat.db.one(waiting))
    assert "late" not in writer.subscribers
    assert json.loads(chat.frames[0])["event"]["delta"] == "In the gap"


def test_a_plan_that_never_waits_ends_with_its_turn_and_frees_the_thread(chat):
    chat.say("run one")
    assert chat.db.all("SELECT ended, pruned FROM plans") == [{"ended": True, "pruned": True}]
    assert chat.db.all("SELECT lease FROM threads") == [{"lease": None}]


def test_turns_go_on_after_a_newer_version_adds_columns(chat):
    for _ in range(8):
        chat.say("run one")
    chat.settle()
    assert chat.db.one("SELECT name FROM pg_prepared_statements")
    for table in ("threads", "turns", "events", "plans", "steps", "artifacts", "artifact_pages", "connections"):
        # On a connection of its own, since the driver forgets what it has prepared when it sees an ALTER.
        newer = Database(chat.db.url)
        newer.all(f"ALTER TABLE {table} ADD COLUMN later text")
        newer.close()
    assert [chat.say("run one").status for _ in range(4)] == ["answered"] * 4


def relay(source, target):
    """Passes bytes on, but reports another process id, as a pooling proxy does."""
    with suppress(OSError), source:
        while data := source.recv(65536):
            before, found, after = data.partition(KEY_DATA)
            target.sendall(before + found + (bytes(4) + after[4:] if found else b""))


def test_nothing_is_prepared_behind_a_proxy(database_url):
    def serve(listener):
        with suppress(OSError):
            while client := listener.accept()[0]:
                server = socket.create_connection(("127.0.0.1", int(conninfo_to_dict(database_url)["port"])))
                for ends in ((client, server), (server, client)):
                    threading.Thread(target=relay, args=ends, daemon=True).start()

    def prepared(url):
        db = Database(url, size=1)
        db.all("SELECT 1", prepare=True)
        for _ in range(10):
            db.all("SELECT 2")
        statements = db.all("SELECT statement FROM pg_prepared_statements")
        db.close()
        return [row["statement"] for row in statements]

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, args=[listener], daemon=True).start()
        assert prepared(make_conninfo(database_url, port=listener.getsockname()[1])) == []
    assert prepared(database_url) == ["SELECT 1"]
