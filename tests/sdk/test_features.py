"""What the SDK gives an author, through whole conversations."""

import asyncio
import threading
from typing import Annotated, Literal

import pytest
from pydantic import Field
from tests.sdk.service import Service, reply, stall

from benchside import Agent, Ask, EntityColumn, File, JobEvent, Ref, Table, Unavailable, Wait
from benchside.platform.protocol.cards import ProgressCard, QuestionCard, RunCard
from benchside.testing import ScriptedModel, call, output, say

Box = Annotated[str, Field(pattern=r"^B-\d+$")]


@pytest.fixture
def agent():
    return Agent("lims", "Looks after the boxes", prompt="Look after the boxes.")


def test_an_async_tool_reports_progress_and_calls_a_service(start_chat, agent):
    service = Service(reply({"grams": 12}))

    @agent.tool(examples=["weigh B-1"])
    async def weigh(ctx, box: Box):
        """Weigh a box."""
        ctx.progress("On the scale")
        found = await asyncio.to_thread(ctx.http(service.url).get, "boxes/{}", box)
        return f"{found['grams']} g"

    answer = start_chat(agent).say("weigh B-7")
    service.close()
    assert [card.text for card in answer.cards(ProgressCard)] == ["On the scale"]
    assert (answer.text.endswith("12 g"), service.paths) == (True, ["/boxes/B-7"])


def test_cancelling_the_turn_ends_a_tool_that_waits_on_a_service(start_chat, agent):
    asked, ended = threading.Event(), threading.Event()
    service = Service(lambda handler: (asked.set(), stall(handler)))

    @agent.tool(examples=["weigh the boxes"])
    def weigh(ctx):
        """Weigh the boxes."""
        try:
            return ctx.http(service.url, timeout=3600).get("boxes")
        finally:
            ended.set()

    chat = start_chat(agent)
    turn = chat.send("weigh the boxes")
    assert asked.wait(120)
    chat.cancel()
    assert chat.reply(turn).status == "cancelled"
    assert ended.wait(120)
    service.close()


def test_a_tool_asks_with_choices_and_then_with_fields(start_chat, agent):
    @agent.tool(examples=["label B-1"])
    def label(ctx, box: Box, colour: Literal["red", "blue"] | None = None, copies: int | None = None):
        """Label a box."""
        if colour is None:
            return Ask("Which colour?", {"Red": {"colour": "red"}, "Blue": {"colour": "blue"}})
        return Ask("How many?", fields=["copies"]) if copies is None else f"{copies} {colour} for {box}"

    chat = start_chat(agent)
    assert "2. Blue" in chat.say("label B-4").text
    [question] = chat.choose(2).cards(QuestionCard)[-1:]
    assert list(question.options[0].form["properties"]) == ["copies"]
    assert chat.choose(1, copies=3).text.endswith("3 blue for B-4")


def test_a_file_is_stored_as_it_was_given(start_chat, agent):
    @agent.tool(examples=["print the map"])
    def print_map(ctx):
        """Print the map."""
        return File("map.bin", b"\x00\xff", "application/octet-stream")

    chat = start_chat(agent)
    [card] = chat.say("print the map").artifacts
    assert (card.kind, card.file_name, card.size) == ("file", "map.bin", 2)
    with chat.platform.files.open(chat.platform.db.one("SELECT file_key FROM artifacts")["file_key"]) as file:
        assert file.read() == b"\x00\xff"


def test_settings_and_secrets_reach_the_tool_and_a_missing_one_is_named(start_chat, agent):
    @agent.tool(examples=["unlock the room"])
    def unlock(ctx):
        """Unlock the room."""
        return f"Room {ctx.setting('room')}, {len(ctx.secret('pin'))} digits"

    assert "agents.lims.settings.room" in start_chat(agent).say("unlock the room").text
    assert "BENCHSIDE_SECRET_LIMS_PIN" in start_chat(agent, settings={"room": 0}).say("unlock the room").text
    chat = start_chat(agent, settings={"room": 0}, secrets={"pin": "1234"})
    assert "Room 0, 4 digits" in chat.say("unlock the room").text


def test_an_agent_keeps_its_own_table_and_writes_only_once_approved(start_chat, tmp_path):
    (tmp_path / "0001_notes.sql").write_text("CREATE TABLE notes_notes (key text PRIMARY KEY, owner text, note text)")
    agent = Agent("notes", "Keeps notes", migrations=tmp_path)

    @agent.tool(effect="write", examples={"Jot down milk": {"note": "milk"}})
    def jot(ctx, note: str):
        """Jot down a note."""
        ctx.sql("INSERT INTO notes_notes VALUES (%s, %s, %s) ON CONFLICT DO NOTHING", [ctx.key, ctx.user, note])
        return "Noted."

    @agent.tool(examples=["Read my jottings"])
    def read(ctx):
        """Read the jottings."""
        return Table.from_records(ctx.sql("SELECT note FROM notes_notes WHERE owner = %s", [ctx.user]))

    chat = start_chat(agent)
    chat.say("Jot down never")
    chat.say("no")
    chat.say('Jot down "5% o\'clock"')
    chat.say("yes")
    (tmp_path / "0002_more.sql").write_text("UPDATE notes_notes SET note = upper(note)")
    chat.restart()
    assert chat.say("Read my jottings").rows == [{"note": "5% O'CLOCK"}]


def test_one_tools_table_reaches_another_by_reference(start_chat, agent):
    @agent.tool(examples=["list the tubes"], yields=["Tube"])
    def list_tubes(ctx):
        """List the tubes."""
        named = EntityColumn(type="Tube", id_column="id", namespace="lims")
        return Table(["id"], ([f"T-{n}"] for n in range(300)), entities=[named])

    @agent.tool(examples=["spin those tubes"])
    def spin(ctx, tubes: Ref):
        """Spin tubes."""
        return f"Spun {len(ctx.entities(tubes).members)} of {len(list(ctx.rows(tubes)))}"

    assert "Spun 300 of 300" in start_chat(agent).say("list the tubes, then spin them").text


def test_a_read_that_is_unavailable_is_tried_again_under_the_same_key(start_chat, agent):
    keys = []

    @agent.tool(examples=["weigh the boxes"])
    def weigh(ctx):
        """Weigh the boxes."""
        keys.append(ctx.key)
        if len(keys) == 1:
            raise Unavailable("Busy.")
        return "12 g"

    assert "12 g" in start_chat(agent, config={"retries": {"first_delay": 0}}).say("weigh the boxes").text
    assert keys == keys[:1] * 2


def test_an_event_on_the_bus_wakes_the_thread_that_waits(start_chat, agent):
    @agent.tool(effect="compute", examples=["scan the boxes"])
    def scan(ctx):
        """Scan the boxes."""
        return Wait(ctx.job("Scanning"), then="scanned", data={"of": 9})

    @agent.continuation
    def scanned(ctx, job):
        return f"{job.result['read']} of {job.data['of']} for {ctx.user}"

    chat = start_chat(agent, user="ada")
    chat.say("scan the boxes")
    [run] = chat.say("yes").cards(RunCard)
    chat.report(JobEvent(job=run.id, state="COMPLETE", result={"read": 8}))
    assert "8 of 9 for ada" in chat.wait().text


def test_a_model_drives_the_same_tool(start_chat, agent):
    @agent.tool(examples=["weigh B-1"])
    def weigh(ctx, box: Box):
        """Weigh a box."""
        return Table(["box", "grams"], [[box, 12]])

    plan = {"kind": "steps", "steps": [{"name": "weigh", "agent": "lims", "task": "Weigh box 7"}]}
    with ScriptedModel(output(plan), call("weigh", box="B-7"), say("Done.")) as model:
        assert start_chat(agent, model=model).say("Is the seventh one heavy?").rows == [{"box": "B-7", "grams": 12}]
