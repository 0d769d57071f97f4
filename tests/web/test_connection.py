"""The real server, behind a socket that misbehaves."""

import json
import re
import uuid

from playwright.sync_api import expect
from tests.fixtures.stack import until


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
