"""Signing in at an issuer, and the limits that signed-in users have."""

import re
import shlex

import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from playwright.sync_api import expect
from tests.fixtures.stack import until
from tests.web.issuer import CLIENT, serving
from tests.web.test_connection import relay

REFUSALS = ["401", "400", "429", "WebSocket"]


@pytest.fixture(scope="module")
def running_issuer():
    with serving() as issuer:
        yield issuer


@pytest.fixture(scope="module")
def lab(start_module_stack, running_issuer):
    env = {"BENCHSIDE_OIDC_ISSUER": running_issuer.url, "BENCHSIDE_OIDC_AUDIENCE": CLIENT}
    return start_module_stack(demo=False, env=env)


@pytest.fixture
def issuer(running_issuer):
    running_issuer.reset()
    return running_issuer


@pytest.fixture
def arrive(visit, issuer, lab):
    def open_tab(stack=lab, **options):
        issuer.page = f"{stack.url}/"
        return visit(stack, elsewhere=[issuer.url, issuer.endpoints], **options)

    return open_tab


def sign_in(tab):
    tab.page.goto(tab.stack.url)
    tab.button("Sign in").click()
    expect(tab.message).to_be_visible()
    return tab


def wait(tab, condition):
    until(lambda: condition() or tab.page.wait_for_timeout(50))


def account(tab):
    tab.page.get_by_role("button", name="Signed in as").click()
    return tab.page.get_by_role("dialog", name="Your account")


def pass_the_time_to_renew(tab):
    tab.page.clock.fast_forward("50:00")


@pytest.mark.parametrize("is_cognito", [False, True])
def test_a_user_signs_in_copies_a_token_that_works_and_signs_out_of_every_tab(arrive, issuer, lab, is_cognito):
    issuer.is_cognito = is_cognito
    tab = sign_in(arrive())
    assert tab.page.url == issuer.page
    other = arrive()
    other.page.goto(lab.url)
    expect(other.button(f"Signed in as {issuer.user}@example.org")).to_be_visible()

    tab.page.bring_to_front()
    dialog = account(tab)
    wait(tab, lambda: len(issuer.issued) == 2)
    expect(dialog).to_contain_text(issuer.issued[1])
    expect(dialog).to_contain_text("It expires on")
    tab.button("Copy variables").click()
    tab.picture("account")
    words = shlex.split(tab.page.evaluate("navigator.clipboard.readText()"))
    copied = dict(word.split("=", 1) for word in words if word != "export")
    headers = {"Authorization": f"Bearer {copied['BENCHSIDE_TOKEN']}"}
    me = tab.page.request.get(f"{copied['BENCHSIDE_URL']}/api/me", headers=headers).json()
    assert me["user"] == f"oidc:{issuer.user}"

    tab.button("Sign out").click()
    wait(tab, lambda: "/logout" in issuer.asked)
    for each in (tab, other):
        expect(each.button("Sign in")).to_be_visible()
    assert (issuer.refresh_tokens, issuer.refused) == ({}, [])


def test_two_tabs_renew_once_and_a_message_caught_in_the_swap_is_answered_once(arrive, issuer):
    tab, other, lost = arrive(), arrive(), []

    def lose_messages_until_the_renewal(frame):
        return lost.append(frame) if frame["type"] == "message" and len(sockets) < 2 else frame

    sockets = relay(tab, outgoing=lose_messages_until_the_renewal)
    tab.page.clock.install()
    sign_in(tab)
    other.page.goto(tab.stack.url)
    expect(other.message).to_be_visible()
    tab.send("What can you do?")
    tab.message.fill("My next thought")
    wait(tab, lambda: lost)
    pass_the_time_to_renew(tab)
    expect(tab.turns).to_have_attribute("data-phase", "ended")
    wait(tab, lambda: len(issuer.issued) > 1 and sockets[-1].url.endswith(issuer.issued[1]))
    expect(tab.message).to_have_value("My next thought")
    expect(other.threads.get_by_role("link")).to_have_count(1)
    assert (len(issuer.issued), issuer.refused, issuer.asked.count("/authorize")) == (2, [], 1)


def test_a_sign_in_that_has_ended_comes_back_to_its_thread_and_draft(arrive, issuer):
    tab = sign_in(arrive(expecting=REFUSALS))
    tab.ask("What can you do?")
    thread = tab.thread
    tab.message.fill("Half a thought")
    issuer.seconds = -1
    account(tab)
    expect(tab.page.get_by_role("alert")).to_contain_text("The token has expired")
    issuer.refresh_tokens.clear()
    tab.page.reload()
    expect(tab.page.get_by_role("alert")).to_contain_text("The token has expired")
    tab.picture("sign-in-again")
    issuer.seconds = 3600
    tab.button("Sign in").click()
    expect(tab.message).to_have_value("Half a thought")
    expect(tab.turns).to_have_count(1)
    assert tab.page.url == f"{issuer.page}#thread={thread}"


def test_tabs_whose_tokens_the_server_refuses_stop_asking(arrive, issuer, lab):
    issuer.signer = rsa.generate_private_key(65537, 2048)
    tabs = [arrive(expecting=REFUSALS), arrive()]
    for tab in tabs:
        tab.page.goto(lab.url)
    tabs[1].button("Sign in").click()
    for _ in range(3):
        for tab in tabs:
            expect(tab.page.get_by_role("alert")).to_contain_text("The server refused your sign-in")
            tab.page.wait_for_timeout(200)
    assert issuer.asked.count("/authorize") == 1
    assert len(issuer.issued) <= 1 + len(tabs)


@pytest.mark.parametrize(("fault", "words"), [("denies", "Not in this lab."), ("changes_state", "No matching state")])
def test_a_refusal_or_a_strange_state_is_shown_and_no_code_is_exchanged(arrive, issuer, lab, fault, words):
    setattr(issuer, fault, True)
    tab = arrive()
    tab.page.goto(lab.url)
    tab.button("Sign in").click()
    expect(tab.page.get_by_role("alert")).to_contain_text(words)
    assert (tab.page.url, issuer.asked.count("/authorize"), issuer.asked.count("/token")) == (issuer.page, 1, 0)


def test_the_operators_link_needs_no_issuer(arrive, issuer):
    tab = arrive().sign_in()
    expect(account(tab)).to_contain_text("Signed in as local")
    tab.button("Sign out").click()
    expect(tab.button("Sign in")).to_be_visible()
    assert "/authorize" not in issuer.asked


def test_an_audience_other_than_the_client_gets_the_access_token(arrive, issuer, start_stack):
    settings = {"ISSUER": issuer.url, "AUDIENCE": "https://bench.example.org", "CLIENT_ID": CLIENT}
    stack = start_stack(demo=False, env={f"BENCHSIDE_OIDC_{name}": value for name, value in settings.items()})
    expect(account(sign_in(arrive(stack)))).to_contain_text(f"oidc:{issuer.user}")


def test_at_a_limit_a_message_is_given_back_and_the_page_catches_up_by_itself(arrive, issuer, lab):
    tab = arrive(expecting=REFUSALS)
    sign_in(tab).ask("What can you do?")
    link = tab.threads.get_by_role("link")
    tab.button("New thread").click()

    def owe(seconds):
        with lab.database() as db:
            query = "UPDATE allowances SET full_at = now() + make_interval(secs => %s) WHERE owner = %s RETURNING owner"
            assert db.one(query, [seconds, f"oidc:{issuer.user}"])

    owe(3600)
    tab.send("One more")
    alert = tab.page.locator(".notice")
    expect(alert).to_contain_text(re.compile(r"Not sent\. .*requests a minute.*send it again at \d"))
    expect(tab.message).to_have_value("One more")
    tab.picture("limit")

    owe(65)
    link.click()
    expect(tab.turns).to_have_attribute("data-phase", "ended")
    expect(alert).to_be_hidden()


def test_a_refused_watch_is_sent_again(arrive):
    tab, sent = arrive(), []

    def refuse_the_first_watch(frame):
        sent.append(frame["type"])
        if frame["type"] != "watch" or sent.count("watch") > 1:
            return frame
        sockets[0].send('{"type": "error", "code": "busy", "message": "Too many.", "retry_after": 1}')
        return None

    sockets = relay(tab, outgoing=refuse_the_first_watch)
    sign_in(tab)
    wait(tab, lambda: sent.count("watch") == 2)
    assert len(sockets) == 1
    expect(tab.page.get_by_role("alert")).to_be_hidden()
