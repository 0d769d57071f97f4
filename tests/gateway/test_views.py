"""Sorted and filtered views of a table, over HTTP."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchside import Table
from benchside.platform.store.views import KEPT_PER_TABLE


def read(site, card, view, route="rows", **query):
    return site.http.get(f"/api/artifacts/{card.id}/{route}", params={"view": json.dumps(view), **query})


def firsts(site, card, **view):
    return [row[0] for row in read(site, card, view).json()["rows"]]


def test_a_view_pages_like_the_same_sort_and_filter_in_python_and_is_made_once(site):
    chance = random.Random(1)
    rows = [[f"gene {n}", chance.randrange(200) / 10] for n in range(5000)]
    card = site.new_turn().give(Table(["name", "score"], rows))
    view = {"sort": 1, "descending": True, "filters": [{"column": 1, "low": 0.1, "high": 15.3}]}
    expected = sorted((n for n, row in enumerate(rows) if 0.1 <= row[1] <= 15.3), key=lambda n: -rows[n][1])
    with ThreadPoolExecutor(3) as pool:
        pages = list(pool.map(lambda at: read(site, card, view, offset=at, limit=1500).json(), (0, 1500, 3000)))
    assert [n for page in pages for n in page["positions"]] == expected
    assert [row for page in pages for row in page["rows"]] == [rows[n] for n in expected]
    site.db.all("DELETE FROM artifact_pages WHERE artifact = %s", [card.id])
    assert read(site, card, view, offset=2000).json() | {"rows": []} == {
        "columns": ["name", "score"],
        "rows": [],
        "positions": expected[2000:2050],
        "offset": 2000,
        "total": len(expected),
    }


def test_numbers_sort_as_numbers_before_text_and_missing_values_come_last(site):
    values = [10, None, "b", 9, float("inf"), "A", 2**60, 1e-300, float("-inf")]
    card = site.new_turn().give(Table(["value"], [[value] for value in values]))
    numbers = ["-inf", 1e-300, 9, 10, str(2**60), "inf"]
    assert firsts(site, card, sort=0) == [*numbers, "A", "b", None]
    assert firsts(site, card, sort=0, descending=True) == [*reversed(numbers), "b", "A", None]
    assert firsts(site, card, filters=[{"column": 0, "low": 0, "high": 9}]) == [9, 1e-300]


def test_searched_text_stays_text_and_the_download_holds_the_view(site):
    card = site.new_turn().give(Table(["a", "a"], [["5%", "x"], ["5_", "O'Neil"], ["55", "y\\"], ['"', None]]))
    assert [firsts(site, card, search=text) for text in ("%", "_", "o'n", "\\", '"', "null")] == [
        ["5%"], ["5_"], ["5_"], ["55"], ['"'], []
    ]  # fmt: skip
    view = {"filters": [{"column": 0, "contains": "5"}], "sort": 1}
    saved = site.http_as(None).get(read(site, card, view, "download").json()["url"])
    assert saved.text.split() == ["a,a", "5_,O'Neil", "5%,x", "55,y\\"]
    assert "filtered" in saved.headers["content-disposition"]


def test_old_views_are_dropped_and_made_again_when_asked_for(site):
    turn = site.new_turn()
    card = turn.give(Table(["n"], [[n] for n in range(10)]))
    for n in [*range(10), 0]:
        assert firsts(site, card, search=str(n)) == [n]
    assert len(site.db.all("SELECT id FROM artifact_views WHERE artifact = %s", [card.id])) == KEPT_PER_TABLE
    assert site.http.delete(f"/api/threads/{turn.thread}").status_code == 204
    assert site.db.all("SELECT id FROM artifact_views WHERE artifact = %s", [card.id]) == []


@pytest.mark.parametrize(
    ("view", "cause"),
    [({"sort": 1}, "no column 1"), ({"sort": "n"}, "sort"), ({"filters": [{"column": 0, "low": "nan"}]}, "low")],
)
def test_a_faulty_view_is_refused_with_its_cause(site, view, cause):
    response = read(site, site.new_turn().give(Table(["n"], [[1]])), view)
    assert response.status_code == 400
    assert cause in response.json()["message"]
