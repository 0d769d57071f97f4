"""Tasks for the launcher's tests."""

import psycopg

from benchside import JobStep
from benchside.platform.settings import Settings


def shout(task):
    task.report("Shouting", [JobStep(name="Shout", state="running")])
    task.files.put(f"{task.outputs}/loud.txt", task.payload["text"].upper().encode())
    return {"folder": task.outputs}


def count_threads(task):
    with psycopg.connect(Settings.load().database_url.get_secret_value()) as db:
        return {"count": db.execute("SELECT count(*) FROM threads").fetchone()[0]}


def die(task):
    task.report("Fitting", [JobStep(name="Fit", state="running")])
    raise SystemExit(137)
