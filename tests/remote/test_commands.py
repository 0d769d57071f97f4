"""The commands and the client, on a machine that has only a deployment's address and a token."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import openpyxl
import pytest

from benchside import client
from benchside.errors import BadSettings

PATIENTS = "patient_id,Seen,Weight (kg)\n001,01/02/2024,70.5\n002,03/04/2024,\n"


def test_a_graph_is_loaded_asked_about_reworded_and_removed(cli, existing, deployed, issuer, monkeypatch):
    Path("Plant.csv").write_text("id,name\nt,Tomato\nr,Rose\n")
    Path("Pest.csv").write_text("id,name\na,Aphid\n")
    Path("edges.csv").write_text("source,type,target\na,EATS,t\na,EATS,r\na,EATS,ghost\n")
    load = "kg load plot --nodes Plant.csv --nodes Pest.csv --edges edges.csv --version 1"
    assert "oidc:ada added to BENCHSIDE_CURATORS" in cli(load, 1, "ada")
    change = {"action": "remove", "graph": "plot"}
    assert deployed.http_as(issuer.token(sub="ada")).post("/api/graph-changes", json=change).status_code == 403

    refused = cli(f"{load} --max-bad-rows 0", 1)
    assert "\nedges.csv: 1 row left out" in refused and "Nothing was loaded" in refused
    listing = Path(re.search(r"listed in (\S+)", refused)[1])
    assert listing.read_text().splitlines()[1].startswith("edges.csv\t4\t")
    listing.unlink()
    Path("edges.csv").write_text("source,type,target\na,EATS,t\na,EATS,r\n")
    assert "Loaded plot (version 1): 3 nodes and 2 edges" in cli(load)
    job = deployed.db.one("SELECT id FROM loads ORDER BY created_at DESC")["id"]
    assert deployed.http.get(f"/api/graph-changes/{job}").status_code == 404

    Path("words.yaml").write_text("nodes: {Plant: {words: [crop]}}")
    cli("kg update plot --vocabulary words.yaml --title Allotment")
    assert cli("kg list", user="ada") == "plot (Allotment, version 1): 3 nodes and 2 edges\n"
    links = cli("kg link plot", user="ada", given="tomatto\n" + ("é" * 100 + "\n") * 210).splitlines()
    assert (len(links), json.loads(links[0])["candidates"][0]["id"]) == (211, "t")
    assert "no type Tree" in cli("kg link plot --type Tree", 1)
    answer = json.loads(cli("ask 'Which crops does Aphid eat?' --json", user="ada"))
    assert answer["artifacts"][0]["total"] == 2
    assert "Tomato" in deployed_chat(deployed, "Which plants does Aphid eat?\n", monkeypatch)
    assert len(client.connect().ask("Which plants does Aphid eat?").table) == 2

    assert "Removed plot" in cli("kg remove plot")
    assert existing.size("one") == (0, 0)


def deployed_chat(deployed, line, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_URL", deployed.gateway.url)
    monkeypatch.setenv("BENCHSIDE_TOKEN", deployed.running.token)
    home, deployed.home = deployed.home, Path("nowhere")
    try:
        return deployed.cli("chat").communicate(line, timeout=120)[0]
    finally:
        deployed.home = home


def test_a_graph_that_is_already_on_the_server_is_connected(cli, existing):
    existing.run("five", "CREATE (:Bird {id: 'w', name: 'Wren'})")
    connect = "kg connect birds --database five --user reader --password-env BENCHSIDE_NEO4J_"
    assert "loader's" in cli(f"{connect}LOADER_PASSWORD --uri {existing.relay.uri}", 1)
    assert "sent only to" in cli(f"{connect}PASSWORD --uri {existing.settings()['neo4j_uri']}", 1)
    assert "1 node and 0 edges, at bolt://" in cli(f"{connect}PASSWORD --uri {existing.relay.uri}")


def test_the_atlas_commands_print_the_same_as_beside_the_database(cli):
    Path("study/more").mkdir(parents=True)
    Path("study/My Patients.csv").write_text(PATIENTS)
    Path("study/more/visits.csv").write_text("patient_id,site\n001,Leeds\n001,York\n")
    Path("study/.hidden.csv").write_text("a\n1\n")
    Path("new.csv").write_text("patient_id,Seen\n003,2024-05-06\n")

    def session(user):
        return [
            re.sub(r'(?<=version[ "])(:")?\d\+\w{6}|\d\+\w{6}', "V", cli(f"atlas {line}", status, user))
            for line, status in (
                ("import trial study", 1),
                ("import trial study --dates dmy --share", 0),
                ("upsert trial patients new.csv", 0),
                ("append absent patients new.csv", 1),
                ("annotate trial my_patients seen --description 'First visit'", 0),
                ("rename trial étude", 0),
                ("list", 0),
                ("search visit", 0),
                ("describe étude", 0),
                ("describe étude 'My Patients.csv' --json", 0),
                ("describe étude a/b", 1),
                ("profile étude", 0),
                ("preview étude", 1),
                ("preview étude patients -n 2", 0),
                ("export étude patients", 0),
                ("export étude visits -o out.xlsx", 0),
                ("delete étude visits --yes", 0),
                ("preview étude", 0),
                ("delete étude", 1),
                ("delete étude --yes", 0),
                ("describe étude", 1),
            )
        ]

    remote = session("cora")
    assert "003,2024-05-06," in remote[14] and "patient_id joins my_patients" in remote[1]
    assert openpyxl.load_workbook("out.xlsx").active["B3"].value == "York"
    assert remote == session(None)


def test_only_a_curator_shares_an_atlas_or_changes_a_shared_one(cli, deployed, issuer):
    Path("t.csv").write_text("id,dose\na,1\n")
    refusal, http = "Only the workspace's curators", deployed.http_as(issuer.token(sub="ada"))
    cli("atlas import doses t.csv", user="ada")
    assert refusal in cli("atlas import doses t.csv --share", 1, "ada")
    assert http.post("/api/atlas-imports", json={"atlas": "x", "uploads": ["u"], "share": True}).status_code == 403
    assert refusal in cli("atlas annotate doses --visibility workspace", 1, "ada")
    assert refusal in cli("ask 'share doses' --yes", 1, "ada")
    # As if she had been a curator when she shared it.
    deployed.db.all("UPDATE sources SET visibility = 'workspace' WHERE name = 'doses'")
    for line in ("atlas append doses t t.csv", "atlas import doses t.csv", "atlas delete doses --yes"):
        assert refusal in cli(line, 1, "ada")
    assert refusal in cli("ask 'delete the atlas doses' --yes", 1, "ada")
    assert "Only its owner" in cli("atlas delete doses --yes", 1, "bob")
    assert cli("atlas export doses", user="bob").split() == ["id,dose", "a,1"]
    assert "Only its owner" in cli("atlas delete doses t --yes", 1, "cora")
    assert "which is another user's" in cli("atlas delete doses --yes", user="cora")
    assert "no atlas called doses" in cli("atlas export doses", 1, "ada")


def test_status_says_whether_the_token_is_good(cli):
    assert "you are oidc:cora, a curator" in cli("status")
    assert "not valid" in cli("status", 1, BENCHSIDE_TOKEN="wrong")
    assert "Set BENCHSIDE_TOKEN" in cli("status", 1, BENCHSIDE_TOKEN="")


def test_a_command_waits_out_the_rate_limit(cli, deployed):
    deployed.db.all("INSERT INTO allowances VALUES ('oidc:eve', 'requests', now() + interval '64 seconds')")
    assert "atlases" in json.loads(cli("atlas list --json", user="eve"))


class Page(BaseHTTPRequestHandler):
    """Serves a config.json, is a proxy that notes what it is asked for, and redirects the rest."""

    def do_GET(self):
        self.server.seen.append(self.path)
        self.send_response(200 if self.path == "/config.json" else 307)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.config).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def page(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Page) as server:
        server.seen, server.url = [], f"http://127.0.0.1:{server.server_port}"
        server.config = {"api": server.url, "socket": f"ws{server.url[4:]}"}
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", server.url)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_token_goes_neither_unencrypted_beyond_this_machine_nor_after_a_redirect(cli, page):
    assert "status 307" in cli("kg list", 1, BENCHSIDE_URL=page.url)
    assert page.seen == ["/config.json", "/api/graphs"]
    # Were the guard to fail, the proxy above would get these, so nothing leaves the machine.
    assert "not encrypted" in cli("kg list", 1, BENCHSIDE_URL="http://lab.invalid")
    sound = page.config
    for address in ({"api": "http://lab.invalid"}, {"socket": "ws://lab.invalid/ws"}):
        page.config = sound | address
        assert "not encrypted" in cli("kg list", 1, BENCHSIDE_URL=page.url)
    assert page.seen[2:] == ["/config.json"] * 2


def test_the_token_in_the_environment_goes_to_no_other_address(page, deployed, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_URL", deployed.gateway.url)
    monkeypatch.setenv("BENCHSIDE_TOKEN", "made-up")
    with pytest.raises(BadSettings, match="needs a token"):
        client.connect(page.url)
