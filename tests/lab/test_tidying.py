import sys
from contextlib import closing

from tests.fixtures.stack import until

from benchside.platform import Platform
from benchside.settings import Settings
from benchside.store import uploads
from benchside.store.database import Database
from benchside_infra.local.children import LOG_BYTES, Children
from benchside_infra.local.files import LocalFiles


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
