"""A browser tab, driven by what a user sees."""

import os
from pathlib import Path

from playwright.sync_api import expect
from tests.fixtures.stack import until

PATIENCE_MS = 120_000
RUN_SECONDS = 1200  # Runs have a low priority, so on a busy machine they are very slow.


class Tab:
    def __init__(self, page, stack):
        self.page, self.stack = page, stack
        self.message = page.get_by_role("textbox", name="Message")
        self.turns = page.locator("article.turn:not([data-phase=sending])")
        self.threads = page.get_by_role("navigation", name="Threads")

    def sign_in(self):
        self.page.goto(f"{self.stack.url}/#token={self.stack.token}")
        expect(self.message).to_be_visible()
        return self

    @property
    def thread(self):
        return self.page.url.partition("#thread=")[2]

    def link_once_ended(self, thread, *, turns):
        """Stay away until this many of the thread's turns have ended, then find it in the list."""

        def ended():
            log = self.page.request.get(
                f"{self.stack.url}/api/threads/{thread}/events", headers={"Authorization": f"Bearer {self.stack.token}"}
            ).json()
            return sum(entry["event"]["type"] == "RUN_FINISHED" for entry in log["events"]) >= turns

        until(lambda: ended() or self.page.wait_for_timeout(1000), RUN_SECONDS)
        self.page.goto(self.stack.url)
        return self.threads.locator(f"a[href$='{thread}']")

    def back_from_run(self):
        turn = self.turns.filter(has_text="Back from a run")
        expect(turn).to_have_attribute("data-phase", "ended", timeout=RUN_SECONDS * 1000)
        return turn

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def send(self, text):
        self.message.fill(text)
        self.message.press("Enter")

    def ask(self, text):
        """The turn that answers this text, once it has ended."""
        return self.after(lambda: self.send(text))

    def after(self, action):
        """The turn that this action starts, once it has ended."""
        asked = self.turns.filter(has=self.page.locator(".said"))
        turn = asked.nth(asked.count())
        action()
        expect(turn).to_have_attribute("data-phase", "ended")
        return turn

    def picture(self, name):
        """Save a screenshot, if BENCHSIDE_TEST_SCREENSHOTS names a folder."""
        if folder := os.environ.get("BENCHSIDE_TEST_SCREENSHOTS"):
            self.page.screenshot(path=Path(folder) / f"{name}.png", animations="disabled")
