"""How the `kg` commands reach graphs: in this process beside the local server, or through a deployment's routes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TextIO

from benchside.client import transfer
from benchside.client.link import Client
from benchside.data.graphs import wire
from benchside.data.graphs.layout import KIND
from benchside.data.graphs.records import Progress
from benchside.errors import Forbidden, Problem
from benchside.platform.protocol.routes import BODY_BYTES
from benchside.platform.settings import LOCAL_USER, Settings
from benchside.platform.store import sources
from benchside.platform.store.database import Database
from benchside_infra.cli import deployment
from benchside_infra.local.home import Home


class LocalGraphs:
    """A change runs here, which saves a copy of its files and lets Ctrl-C stop it."""

    def __init__(self, db: Database, settings: Settings, logs: Path) -> None:
        self._db, self._settings = db, settings
        self.logs: Path | None = logs
        self.outcome = wire.Outcome()

    def summaries(self) -> list[wire.GraphSummary]:
        return [*map(wire.GraphSummary.of, sources.visible(self._db, LOCAL_USER, KIND))]

    def link(self, name: str, types: Sequence[str], batches: Iterable[list[str]]) -> Iterator[wire.Link]:
        from benchside.data.graphs.mentions import Linker

        linker = Linker(self._db, LOCAL_USER, name, types)
        for batch in batches:
            yield from linker.link(batch)

    def change(self, change: wire.NewChange, progress: Progress, listing: TextIO) -> None:
        from benchside.data.graphs.changes import Changing

        Changing(self._db, self._settings, change, progress, listing, self.outcome).run()


class RemoteGraphs:
    def __init__(self, client: Client) -> None:
        self._client = client
        self.logs: Path | None = None
        self.outcome = wire.Outcome()

    def summaries(self) -> list[wire.GraphSummary]:
        return wire.Graphs.model_validate(self._client.get("/api/graphs")).graphs

    def link(self, name: str, types: Sequence[str], batches: Iterable[list[str]]) -> Iterator[wire.Link]:
        def linked(mentions: list[str]) -> list[wire.Link]:
            body, half = {"mentions": mentions, "types": list(types)}, len(mentions) // 2
            if half and len(json.dumps(body)) > BODY_BYTES:
                return linked(mentions[:half]) + linked(mentions[half:])
            found = self._client.call("POST", f"/api/graphs/{deployment.segment(name)}/links", body)
            return wire.Links.model_validate(found).links

        linked([])  # A wrong name or type is refused before any input is read.
        for batch in batches:
            yield from linked(batch)

    def change(self, change: wire.NewChange, progress: Progress, listing: TextIO) -> None:
        if not (me := self._client.get("/api/me"))["curator"]:
            raise Forbidden.of(me["user"], "change its graphs")
        uploads = {}
        for path in change.files():
            progress.begin(f"Uploading {path}", None)
            uploads[path] = deployment.upload(self._client, Path(path))
        body = change.with_files(uploads).model_dump(exclude_defaults=True)
        job = wire.Change(id="", state="QUEUED")
        for found in deployment.follow(self._client, "/api/graph-changes", body):
            last, job = job, wire.Change.model_validate(found)
            if job.state in ("QUEUED", "RUNNING") and job.message:
                if fresh := job.message != last.message:
                    progress.begin(job.message, job.total)
                progress.advance(job.done - (0 if fresh else last.done))
        if job.bad_rows_url:
            transfer.download(job.bad_rows_url, listing.buffer)
        self.outcome = job
        if job.state != "COMPLETE":
            raise Problem(job.message)


@contextmanager
def graphs() -> Iterator[LocalGraphs | RemoteGraphs]:
    if client := deployment.client():
        yield RemoteGraphs(client)
        return
    home = Home.find(Settings.load())
    settings = home.services()
    assert settings.database_url
    with closing(Database(settings.database_url.get_secret_value(), 4)) as db:
        yield LocalGraphs(db, settings, home.log.parent)
