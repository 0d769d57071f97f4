"""A form for a message that cannot be read, asking again, and forking, with small agents behind a real worker."""

from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from tests.gateway import plates
from tests.gateway.conftest import issuer, site  # noqa: F401
from tests.gateway.site import TOKEN


@pytest.fixture
def tab(site, visit):  # noqa: F811
    plates.serve(site)
    return visit(SimpleNamespace(url=site.gateway.url, token=TOKEN)).sign_in()


def test_a_lone_form_is_open_at_once_and_stays_open_with_the_servers_refusal(tab):
    question = tab.ask("anything in the wells?").locator(".question")
    expect(question.get_by_label("Treatment arm").locator("option:checked")).to_have_text("untreated")
    expect(tab.message).to_be_focused()
    tab.picture("lone-form")
    tab.button("Go").click()
    expect(question.get_by_role("alert")).to_have_text("What to measure is needed.")
    search = question.get_by_label("Search What to measure")
    search.fill("g399")
    search.press("Enter")
    question.get_by_role("checkbox", name="Expression of G2", exact=True).check()
    question.get_by_role("checkbox", name="GFP").check()
    question.get_by_label("Wells to read").fill("97")
    refused = tab.after(tab.button("Go").click)
    expect(question.get_by_role("alert")).to_have_text(plates.REFUSAL)
    expect(tab.button("Retry", refused)).to_have_count(0)
    tab.picture("refused-form")
    tab.page.set_viewport_size({"width": 375, "height": 800})
    question.get_by_label("Treatment arm").select_option(label="treated")
    question.get_by_label("Wells to read").fill("48")
    assert tab.page.locator(".transcript").evaluate("box => box.scrollWidth <= box.clientWidth")
    tab.picture("form-on-a-phone")
    table = tab.after(tab.button("Go").click).get_by_role("table")
    for words in ("Expression of G399", "Expression of G2", "48", "DAPI GFP"):
        expect(table).to_contain_text(words)
    expect(table).not_to_contain_text("untreated")
    expect(question.locator("form")).to_have_count(0)


def test_a_retry_an_edit_and_a_fork_mean_what_the_turn_meant(tab):
    liver = tab.ask("which genes were hits in the liver screen?")
    those = tab.ask("which drugs target those genes?")
    tab.ask("which genes were hits in the kidney screen?")
    expect(tab.after(tab.button("Retry", those).click)).to_contain_text("albumab")
    tab.ask("which genes were hits in the kidney screen?")
    tab.button("Edit and resend", those).click()
    tab.button("Resend").click()
    expect(tab.turns.nth(5)).to_contain_text("albumab")

    original = tab.thread
    tab.button("Fork from here", liver).click()
    expect(tab.page.get_by_role("heading", level=1)).to_contain_text("Fork of which genes")
    expect(tab.turns).to_have_count(1)
    expect(tab.ask("which drugs target those genes?")).to_contain_text("albumab")
    tab.picture("fork")
    tab.threads.locator(f"a[href$='{original}']").click()
    expect(tab.turns).to_have_count(6)
