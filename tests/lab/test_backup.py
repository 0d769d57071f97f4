import hashlib
import json
import stat
import uuid
import zipfile

import psycopg
import pytest
from tests.fixtures.stack import until
from tests.stack.test_up import ask

from benchside.data.tables import read, versions
from benchside.errors import Problem
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside_infra.local.backup.backing_up import back_up
from benchside_infra.local.backup.restoring import restore
from benchside_infra.local.home import Home

FILES = {
    "nodes.csv": "id,name,type\nL,Ladybird,Predator\nA,Aphid,Pest\n",
    "edges.csv": "source,type,target\nL,eats,A\n",
    "mice.csv": "mouse,strain,weight\nm1,nude,20\nm2,nude,24\nm3,agouti,31\n",
}


@pytest.fixture(scope="module")
def made(start_module_stack, with_gate, tmp_path_factory):
    """A running server with a graph, an atlas, a pipeline, a thread and an upload."""
    folder, stack = tmp_path_factory.mktemp("made"), start_module_stack(demo=False, env=with_gate)
    for name, text in FILES.items():
        (folder / name).write_text(text)
    for command in (
        ("kg", "load", "garden", "--nodes", folder / "nodes.csv", "--edges", folder / "edges.csv"),
        ("atlas", "import", "colony", folder / "mice.csv"),
    ):
        done = stack.cli(*command)
        assert done.returncode == 0, done.stdout + done.stderr
    (checkout := folder / "checkout").mkdir()
    (checkout / "step.sh").write_text("true")
    (checkout / "step.sh").chmod(0o755)
    (checkout / "round").symlink_to(checkout)
    (stack.home / "pipelines").mkdir()
    (stack.home / "pipelines/ours").symlink_to(checkout)
    stack.thread = ask(stack, "Which predators eat Aphid?")["thread"]
    stack.cli("ask", "What can you do?", "--attach", folder / "mice.csv")
    stack.backup = folder / "first.zip"
    assert stack.cli("backup", stack.backup).returncode == 0
    return stack


@pytest.fixture
def home(tmp_path, cache):
    return Home(tmp_path / "new home", cache)


def test_a_restored_home_answers_from_its_graph_atlas_and_threads(
    made, operate, new_gate, start_stack, with_gate, home
):
    old, job, turn = operate(made), new_gate(), new_gate()
    running, open_turn = old.call(old.socket(), "send", job), old.call(old.socket(), "wait", turn)
    until(lambda: job.arrivals() and turn.arrivals())
    file = home.path.with_name("backup.zip")
    assert "Jobs that had not ended: 1" in made.cli("backup", file).stdout
    assert stat.S_IMODE(file.stat().st_mode) == 0o600 and file.stat().st_size < 200_000
    turn.open()

    restore(home, Settings(), file)
    stack = start_stack(home=home.path, demo=False, env=with_gate)
    new = operate(stack)
    assert stack.token != made.token
    assert new.log(made.thread) == old.log(made.thread)
    assert "Aphid" in str(ask(stack, "Which pests do those predators eat?", "--thread", made.thread)["artifacts"])
    assert "22" in str(ask(stack, "mean weight by strain", "--on", "colony")["artifacts"][0]["rows"])
    assert FILES["mice.csv"] in [path.read_text() for path in (home.path / "files/uploads").iterdir()]
    assert (home.path / "pipelines/ours/step.sh").stat().st_mode & stat.S_IXUSR
    assert new.endings(open_turn["thread"]) == [(open_turn["turn"], "answered")]
    new.endings(running["thread"], 2)
    assert "no longer known to its engine" in str(new.log(running["thread"])) and len(job.arrivals()) == 1

    stack.stop()
    assert stack.cli("backup", file.with_name("stopped.zip")).returncode == 0
    assert not (home.path / "logs/postgres.pid").exists()


def test_an_existing_database_takes_a_backup_only_while_it_is_empty(made, postgres, home):
    name = f"restored_{uuid.uuid4().hex}"
    settings = Settings(database_url=postgres.server.create_database(name))
    restore(home, settings, made.backup)
    assert not (home.path / "postgres").exists()
    other = Home(home.path.with_name("other"), home.cache)
    with pytest.raises(Problem, match="DATABASE_URL is not empty"):
        restore(other, settings, made.backup)
    beside = Settings(database_url=postgres.server.create_database(f"{name}_2"))
    with pytest.raises(Problem, match="another database uses this backup's atlas roles"):
        restore(other, beside, made.backup)

    back_up(home, settings, second := home.path.with_name("second.zip"))
    with psycopg.connect(postgres.server.url("postgres"), autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")
    restore(other, beside, second)
    db = Database(beside.database_url.get_secret_value())
    atlas = versions.find(db, "local", "colony")
    with read.connect(db, atlas) as reader:
        assert reader.execute(f"SELECT count(*) FROM {atlas.layout.schema_name}.mice").fetchone() == (3,)
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute("SELECT * FROM public.threads")
    db.close()


def test_nothing_that_exists_is_replaced(made, home):
    before = made.backup.read_bytes()
    assert "exists already" in made.cli("backup", made.backup).stderr
    assert made.backup.read_bytes() == before
    assert "is not empty" in made.cli("restore", made.backup).stderr
    assert made.cli("status").returncode == 0
    with pytest.raises(Problem, match="no Benchside home"):
        back_up(home, Settings(), home.path.with_name("none.zip"))


def listed(content):
    return {"size": len(content), "sha256": hashlib.sha256(content).hexdigest()}


@pytest.mark.parametrize(
    ("changes", "members", "entries", "reason"),
    [
        ({"format": 2, "version": None}, {}, {}, "has format 2"),
        ({"version": "99.0.0"}, {}, {}, "newer Benchside"),
        ({"migration": 9999}, {}, {}, "newer Benchside"),
        ({"roles": ["benchside"]}, {}, {}, "no atlas's"),
        ({}, {"database.dump": b"other"}, {}, "does not match its checksum"),
        ({}, {"files/unlisted": b"x"}, {}, "does not hold what its manifest lists"),
        ({}, {"files/../../out": b"x"}, {"files/../../out": listed(b"x")}, "outside a backup's folders"),
        ({}, {"token": b"x"}, {"token": listed(b"x")}, "outside a backup's folders"),
        ({}, {"files/a": b"x" * 10**6}, {"files/a": listed(b"x")}, "does not match its checksum"),
        ({}, {"files/a": b"x"}, {"files/a": {"size": 10**18, "sha256": ""}}, "MB free"),
        ({}, {"database.dump": b"no dump"}, {"database.dump": listed(b"no dump")}, "pg_restore"),
    ],
)
def test_a_bad_archive_is_refused_and_leaves_the_home_empty(made, home, tmp_path, changes, members, entries, reason):
    with zipfile.ZipFile(made.backup) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        contents = {name: good.read(name) for name in good.namelist()} | members
        manifest = json.loads(contents["manifest.json"]) | changes
        manifest["members"] |= entries
        for name, content in (contents | {"manifest.json": json.dumps(manifest)}).items():
            bad.writestr(name, content)
    with pytest.raises(Problem, match=reason):
        restore(home, Settings(), tmp_path / "bad.zip")
    assert {each.name for each in home.path.glob("*")} <= {"logs", "server.lock"}
    assert {each.name for each in tmp_path.iterdir()} <= {"bad.zip", home.path.name}


@pytest.mark.parametrize("spoil", [lambda b: b[: len(b) // 2], lambda b: b[:500] + bytes(50) + b[550:], lambda b: b""])
def test_a_file_that_was_cut_or_overwritten_is_called_damaged(made, home, tmp_path, spoil):
    (tmp_path / "bad.zip").write_bytes(spoil(made.backup.read_bytes()))
    with pytest.raises(Problem, match="is damaged"):
        restore(home, Settings(), tmp_path / "bad.zip")
