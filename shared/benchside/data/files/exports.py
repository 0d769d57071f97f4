"""Writes tables and whole threads to file storage, in flat memory, and gives links to them."""

import csv
import io
import json
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Literal
from urllib.parse import quote

from benchside.data.files import spreadsheets
from benchside.data.runs import records
from benchside.errors import NotFound
from benchside.platform.protocol.cards import ArtifactCard, Cell, RunCard
from benchside.platform.protocol.frames import Logged
from benchside.platform.protocol.outcome import Outcome, describe
from benchside.platform.protocol.views import View
from benchside.platform.services import Platform
from benchside.platform.store import artifacts, log, threads, views
from benchside.wording import escape

# Signs alone, a negative number and -/G are strands, scores and alleles. No spreadsheet can run them.
_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|(?![+-]+\Z|-\d+(?:\.\d+)?\Z|[+-]/[A-Za-z+-]+\Z)[+-])")


def write_csv(target: IO[bytes], columns: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe. Numbers are left alone."""
    text = io.TextIOWrapper(target, encoding="utf-8", newline="")
    csv.writer(text).writerows(
        [f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
        for row in chain([columns], rows)
    )
    text.detach()


def file_name(text: str) -> str:
    """One harmless path segment. A long name loses its middle, so that it keeps its extension."""
    name = re.sub(r"[^\w.+()-]+", "_", text).strip("._-") or "file"
    return name if len(name) <= 80 else f"{name[:60]}_{name[-19:]}"


def attachment(name: str) -> str:
    """The Content-Disposition header that saves a download under this name."""
    safe = file_name(name)
    return f"attachment; filename=\"{re.sub(r'[^ -~]', '_', safe)}\"; filename*=UTF-8''{quote(safe)}"


def artifact_url(
    platform: Platform, user: str, artifact: str, form: Literal["csv", "xlsx"] = "csv", view: View | None = None
) -> str:
    card, key = artifacts.owned(platform.db, user, artifact)
    if key:
        records.check_file(platform.db, key)
        return platform.files.download_url(key, card.file_name or "", card.media_type or "application/octet-stream")
    row = platform.db.one("SELECT thread FROM artifacts WHERE id = %s", [card.id])
    if row is None:
        raise NotFound("There is no such artifact.")
    view = view or View()
    key = f"threads/{row['thread']}/exports/{views.key(card, view)}.{form}"
    if platform.files.size(key) is None:
        with _stored(platform, user, row["thread"], key) as target, views.read(platform.db, card, view) as viewed:
            write = write_csv if form == "csv" else spreadsheets.write_xlsx
            write(target, card.columns, (cells for _, cells in viewed.rows))
    media_type = "text/csv" if form == "csv" else spreadsheets.MEDIA_TYPE
    part = " (filtered)" if view.search or view.filters else ""
    return platform.files.download_url(key, f"{card.title or card.label}{part}.{form}", media_type)


def thread_url(platform: Platform, user: str, thread: str) -> str:
    """A zip of the transcript, the events, every table as CSV and every file."""
    title = threads.get(platform.db, user, thread).title
    key = f"threads/{thread}/exports/thread.zip"
    with (
        _stored(platform, user, thread, key) as target,
        zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
    ):
        transcript = Outcome()
        with archive.open("events.jsonl", "w", force_zip64=True) as lines:
            for logged in _every_event(platform, thread):
                lines.write(f"{logged.model_dump_json()}\n".encode())
                transcript.add(logged.event)
                if logged.event.get("role") == "user":
                    transcript.items[logged.event["messageId"]] = f"## You\n\n{_fenced(logged.event['delta'])}"
        parts = [f"# {escape(title)}"]
        for item in transcript.items.values():
            if isinstance(item, ArtifactCard):
                parts.append(_provenance(item, _add(platform, user, archive, item)))
            elif isinstance(item, RunCard):
                parts.append(escape(f"Run: {item.title} ({item.state}). {item.message}"))
            else:
                parts.append(item if isinstance(item, str) else "  \n".join(map(escape, describe(item).splitlines())))
        archive.writestr("transcript.md", "\n\n".join(filter(None, parts)) + "\n")
    return platform.files.download_url(key, f"{title}.zip", "application/zip")


@contextmanager
def _stored(platform: Platform, user: str, thread: str, key: str) -> Iterator[IO[bytes]]:
    with tempfile.NamedTemporaryFile() as draft:
        yield draft
        draft.flush()
        platform.files.put(key, Path(draft.name))
    try:
        threads.get(platform.db, user, thread)
    except NotFound:  # It was deleted meanwhile, so the export is cut short and nothing else would remove it.
        platform.files.delete(key)
        raise


def _every_event(platform: Platform, thread: str) -> Iterator[Logged]:
    after = 0
    while page := log.read(platform.db, thread, after, 200):
        yield from page
        after = page[-1].seq


def _add(platform: Platform, user: str, archive: zipfile.ZipFile, card: ArtifactCard) -> str | None:
    """The artifact's path in the archive, or None if storage has lost its file."""
    _, key = artifacts.owned(platform.db, user, card.id)
    if key is None:
        path = f"tables/{file_name(f'{card.label}_{card.title}.csv')}"
        with archive.open(path, "w", force_zip64=True) as member:
            write_csv(member, card.columns, artifacts.rows(platform.db, card.id))
        return path
    if platform.files.size(key) is None:
        return None
    path = f"files/{file_name(f'{card.label}_{card.file_name}')}"
    with platform.files.open(key) as content, archive.open(path, "w", force_zip64=True) as member:
        shutil.copyfileobj(content, member)
    return path


def _provenance(card: ArtifactCard, path: str | None) -> str:
    where = f"[{escape(path)}]({quote(path)})" if path else "The file is missing from storage."
    parts = [f"### {card.label}: {escape(card.title)}", f"{where}, {card.total:,} rows" if card.columns else where]
    if source := card.source:
        facts = filter(None, [source.name, source.version, source.credit, source.licence])
        parts.append(f"Source: {escape('; '.join(facts))}")
    if card.query:
        parts.append(_fenced(card.query.text, file_name(card.query.language).lower()))
        if card.query.parameters:
            parts.append(_fenced(json.dumps(card.query.parameters, ensure_ascii=False), "json"))
    return "\n\n".join(parts)


def _fenced(text: str, language: str = "text") -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text}\n{fence}"
