"""The `kg` commands, on real Postgres and real graph servers."""

import json
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from benchside.data.graphs import bolt, catalogue
from benchside.data.graphs.layout import GraphLayout
from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.testing import Chat
from benchside_agents.kg.agent import agent
from benchside_infra.cli import main
from benchside_infra.local.children import Children
from benchside_infra.local.graphs import loading as graph_loading
from benchside_infra.local.graphs.server import GraphServer
from benchside_infra.local.home import Home, Running

# What our loader never writes: integer ids that labels share, no id at all, two labels, dates.
FOREIGN = """
import sys, arcadedb_embedded
with arcadedb_embedded.create_database(sys.argv[1]) as db, db.transaction():
    db.command("opencypher", '''CREATE (a:Drug:Approved {identifier: 1, name: "Aspirin", since: date("1899-03-06")}),
        (b:Drug {identifier: 2, name: "Paracetamol", synonyms: ["Acetaminophen", "APAP"]}),
        (g:Gene {identifier: 1, symbol: "PTGS1"}), (x:Trial {title: "Pilot"}), (y:Trial {title: "Pilot"}),
        (a)-[:INHIBITS {strength: 0.5}]->(g), (x)-[:TESTS]->(a), (y)-[:TESTS]->(b)''')
"""


@pytest.fixture(scope="module")
def running(postgres, tmp_path_factory):
    path, url = tmp_path_factory.mktemp("home"), postgres.new_database()
    home, db = Home(path, path / "cache"), Database(url)
    with home.claim():
        server = GraphServer(path, Children(path / "logs"))
        try:
            server.start()
            settings = Settings(database_url=url, **server.settings())
            home.share(settings)
            home.announce(Running("http://127.0.0.1", "unused"))
            yield SimpleNamespace(path=path, db=db, server=server, settings=settings)
        finally:
            server.stop()
            db.close()


@pytest.fixture
def kg(running, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BENCHSIDE_HOME", str(running.path))
    Path("nodes.csv").write_text("id,name,kind\na,Aphid,Garden Pest\nt,Tomato,Plant\n")
    Path("edges.csv").write_text("source,type,target,harm,seen\na,EATS,t,0.1,May|June\n")

    def run(line, status=0, given=None):
        result = CliRunner().invoke(main, ["kg", *line.split()], input=given, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def layout_of(running, name):
    return GraphLayout.model_validate(catalogue.current(running.db, name).layout)


def rows(running, name, cypher, **parameters):
    layout = layout_of(running, name)
    return list(bolt.read(layout.access(running.settings), layout.database, cypher, parameters))


def linked(kg, name, mention):
    return [each["name"] for each in json.loads(kg(f"link {name}", given=mention))["candidates"]]


def test_a_graph_is_loaded_survives_failed_loads_and_is_replaced_reworded_and_removed(kg, running):
    load = "load plot --nodes nodes.csv --edges edges.csv"
    query = "MATCH (p:`Garden Pest`)-[r:EATS]->() RETURN p.name, r.harm, r.seen"
    assert "2 nodes and 1 edge" in kg(f"{load} --credit Kew --version 1")
    first = catalogue.current(running.db, "plot")
    assert running.db.all("SELECT id FROM entity_terms WHERE source = %s", [first.id])

    Path("bad.csv").write_text("source,type,target\na,EATS,ghost\n")
    listing = re.search(r"listed in (\S+)", kg(f"{load} --edges bad.csv", status=1))[1]
    assert "ghost" in Path(listing).read_text()
    drafts = running.server.folder / "loading"
    with subprocess.Popen([Path(sys.executable).with_name("benchside"), "kg", *load.split()]) as killed:
        while killed.poll() is None and not drafts.exists():
            time.sleep(0.01)
        killed.kill()
    assert drafts.exists()
    assert catalogue.current(running.db, "plot") == first
    assert rows(running, "plot", query) == [["Aphid", 0.1, ["May", "June"]]]

    Path("nodes.csv").write_text("id,name,kind\na,Greenfly,Garden Pest\nt,Tomato,Plant\n")
    kg(f"{load} --version 2")
    assert rows(running, "plot", query)[0][0] == "Greenfly"
    assert not graph_loading.is_held(running.server, first)
    assert not drafts.exists()
    assert not running.db.all("SELECT id FROM entity_terms WHERE source = %s", [first.id])

    Path("words.yaml").write_text("nodes: {Plant: {words: [crop]}}")
    kg("update plot --vocabulary words.yaml")
    last = catalogue.current(running.db, "plot")
    assert (last.credit, layout_of(running, "plot").nodes[1].words) == ("Kew", ["crop"])
    assert linked(kg, "plot", "greenfly") == ["Greenfly"]
    assert "plot (version 2)" in kg("list")

    kg("remove plot")
    graph_loading.offer_only(running.db, lambda source: True)
    assert "plot" not in kg("list")
    assert not graph_loading.is_held(running.server, last)
    assert len(running.db.all("SELECT id FROM sources WHERE name = 'plot'")) == 3
    assert "No graph is called plot" in kg("remove plot", status=1)


def test_a_graph_on_another_server_is_connected_without_storing_its_password(
    kg, running, tmp_path, monkeypatch, embedder
):
    other = GraphServer(tmp_path / "other", Children(tmp_path / "logs"))
    subprocess.run([sys.executable, "-c", FOREIGN, other.databases / "lab"], check=True, capture_output=True)
    password = other.settings()["neo4j_password"].get_secret_value()
    connect = f"connect lab --uri {other.settings()['neo4j_uri']} --database lab --user reader --password-env "
    other.start()
    try:
        assert "of the form BENCHSIDE_" in kg(connect + "PATH", status=1)
        connect += "BENCHSIDE_LAB_PASSWORD"
        assert "Set BENCHSIDE_LAB_PASSWORD" in kg(connect, status=1)
        monkeypatch.setenv("BENCHSIDE_LAB_PASSWORD", "wrong")
        assert "refused the user reader" in kg(connect, status=1)
        monkeypatch.setenv("BENCHSIDE_LAB_PASSWORD", password)
        assert "5 nodes and 3 edges" in kg(connect)

        nodes = {node.label: node for node in layout_of(running, "lab").nodes}
        assert {label: (n.count, n.id_property, n.name_property, n.unique_ids) for label, n in nodes.items()} == {
            "Approved": (1, "identifier", "name", True),
            "Drug": (2, "identifier", "name", True),
            "Gene": (1, "identifier", "symbol", True),
            "Trial": (2, "title", "title", False),
        }
        assert nodes["Drug"].details["since"].type == "other"
        assert linked(kg, "lab", "acetaminophen") == ["Paracetamol"]
        query = "MATCH (d:Drug)-[:INHIBITS]->(g) WHERE d.identifier = $id RETURN g.symbol"
        assert rows(running, "lab", query, id=nodes["Drug"].stored_id("1")) == [["PTGS1"]]
        url = running.settings.database_url.get_secret_value()
        with Chat(agent, database_url=url, settings=running.settings, embedder=embedder) as chat:
            assert "PTGS1" in chat.say("Which genes does the drug aspirin inhibit?", on="lab").rows[0].values()
            assert "Pilot" in chat.say("Which trials test acetaminophen?", on="lab").rows[0].values()
        assert password not in str(running.db.all("SELECT * FROM sources"))
        graph_loading.offer_only(running.db, lambda source: False)
        assert "lab (" in kg("list")
    finally:
        other.stop()
