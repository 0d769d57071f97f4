"""docs/sdk-tables.md: its example runs, and it names all that is public."""

import re
from pathlib import Path

import pytest
from scipy import stats
from tests.atlas.orchard import plant

from benchside import Context, NotFound, statistics, tables
from benchside.data.tables.declared import load
from benchside.data.tables.layout import AtlasLayout
from benchside.platform.store.sources import DataSource

PAGE = (Path(__file__).parents[2] / "docs/sdk-tables.md").read_text(encoding="utf-8")
DOSES, SIZES = [1, 2, 4, 8, 16], [9.5, 7.0, 7.5, 3.0, 2.5]


@pytest.fixture
def agent():
    example = {}
    exec(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1], example)
    return example["agent"]


def test_the_example_correlates_two_columns_of_an_atlas_that_the_user_may_see(agent, start_chat):
    chat = start_chat(agent)
    columns = [{"name": "dose", "type": "integer"}, {"name": "size", "type": "number"}]
    source = DataSource(kind="atlas", name="trial", version="1", title="Trial", owner="ada", visibility="private")
    rows = [*map(list, zip(DOSES, SIZES, strict=True)), [32, None]]
    load(chat.platform.db, source, AtlasLayout(tables=[{"name": "mice", "columns": columns}]), {"mice": rows})
    asked = {"atlas": "trial", "table": "mice", "first": "Dose", "second": "size"}

    [table] = agent.tools["correlate"](Context(chat.platform, "ada"), **asked).artifacts
    assert list(table.rows) == [pytest.approx([5, *stats.pearsonr(DOSES, SIZES)])]
    assert [call["function"] for call in table.workings["calls"]] == ["correlate"]
    with pytest.raises(NotFound):
        agent.tools["correlate"](Context(chat.platform, "bo"), **asked)


def test_a_picked_atlas_is_the_only_one_unless_every_one_is_asked_for(agent, start_chat):
    platform = start_chat(agent).platform
    for name in ("east", "west"):
        plant(platform.db, name)
    ctx = Context(platform, "ada", on="West")
    assert [atlas.name for atlas in tables.atlases(ctx)] == ["west"]
    assert [atlas.name for atlas in tables.atlases(ctx, every=True)] == ["east", "west"]


def test_the_page_names_all_that_is_public():
    named = set(re.findall(r"`(\w+)", PAGE))
    assert {*tables.__all__, *statistics.__all__} - named == set()
