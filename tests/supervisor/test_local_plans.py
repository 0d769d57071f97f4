import threading

import pytest
from tests.supervisor.lab import AGENTS

from benchside import Agent, Context
from benchside.platform.store import threads

LIVER = "which genes were hits in the liver screen?"
KIDNEY = "which genes were hits in the kidney screen?"


def drugs_of(reply):
    return [row[0] for row in reply.artifacts[-1].rows]


@pytest.mark.parametrize("text", ["What can you do?", "hi!", "help", "what data do you have"])
def test_capabilities_come_from_the_live_catalogue(chat, text):
    reply = chat.say(text)
    assert "List the hits of a screen" in reply.text
    assert LIVER in reply.cards("suggestions")[0].questions
    assert (reply.status, reply.agents) == ("answered", [])


def test_the_first_real_question_names_the_thread_unless_the_user_has(chat, open_chat):
    named = open_chat()
    for one in (chat, named):
        one.say("hi")
    threads.update(named.platform.db, named.user, named.thread, title="Mine")
    for one in (chat, named):
        one.say(LIVER)
        one.say(KIDNEY)
    assert [threads.get(one.platform.db, one.user, one.thread).title for one in (chat, named)] == [LIVER, "Mine"]


def test_thanks_gets_no_catalogue(chat):
    assert "screens" not in chat.say("thanks!").text


@pytest.mark.parametrize("text", ["WAS", "what is WAS?", "how good is the data?", "what is that?"])
def test_a_short_question_is_not_small_talk(chat, text):
    assert chat.say(text).status == "needs_input"


def test_what_no_agent_can_do_is_said_so(chat):
    reply = chat.say("translate this poem into Welsh")
    assert (reply.status, reply.artifacts) == ("needs_input", [])
    assert "I have run nothing" in reply.text and "A language model would read it" in reply.text
    assert (reply.cards("question"), len(reply.cards("suggestions")[0].questions)) == ([], 3)


def test_an_unread_word_is_named_and_nothing_runs_until_the_user_chooses(chat):
    reply = chat.say("which genes were not hits in the liver screen?")
    assert (reply.status, reply.artifacts) == ("needs_input", [])
    assert "I could not place “not”" in reply.text
    assert [option.values for option in reply.cards("question")[0].options if option.form] == [{"tissue": "liver"}]
    chosen = chat.say("1")
    assert len(chosen.rows) == 3
    assert chosen.cards("reading")[0].read_by == "user"


def test_a_chain_hands_its_result_on_by_reference(chat):
    reply = chat.say("which genes were hits in the liver screen, then which drugs target the top 1 genes")
    assert drugs_of(reply) == ["albumab"]
    assert [step.needs for step in reply.cards("plan")[0].steps] == [[], ["step1"]]
    assert (reply.agents, reply.model_calls) == (["screens", "drugs"], 0)


def test_an_unclear_later_clause_is_asked_before_anything_runs(chat):
    reply = chat.say("which genes were hits in the liver screen, then which cheap drugs target those genes")
    assert (reply.status, reply.artifacts) == ("needs_input", [])
    assert drugs_of(chat.choose(1)) == ["albumab", "cyprinib"]


def test_independent_steps_run_at_once(open_chat):
    together = threading.Barrier(2, timeout=30)
    weather, tides = Agent("weather", "Forecasts"), Agent("tides", "Tide tables")

    @weather.tool(examples=["forecast the rain"])
    def forecast(ctx: Context) -> str:
        """Forecast rain."""
        return f"Rain {together.wait() >= 0}"

    @tides.tool(examples=["when is high tide"])
    def high_tide(ctx: Context) -> str:
        """Give the time of high tide."""
        return f"Tide {together.wait() >= 0}"

    reply = open_chat(weather, tides).say("forecast the rain; when is high tide")
    assert "Rain True" in reply.text and "Tide True" in reply.text


def test_independent_lists_are_compared(chat):
    text = chat.say(f"{LIVER} {KIDNEY}").text
    assert "share some genes. In both: 1 (CYP7)." in text
    assert "(ALB1, TTR2)" in text and "(UMD4)" in text


def test_a_partial_answer_names_what_failed(chat):
    reply = chat.say(f"{LIVER} read the plate")
    assert (reply.status, len(reply.rows)) == ("failed", 3)
    assert "This answer is partial" in reply.text and "Failed: The plate reader is jammed." in reply.text


def test_an_unknown_source_is_refused_by_name(chat):
    reply = chat.say(LIVER, on="nowhere")
    assert reply.status == "failed" and "no graph or atlas named nowhere" in reply.text


def test_a_message_too_long_for_the_reader_says_so(chat):
    assert "up to 300 words" in chat.say("liver screen " * 4000).text


def test_asking_for_a_model_that_is_not_there_says_how_to_get_one(chat):
    assert "OPENAI_API_KEY" in chat.say(LIVER, use_model=True).text


class TestFollowUps:
    def test_those_with_nothing_before_is_not_guessed(self, chat):
        reply = chat.say("which drugs target those genes?")
        assert reply.status == "needs_input" and "No earlier result" in reply.text

    def test_a_noun_reaches_back_past_other_answers_but_a_bare_pronoun_does_not(self, chat):
        chat.say(LIVER)
        chat.say("how large is the library?")
        assert chat.say("which drugs target them?").artifacts == []
        assert drugs_of(chat.say("which drugs target those genes?")) == ["albumab", "cyprinib"]

    @pytest.mark.parametrize("words", ["a1", "the genes in a1", "first_pass", "the liver genes from before"])
    def test_an_old_result_is_found_by_label_name_or_words(self, chat, words):
        chat.say(LIVER)
        assert "Saved a1" in chat.say("save that as first_pass").text
        chat.say(KIDNEY)
        assert drugs_of(chat.say(f"which drugs target {words}?")) == ["albumab", "cyprinib"]

    def test_two_different_lists_that_fit_are_a_question(self, chat):
        chat.say(LIVER)
        chat.say("which drugs target those genes?")
        [question] = chat.say("which drugs target those genes?").cards("question")
        assert ["a1" in question.options[0].label, "a2" in question.options[1].label] == [True, True]

    def test_two_lists_from_one_message_are_a_question(self, chat):
        chat.say(f"{LIVER} {KIDNEY}")
        assert chat.say("which drugs target those genes?").status == "needs_input"
        assert drugs_of(chat.choose(2)) == ["umodine", "cyprinib"]

    @pytest.mark.parametrize("tail", [", save as mine", ". Save them as mine", " and save that as mine"])
    def test_a_result_is_named_in_the_message_that_asks_for_it(self, chat, tail):
        assert "Saved a1" in chat.say(f"which genes were hits in the liver screen{tail}").text

    def test_the_top_rows_are_shown_in_order(self, chat):
        chat.say(LIVER)
        assert [row["gene"] for row in chat.say("show the top 2").rows] == ["ALB1", "CYP7"]

    def test_an_unranked_table_has_no_top(self, chat):
        chat.say(f"{LIVER} then which drugs target those")
        assert "is not ranked" in chat.say("show the top 1").text

    def test_a_name_is_not_moved_to_another_table(self, chat):
        chat.say(LIVER)
        chat.say("save that as mine")
        chat.say(KIDNEY)
        assert "a1 is already saved as mine" in chat.say("save that as mine").text

    def test_another_threads_results_are_out_of_reach(self, chat, open_chat):
        chat.say(LIVER)
        assert open_chat(*AGENTS).say("which drugs target a1?").artifacts == []

    def test_show_that_is_a_follow_up(self, chat):
        chat.say(LIVER)
        assert len(chat.say("show me that").rows) == 3

    @pytest.mark.parametrize("between", ["which genes were hits in the brain screen?", "read the plate"])
    @pytest.mark.parametrize("words", ["them", "those genes"])
    def test_a_question_that_got_no_answer_is_not_passed_over_silently(self, chat, between, words):
        chat.say(LIVER)
        chat.say(between)
        reply = chat.say(f"which drugs target {words}?")
        assert reply.artifacts == [] and "goes back to a1" in reply.text
        assert drugs_of(chat.say("yes")) == ["albumab", "cyprinib"]

    def test_a_bare_count_is_not_taken_for_the_list_before_it(self, open_chat):
        census = Agent("census", "Counts genes")

        @census.tool(examples=["how many genes are on the array?"])
        def on_array(ctx: Context) -> str:
            """Count the genes on the array."""
            return "There are 900."

        chat = open_chat(*AGENTS, census)
        chat.say(LIVER)
        assert chat.say("how many genes are on the array?").status == "answered"
        assert "goes back to a1" in chat.say("which drugs target those genes?").text

    def test_small_talk_and_a_follow_up_said_again_lose_nothing(self, chat):
        for text in (LIVER, "thanks", "which cheap drugs target those genes?"):
            chat.say(text)
        assert drugs_of(chat.say("which drugs target those genes?")) == ["albumab", "cyprinib"]

    def test_a_stated_size_is_checked(self, chat):
        chat.say(LIVER)
        reply = chat.say("which drugs target those 2 genes?")
        assert reply.artifacts == [] and "a1 has 3 of them, not 2" in reply.text
        assert drugs_of(chat.say("which drugs target those three genes?")) == ["albumab", "cyprinib"]

    def test_from_before_is_not_taken_for_this_messages_own_result(self, chat):
        chat.say(LIVER)
        [question] = chat.say(f"{KIDNEY} which drugs target the genes from before?").cards("question")
        assert ["step 1" in question.options[0].label, "a1" in question.options[1].label] == [True, True]
