import csv
import io
import json
import uuid
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.atlas.orchard import plant
from tests.gateway.graphs import publish_graph

from benchside import File, Query, Table
from benchside.errors import Unauthorized
from benchside.platform.protocol.routes import UPLOAD_BYTES
from benchside_functions.routes.index import ROUTES
from benchside_infra.local.gateway.files import LocalFiles


def fetch(site, route):
    return site.http_as(None).get(site.http.get(route).json()["url"])


def test_only_health_is_open(site):
    stranger = site.http_as(None)
    assert stranger.get("/api/health").json() == {"ready": True}
    for method, path in ROUTES:
        response = stranger.request(method, path.replace("<key>", str(uuid.uuid4())).replace("<part>", "trees"))
        assert (response.status_code, response.json()["code"]) == (401, "unauthorized")


def test_another_user_gets_nothing_from_any_route(site, issuer):
    turn = site.new_turn()
    upload = site.http.post("/api/uploads", json={"name": "a", "size": 1}).json()
    site.http.put(upload["url"], content=b"a")
    assert site.http.post(f"/api/uploads/{upload['id']}/complete").status_code == 200
    keys = {"threads": turn.thread, "artifacts": turn.give(Table(["a"], [[1]])).id, "uploads": upload["id"]}
    keys["atlases"] = plant(site.db, owner="local", visibility="private").name
    keys["graphs"] = publish_graph(site.db, "mine", owner="local", visibility="private").name
    for route, kind in (("atlas-imports", "atlas"), ("graph-changes", "graph")):
        added = "INSERT INTO loads (id, owner, kind) VALUES (gen_random_uuid(), 'local', %s) RETURNING id"
        keys[route] = site.db.one(added, [kind])["id"]
    keys["runs"] = site.db.one(
        """WITH job AS (INSERT INTO jobs (id, thread, plan, step, agent, title, event)
                        VALUES (gen_random_uuid(), %s, gen_random_uuid(), '', '', '', '{}') RETURNING id)
           INSERT INTO runs SELECT id, 'local', 1, '', '{}', 0, '{}' FROM job RETURNING id""",
        [turn.thread],
    )["id"]
    other = site.http_as(issuer.token(sub="local"))
    bodies = {
        "/api/threads/<key>": {"title": "Mine"},
        "/api/atlases/<key>": {"changes": [{"title": "Mine"}]},
        "/api/graphs/<key>/links": {"mentions": ["asthma"]},
    }
    for method, path in ROUTES:
        if "<key>" in path:
            address = path.replace("<key>", keys[path.split("/")[2]]).replace("<part>", "trees")
            response = other.request(method, address, json=bodies.get(path, {}))
            assert (response.status_code, response.json()["code"]) == (404, "not_found"), (method, path)
    assert other.get("/api/atlases").json() == {"atlases": []}
    assert other.get("/api/threads").json() == {"threads": []}
    assert other.get("/api/uploads").json() == {"uploads": []}
    assert site.http.get(f"/api/threads/{turn.thread}").json()["title"] == "a question"


def test_requests_at_the_same_time_keep_their_own_user_and_route(site, issuer):
    def asks(number):
        http = site.http_as(issuer.token(sub=str(number)))
        if number % 2:
            return all(http.get("/api/threads").json() == {"threads": []} for _ in range(20))
        return all(http.get("/api/me").json()["user"] == f"oidc:{number}" for _ in range(20))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(asks, range(8)))


def test_a_thread_can_be_renamed_found_and_deleted_with_its_exports(site):
    turn = site.new_turn()
    route = f"/api/threads/{turn.thread}"
    assert site.http.patch(route, json={"title": "Marfan", "show_plans": True}).json()["show_plans"]
    assert [found["id"] for found in site.http.get("/api/threads?q=marf&offset=").json()["threads"]] == [turn.thread]
    assert fetch(site, f"{route}/export").status_code == 200
    assert site.http.delete(route).status_code == 204
    assert site.http.get(route).status_code == 404
    assert [path for path in site.gateway.files.folder.rglob("*") if path.is_file()] == []


def test_a_bad_request_names_its_fault(site):
    route = f"/api/threads/{site.new_turn().thread}"
    for response, status, words in [
        (site.http.patch(route, content=b"\xff{"), 400, "JSON"),
        (site.http.patch(route, json={"title": " "}), 400, "title"),
        (site.http.patch(route, json={"owner": "me"}), 400, "owner"),
        (site.http.patch(route, json={"title": "x" * 200_000}), 413, "65,536"),
        (site.http.get("/api/threads?limit=-1"), 400, "limit"),
        (site.http.get(f"{route}/events?after={10**30}"), 400, "after"),
        (site.http.get("/api/threads/%00"), 404, "no such"),
        (site.http.get("/api/nothing"), 404, "no such route"),
        (site.http.post("/api/uploads", json={"name": "a", "size": UPLOAD_BYTES + 1}), 413, "5 GiB"),
    ]:
        assert (response.status_code, words in response.json()["message"]) == (status, True), response.text


def test_pages_fit_in_a_lambda_response_and_add_up_to_the_table(site):
    rows = [[number, '"é' * 1000] for number in range(1500)]
    card = site.new_turn().give(Table(["n", "text"], rows))
    page = site.http.get(f"/api/artifacts/{card.id}/rows?limit=1500").json()
    assert 0 < len(page["rows"]) < page["total"] == 1500
    assert list(site.client().rows(card)) == rows


def test_events_come_a_page_at_a_time(site):
    turn = site.new_turn().say("a" * 3_000_000).say("b" * 3_000_000)
    pages = [site.http.get(f"/api/threads/{turn.thread}/events?after={after}").json() for after in (0, 2)]
    assert [([e["seq"] for e in page["events"]], page["more"]) for page in pages] == [([1, 2], True), ([3], False)]


def test_text_in_a_csv_is_never_a_formula_and_numbers_stay_numbers(site):
    rows = [["=1+1", -1.5], ["+3", -2], ["-x", None], [" @a", 1e-300], ['a,"b"\nc', 0]]
    card = site.new_turn().give(Table(["=name", "n"], rows, title="Genes"))
    response = fetch(site, f"/api/artifacts/{card.id}/download")
    assert list(csv.reader(io.StringIO(response.text))) == [
        ["'=name", "n"],
        ["'=1+1", "-1.5"],
        ["'+3", "-2"],
        ["'-x", ""],
        ["' @a", "1e-300"],
        ['a,"b"\nc', "0"],
    ]


def test_a_files_name_and_type_cannot_add_headers(site):
    card = site.new_turn().give(File('../é"\r\nX-Added: 1.png', b"bytes", "image/png\r\nX-Added: 1"))
    response = fetch(site, f"/api/artifacts/{card.id}/download")
    assert response.content == b"bytes"
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].endswith("filename*=UTF-8''%C3%A9_X-Added_1.png")


def test_an_export_holds_the_words_the_queries_every_row_and_the_files(site):
    turn = site.new_turn("Which genes?").say("These.")
    query = Query(language="Cypher", text="MATCH (g) RETURN g", parameters={"id": "X:1"})
    turn.give(Table(["n"], ([n] for n in range(2500)), title="../Genes", query=query, source="A graph"))
    turn.give(File("plot.png", b"picture", "image/png"))
    archive = zipfile.ZipFile(io.BytesIO(fetch(site, f"/api/threads/{turn.thread}/export").content))
    assert archive.read("tables/a1_.._Genes.csv").decode().split() == ["n", *map(str, range(2500))]
    assert archive.read("files/a2_plot.png") == b"picture"
    assert [json.loads(line)["seq"] for line in archive.read("events.jsonl").splitlines()] == [1, 2, 3, 4]
    transcript = archive.read("transcript.md").decode()
    assert all(words in transcript for words in ["Which genes?", "These.", query.text, "X:1", "A graph", "2,500 rows"])


def test_an_upload_takes_exactly_its_size_and_is_listed_once_complete(site):
    content, storage = b"0123456789" * 300_000, site.http_as(None)
    ticket = site.http.post("/api/uploads", json={"name": "../../counts.tsv", "size": len(content)}).json()
    complete = f"/api/uploads/{ticket['id']}/complete"
    assert storage.put(ticket["url"], content=b"short").status_code == 400
    assert storage.put(ticket["url"] + "x", content=b"short").status_code == 403
    assert storage.get(ticket["url"]).status_code == 403
    assert site.http.post(complete).status_code == 400
    assert site.http.get("/api/uploads").json() == {"uploads": []}
    assert storage.put(ticket["url"], content=content, headers=ticket["headers"]).status_code == 200
    upload = site.http.post(complete).json()
    assert site.http.get("/api/uploads").json() == {"uploads": [upload]}
    [stored] = [path for path in site.gateway.files.folder.rglob("*") if path.is_file()]
    assert (upload["name"], stored.name, stored.read_bytes()) == ("../../counts.tsv", ticket["id"], content)


def test_a_link_expires(tmp_path):
    files = LocalFiles(tmp_path, link_seconds=-1)
    with pytest.raises(Unauthorized, match="expired"):
        files.verify("GET", files.download_url("a", "a", "text/plain").partition("=")[2])


def test_the_page_is_served_only_to_its_own_host_and_only_from_its_folder(site):
    (site.home / "page").mkdir()
    (site.home / "page" / "index.html").write_text("the page")
    site.start(page=site.home / "page")
    response = site.http.get("/")
    assert response.text == "the page"
    assert "default-src 'none'" in response.headers["content-security-policy"]
    assert site.http.get("/config.json").json()["api"] == site.gateway.url
    assert site.http.get("/..%2Fserver.json").status_code == 404
    for header in ({"Host": "other.test"}, {"Origin": "http://other.test"}, {"Origin": "null"}):
        assert site.http.get("/api/me", headers=header).status_code == 403
