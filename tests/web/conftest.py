import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from tests.web.tab import PATIENCE_MS, Tab

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Not for the whole session: while Playwright runs, its event loop keeps other tests from starting theirs.
@pytest.fixture(scope="module")
def browser(slow):
    with sync_playwright() as playwright:
        found = shutil.which("chromium") or shutil.which("chromium-browser")
        if not found and not Path(playwright.chromium.executable_path).exists():
            pytest.skip("Needs Chromium: put it on PATH, or run `playwright install chromium`.")
        expect.set_options(timeout=PATIENCE_MS)
        yield playwright.chromium.launch(executable_path=found, args=OFFLINE)


# It asks for `start_stack` so that the tabs close before a test's own servers stop.
@pytest.fixture
def visit(browser, start_stack):
    """`visit(stack)` opens a tab. The test fails on an error in the console, or a request to any other origin."""
    context = browser.new_context(viewport={"width": 1280, "height": 860})
    context.set_default_timeout(PATIENCE_MS)
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    errors, addresses, origins, expected = [], [], [], []
    context.on("console", lambda message: message.type == "error" and errors.append(message.text))
    context.on("weberror", lambda error: errors.append(str(error.error)))
    context.on("request", lambda request: addresses.append(request.url))

    def open_tab(stack, *, expecting=(), elsewhere=()):
        origins.extend(f"{origin}/" for origin in elsewhere)
        origins.extend([f"{stack.url}/", f"{stack.url.replace('http', 'ws', 1)}/"])
        expected.extend(expecting)
        page = context.new_page()
        page.on("websocket", lambda socket: addresses.append(socket.url))
        return Tab(page, stack)

    yield open_tab
    context.close()
    assert [error for error in errors if not any(words in error for words in expected)] == []
    assert [address for address in addresses if not address.startswith(tuple(origins))] == []


@pytest.fixture
def tab(visit, stack):
    return visit(stack).sign_in()
