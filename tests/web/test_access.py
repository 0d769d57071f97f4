"""The page by keyboard, and as axe-core judges it."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

AXE = Path(__file__).parents[2] / "web/node_modules/axe-core/axe.min.js"
_FINDINGS = """async () => (await axe.run({preload: false})).violations
  .filter(({impact}) => impact === "serious" || impact === "critical")
  .flatMap(({id, nodes}) => nodes.map(({html}) => `${id}: ${html}`))"""


@pytest.mark.skipif(not AXE.exists(), reason="Needs axe-core: run `npm ci` in web/.")
@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_axe_finds_nothing_serious_and_nothing_scrolls_sideways(tab, scheme, width):
    def check(name):
        tab.picture(f"{scheme}-{name}")
        assert tab.page.evaluate(_FINDINGS) == []
        assert tab.page.locator(".transcript").evaluate("box => box.scrollWidth <= box.clientWidth")

    tab.page.set_viewport_size({"width": width, "height": 800})
    tab.page.emulate_media(color_scheme=scheme)
    # The content security policy would refuse it as a script element.
    tab.page.evaluate(AXE.read_text())
    expect(tab.page.locator(".tries button").first).to_be_visible()
    check("first")
    tab.button("gbsg2").click()
    expect(tab.page.get_by_role("region", name="First 10")).to_be_visible()
    check("browse")
    tab.page.keyboard.press("Escape")

    tab.ask("Which genes are linked to Ehlers-Danlos?")
    tab.ask("Which genes are linked to Marfan syndrome?")
    plan = tab.ask(
        "Run differential expression on airway, treated vs untreated, then find diseases linked to the top 5"
    )
    tab.button("Edit parameters", plan).click()
    tab.button("Bad answer", plan).click()
    expect(tab.page.get_by_role("textbox", name="Comment")).to_be_visible()
    files = [{"name": f"{size}.csv", "mimeType": "text/csv", "buffer": b"a" * size} for size in (0, 1)]
    tab.page.locator("input[type=file]").set_input_files(files)
    expect(tab.button("Remove 1.csv")).to_be_visible()
    tab.message.fill("What about marf")
    expect(tab.page.get_by_role("option", name="Marfan syndrome").first).to_be_visible()
    tab.message.press("ArrowDown")
    check("thread")


def test_the_keyboard_skips_to_the_message_box_and_comes_back_from_a_dialog_or_the_drawer(tab):
    keys = tab.page.keyboard
    tab.button("New thread").focus()
    keys.press("Shift+Tab")
    keys.press("Enter")
    expect(tab.message).to_be_focused()
    tab.button("Browse").press("Enter")
    expect(tab.page.get_by_role("dialog")).to_be_visible()
    keys.press("Escape")
    expect(tab.button("Browse")).to_be_focused()

    tab.page.set_viewport_size({"width": 375, "height": 760})
    tab.button("Threads").press("Enter")
    expect(tab.button("New thread")).to_be_focused()
    keys.press("Escape")
    expect(tab.threads).to_be_hidden()
    expect(tab.button("Threads")).to_be_focused()
