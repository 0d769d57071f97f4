"""Completing names, asking again, rating an answer, and two tabs."""

import uuid

from playwright.sync_api import expect


def test_a_name_is_completed_by_keyboard_or_mouse_and_enter_still_sends(tab):
    options = tab.page.get_by_role("option")
    tab.message.fill("Which genes are linked to marfan syn")
    expect(options.first).to_contain_text("Marfan syndrome")
    tab.message.press("Escape")
    expect(options).to_have_count(0)
    tab.message.press("d")
    expect(options.first).to_be_visible()
    tab.message.press("ArrowDown")
    expect(tab.message).to_have_attribute("aria-activedescendant", options.first.get_attribute("id"))
    tab.message.press("Enter")
    expect(tab.message).to_have_value("Which genes are linked to Marfan syndrome")
    expect(tab.turns).to_have_count(0)

    tab.message.fill("In gbsg2, count the patients by horm?")
    tab.message.press("ArrowLeft")
    tab.message.press("o")
    column = options.filter(has_text="column · gbsg2")
    expect(column).to_be_visible()
    tab.picture("completion")
    column.click()
    expect(tab.message).to_have_value("In gbsg2, count the patients by hormone therapy?")

    tab.message.fill("What are the symptoms of cystic fib")
    expect(options.first).to_be_visible()
    said = tab.after(lambda: tab.message.press("Enter")).locator(".said")
    expect(said).to_have_text("What are the symptoms of cystic fib")
    expect(options).to_have_count(0)


def test_a_question_is_edited_and_resent_without_touching_the_first_answer_or_the_draft(tab):
    first = tab.ask("Which genes are linked to Marfan syndrome?")
    expect(first.locator(".ending")).to_contain_text("kg agent")
    tab.message.fill("Half a thought.")
    tab.button("Edit and resend", first).click()
    expect(tab.page.get_by_label("Your question")).to_have_value("Which genes are linked to Marfan syndrome?")
    tab.page.get_by_label("Your question").fill("Which genes are linked to cystic fibrosis?")
    tab.picture("edit")
    tab.button("Resend").click()
    expect(tab.turns.nth(1).get_by_role("table")).to_contain_text("CFTR")
    expect(first.get_by_role("table")).to_contain_text("FBN1")
    expect(tab.message).to_have_value("Half a thought.")


def test_a_rating_and_its_comment_are_kept_and_can_be_taken_back(tab):
    tab.ask("Which genes are linked to Marfan syndrome?")
    tab.button("Bad answer").click()
    tab.page.get_by_role("textbox", name="Comment").fill("I meant the neonatal form.")
    tab.picture("feedback")
    tab.button("Save comment").click()
    expect(tab.button("Edit your comment")).to_be_visible()
    tab.page.reload()
    expect(tab.button("Bad answer")).to_have_attribute("aria-pressed", "true")
    tab.button("Edit your comment").click()
    expect(tab.page.get_by_role("textbox", name="Comment")).to_have_value("I meant the neonatal form.")
    tab.button("Bad answer").click()
    expect(tab.button("Bad answer")).to_have_attribute("aria-pressed", "false")


def test_two_tabs_stay_in_step(tab, visit, stack):
    tab.ask("What can you do?")
    other, title = visit(stack, expecting=["404"]), uuid.uuid4().hex
    other.page.goto(tab.page.url)
    expect(other.turns).to_have_count(1)
    answer = other.ask("Which genes are linked to Marfan syndrome?")
    expect(tab.turns.nth(1).get_by_role("table")).to_contain_text("FBN1")
    other.button("Good answer", answer).click()
    expect(tab.button("Good answer").last).to_have_attribute("aria-pressed", "true")
    other.button("Rename").click()
    other.page.keyboard.type(f"{title}\n")
    expect(tab.page.get_by_role("heading", level=1)).to_have_text(title)
    other.button("Delete").click()
    other.button("Delete thread").click()
    expect(tab.page.get_by_text("This thread is not here")).to_be_visible()
    expect(tab.threads.get_by_role("link", name=title)).to_have_count(0)
