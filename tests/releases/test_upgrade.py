"""What each release stored opens, whole, in this version. `keep.py` makes the fixtures."""

import json
from pathlib import Path

import pytest
from tests.lab.conftest import operate  # noqa: F401
from tests.stack.test_up import ask

from benchside.platform.settings import Settings
from benchside_infra.local.backup.restoring import restore
from benchside_infra.local.home import Home


def within(old, new):
    """A later version may add fields."""
    if isinstance(old, dict):
        return all(key in new and within(value, new[key]) for key, value in old.items())
    if isinstance(old, list):
        return len(old) == len(new) and all(map(within, old, new))
    return old == new


@pytest.mark.parametrize("release", ["0.1.0"])
def test_a_home_of_an_earlier_release_opens_and_goes_on(release, start_stack, operate, tmp_path, cache):  # noqa: F811
    backup = Path(__file__).with_name(f"{release}.zip")
    kept = json.loads(backup.with_suffix(".json").read_text())
    restore(Home(tmp_path / "home", cache), Settings(), backup)
    stack = start_stack(home=tmp_path / "home", demo=False)
    server = operate(stack)
    for name, thread in kept.items():
        assert within(thread["events"], server.log(thread["thread"])), name
        for key, rows in thread["rows"].items():
            assert server.http.get(f"/api/artifacts/{key}/rows?limit=1000").json()["rows"] == rows
        for key in thread["files"]:
            link = server.http.get(f"/api/artifacts/{key}/download").json()["url"]
            assert len(server.http.get(link).content) == server.http.get(f"/api/artifacts/{key}").json()["size"]

    def rows(text, *options):
        return ask(stack, text, *options)["artifacts"][0]["rows"]

    assert rows("Which pests do those predators eat?", "--thread", kept["graph"]["thread"])[0][0] == "Aphid"
    assert rows("How many mice are in heavy?", "--on", "colony") == [[2]]
    assert "10.5555/b" in rows("Who cites 10.5555/a?")[0]
    assert rows("List my runs")[0][0] == "r1"
    resumed = ask(stack, "yes", "--thread", kept["approval"]["thread"], "--wait")
    [reads] = [card["rows"] for card in resumed["artifacts"] if card.get("columns") == ["sample", "colour", "reads"]]
    assert reads in kept["run"]["rows"].values()
