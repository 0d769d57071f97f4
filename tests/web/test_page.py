"""Signing in, threads and the composer."""

import re
import uuid
import zipfile

from playwright.sync_api import expect

from benchside.platform.protocol.frames import MESSAGE_CHARACTERS


def test_the_token_leaves_the_address_and_is_remembered(tab, stack):
    assert tab.page.url == f"{stack.url}/"
    policy = tab.page.reload().headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy
    expect(tab.message).to_be_focused()


def test_a_missing_or_refused_token_is_explained_and_a_pasted_link_gets_in(visit, stack):
    tab = visit(stack, expecting=["401"])
    tab.page.goto(stack.url)
    expect(tab.page.get_by_role("heading")).to_have_text("Open Benchside with its link")
    tab.page.goto(f"{stack.url}/#token=out-of-date")
    expect(tab.page.get_by_role("heading")).to_have_text("This link is no longer accepted")
    tab.picture("refused")
    tab.page.get_by_label("Link or token").fill(f"{stack.url}/#token={stack.token}")
    tab.button("Continue").click()
    expect(tab.message).to_be_visible()


def test_an_unknown_thread_says_so(visit, stack):
    tab = visit(stack, expecting=["404"]).sign_in()
    tab.page.goto(f"{stack.url}/#thread={uuid.uuid4()}")
    expect(tab.page.get_by_text("This thread is not here")).to_be_visible()
    tab.button("Start a new thread").click()
    expect(tab.button("What can you do?")).to_be_visible()


def test_html_in_a_message_stays_text(tab):
    text = '<img src="/nothing.png"> <b>bold</b> **stars**'
    expect(tab.ask(text).locator(".said")).to_have_text(text)
    expect(tab.page.get_by_role("heading", level=1)).to_contain_text("<img")
    expect(tab.page.locator("main img, main b, nav li img, nav b")).to_have_count(0)
    tab.picture("not-understood")


def test_a_thread_is_renamed_found_exported_and_deleted(tab):
    title = f"Notes {uuid.uuid4().hex[:8]}"
    tab.ask("What can you do?")
    tab.button("Rename").click()
    tab.page.keyboard.type(f"{title}\n")
    expect(tab.threads.get_by_role("link", name=title)).to_be_visible()
    search = tab.page.get_by_label("Search threads")
    search.fill(uuid.uuid4().hex)
    expect(tab.threads).to_contain_text("No thread matches.")
    search.fill(title)
    expect(tab.threads.get_by_role("link")).to_have_count(1)

    with tab.page.expect_download() as download:
        tab.button("Export").click()
    with zipfile.ZipFile(download.value.path()) as export:
        assert any(b"What can you do?" in export.read(name) for name in export.namelist())

    tab.button("Delete").click()
    tab.picture("delete")
    tab.button("Keep it").click()
    tab.page.reload()
    tab.button("Delete").click()
    tab.button("Delete thread").click()
    expect(tab.button("What can you do?")).to_be_visible()
    expect(tab.threads.get_by_role("link", name=title)).to_have_count(0)


def test_a_turn_that_ends_in_another_thread_marks_it_unread_until_it_is_opened(tab, stack):
    tab.ask("What can you do?")
    thread = tab.thread
    link = tab.threads.locator(f"a[href$='{thread}']")
    tab.button("New thread").click()
    expect(link).to_be_visible()
    expect(link.get_by_label("Unread")).to_have_count(0)
    stack.cli("ask", "What can you do?", "--thread", thread)
    expect(link.get_by_label("Unread")).to_be_visible()
    link.click()
    expect(tab.turns.nth(1)).to_have_attribute("data-phase", "ended")
    tab.page.go_back()
    expect(tab.button("What can you do?")).to_be_visible()
    expect(link.get_by_label("Unread")).to_have_count(0)


def test_with_plans_shown_even_a_query_waits_for_approval(tab):
    tab.ask("What can you do?")
    with tab.page.expect_response(lambda response: response.request.method == "PATCH"):
        tab.page.get_by_label("Show plans first").click()
    expect(tab.ask("Which genes are linked to Marfan syndrome?").get_by_role("table")).to_have_count(0)
    expect(tab.after(tab.button("Approve").click).get_by_role("table")).to_contain_text("FBN1")


def test_a_question_is_answered_with_a_button(tab):
    question = tab.ask("Which genes are linked to Ehlers-Danlos?").locator(".question")
    expect(question).to_be_visible()
    tab.picture("question")
    answer = tab.after(question.get_by_role("button").first.click)
    expect(question.get_by_role("button").first).to_contain_text("chosen")
    expect(answer.locator(".reading")).to_be_visible()


def test_a_message_over_the_limit_is_kept_and_one_at_the_limit_is_sent_in_chunks(tab):
    longest = "遺" * MESSAGE_CHARACTERS
    tab.send(f"{longest}!")
    expect(tab.page.get_by_text("This is 100,001 characters, and the limit is 100,000.")).to_be_visible()
    expect(tab.message).to_have_value(f"{longest}!")
    assert tab.ask(longest).locator(".said").text_content() == longest


def test_a_dark_phone_shows_a_table_without_scrolling_sideways(tab):
    tab.page.set_viewport_size({"width": 375, "height": 760})
    tab.page.emulate_media(color_scheme="dark")
    expect(tab.ask("What are the symptoms of cystic fibrosis?").get_by_role("table")).to_be_visible()
    for part in (".workspace", ".transcript"):
        assert tab.page.locator(part).evaluate("box => box.scrollWidth") <= 375
    tab.picture("phone")
    expect(tab.threads).to_be_hidden()
    tab.button("Threads").click()
    tab.picture("phone-threads")
    tab.button("New thread").click()
    expect(tab.threads).to_be_hidden()
    expect(tab.page).not_to_have_url(re.compile("thread="))
