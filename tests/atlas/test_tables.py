"""Loading, and what an atlas's role can and cannot do."""

import uuid
from dataclasses import replace

import psycopg
import pytest
from psycopg.conninfo import make_conninfo
from psycopg.sql import SQL
from rich.progress import Progress
from tests.atlas.biopsies import has
from tests.atlas.orchard import TREES, plant

from benchside import Ask, Problem
from benchside.data.tables import guard, read, storage
from benchside.data.tables.layout import Atlas
from benchside.errors import BadSettings, TimedOut
from benchside.model.strict import tighten
from benchside.platform.store import sources
from benchside.platform.store.database import Database
from benchside.platform.store.migrate import migrate
from benchside_agents.atlas.agent import agent
from benchside_agents.atlas.query import grounding
from benchside_infra.demo import tables


def call(ctx, name, **arguments):
    tool = agent.tools[name]
    return tool(ctx, **tool.check(arguments))


@pytest.mark.parametrize("last", [["007", "x", "A", "wide", True, None], TREES[0], ["007"]])
def test_a_bad_row_leaves_nothing_behind(database_url, last):
    db = Database(database_url)
    first = plant(db)
    state = "SELECT (SELECT count(*) FROM pg_roles) AS roles, (SELECT count(*) FROM pg_namespace) AS schemas"
    before = db.one(state)
    with pytest.raises(Problem, match="trees was not loaded"):
        plant(db, trees=[*TREES, last])
    assert db.one(state) == before
    assert [source.id for source in sources.visible(db, "ada")] == [first.id]
    db.close()


def test_installing_the_demo_again_changes_nothing(studies, cache):
    before = sources.visible(studies._platform.db, "ada")
    tables.install(studies._platform, cache, Progress(disable=True))
    assert sources.visible(studies._platform.db, "ada") == before


def test_the_role_alone_keeps_a_query_inside_its_atlas(studies):
    db = studies._platform.db
    [lung], [other] = grounding.atlases(studies, "lung"), grounding.atlases(studies, "gbsg2")
    private = Atlas(plant(db, "walled", owner="bo", visibility="private"))
    own = db.one("SELECT current_user AS name")["name"]
    with read.connect(db, lung) as connection:
        connection.read_only = False
        for statement in [
            "SELECT * FROM public.threads",
            "SELECT * FROM public.atlas_readers",
            "SELECT * FROM public.cohorts",
            f"SELECT * FROM {private.layout.schema_name}.trees",
            *(SQL("SELECT * FROM {}").format(storage.place(a.layout.tables[0])) for a in (other, private)),
            "COPY (SELECT 1) TO '/dev/null'",
            f"SELECT * FROM {other.layout.schema_name}.gbsg2",
            f"DELETE FROM {lung.layout.schema_name}.lung",
            "SELECT pg_read_file('PG_VERSION')",
            f'SET ROLE "{own}"',
            "RESET ROLE; SELECT * FROM public.threads",
        ]:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)
            connection.rollback()


@pytest.mark.parametrize("right", ["CREATEROLE", "NOCREATEROLE"])
def test_a_user_who_is_not_a_superuser_needs_only_createrole(studies, right):
    admin, name = studies._platform.db, f"owner_{uuid.uuid4().hex}"
    admin.all(f"CREATE ROLE {name} LOGIN {right} PASSWORD 'for-this-test'")
    admin.all(f"CREATE DATABASE {name} OWNER {name}")
    # Only a superuser may add pgvector, as an operator would.
    with psycopg.connect(admin.url, dbname=name) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    db = Database(make_conninfo(admin.url, dbname=name, user=name, password="for-this-test"))
    migrate(db)
    if right == "CREATEROLE":
        assert list(read.read(db, Atlas(plant(db)), "SELECT count(*) FROM trees").rows) == [(6,)]
    else:
        with pytest.raises(BadSettings, match="CREATEROLE"):
            plant(db)
    db.close()


def test_rows_stream_and_a_slow_query_is_stopped(studies):
    db, [orchard] = studies._platform.db, grounding.atlases(studies, "orchard")
    endless = "FROM crates a, crates b, crates c"
    assert next(read.read(db, orchard, f"SELECT 1 {endless}").rows) == (1,)
    assert sum(1 for _ in read.read(db, orchard, "SELECT * FROM crates").rows) == 5000
    with pytest.raises(TimedOut):
        read.read(db, orchard, f"SELECT count(*) {endless}", timeout=0.2)


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        ("UPDATE lung SET age = 1", "single SELECT"),
        ("SELECT 1 FROM lung; SELECT 2", "single SELECT"),
        ("WITH gone AS (DELETE FROM lung RETURNING *) SELECT * FROM gone", "single SELECT"),
        ("SELECT * INTO copied FROM lung", "single SELECT"),
        ("SELECT set_config('statement_timeout', '0', true) FROM lung", "set_config is not allowed"),
        ("SELECT * FROM pg_ls_dir('.'), lung", "pg_ls_dir is not allowed"),
        ("SELECT * FROM lung WHERE EXISTS (SELECT 1 FROM pg_stat_activity)", "none has"),
        ("SELECT * FROM public.threads", "none has"),
        ("SELECT * FROM lung, gbsg2", "one atlas"),
        ("SELECT height FROM lung", "lung has row_id, inst"),
        ("SELECT age / 0 FROM lung", "division by zero"),
        ("SELECT FROM WHERE", "cannot be parsed"),
        ("SELECT " + "(" * 3000 + "1" + ")" * 3000, "nested too deeply|cannot be parsed"),
    ],
    ids=lambda value: value[:40],
)
def test_sql_that_cannot_run_is_refused_with_the_cause(studies, sql, cause):
    with pytest.raises(Problem, match=cause):
        call(studies, "run_sql", sql=sql)


def test_a_write_in_a_string_or_a_name_is_no_write():
    checked = guard.check("WITH updated AS (SELECT * FROM Trees WHERE block = 'DROP; x') SELECT * FROM updated; -- x")
    assert checked.tables == {"trees"}


def test_someone_elses_private_atlas_does_not_exist(studies):
    plant(studies._platform.db, "secret", owner="bo", visibility="private")
    assert call(replace(studies, user="bo"), "describe", atlas="secret").artifacts
    with pytest.raises(Problem, match="no atlas called secret"):
        call(studies, "run_sql", sql="SELECT * FROM trees", atlas="secret")


def test_a_call_that_fits_several_atlases_asks(studies):
    asked = call(studies, "summarise", of={"where": [has("sex", "Female")]})
    assert isinstance(asked, Ask)
    assert [choice["of"]["atlas"] for choice in asked.choices.values()] == ["actg175", "lung"]


@pytest.mark.parametrize(
    ("column", "operator", "values", "count"),
    [
        ("planted", "between", ["2001-03-01", "2010-11-20"], 3),
        ("planted", "in", ["2001-03-01", "2010-11-20"], 2),
        ("trunk_girth", "in", [30.5, "41"], 3),
        ("cultivar", "not in", ["russet", "bramley"], 1),
        ("cultivar", "in", ["russet", "Gala"], 2),
        ("tag", "=", ["001"], 1),
        ("irrigated", "!=", [True], 2),
    ],
)
def test_filters_take_values_as_a_model_gives_them(studies, column, operator, values, count):
    answer = call(studies, "summarise", of={"where": [has(column, *values, operator=operator)]})
    assert [row[0] for row in answer.artifacts[0].rows] == [count]
    assert len(list(answer.artifacts[1].rows)) == count
    assert ("“Gala” is absent" in answer.text) == ("Gala" in values)


def test_codes_are_not_averaged(studies):
    with pytest.raises(Problem, match="not a quantity"):
        call(studies, "summarise", of={"atlas": "lung"}, statistics=[{"function": "mean", "column": "sex"}])


def test_a_private_briefing_holds_no_values(studies):
    assert "Russet" in agent._briefing(studies)
    private = agent._briefing(replace(studies, _private_rows=True))
    assert "cultivar" in private
    assert "Russet" not in private


def test_every_tool_fits_strict_mode():
    assert [name for name, tool in agent.tools.items() if tool.offered and tighten(tool.schema()) is None] == []
