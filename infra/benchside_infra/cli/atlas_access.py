"""How the `atlas` commands reach atlases: in this machine's database, or through a deployment's routes."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO
from urllib.parse import urlencode

import psycopg

from benchside.client import transfer
from benchside.client.link import Client
from benchside.data.tables import annotate, export, orders, search, versions, wire
from benchside.data.tables.annotate import Annotation
from benchside.data.tables.layout import TableLayout
from benchside.data.tables.options import Mode, Options
from benchside.errors import Forbidden, Problem, TooLarge, Unavailable
from benchside.platform.protocol.cards import Cell
from benchside.platform.protocol.routes import Rows
from benchside.platform.settings import LOCAL_USER, Settings
from benchside.platform.store.database import Database
from benchside_infra.cli import deployment
from benchside_infra.local import existing
from benchside_infra.local.home import Home


class LocalAtlases:
    """An import runs here, which saves a copy of its files and needs no server."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def summaries(self) -> wire.Atlases:
        return wire.Atlases(
            atlases=[wire.AtlasSummary.of(a, LOCAL_USER) for a in versions.visible(self._db, LOCAL_USER)]
        )

    def search(self, text: str) -> wire.Matches:
        return wire.Matches.model_validate(asdict(search.search(self._db, LOCAL_USER, text)))

    def atlas(self, name: str) -> wire.AtlasDetail:
        return wire.AtlasDetail.of(versions.find(self._db, LOCAL_USER, name), LOCAL_USER)

    def table(self, name: str, table: str | None) -> wire.TableDetail:
        return wire.TableDetail.of(self._table(name, table))

    def rows(self, name: str, table: str, count: int) -> list[list[Cell]]:
        return list(export.preview(self._db, self._table(name, table), 0, count))

    def export(self, name: str, table: str, target: IO[bytes], form: export.Format) -> None:
        export.write(self._db, self._table(name, table), target, form)

    def annotate(self, name: str, changes: list[Annotation]) -> wire.AtlasDetail:
        return wire.AtlasDetail.of(annotate.annotate(self._db, LOCAL_USER, name, changes), LOCAL_USER)

    def delete(self, name: str, table: str | None, version: str) -> None:
        if table is None:
            versions.delete(self._db, LOCAL_USER, name, version, curator=True)
        else:
            annotate.delete_table(self._db, LOCAL_USER, name, table, version)

    def load(
        self,
        name: str,
        paths: Sequence[Path],
        options: Options,
        *,
        mode: Mode,
        table: str | None,
        share: bool,
        progress: Callable[[str], None],
    ) -> wire.AtlasDetail:
        from benchside.data.tables.importing.run import import_files

        made = import_files(
            self._db, LOCAL_USER, name, paths, options, mode=mode, table=table, share=share, progress=progress
        )
        return wire.AtlasDetail.of(made, LOCAL_USER)

    def _table(self, name: str, table: str | None) -> TableLayout:
        return versions.find(self._db, LOCAL_USER, name).layout.table(table)


class RemoteAtlases:
    def __init__(self, client: Client) -> None:
        self._client = client

    def summaries(self) -> wire.Atlases:
        return wire.Atlases.model_validate(self._client.get("/api/atlases"))

    def search(self, text: str) -> wire.Matches:
        return wire.Matches.model_validate(self._client.get(f"/api/atlas-search?{urlencode({'q': text or ' '})}"))

    def atlas(self, name: str) -> wire.AtlasDetail:
        return wire.AtlasDetail.model_validate(self._client.get(_route(name)))

    def table(self, name: str, table: str | None) -> wire.TableDetail:
        query = "" if table is None else f"?{urlencode({'q': table or ' '})}"
        return wire.TableDetail.model_validate(self._client.get(f"{_route(name)}/table{query}"))

    def rows(self, name: str, table: str, count: int) -> list[list[Cell]]:
        rows: list[list[Cell]] = []
        while len(rows) < count:
            query = f"offset={len(rows)}&limit={count - len(rows)}"
            page = Rows.model_validate(self._client.get(f"{_route(name, table)}/rows?{query}"))
            rows += page.rows
            if not page.rows or len(rows) >= page.total:
                break
        return rows

    def export(self, name: str, table: str, target: IO[bytes], form: export.Format) -> None:
        transfer.download(self._client.get(f"{_route(name, table)}/download?format={form}")["url"], target)

    def annotate(self, name: str, changes: list[Annotation]) -> wire.AtlasDetail:
        body = {"changes": [change.model_dump(exclude_none=True) for change in changes]}
        return wire.AtlasDetail.model_validate(self._client.call("PATCH", _route(name), body))

    def delete(self, name: str, table: str | None, version: str) -> None:
        self._client.call("DELETE", f"{_route(name, table)}?{urlencode({'version': version})}")

    def load(
        self,
        name: str,
        paths: Sequence[Path],
        options: Options,
        *,
        mode: Mode,
        table: str | None,
        share: bool,
        progress: Callable[[str], None],
    ) -> wire.AtlasDetail:
        self._check(name, paths, mode, share)
        uploads = []
        for path in paths:
            progress(f"Uploading {path}")
            uploads.append(deployment.upload(self._client, path))
        body = {"atlas": name, "uploads": uploads, "mode": mode, "table": table, "share": share}
        job = wire.Import(id="", state="QUEUED")
        for found in deployment.follow(self._client, "/api/atlas-imports", body | {"options": options.model_dump()}):
            last, job = job, wire.Import.model_validate(found)
            if job.state in ("QUEUED", "RUNNING") and job.message != last.message:
                progress(job.message)
        if job.state != "COMPLETE":
            raise Problem(job.message.removeprefix(orders.NOTHING_IMPORTED))
        return job.atlas or self.atlas(name)

    def _check(self, name: str, paths: Sequence[Path], mode: Mode, share: bool) -> None:
        """What the server would refuse only after the upload."""
        if mode in ("append", "upsert"):
            versions.check_mine(name, self.atlas(name).mine)
        versions.check_name(name)
        if share and not (me := self._client.get("/api/me"))["curator"]:
            raise Forbidden.of(me["user"], versions.SHARING)
        if len(paths) > wire.MOST_UPLOADS:
            raise TooLarge(f"Give at most {wire.MOST_UPLOADS} paths. For more files, give their folder.")


def _route(name: str, table: str | None = None) -> str:
    return f"/api/atlases/{deployment.segment(name or ' ')}" + (f"/tables/{table}" if table else "")


@contextmanager
def atlases() -> Iterator[LocalAtlases | RemoteAtlases]:
    if client := deployment.client():
        yield RemoteAtlases(client)
        return
    settings = Settings.load()
    home = Home.find(settings)
    url = settings.database_url if settings.database_url and not home.server() else home.services().database_url
    address = url.get_secret_value() if url else ""
    existing.check_postgres(address)
    try:
        with closing(Database(address, 2)) as db:
            yield LocalAtlases(db)
    except psycopg.OperationalError as error:
        raise Unavailable(f"The database failed, so the command did not finish: {error}") from None
