"""`find` and `shortest_paths` on the real engine, on graphs small enough to work out by other means."""

import json

import pytest

from benchside.settings import Settings
from benchside.store.database import Database
from benchside.store.sources import DataSource
from benchside_infra.local import graph_loading
from benchside_infra.local.children import Children
from benchside_infra.local.graph_server import GraphServer
from tests.fixtures.graph import GARDEN
from tests.kg import random_plans
from tests.kg.conftest import Desk


@pytest.fixture(scope="module")
def small(postgres, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("plans"), postgres.new_database()
    db, server = Database(url), GraphServer(home, Children(home / "logs"))
    try:
        graph_loading.load(db, server, random_plans.SOURCE, random_plans.WORLD)
        graph_loading.load(db, server, DataSource(kind="graph", name="garden", version="1", title="Garden"), GARDEN)
        server.start()
        yield db, Settings(database_url=url, **server.settings())
    finally:
        server.stop()
        db.close()


@pytest.fixture
def desk(small):
    return Desk(*small)


def test_random_plans_give_what_plain_python_gives(desk):
    wrong, filled = [], 0
    for plan in random_plans.plans(300):
        want = random_plans.expected(plan)
        reply = desk.call("find", **plan)
        if plan.get("wanted") == "evidence":
            got = sorted((row[1], row[3], row[5]) for row in reply.rows)
        elif order := plan.get("order"):
            got, values = {row[1]: row[2] for row in reply.rows}, [row[2] for row in reply.rows]
            assert values == sorted(values, reverse=order["descending"])
        else:
            got = reply.ids
        if got != want or (want and f"**{len(want)} " not in reply.text):
            wrong.append(f"{json.dumps(plan)}\n{reply.card.query.text}\n{reply.text}\ngot {got}\nnot {want}")
        filled += bool(want)
    assert not wrong, f"{len(wrong)} differ:\n" + "\n\n".join(sorted(wrong, key=len)[:4])
    assert filled > 150
