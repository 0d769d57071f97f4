"""Files with no dictionary, in the chat. The expected answers come from pandas and SciPy."""

import random

import pandas as pd
import pytest
from scipy import stats

from benchside.data.tables.importing.run import import_files
from benchside.testing import Chat
from benchside_agents.atlas.agent import agent

COLUMNS = {
    "diet": ["chow", "fat"],
    "weeks": range(1, 90),
    "status": [1, 2],
    "glucose": [*range(60, 300), None],
    "insulin": [*range(60, 300), *[None] * 30],
}
_pick = random.Random(2)
MICE = pd.DataFrame({"mouse": f"m{n}", **{name: _pick.choice(of) for name, of in COLUMNS.items()}} for n in range(81))


@pytest.fixture(scope="module")
def shared_chat(postgres, embedder, tmp_path_factory):
    file = tmp_path_factory.mktemp("bare") / "mice.csv"
    MICE.to_csv(file, index=False)
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder) as chat:
        import_files(chat.platform.db, chat.user, "colony", [file])
        yield chat


@pytest.fixture
def chat(shared_chat):
    shared_chat.thread = None
    return shared_chat


def log_rank(event):
    groups = [
        stats.CensoredData(g.weeks[g.status == event], right=g.weeks[g.status != event])
        for _, g in MICE.groupby("diet")
    ]
    return stats.logrank(*groups).pvalue


def has(reply, number):
    return pytest.approx(number, rel=1e-3) in [cell for row in reply.artifacts[0].rows for cell in row]


def test_an_event_that_the_file_does_not_explain_is_asked_for(chat):
    asked = chat.say("compare survival by diet", on="colony")
    assert (asked.status, asked.artifacts) == ("needs_input", [])
    answer = chat.choose(1)
    [event] = [value for value in (1, 2) if f"status is “{value}”" in answer.text]
    assert f"1. status is {event}" in asked.text
    assert has(answer, log_rank(event))


@pytest.mark.parametrize("event", [1, 2])
def test_the_question_may_name_the_event(chat, event):
    assert has(
        chat.say(f"Kaplan-Meier of weeks by diet, with status {event} as the event", on="colony"), log_rank(event)
    )


def test_a_column_is_set_against_its_median_which_is_stated(chat):
    reply, median = chat.say("How many mice have glucose above the median?", on="colony"), MICE.glucose.median()
    assert f"**{(MICE.glucose > median).sum()}**" in reply.text
    assert f"over {median:g}" in reply.text


def test_two_columns_are_compared_and_gaps_in_either_are_reported(chat):
    reply = chat.say("How many mice have glucose higher than insulin?", on="colony")
    assert f"**{(MICE.glucose > MICE.insulin).sum()}**" in reply.text
    assert "insulin is missing" in reply.text


def test_median_follow_up_gives_both_of_its_meanings(studies, files, embedder):
    lung = files["lung"]
    with Chat(agent, database_url=studies._platform.db.url, embedder=embedder) as chat:
        [row] = chat.say("What is the median follow-up?", on="lung").rows
    censoring = stats.ecdf(stats.CensoredData(lung.time[lung.status == 0], right=lung.time[lung.status == 1])).sf
    assert row["Median as recorded"] == lung.time.median()
    assert row["Median by reverse Kaplan-Meier"] == censoring.quantiles[censoring.probabilities <= 0.5][0]
