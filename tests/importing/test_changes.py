"""Versions, owners, and changes by function, command and HTTP."""

import io
import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import openpyxl
import pytest
from click.testing import CliRunner
from tests.gateway.conftest import issuer, site  # noqa: F401

from benchside import Problem, Table
from benchside.data.files import spreadsheets
from benchside.data.tables import read, versions
from benchside.data.tables.annotate import Annotation, annotate, delete_table
from benchside.data.tables.importing.run import import_files
from benchside.data.tables.search import search
from benchside.errors import NotFound
from benchside.testing.adapters import MemoryFiles
from benchside_functions import wiring
from benchside_infra.cli import main
from benchside_infra.local.jobs.launcher import LocalLauncher

PATIENTS = "patient_id,dose,arm\n001,5,1\n002,7,2\n"


def say(bench, **change):
    return annotate(bench.db, bench.user, "trial", [Annotation(**change)])


def test_rows_are_appended_and_upserted_by_header(bench):
    bench.load(PATIENTS)
    bench.load("arm,patient_id,dose\n1,3,2.5\n", mode="append")
    bench.load("patient_id,dose\n001,\n004,9\n", mode="upsert")
    assert bench.sql("SELECT * FROM t") == [("001", None, 1), ("002", 7, 2), ("3", 2.5, 1), ("004", 9, None)]
    assert "1 patient added and 1 updated" in bench.notes
    assert (bench.table().column("dose").missing, bench.table().column("dose").high) == (1, 9)


@pytest.mark.parametrize(
    ("mode", "content", "cause"),
    [
        ("append", "patient_id,dose\n001,1\n", "use upsert"),
        ("upsert", "patient_id,dose\n009,1\n009,2\n", "“009” in 2 rows"),
        ("append", "patient_id,dose\n009,high\n", "“high”"),
        ("append", "patient_id,dosage\n009,1\n", "column dosage"),
        ("upsert", "dose,arm\n1,1\n", "lacks patient_id"),
    ],
)
def test_rows_that_do_not_fit_change_nothing(bench, mode, content, cause):
    before = bench.load(PATIENTS)
    with pytest.raises(Problem, match=cause):
        bench.load(content, mode=mode)
    assert bench.atlas == before


def test_changes_at_once_all_take_effect_and_a_repeat_does_not(bench):
    bench.load("n\n0\n")

    def append(n):
        path = bench.file(f"{n}.csv", f"n\n{n % 4 + 1}\n")
        import_files(bench.db, bench.user, "trial", [path], mode="append", key=f"{bench.user} {n % 4}")

    with ThreadPoolExecutor(6) as pool:
        list(pool.map(append, range(6)))
    assert sorted(bench.values("n")) == [0, 1, 2, 3, 4]
    assert bench.atlas.source.version.startswith("5+")


def test_annotations_copy_no_rows_and_outlive_a_corrected_file(bench):
    first = bench.load([bench.file("t.csv", PATIENTS), bench.file("visits.csv", "who,day\n001,1\n001,2\n")])
    say(bench, table="visits", column="who", joins="t")
    say(bench, column="arm", labels=[{"value": "1", "label": "placebo"}], name="group_of")
    last = say(bench, table="t", name="people")
    assert [table.storage for table in last.layout.tables] == [table.storage for table in first.layout.tables]
    assert list(read.read(bench.db, first, "SELECT arm FROM t").rows) == bench.sql("SELECT group_of FROM people")
    bench.load(PATIENTS.replace("arm", "group_of") + "003,1,1\n")
    assert [(v.label, v.count) for v in bench.table("people").column("group_of").values] == [("placebo", 2), ("", 1)]
    assert [(join.table, join.parent) for join in bench.atlas.layout.joins] == [("visits", "people")]
    with pytest.raises(Problem, match="“001” in 2 rows"):
        say(bench, table="visits", key="who")
    assert delete_table(bench.db, bench.user, "trial", "people").layout.joins == []


def test_an_old_version_is_dropped_once_nothing_reads_it(bench):
    kept = bench.file("kept.csv", PATIENTS)
    old = bench.load([bench.file("t.csv", "n\n" + "1\n" * 5000), kept])
    bench.load("n\n2\n")

    def exists(grace):
        versions.tidy(bench.db, MemoryFiles(), grace)
        return bool(bench.db.all("SELECT 1 FROM pg_roles WHERE rolname = %s", [old.layout.schema_name]))

    assert exists(versions.GRACE)
    running = read.read(bench.db, old, "SELECT * FROM t").rows
    assert exists(timedelta())
    assert len(list(running)) == 5000
    assert any(not exists(timedelta()) or time.sleep(0.1) for _ in range(100))
    assert not bench.db.all("SELECT 1 FROM pg_tables WHERE tablename = %s", [old.layout.table("t").storage])
    assert bench.sql("SELECT count(*) FROM kept") == [(2,)]


def test_search_finds_descriptions_and_rare_values_but_not_in_private_atlases(bench):
    bench.load("id,Tumour size\n" + "".join(f"ZQ{n},1\n" for n in range(300)))
    assert [(m.kind, m.text) for m in search(bench.db, bench.user, "zq299").matches] == [("value", "ZQ299")]
    assert [m.column for m in search(bench.db, bench.user, "size tumo").matches] == ["tumour_size"]
    assert search(bench.db, "someone", "zq299").matches == []
    with pytest.raises(NotFound):
        versions.delete(bench.db, "someone", "trial")
    with pytest.raises(NotFound):
        versions.delete(bench.db, "someone", "trial", curator=True)


def test_rows_beyond_a_sheet_go_on_to_the_next():
    spreadsheets.write_xlsx(target := io.BytesIO(), ["n"], [[1], [2], [10**16]], sheet_rows=3)
    pages = [list(sheet.values) for sheet in openpyxl.load_workbook(target)]
    assert pages == [[("n",), (1,), (2,)], [("n",), ("10000000000000000",)]]


def test_the_commands_manage_an_atlas(bench):
    def run(*arguments, status=0):
        env = {"BENCHSIDE_DATABASE_URL": bench.db.url, "BENCHSIDE_HOME": str(bench.folder)}
        result = CliRunner().invoke(main, ["atlas", *map(str, arguments)], env=env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    path = bench.file("My Patients.csv", "patient_id,Seen\n001,01/02/2024\n")
    assert "--dates dmy" in run("import", "cli", path, status=1)
    assert "seen date" in run("import", "cli", path, "--dates", "dmy")
    run("upsert", "cli", "my_patients", bench.file("more.csv", "patient_id,Seen\n002,2024-03-04\n"))
    run("annotate", "cli", "--from", bench.file("notes.yaml", "- {column: seen, title: No}"))
    run("annotate", "cli", "my_patients", "seen", "--description", "First visit")
    run("rename", "cli", "cli2")
    assert run("export", "cli2", "My Patients").split() == ["patient_id,Seen", "001,2024-02-01", "002,2024-03-04"]
    run("export", "cli2", "-o", bench.folder / "out.xlsx")
    assert openpyxl.load_workbook(bench.folder / "out.xlsx").active["A2"].value == "001"
    assert "No: First visit" in run("search", "visit")
    assert "First visit" in run("describe", "cli2", "patients")
    assert "2024-02-01 to 2024-03-04" in run("profile", "cli2")
    assert "1 of 2 patients" in run("preview", "cli2", "-n", 1)
    assert [each["name"] for each in json.loads(run("list", "--json"))["atlases"]] == ["cli2"]
    run("delete", "cli2", status=1)
    run("delete", "cli2", "--yes")
    assert "no atlas called" in run("describe", "cli2", status=1)


def test_the_routes_manage_an_atlas_for_its_owner_alone(site, issuer, bench):  # noqa: F811
    launcher = LocalLauncher(site.home, site.home / "files", site.gateway.bus)
    launcher.services = site.settings.of_services()
    wiring.install(replace(site.platform, launcher=launcher))
    mine, theirs, at = site.http, site.http_as(issuer.token()), "/api/atlases/trial"
    order = {"atlas": "trial", "uploads": [site.client().upload(bench.file("t.csv", PATIENTS))]}
    assert theirs.post("/api/atlas-imports", json=order).status_code == 404
    job = f"/api/atlas-imports/{mine.post('/api/atlas-imports', json=order).json()['id']}"
    while (ended := mine.get(job).json())["state"] in ("QUEUED", "INITIALIZING", "RUNNING"):
        time.sleep(0.2)
    launcher.shutdown()
    assert ended["atlas"]["tables"][0]["key"] == "patient_id", ended
    for path in (job, at, f"{at}/tables/t/rows", f"{at}/tables/t/download"):
        assert (mine.get(path).status_code, theirs.get(path).status_code) == (200, 404)
    assert mine.patch(at, json={"changes": [{"visibility": "workspace"}]}).json()["version"].startswith("2+")
    assert theirs.get(f"{at}/tables/t/rows?offset=1").json()["rows"] == [["002", 7, 2]]
    assert theirs.get("/api/atlas-search?q=dose").json()["matches"][0]["column"] == "dose"
    for refused in (theirs.delete(at), theirs.patch(at, json={"changes": [{"title": "Mine"}]})):
        assert "Only its owner" in refused.json()["message"]
    card = site.new_turn().give(Table(["cell"], [["=1+1"]]))
    for path, first in ((f"{at}/tables/t", "001"), (f"/api/artifacts/{card.id}", "=1+1")):
        content = mine.get(mine.get(f"{path}/download?format=xlsx").json()["url"]).content
        cell = openpyxl.load_workbook(io.BytesIO(content)).active["A2"]
        assert (cell.value, cell.data_type) == (first, "s")
    assert mine.delete(at).status_code == 204
    assert mine.get("/api/atlases").json() == {"atlases": []}
