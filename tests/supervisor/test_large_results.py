import json

import pytest
from tests.supervisor.lab import steps

from benchside import Agent, Context, EntityColumn, Query, Source, Table
from benchside.testing import call, say
from benchside_agents.supervisor.model import condensing, digests

ROWS = 3000
census = Agent("census", "Lists every animal")


@census.tool(examples=["list every animal"])
def animals(ctx: Context) -> Table:
    """List every animal."""
    rows = ([f"Z{n}", f"ID:{n}", "newt" if n % 3 else "toad", n if n % 10 else None, "pond"] for n in range(ROWS))
    return Table(
        ["animal", "animal_id", "kind", "grams", "site"],
        rows,
        title="Animals",
        source=Source(name="Census", version="7"),
        query=Query(language="sql", text="SELECT '```' FROM animals", parameters={"sites": ["pond"] * 20}),
        entities=[EntityColumn(type="Animal", id_column="animal_id", name_column="animal", namespace="zoo")],
    )


@pytest.mark.parametrize("asked", ["summarise that", "Give me an overview of a1", "summarize the results"])
def test_a_result_is_summarised_over_all_its_rows(open_chat, asked):
    chat = open_chat(census)
    chat.say("list every animal")
    found = {row["column"]: row for row in chat.say(asked).rows}
    assert found["kind"]["commonest"] == "newt (2000 rows), toad (1000 rows)"
    assert [found["grams"][key] for key in ("missing", "lowest", "highest", "mean")] == [300, 1, 2999, 1500]


@pytest.mark.parametrize("asked", ["explain the last query", "What SQL did you run?", "where did a1 come from?"])
def test_a_result_is_explained_without_running_anything(open_chat, asked):
    chat = open_chat(census)
    chat.say("list every animal")
    reply = chat.say(asked)
    assert reply.agents == ["results"] and not reply.artifacts
    assert "````\nSELECT '```' FROM animals\n````" in reply.text
    assert all(part in reply.text for part in ("version 7", "without a model", "and 8 more"))


def test_a_model_gets_statistics_of_all_rows_and_a_sample_of_the_telling_columns(open_chat, model):
    model.add(steps(("all", "census", "List them")), call("animals"), say("There are 2000 rows of newt."))
    assert "2000 rows of newt" in open_chat(census, model=model).say("What lives out there, roughly?").text
    told = json.dumps(model.requests[-1].body)
    assert "Columns: animal, kind, grams\\n" in told and "pond (3000 rows)" in told and "Z2999" not in told


def test_asked_about_everything_a_model_reads_every_row_in_parts(open_chat, model, monkeypatch):
    monkeypatch.setattr(digests, "PART_CHARACTERS", 8000)
    chat = open_chat(census, model=model)
    chat.say("list every animal")
    parts, merges = 9, 2
    assert parts > condensing.MERGED
    model.add(steps(("look", "results", "Themes of a1")), call("read_all", artifact="a1", question="Any odd ones?"))
    model.add(*[say("Z2999 and Q77 stand out.")] * (parts + merges), say("Z2999 stands out. So does Q77."))
    text = chat.say("Is anything odd in all of that?").text
    assert "Z2999 stands out." in text and "Q77" not in text
    read = "".join(json.dumps(request.body) for request in model.requests[2 : 2 + parts])
    assert all(f'\\"Z{n}\\"' in read for n in range(ROWS))


def test_a_table_beyond_the_budget_is_not_passed_off_as_read(open_chat, model):
    chat = open_chat(census, model=model, token_budget=20_000)
    chat.say("list every animal")
    model.add(steps(("look", "results", "Themes of a1")), call("read_all", artifact="a1", question="?"), say("Done."))
    chat.say("Is anything odd in all of that?")
    assert "cannot be read whole" in json.dumps(model.requests[-1].body)


def test_a_steps_name_means_its_last_call(smart, model):
    model.add(steps(("genes", "screens", "hits"), ("cure", "drugs", "drugs for step genes", "genes")))
    model.add(call("hits", tissue="liver"), call("hits", tissue="kidney"), say("Done."))
    model.add(call("targeting", genes={"artifact": "genes"}), say("Done."), say("Done."))
    assert [row[0] for row in smart.say("Anything to try on what came up?").artifacts[-1].rows] == [
        "umodine",
        "cyprinib",
    ]


def test_a_users_number_may_be_repeated_only_if_a_tool_used_it(open_chat, model):
    agent = Agent("scales", "Weighs")

    @agent.tool()
    def heavier(ctx: Context, grams: int) -> Table:
        """List heavier animals."""
        return Table(["animal"], [], title="Heavy animals")

    model.add(steps(("weigh", "scales", "Weigh")), call("heavier", grams=5), say("None is over five. There are 70."))
    text = open_chat(agent, model=model).say("Are any over five grams? I expect 70.").text
    assert "None is over five." in text and "There are 70" not in text
