"""A browser tab, driven by what a user sees."""

import os
from pathlib import Path

from playwright.sync_api import expect

PATIENCE_MS = 120_000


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
