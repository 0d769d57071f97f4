import io
import json
import signal
import time
import uuid

from rich.console import Console
from tests.gateway import plates
from tests.gateway.site import Turn

from benchside import Query, Table
from benchside.platform.protocol import events
from benchside.platform.protocol.cards import ApprovalCard, Option, ProblemCard, QuestionCard
from benchside.platform.protocol.frames import Delta, Logged
from benchside_infra.cli.screen import Screen


def report(process, text=None):
    return json.loads(process.communicate(text, timeout=60)[0]), process.returncode


def read_until(process, words):
    seen = ""
    while words not in seen:
        line = process.stdout.readline()
        assert line, seen + process.stderr.read()
        seen += line
    return seen


def test_json_has_every_row(site):
    process = site.cli("ask", "genes?", "--json", "--on", "hpo", "--model")
    turn = site.next_turn().say("Here.")
    rows = [[number, f"G{number}"] for number in range(12_345)]
    card = turn.give(Table(["n", "gene"], rows, query=Query(language="sql", text="SELECT 1")))
    turn.end(usage=events.Usage(model_calls=2))
    assert (turn.request["on"], turn.request["reader"]) == ("hpo", "model")
    table = {
        "id": card.id,
        "kind": "table",
        "columns": ["n", "gene"],
        "rows": rows,
        "total": 12_345,
        "query": "SELECT 1",
    }
    whole = {"thread": turn.thread, "status": "answered", "text": "Here.", "agents": ["kg"], "model_calls": 2}
    assert report(process) == ({**whole, "artifacts": [table]}, 0)


def test_a_refused_message_is_still_one_object(site):
    for arguments, text, words in [
        (["hello", "--thread", str(uuid.uuid4())], None, "no such thread"),
        (["hello", "--thread", "not an id"], None, "thread"),
        (["-"], "x" * 100_001, "100,000"),
    ]:
        body, code = report(site.cli("ask", *arguments, "--json"), text)
        assert (body["status"], code, words in body["text"]) == ("failed", 1, True)
    (site.home / "server.json").unlink()
    assert "benchside up" in report(site.cli("ask", "hello", "--json"))[0]["text"]


def test_a_question_back_is_no_failure_and_a_cancelled_turn_is(site):
    for ended, expected in [("needs_input", ("needs_input", 0)), ("cancelled", ("failed", 1))]:
        process = site.cli("ask", "hello", "--json", "--wait", "--yes")
        site.next_turn().end(ended)
        body, code = report(process)
        assert (body["status"], code) == expected


def test_yes_and_wait_follow_their_own_plan_across_a_restart(site):
    process = site.cli("ask", "run it", "--yes", "--wait", "--json")
    card = ApprovalCard(id=str(uuid.uuid4()), agent="pipeline", summary="Run it")
    first = site.next_turn()
    site.db.all(
        "INSERT INTO prompts VALUES (%s, %s, 'approval', 2, %s, %s)",
        [card.id, first.thread, first.id, json.dumps({"card": card.model_dump()})],
    )
    first.show(card).end("needs_input", plan="ours")
    second = site.next_turn()
    assert (second.request["approval"], second.request["decision"]) == (card.id, "approve")
    second.show(card.model_copy(update={"state": "approved"})).end(plan="ours", waiting=True)
    site.gateway.stop()
    Turn(site.platform, first.thread).show(ProblemCard(id="p", agent="kg", code="x", message="Other")).end("failed")
    Turn(site.platform, first.thread).say("Another plan's").end(plan="theirs")
    Turn(site.platform, first.thread).say("The result").end(plan="ours")
    site.start()
    body, code = report(process)
    assert (body["status"], body["text"], code) == ("answered", "Approved: Run it\n\nThe result", 0)


def test_data_is_neither_escape_codes_nor_markup(site):
    process = site.cli("ask", "genes?")
    turn = site.next_turn().say("a \x1b[2J b")
    turn.give(Table(["[red]name"], [["[/bold]\x1b]0;t\x07"], *[["x"]] * 99], title="[blink]T\x9b"))
    turn.end()
    shown = process.communicate(timeout=60)[0]
    assert not {"\x1b", "\x07", "\x9b"} & set(shown)
    assert all(words in shown for words in ["[red]name", "[/bold]", "[blink]T", "20 shown of 100 rows"])


def test_streamed_text_is_shown_once_whatever_order_it_comes_in():
    def delta(index, text):
        return Delta(thread="t", turn="u", index=index, event=events.agent_text("m", "kg", text))

    def logged(text, covered):
        return Logged(thread="t", seq=1, turn="u", event=events.agent_text("m", "kg", text, covered))

    screen = Screen(Console(file=io.StringIO()))
    for update in [delta(1, "b"), delta(0, "a"), logged("abc", 3), delta(2, "c"), delta(3, "d"), logged("de", 5)]:
        screen.show(update)
    assert screen.console.file.getvalue() == "abcde"


def test_chat_shows_choices_and_later_results_and_ctrl_c_cancels_the_turn(site):
    process = site.cli("chat")
    print("genes?", file=process.stdin, flush=True)
    turn = site.next_turn()
    turn.show(QuestionCard(id="q", agent="kg", text="Which?", options=[Option(label="A"), Option(label="B")]))
    turn.end("needs_input")
    read_until(process, "2. B")
    Turn(site.platform, turn.thread).say("A late result").end()
    read_until(process, "A late result")
    print("2", file=process.stdin, flush=True)
    second = site.next_turn().say("Working")
    assert (second.thread, second.request["text"]) == (turn.thread, "2")
    read_until(process, "Working")
    process.send_signal(signal.SIGINT)
    while not site.db.one("SELECT cancelled FROM turns WHERE id = %s", [second.id])["cancelled"]:
        assert process.poll() is None
        time.sleep(0.05)
    second.end("cancelled")
    read_until(process, "The turn was cancelled")
    assert (turn.thread in process.communicate(timeout=60)[1], process.returncode) == (True, 0)
    assert "A late result" in site.cli("chat", "--thread", turn.thread).communicate(timeout=60)[0]


def test_ask_shows_a_form_and_chat_fills_it_in_and_again_after_a_refusal(site):
    plates.serve(site)
    asked, _ = report(site.cli("ask", "anything in the wells?", "--json"))
    assert "Stained with (stains): any of DAPI, GFP, Hoechst. Now: DAPI." in asked["text"]
    assert asked["options"][0]["values"]["wells"] == 12
    first = ["1", "treat", "TREATED", "many", "97", "", "g399", "Expression of G399, expression of g7", "-"]
    again = ["1", "", "48", "", ""]
    said = site.cli("chat", "--thread", asked["thread"]).communicate("\n".join([*first, *again, ""]), timeout=60)[0]
    for words in (
        "These have it: treated, untreated.",
        "Wells to read must be a number.",
        "What to measure is needed.",
        "These have it: Expression of G399.",
        f"{plates.REFUSAL}\nThe form is still open.",
    ):
        assert words in said
    [page] = site.db.all("SELECT rows FROM artifact_pages")
    assert page["rows"] == [["treated", f"Expression of G{number}", 48, ""] for number in (399, 7)]
