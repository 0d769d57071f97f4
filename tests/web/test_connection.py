"""The real server, behind a socket that misbehaves."""

import json
import re
import uuid
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from tests.fixtures.datasets import REQUEST, publish_simulated
from tests.fixtures.stack import until
from tests.gateway.conftest import issuer, site  # noqa: F401
from tests.gateway.site import TOKEN
from tests.web.tab import RUN_SECONDS

from benchside_infra.local.gateway.apis import Limits

# A headless browser has nowhere to show a notification or to ask about one.
NOTIFICATIONS = """window.Notification = class {
  static permission = "default"; static asked = 0; static shown = [];
  static async requestPermission() { this.asked++; return (this.permission = "granted"); }
  constructor(title) { this.title = title; Notification.shown.push(this); }
  close() {}
}"""


def relay(tab, *, outgoing=lambda frame: frame, incoming=lambda frame: frame):
    """Pass each frame through a function that may change it, or lose it by giving None. Gives the page's sockets."""
    sockets = []

    def connected(page_side):
        server_side = page_side.connect_to_server()
        sockets.append(page_side)
        for source, change, target in ((page_side, outgoing, server_side), (server_side, incoming, page_side)):
            source.on_message(_forward(change, target))

    tab.page.route_web_socket(re.compile("/ws"), connected)
    return sockets


def _forward(change, target):
    def forward(text):
        if frame := change(json.loads(text)):
            target.send(json.dumps(frame))

    return forward


def test_a_first_message_whose_ack_is_lost_makes_one_thread_and_one_turn(visit, stack):
    tab, acks, text = visit(stack), [], f"Marker {uuid.uuid4().hex}"

    def lose_the_first_ack(frame):
        if frame["type"] == "ack":
            acks.append(frame)
        return frame if len(acks) != 1 else None

    sockets = relay(tab, incoming=lose_the_first_ack)
    tab.sign_in().send(text)
    until(lambda: acks or tab.page.wait_for_timeout(20))
    sockets[0].close()
    expect(tab.turns).to_have_attribute("data-phase", "ended")
    assert acks[0] == acks[1]
    expect(tab.threads.get_by_role("link", name=text)).to_have_count(1)


def test_a_lost_event_is_fetched_again(visit, stack):
    tab, lost = visit(stack), []

    def lose_the_first_table(frame):
        if not lost and frame.get("event", {}).get("activityType") == "artifact":
            return lost.append(frame)
        return frame

    relay(tab, incoming=lose_the_first_table)
    expect(tab.sign_in().ask("Which genes are linked to Marfan syndrome?").get_by_role("table")).to_contain_text("FBN1")
    assert lost


def test_a_refused_message_shows_the_reason_and_returns_to_the_composer(visit, stack):
    tab = visit(stack)
    relay(tab, outgoing=lambda frame: {**frame, "text": ""} if frame["type"] == "message" else frame)
    tab.sign_in().send("Words worth keeping")
    expect(tab.page.get_by_role("alert")).to_have_text("Not sent. This message is empty.")
    expect(tab.message).to_have_value("Words worth keeping")
    tab.picture("not-sent")


def test_a_message_typed_while_the_server_is_down_is_answered_once_it_is_back(visit, start_stack):
    first = start_stack(demo=False)
    tab = visit(first, expecting=["ERR_CONNECTION", "WebSocket connection"]).sign_in()
    tab.ask("What can you do?")
    first.stop()
    expect(tab.page.get_by_role("status")).to_contain_text("Reconnecting")
    tab.send("What can you do now?")
    expect(tab.page.get_by_text("This will be sent when the connection is back")).to_be_visible()
    tab.picture("offline")
    start_stack(demo=False, home=first.home, port=first.port)
    expect(tab.turns.nth(1)).to_have_attribute("data-phase", "ended")
    expect(tab.page.locator(".said")).to_have_text(["What can you do?", "What can you do now?"])
    expect(tab.page.get_by_role("status")).to_have_count(0)


@pytest.mark.parametrize("limit", ["idle_seconds", "connection_seconds"])
def test_an_answer_goes_on_across_the_gateways_own_closes(site, visit, limit):  # noqa: F811
    site.start(limits=Limits(**{limit: 2}))
    tab, closed = visit(SimpleNamespace(url=site.gateway.url, token=TOKEN)), []
    tab.page.on("websocket", lambda socket: socket.on("close", lambda _: closed.append(socket)))
    tab.sign_in().send("A slow question")
    expect(tab.turns).to_have_count(1)
    turn = site.next_turn()
    for words in ("First part.", "Second part."):
        closed.clear()
        until(lambda: closed or tab.page.wait_for_timeout(20))
        turn.say(words)
    turn.end()
    expect(tab.turns).to_have_attribute("data-phase", "ended")
    expect(tab.turns.locator(".markdown")).to_have_text(["First part.", "Second part."])


def test_a_run_that_ends_elsewhere_marks_its_thread_and_notifies_once_allowed_at_its_approval(visit, stack):
    stack.publish(publish_simulated)
    tab = visit(stack)
    tab.page.add_init_script(NOTIFICATIONS)
    tab.sign_in().ask(REQUEST)
    assert tab.page.evaluate("Notification.asked") == 0
    link = tab.threads.locator(f"a[href$='{tab.thread}']")
    tab.after(tab.button("Approve").click)
    assert tab.page.evaluate("Notification.asked") == 1
    tab.button("New thread").click()
    until(lambda: tab.page.evaluate("Notification.shown.length") or tab.page.wait_for_timeout(500), RUN_SECONDS)
    expect(link.get_by_label("Unread")).to_be_visible()
    tab.page.evaluate("Notification.shown[0].onclick()")
    expect(tab.back_from_run()).to_contain_text("15 up and 10 down")
    tab.ask("What can you do?")
    [title] = tab.page.evaluate("Notification.shown.map(({title}) => title)")
    assert re.fullmatch(r"Run r\d+ has finished", title)
