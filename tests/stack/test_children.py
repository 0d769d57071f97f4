import json
import signal
import subprocess

import pytest

from benchside.errors import Unavailable
from benchside_infra.local.children import Children

SLEEP = ["sleep", "600"]


def test_a_left_over_is_stopped_when_its_name_is_started_again(tmp_path):
    left_over = Children(tmp_path).start("server", SLEEP)
    children = Children(tmp_path)
    new = children.start("server", SLEEP)
    assert left_over.poll() == -signal.SIGTERM
    assert new.poll() is None
    children.stop_all()
    assert new.poll() == -signal.SIGTERM


def test_a_stranger_that_has_a_recorded_pid_is_left_alone(tmp_path):
    with subprocess.Popen(SLEEP, start_new_session=True) as stranger:
        (tmp_path / "server.pid").write_text(json.dumps({"pid": stranger.pid, "born": 1.0, "signal": 15}))
        Children(tmp_path).stop_all()
        survived = stranger.poll() is None
        stranger.kill()
    assert survived


def test_a_child_that_fails_is_noticed_with_its_last_words(tmp_path):
    children = Children(tmp_path)
    children.start("server", ["sh", "-c", "echo 'no space left' >&2; exit 1"]).wait()
    assert children.died("server")
    assert "no space left" in children.last_words("server")


def test_nothing_starts_once_they_are_closed(tmp_path):
    children = Children(tmp_path)
    children.close()
    with pytest.raises(Unavailable):
        children.start("server", SLEEP)
