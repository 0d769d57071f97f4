"""The job that imports uploaded files."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from benchside.data.tables.importing.run import import_files
from benchside.data.tables.orders import NOTHING_IMPORTED, Order
from benchside.errors import Problem
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.tasks import Task


def run(task: Task) -> dict[str, Any]:
    order, db = Order.model_validate(task.payload), Database(Settings.load().database(), 2)
    try:
        with tempfile.TemporaryDirectory(dir=task.folder) as folder:
            paths = [(name, Path(folder) / str(number)) for number, (name, _) in enumerate(order.files)]
            for (_, key), (_, path) in zip(order.files, paths, strict=True):
                with task.files.open(key) as content, path.open("wb") as copy:
                    shutil.copyfileobj(content, copy)
            how: dict[str, Any] = {"mode": order.mode, "table": order.table, "key": task.job, "progress": task.report}
            atlas = import_files(db, order.user, order.atlas, paths, order.options, share=order.share, **how)
    except Problem as problem:
        raise Problem(f"{NOTHING_IMPORTED}{problem}") from None
    finally:
        db.close()
    return {"id": atlas.source.id, "version": atlas.source.version}
