"""Makes a release's fixture of waiting plans: `./test tests/releases/keep_waiting.py`. Never change the file."""

import json
import zipfile
from importlib.metadata import version
from pathlib import Path

import psycopg
from tests.fixtures.datasets import publish_simulated
from tests.fixtures.graph import GARDEN
from tests.literature import invented
from tests.releases.keep import FILES
from tests.releases.test_waiting import chat_in

from benchside.platform.store.sources import DataSource
from benchside_infra.local.backup import dumps
from benchside_infra.local.graphs import loading as graph_loading
from benchside_infra.local.postgres import install


def test_keep_a_plan_in_each_waiting_state(database_url, embedder, cache, tmp_path):
    home, threads = tmp_path / "home", {}
    (mice := tmp_path / "mice.csv").write_text(FILES["mice.csv"])
    (papers := tmp_path / "papers.jsonl").write_text(FILES["papers.jsonl"].splitlines()[0])
    (home / "graph" / "databases").mkdir(parents=True)
    config = {"agents": {"kg": {"settings": {"background_after": 0}}}}
    with chat_in(home, database_url, embedder, most_running=0, config=config) as chat:
        db = chat.platform.db
        garden = DataSource(kind="graph", name="garden", version="1", title="Garden")
        graph_loading.load(db, graph_loading.Folders(home), garden, GARDEN)
        publish_simulated(chat.platform)
        invented.load(chat, owner=chat.user)

        def leave(name, card, *messages, files=(), thread=None):
            chat.thread = thread
            replies = [chat.say(messages[0], files=files), *map(chat.say, messages[1:])]
            assert replies[-1].cards(card), replies[-1].text
            threads[name] = chat.thread

        chat.say("Hello")
        db.all("UPDATE threads SET show_plans = true")
        two_steps = "Which pests damage Tomato, then which predators eat those pests?"
        leave("shown plan", "approval", two_steps, thread=chat.thread)
        leave("readings", "question", "Which pests damage Cabbage overnight?")
        leave("tool's question", "question", "Run differential expression on livers")
        leave("slow query", "run", "Which pests damage Sunset rose?")
        leave("table import", "run", "Import this", "yes", files=[mice])
        leave("paper import", "run", "Import these papers", "yes", files=[papers])
        leave("indexing", "run", "Index the papers again", "yes")
        leave("launched run", "run", "Run QC on livers, then write a methods paragraph", "yes")
        leave("queued run", "run", "Run QC on livers, coloured by cage", "yes")
        assert [row["launched"] for row in db.all("SELECT launched FROM runs ORDER BY number")] == [True, False]

    target = Path(__file__).with_name(f"{version('benchside')}-waiting.zip")
    with psycopg.connect(database_url) as connection, zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as kept:
        [snapshot] = connection.execute("SELECT pg_export_snapshot()").fetchone()
        with dumps.dump(install(cache), database_url, snapshot) as dumped:
            kept.writestr("database.dump", dumped.read())
        kept.writestr("threads.json", json.dumps(threads))
        for folder in ("files", "jobs", "graph/databases"):
            for file in sorted((home / folder).rglob("*")):
                kept.write(file, file.relative_to(home))
