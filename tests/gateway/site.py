"""A real gateway, handlers and Postgres. The test stands in for the worker, so that it decides what each turn says."""

import json
import os
import queue
import subprocess
import sys
import uuid
from contextlib import ExitStack

import httpx2
from websockets.sync.client import connect

from benchside.client.link import Client
from benchside.platform import ids
from benchside.platform.protocol import events
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store import artifacts, log
from benchside.platform.store.database import Database, as_ordered_json
from benchside_functions import wiring
from benchside_infra.local.gateway.server import Gateway
from benchside_infra.local.home import Home, Running

TOKEN = "the-local-token"


class WakeUps(queue.Queue):
    wake = queue.Queue.put


class Site:
    def __init__(self, home, database_url, issuer, embedder):
        self.home, self.embedder = home, embedder
        self.settings = Settings(token=TOKEN, oidc_issuer=issuer, oidc_audience="benchside", database_url=database_url)
        self.db = Database(database_url)
        self.gateway = None
        self.woken = WakeUps()
        self._opened = ExitStack()

    def start(self, real_worker=False, **options):
        """Also restarts, on another port."""
        if self.gateway:
            self.gateway.stop()
        gateway = self.gateway = Gateway(self.home, 0, **{"sweep_seconds": 600, **options})
        wake_ups = gateway.queue if real_worker else self.woken
        self.platform = Platform(self.settings, self.db, wake_ups, gateway.sockets, gateway.files, None, self.embedder)
        wiring.install(self.platform)
        wiring.prepare()
        gateway.start()
        self.running = Running(gateway.url, TOKEN)
        Home(self.home, self.home).announce(self.running)
        self.http = self.http_as(TOKEN)

    def close(self):
        self._opened.close()
        self.gateway.stop()
        self.db.close()

    def http_as(self, token):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return self._opened.enter_context(httpx2.Client(base_url=self.gateway.url, headers=headers, trust_env=False))

    def socket(self, token=TOKEN, **options):
        address = f"ws://127.0.0.1:{self.gateway.port}/ws?token={token}"
        options = {"proxy": None, "max_size": 32 * 1024, "close_timeout": 0.2, **options}
        return self._opened.enter_context(connect(address, **options))

    def client(self, **options):
        return self._opened.enter_context(Client(lambda: self.running, **options))

    def cli(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        env = {**os.environ, "BENCHSIDE_HOME": str(self.home), "COLUMNS": "120"}
        process = subprocess.Popen([sys.executable, "-m", "benchside_infra", *arguments], env=env, text=True, **pipes)
        self._opened.enter_context(process)
        self._opened.callback(process.kill)
        return process

    def next_turn(self):
        """Waits for a request."""
        query = "SELECT * FROM turns WHERE thread = %s AND ending IS NULL ORDER BY seq"
        while True:
            thread = self.woken.get(timeout=60)
            if row := self.db.one(query, [ids.parse(thread)]):
                return Turn(self.platform, thread, row["id"], row["request"])

    def new_turn(self, text="a question"):
        send(self.socket(), type="message", id=uuid.uuid4().hex, text=text)
        return self.next_turn()


class Turn:
    def __init__(self, platform, thread, turn=None, request=None):
        self.platform, self.thread, self.id, self.request = platform, thread, turn or str(uuid.uuid4()), request

    def add(self, *added):
        with log.writing(self.platform, self.thread, self.id) as writer:
            for event in added:
                writer.add(event)
        return self

    def say(self, text):
        return self.add(events.agent_text(str(uuid.uuid4()), "kg", text))

    def show(self, card):
        return self.add(events.card(card))

    def give(self, artifact):
        with log.writing(self.platform, self.thread, self.id) as writer:
            card = artifacts.write_content(
                writer.tx, self.platform.files, self.thread, str(uuid.uuid4()), "kg", artifact
            )
            artifacts.register(writer.tx, self.thread, self.id, card, artifact, "")
            writer.show(card)
        return card

    def end(self, status="answered", **details):
        ending = events.Ending(status=status, agents=["kg"], **details)
        self.platform.db.all("UPDATE turns SET ending = %s WHERE id = %s", [as_ordered_json(ending), self.id])
        return self.add(events.turn_ended(self.thread, self.id, ending))


def send(socket, **frame):
    socket.send(json.dumps(frame))


def until(socket, kind):
    """The next frame of this type."""
    while (frame := json.loads(socket.recv(30))).get("type") != kind:
        pass
    return frame
