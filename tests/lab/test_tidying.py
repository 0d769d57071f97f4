import sys
from contextlib import closing
from dataclasses import replace

from tests.fixtures.stack import until

from benchside import Agent
from benchside.platform.services import Platform
from benchside.platform.settings import Settings
from benchside.platform.store import uploads
from benchside.platform.store.database import Database
from benchside_functions.routes import loads
from benchside_functions.routes.calls import Call
from benchside_infra.local.children import LOG_BYTES, Children
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher


def test_only_uploads_left_unfinished_for_a_day_are_pruned(database_url, tmp_path):
    with closing(Database(database_url)) as db:
        platform = Platform(Settings(), db, None, None, LocalFiles(tmp_path), None, None)
        left, finished, recent = (uploads.begin(platform, "local", "a.txt", 1).id for _ in range(3))
        for upload in (left, finished, recent):
            platform.files.put(uploads.file_key(upload), b"a")
        uploads.complete(platform, "local", finished)
        db.all("UPDATE uploads SET created_at = now() - interval '25 hours' WHERE id <> %s", [recent])
        uploads.prune(platform)
        assert {row["id"] for row in db.all("SELECT id FROM uploads")} == {finished, recent}
        assert {path.name for path in (tmp_path / "uploads").iterdir()} == {finished, recent}


def test_a_week_old_load_goes_with_its_report_and_the_uploads_that_nothing_else_uses(start_chat, tmp_path):
    chat = start_chat(Agent("idle", "Does nothing"))
    (file := tmp_path / "a.txt").write_text("a")
    chat.say("Keep this", files=[file])
    launcher = LocalLauncher(tmp_path, tmp_path / "files", None, most_running=0)
    platform, db = replace(chat.platform, launcher=launcher), chat.platform.db
    [attached] = db.all("SELECT owner, file_key FROM uploads")
    user, keys = attached["owner"], {"attached": attached["file_key"]}
    for name in ("spent", "used again", "awaited", "never loaded"):
        keys[name] = uploads.file_key(uploads.begin(platform, user, name, 1).id)
        platform.files.put(keys[name], b"a")

    def begin(*names):
        return loads.begin(Call(platform, user, "", {}, b""), "graph", "no:task", {}, [(n, keys[n]) for n in names])

    ended, waiting, recent = begin("attached", "spent", "used again"), begin("awaited"), begin("used again")
    launcher.stop(ended)
    platform.files.put(f"jobs/{ended}/outcome.json", b"{}")
    db.all("UPDATE loads SET created_at = now() - interval '8 days' WHERE id <> %s", [recent])
    loads.prune(platform)
    assert {row["id"] for row in db.all("SELECT id FROM loads")} == {waiting, recent}
    assert (launcher.poll(ended), platform.files.size(f"jobs/{ended}/outcome.json")) == (None, None)
    assert [name for name, key in keys.items() if platform.files.size(key) is None] == ["spent"]
    assert {row["file_key"] for row in db.all("SELECT file_key FROM uploads")} == {*keys.values()} - {keys["spent"]}


def test_a_running_childs_full_log_is_begun_again(tmp_path):
    children, log = Children(tmp_path), tmp_path / "chatty.log"
    script = (
        f"import os, time; print('x' * {LOG_BYTES})\nwhile os.stat('chatty.log').st_size: time.sleep(0.02)\nprint('on')"
    )
    child = children.start("chatty", [sys.executable, "-uc", script], cwd=tmp_path)
    try:
        until(lambda: log.stat().st_size > LOG_BYTES)
        children.trim_logs()
        child.wait(60)
    finally:
        children.close()
    assert log.read_text() == "on\n" and (tmp_path / "chatty.log.1").stat().st_size > LOG_BYTES
