import json
from typing import Literal

import pytest
from tests.supervisor.lab import Tissue, drugs, screens

from benchside import Agent, Ask, Context, Problem, Ref, Table
from benchside.platform.protocol import frames
from benchside.reader import Blank, Form, Proposal, edits
from benchside.testing import output

LIVER, KIDNEY = (f"which genes were hits in the {tissue} screen?" for tissue in ("liver", "kidney"))
THOSE = "which drugs target those genes?"
orders = Agent("orders", "Orders screens")


@orders.tool(effect="write", examples=["order a liver screen with 3 replicates"], yields=["Gene"])
def order(ctx: Context, tissue: Tissue, replicates: int = 2) -> str:
    """Order a screen."""
    return f"Ordered {replicates} of {tissue}."


@orders.tool(examples=["when is the delivery?"])
def delivery(ctx: Context, dates: Literal["day", "month"] | None = None) -> str | Ask:
    """Say when the delivery is."""
    choices = {"Day first, as in 3 April": {"dates": "day"}, "Month first, as in March 4": {"dates": "month"}}
    return f"By {dates}." if dates else Ask("How is 03/04 written?", choices)


def genes(reply):
    return [row["gene"] for row in reply.rows]


def again(chat, turn, text):
    return chat.reply(chat._request(frames.Message, text=text, in_place_of=turn))


@pytest.mark.parametrize(
    ("text", "kind", "rest", "old", "explicit"),
    [
        ("and for TSC2?", "swap", "TSC2", "", True),
        ("No, I meant Rett syndrome", "swap", "Rett syndrome", "", True),
        ("same for CFC", "swap", "CFC", "", True),
        ("Use age instead of grade", "swap", "age", "grade", True),
        ("change the FDR to 0.01", "swap", "0.01", "the FDR", True),
        ("only the recessive ones", "narrow", "the recessive ones", "", True),
        ("postmenopausal only", "narrow", "postmenopausal", "", True),
        ("Run it without dex_4", "remove", "dex_4", "", True),
        ("Add tumour size to the model", "add", "tumour size", "", True),
        ("also adjust for donor", "add", "adjust for donor", "", True),
        ("split by benefit", "set", "split by benefit", "", True),
        ("swap the groups", "set", "swap the groups", "", False),
        ("Which drugs bind KIT too?", "set", "Which drugs bind KIT too", "", False),
        ("And which genes are linked to gout?", "set", "which genes are linked to gout", "", False),
    ],
)
def test_the_words_of_a_follow_up(text, kind, rest, old, explicit):
    assert edits.follow_up(text) == edits.FollowUp(kind, rest, old, explicit)


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("Which are recessive?", "Which of those are recessive?"),
        ("How many are dominant?", "How many of those are dominant?"),
        ("Any with cardiomyopathy?", "Which of those have cardiomyopathy?"),
        ("Which are the commonest genes?", None),
        ("Which genes are dominant?", None),
    ],
)
def test_a_question_with_no_subject_is_about_the_last_result(text, whole):
    assert edits.filled_in(text) == whole


@pytest.mark.parametrize("text", ["and kidney?", "what about the kidney?", "no, I meant kidney", "kidney instead"])
def test_an_agent_with_only_examples_takes_follow_ups(chat, text):
    chat.say(LIVER)
    chat.say("Thank you so much")
    chat.restart()
    assert genes(chat.say(text)) == ["UMD4", "CYP7"]


@pytest.mark.parametrize("text", ["and not kidney?", "what about fetal kidney?", "kidney instead of bone"])
def test_a_follow_up_with_a_word_left_over_runs_nothing(chat, text):
    chat.say(LIVER)
    reply = chat.say(text)
    assert (reply.status, reply.artifacts) == ("needs_input", [])


def test_a_follow_up_changes_the_waiting_plan_and_keeps_its_later_steps(open_chat):
    chat = open_chat(screens, orders)
    chat.say("order a liver screen, then how large is the library?")
    chat.say(KIDNEY)
    [card] = [card for card in chat.say("use 5 replicates").cards("approval") if card.state == "pending"]
    assert card.parameters == {"tissue": "liver", "replicates": 5}
    done = chat.say("yes")
    assert "Ordered 5 of liver." in done.text and done.rows == [{"guides": 4200}]
    assert "Ordered" not in chat.say("yes").text


def test_an_answer_in_other_words_goes_to_the_tool_that_asked(open_chat):
    chat = open_chat(screens, orders)
    chat.say("when is the delivery?")
    assert "By day." in chat.say("day first").text


def test_a_retry_and_a_retry_of_that_mean_what_the_turn_meant(chat):
    chat.say(LIVER)
    first = chat.reply(turn := chat.send(THOSE))
    chat.say(KIDNEY)
    retry = chat._request(frames.Message, text=THOSE, in_place_of=turn)
    assert chat.reply(retry).rows == first.rows
    assert genes(chat.say(KIDNEY)) == ["UMD4", "CYP7"]
    assert again(chat, retry, THOSE).rows == first.rows != chat.say(f"{KIDNEY} Then {THOSE}").artifacts[1].rows


def test_an_edited_follow_up_changes_the_call_that_came_before_it(open_chat):
    chat = open_chat(screens, drugs)
    chat.say(LIVER)
    chat.reply(turn := chat.send("and bone?"))
    chat.say("how large is the library?")
    assert genes(again(chat, turn, "and kidney?")) == ["UMD4", "CYP7"]


def test_the_selected_ones_are_the_rows_that_were_ticked(chat):
    chat.say(LIVER)
    call = frames.ToolCall(agent="results", tool="select", arguments={"table": {"artifact": "a1"}, "rows": [1]})
    chat.reply(chat._request(frames.Message, text="Keep 1 row", call=call))
    chat.say(KIDNEY)
    for words in ("the selected genes", "my selection", "the genes I ticked"):
        assert genes(chat.say(f"which drugs target {words}?")) == ["CYP7"]


def test_every_turn_leaves_a_checkpoint_under_the_threads_id(chat):
    chat.say(LIVER)
    chat.say("thanks, that's helpful!")
    db = chat.platform.db
    assert db.all("SELECT DISTINCT thread_id FROM checkpoints") == [{"thread_id": chat.thread}]
    assert len(db.all("SELECT FROM checkpoints")) == 2
    [row] = db.all("SELECT blob FROM checkpoint_blobs WHERE channel = 'call:screens'")
    assert json.loads(row["blob"])["arguments"] == {"tissue": "liver"}


def test_a_thread_with_no_checkpoints_goes_on(chat):
    chat.say(LIVER)
    chat.platform.db.all("DELETE FROM checkpoints")
    assert genes(chat.say("and kidney?")) == ["UMD4", "CYP7"]


@pytest.fixture
def asked_for_a_form(open_chat):
    agent = Agent("plates", "Reads plates")

    @agent.tool()
    def well(ctx: Context, row: int) -> Table:
        """Read a row of wells."""
        if row > 1:
            raise Problem("That row is empty.")
        return Table(["row"], [[row]])

    agent.proposes(lambda ctx, clause: [])
    agent.form(
        lambda ctx, clause: Form("Read a row", [Blank("row", "Row", choices="ABC", required=True)], {"first": "A"})
    )
    agent.filled(
        lambda ctx, kept, values: Proposal(
            "well", {"row": ord(values["row"]) - ord(kept["first"])}, "Row", paraphrases=[]
        )
    )
    chat = open_chat(agent)
    return chat, chat.say("anything in the wells?")


def test_what_cannot_be_read_gets_a_form_and_word_of_a_model(asked_for_a_form):
    chat, reply = asked_for_a_form
    [option] = reply.cards("question")[0].options
    assert option.form["properties"]["row"] == {"title": "Row", "type": "string", "enum": ["A", "B", "C"]}
    assert "OPENAI_API_KEY" in reply.text
    assert "Row: 'Z' is not one of" in chat.choose(1, row="Z").text
    assert chat.choose(1, row="B").rows == [{"row": 1}]


def test_a_form_leads_to_the_tools_own_error(asked_for_a_form):
    assert "That row is empty." in asked_for_a_form[0].choose(1, row="C").text


@pytest.mark.parametrize("text", ["and kidney?", "which drugs target them?"])
def test_a_follow_up_to_a_message_that_was_not_read_is_not_assumed(chat, text):
    chat.say(LIVER)
    chat.say("are those expressed in the fetal gut?")
    chat.say("ok, thanks anyway")
    reply = chat.say(text)
    assert (reply.status, reply.artifacts) == ("needs_input", [])
    assert "CYP7" in genes(chat.choose(1))
    assert chat.say("show them").status == "answered"


def test_a_few_words_that_may_go_on_or_start_anew_get_both_readings(open_chat):
    agent = Agent("mice", "Counts mice")

    @agent.tool(examples=["male mice", "female mice in room 4"])
    def mice(ctx: Context, sex: Literal["male", "female"], room: int | None = None) -> Table:
        """Count mice."""
        return Table(["sex", "room"], [[sex, room]])

    @agent.edits
    def other_sex(ctx, clause):
        changed = {**clause.edit.call.arguments, "sex": clause.words[0].text}
        return [Proposal("mice", changed, "The same room", paraphrases=[], read=frozenset({0, 1}))]

    chat = open_chat(agent)
    chat.say("female mice in room 2")
    assert len(chat.say("male mice").cards("question")[0].options) == 2
    assert chat.choose(1).rows == [{"sex": "male", "room": 2}]


def test_a_request_beside_background_is_offered_alone_but_not_beside_a_limit(chat):
    reply = chat.say(f"{LIVER} My supervisor asked.")
    assert "“My supervisor asked.” is only background" in reply.text
    assert genes(chat.choose(1)) == ["ALB1", "CYP7", "TTR2"]
    assert "background" not in chat.say(f"{LIVER} I want only the secreted ones.").text


def test_a_yes_in_more_words_approves(open_chat):
    chat = open_chat(orders)
    chat.say("order a liver screen")
    assert "Ordered 2 of liver." in chat.say("Looks fine, go ahead.").text


def test_a_loosely_read_follow_up_reaches_a_model_with_the_thread(open_chat, model):
    agent = Agent("notes", "Searches notes")

    @agent.tool(examples={"search the notes for mould": {"text": "mould"}})
    def search(ctx: Context, text: str) -> Table:
        """Search the notes."""
        return Table(["note"], [[text]])

    chat = open_chat(agent, model=model)
    chat.say("search the notes for mould")
    model.add(output({"kind": "cannot"}))
    chat.say("what about yeast?")
    assert "search the notes for mould" in " ".join(model.requests[0].texts)


def test_a_table_is_not_taken_for_an_attached_file(open_chat):
    agent = Agent("shelf", "Keeps files")

    @agent.tool(effect="write", examples=["add these"])
    def add(ctx: Context, files: list[Ref]) -> str:
        """Add files to the shelf."""
        return "Added."

    chat = open_chat(screens, agent)
    chat.say(LIVER)
    assert chat.say("add that").cards("approval") == []
