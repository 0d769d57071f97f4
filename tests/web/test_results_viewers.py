"""Tables and charts in Chromium, with results that the test stores itself behind the real gateway."""

import csv
import re
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from tests.gateway.conftest import issuer, site  # noqa: F401
from tests.gateway.site import TOKEN

from benchside import Chart, EntityColumn, Subgraph, Table

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
BARS = {"mark": "bar", "encoding": {"x": {"field": "name"}, "y": {"field": "twice", "type": "quantitative"}}}
EDGES = [("aspirin", "1", "Drug", "BINDS", f"G{n}", f"NCBIGene:{n}", "Gene", [n + 100, 7]) for n in range(400)]


@pytest.fixture
def showing(site, visit):  # noqa: F811
    def show(*artifacts, expecting=()):
        turn = site.new_turn()
        for artifact in artifacts:
            turn.give(artifact)
        turn.end()
        tab = visit(SimpleNamespace(url=site.gateway.url, token=TOKEN), expecting=expecting).sign_in()
        tab.page.goto(f"{site.gateway.url}/#thread={turn.thread}")
        expect(tab.page.locator(".artifact")).to_have_count(len(artifacts))
        return tab

    return show


def bars(count=3, **more):
    spec = {**BARS, "transform": [{"calculate": "datum.n * 2", "as": "twice"}], **more}
    return Chart(["name", "n"], [[f"<b>{n}</b>", n + 1] for n in range(count)], spec=spec, title="Bars")


def saved(tab, button):
    with tab.page.expect_download() as download:
        tab.button(button).click()
    return download.value.path().read_bytes()


def test_a_hundred_thousand_rows_scroll_sort_filter_and_download(showing):
    rows = ([f"gene {n}", n, (n * 7919) % 100_000] for n in range(100_000))
    genes = EntityColumn(type="Gene", id_column="id", name_column="name", namespace="NCBIGene")
    tab = showing(Table(["name", "id", "score"], rows, title="Genes", entities=[genes]))
    page, grid, extent = tab.page, tab.page.locator(".grid"), tab.page.locator(".extent")
    expect(grid.get_by_role("link", name="3", exact=True)).to_have_attribute(
        "href", "https://bioregistry.io/ncbigene:3"
    )
    for scrolled, row in ((34 * 50_000, 50_000), (10**8, 99_990)):
        grid.evaluate("(grid, top) => grid.scrollTo({top})", scrolled)
        expect(extent).to_have_text(f"Rows {row + 1:,}–{row + 10:,} of 100,000")
        for name in (f"gene {row}", f"gene {row + 9}"):
            expect(grid.get_by_role("cell", name=name, exact=True)).to_be_in_viewport(ratio=0.9)
        assert grid.locator("tr").count() < 40

    tab.button("score").click()
    tab.button("score").click()
    expect(grid.locator("[aria-rowindex='2'] td").last).to_have_text("99999")
    tab.button("Filter").click()
    page.get_by_label("score at least").fill("many")
    expect(page.get_by_role("alert")).to_contain_text("not a number")
    page.get_by_label("score at least").fill("5")
    page.get_by_label("score at most").fill("2.4e1")
    expect(extent).to_have_text("Rows 1–10 of 20, filtered from 100,000")
    tab.picture("filtered-table")
    _, *kept = csv.reader(saved(tab, "Download CSV").decode().splitlines())
    assert [int(row[2]) for row in kept] == list(range(24, 4, -1))
    assert saved(tab, "Download Excel").startswith(b"PK")
    page.get_by_label("Search a1").fill("no such gene")
    expect(extent).to_have_text("0 of 100,000 rows")
    tab.picture("no-match")
    assert not [name for name in requested(page) if re.search("Chart|Network", name)]


def requested(page):
    return page.evaluate("performance.getEntriesByType('resource').map(entry => entry.name)")


def test_rows_that_fail_to_load_say_so_and_load_on_a_retry(showing):
    tab = showing(Table(["n"], [[n] for n in range(300)], title="Numbers"), expecting=["ERR_FAILED"])
    tab.page.route("**/rows?*", lambda route: route.abort())
    tab.page.locator(".grid").evaluate("grid => grid.scrollTo({top: 1e6})")
    expect(tab.page.get_by_role("alert")).to_contain_text("The rows could not be loaded")
    tab.picture("failed-rows")
    tab.page.unroute("**/rows?*")
    tab.button("Try again").click()
    expect(tab.page.get_by_role("cell", name="299", exact=True)).to_be_visible()


def test_a_chart_draws_all_its_rows_follows_the_theme_fits_a_phone_and_saves(showing):
    tab = showing(bars(60))
    page, chart = tab.page, tab.page.locator(".chart svg")
    expect(chart.locator(".mark-rect path")).to_have_count(60)
    title = chart.locator(".role-axis-title text").first
    light = title.get_attribute("fill")
    page.emulate_media(color_scheme="dark")
    expect(title).not_to_have_attribute("fill", light)
    page.set_viewport_size({"width": 360, "height": 740})
    expect(chart).to_have_attribute("width", re.compile(r"^[23]\d\d$"))
    tab.picture("chart-dark-phone")
    figure = saved(tab, "Save as SVG").decode()
    assert light in figure
    assert "&lt;b&gt;59" in figure
    assert saved(tab, "Save as PNG").startswith(b"\x89PNG")
    tab.button("Rows").click()
    expect(page.get_by_role("cell", name="<b>0</b>", exact=True)).to_be_visible()


def test_a_chart_that_is_faulty_or_asks_for_other_data_says_so_and_keeps_its_rows(showing):
    faulty = [bars(data={"url": "elsewhere.json"}), bars(mark="nonsense"), bars(transform=[{"filter": "eval('1')"}])]
    tab = showing(*faulty, Chart(["n"], [], spec=BARS, title="Nothing"))
    expect(tab.page.get_by_role("alert")).to_have_text([re.compile("The chart cannot be drawn")] * 3)
    expect(tab.page.locator(".artifact").last).to_contain_text("No rows")
    tab.picture("faulty-charts")
    assert not [name for name in requested(tab.page) if "elsewhere" in name]


def test_a_network_says_how_much_is_drawn_and_gives_an_edges_evidence(showing):
    tab = showing(Subgraph.of(EDGES, ["pubmed_ids"], title="Targets"))
    page = tab.page
    expect(page.locator(".extent")).to_contain_text("29 of 400 edges drawn")
    tab.button("Draw more").click()
    expect(page.locator(".extent")).to_contain_text("59 of 400 edges drawn")
    page.get_by_label("Node", exact=True).select_option(label="G3 (Gene)")
    tab.button("aspirin → BINDS → G3").press("Enter")
    evidence = page.get_by_role("region", name="Chosen edge")
    expect(evidence).to_be_focused()
    expect(evidence.get_by_role("link", name="103")).to_have_attribute("href", "https://bioregistry.io/pubmed:103")
    tab.picture("evidence")


@pytest.mark.skipif(not AXE.exists(), reason="Needs axe-core: run `npm ci` in web/.")
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_viewers_have_no_serious_accessibility_finding(showing, scheme):
    table = Table(["id", "n", "note"], [[f"HP:{n}", n / 7, "long " * 30] for n in range(80)], title="Terms")
    tab = showing(table, bars(), Subgraph.of(EDGES[:4], ["pubmed_ids"], title="Targets"))
    page = tab.page
    page.emulate_media(color_scheme=scheme)
    tab.button("Filter").click()
    page.get_by_label("Select row 2,").check()
    page.get_by_label("Node", exact=True).select_option(label="aspirin (Drug)")
    expect(page.locator(".chart svg")).to_be_visible()
    tab.picture(f"small-network-{scheme}")
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run('.artifact')")["violations"]
    assert [(f["id"], f["nodes"][0]["html"]) for f in found if f["impact"] in ("serious", "critical")] == []
