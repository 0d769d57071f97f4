"""The routes behind the first screen, the browser and completion."""

import pytest
from tests.atlas.orchard import plant
from tests.fixtures.stack import until
from tests.gateway.graphs import publish_graph

from benchside import Agent, Offer, Problem
from benchside_agents.supervisor.worker import Supervisor

ENTITIES = [("g1", "Gene", "STK11"), ("g2", "Gene", "WAS"), ("g3", "Gene", "GENESIS"), ("d1", "Disease", "Lynch")]
ENTITIES += [("d2", "Disease", "Marfan syndrome"), ("d3", "Disease", "Syndactyly"), ("g4", "Gene", "TRUNK1")]


def test_a_worker_is_asked_once_for_what_its_agents_offer_this_user(site):
    freezer, broken = Agent("freezer", "Finds samples"), Agent("broken", "Is away")
    freezer.offers(lambda ctx: [Offer("racks", f"Those of {ctx.user}", ["Where is S-1?"])])

    @broken.health
    def refuse(ctx):
        raise Problem("Its service is down.")

    for _ in range(3):
        assert site.http.get("/api/catalogue").json() == {"sources": [], "agents": None, "fresh": False}
    Supervisor(site.platform, agents=[freezer, broken]).work(site.woken.get_nowait())
    assert site.woken.empty()
    found = site.http.get("/api/catalogue").json()
    assert found["fresh"]
    assert [(agent["offers"], agent["trouble"]) for agent in found["agents"]] == [
        ([{"name": "racks", "description": "Those of local", "questions": ["Where is S-1?"]}], None),
        ([], "Its service is down."),
    ]


def test_the_catalogue_follows_what_each_user_may_see(site, issuer):
    site.start(real_worker=True)
    other = site.http_as(issuer.token(sub="Zoë with spaces"))

    def seen(http):
        until(lambda: http.get("/api/catalogue").json()["fresh"])
        return http.get("/api/catalogue").text

    orchard = plant(site.db, owner="local")
    assert "Describe orchard" in seen(other)
    site.db.all("UPDATE sources SET visibility = 'private' WHERE id = %s", [orchard.id])
    assert "orchard" not in other.get("/api/catalogue").text
    assert "orchard" not in seen(other) and "Describe orchard" in seen(site.http)


def test_a_graphs_schema_does_not_say_where_its_server_is(site):
    publish_graph(site.db, "Mine")
    response = site.http.get("/api/graphs/mine")
    assert [(edge["source"], edge["type"], edge["count"]) for edge in response.json()["edges"]] == [
        ("Gene", "CAUSES", 1)
    ]
    assert "bolt" not in response.text and "PASSWORD" not in response.text


@pytest.fixture
def complete(site):
    private = {"owner": "local", "visibility": "private"}
    publish_graph(site.db, "mine", ENTITIES, [("g1", "LKB1", "exact"), ("g2", "WASP", "exact")], **private)
    plant(site.db, **private)

    def complete(typed, http=site.http):
        found = http.get("/api/completions", params={"q": typed}).json()["completions"]
        return [(each["replaces"], each["text"]) for each in found]

    return complete


def test_the_longest_ending_that_begins_a_name_or_column_is_completed(complete):
    assert complete("genes for (Marfan's  syn") == [("Marfan's  syn", "Marfan syndrome")]
    assert complete("genes for syn") == [("syn", "Syndactyly")]
    assert complete("WAS,lkb") == [("lkb", "STK11")]
    assert complete("median tru") == [("tru", "trunk_girth"), ("tru", "TRUNK1")]


def test_ordinary_words_whole_names_and_wildcards_complete_to_nothing(complete):
    for typed in ("", "st", "what was", "which gene", "which genes", "about Lynch", "%%%", "s_k", "\\", "遺伝子"):
        assert complete(typed) == [], typed


def test_another_users_names_and_columns_are_not_completed(complete, site, issuer):
    assert complete("tru", site.http_as(issuer.token())) == []
    assert site.http.get("/api/completions", params={"q": "a" * 201}).status_code == 400
