"""The job that changes a graph, from uploaded files."""

import re
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from benchside.data.graphs.changes import Changing
from benchside.data.graphs.orders import Order, bad_rows_key, outcome_key
from benchside.errors import Problem
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.tasks import Task

_REPORT_SECONDS = 2


class _Reports:
    def __init__(self, task: Task) -> None:
        self._task, self._title, self._at = task, "", 0.0
        self._counts: dict[str, Any] = {}

    def begin(self, title: str, total: int | None) -> None:
        self._title, self._counts, self._at = title, {"done": 0, "total": total}, 0.0
        self.advance(0)

    def advance(self, count: int) -> None:
        self._counts["done"] += count
        if time.time() - self._at >= _REPORT_SECONDS:
            self._at = time.time()
            self._task.report(self._title, result=dict(self._counts))


def run(task: Task) -> dict[str, Any]:
    order, settings = Order.model_validate(task.payload), Settings.load()
    with (
        closing(Database(settings.database(), 4)) as db,
        tempfile.TemporaryDirectory(dir=task.folder) as name,
    ):
        folder = Path(name)
        # Messages name each file as it was uploaded, without its place here.
        place = re.compile(rf"{re.escape(name)}/\d+/")
        change = order.change.with_files(_fetch(task, order, folder))
        with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace", dir=folder) as listing:
            changing = Changing(db, settings, change, _Reports(task), listing)
            try:
                changing.run()
            except Problem as problem:
                raise Problem(place.sub("", str(problem))) from None
            finally:
                outcome, draft = changing.outcome, folder / "draft"
                if outcome.bad_rows:
                    listing.seek(0)
                    with draft.open("w", encoding="utf-8") as copy:
                        copy.writelines(place.sub("", line) for line in listing)
                    task.files.put(bad_rows_key(task.job), draft)
                outcome.notes = [place.sub("", note) for note in outcome.notes]
                draft = folder / "outcome"
                draft.write_text(outcome.model_dump_json(), encoding="utf-8")
                task.files.put(outcome_key(task.job), draft)
    return {}


def _fetch(task: Task, order: Order, folder: Path) -> dict[str, str]:
    """A file keeps its name, which may stand for a label or a type."""
    places = {}
    for number, (upload, (name, key)) in enumerate(order.files.items()):
        safe = name.replace("/", "_").encode()[:255].decode(errors="ignore")
        path = folder / str(number) / (safe if safe.strip(".") else "file")
        path.parent.mkdir()
        with task.files.open(key) as content, path.open("wb") as copy:
            shutil.copyfileobj(content, copy)
        places[upload] = str(path)
    return places
