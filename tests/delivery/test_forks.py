"""A fork holds its thread as it was when a turn ended, and shares no fate with it."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from tests.supervisor.lab import drugs, screens

from benchside import File, Table, files
from benchside.data.files import exports
from benchside.errors import BadRequest, Busy, NotFound, TooLarge
from benchside.platform import ids
from benchside.platform.protocol import frames
from benchside.platform.store import artifacts, forks, references, threads
from benchside.sdk import history
from benchside_agents.results.agent import agent as results

LIVER, THOSE = "which genes were hits in the liver screen?", "which drugs target those genes?"


def forked(chat, turn=None, request="f"):
    return forks.fork(chat.platform, chat.user, threads.get(chat.db, chat.user, chat.thread), turn, request).id


def move_to_fork(chat, turn=None):
    """Gives the thread that was left."""
    original, chat.thread = chat.thread, forked(chat, turn)
    chat.check_whole()
    return original


def said(chat, text, **more):
    chat.reply(turn := chat.send(text, **more))
    return turn


def turns(chat):
    return [row["id"] for row in chat.db.all("SELECT id FROM turns WHERE thread = %s ORDER BY seq", [chat.thread])]


def test_a_fork_has_the_state_labels_and_names_of_its_turn(bench):
    chat = bench(screens, drugs, results, workflows={})
    chat.say("which genes were hits in the kidney screen?")
    chat.say("save a1 as kidney_hits")
    turn = said(chat, LIVER)
    chat.say("save a2 as liver_hits")
    chat.say("how large is the library?")
    threads.delete(chat.platform, chat.user, move_to_fork(chat, turn))
    assert list(references.saved(chat.db, chat.thread, 10)) == ["kidney_hits"]
    assert chat.count("checkpoints") == 3
    [table] = chat.say(THOSE).artifacts
    assert (table.label, table.rows[0][0]) == ("a3", "albumab")
    edit = chat._request(frames.Message, text=THOSE, in_place_of=turns(chat)[1])
    assert chat.reply(edit).rows[0]["drug"] == "umodine"
    chat.check_whole()


@pytest.mark.parametrize("deleted", ["original", "fork"])
def test_deleting_one_leaves_the_other_its_rows_workings_and_files(chat, lab, tmp_path, deleted):
    (notes := tmp_path / "notes.txt").write_text("notes")
    rows = [[n] for n in range(2500)]
    lab.hooks["mice"] = lambda ctx: Table(["n"], rows, workings={"kind": "counted"})
    chat.say("run one", files=[notes])
    chat.say("run picture")
    both = {"original": move_to_fork(chat), "fork": chat.thread}
    threads.delete(chat.platform, chat.user, both.pop(deleted))
    [chat.thread] = both.values()
    cards = references.by_ids(chat.db, [row["id"] for row in chat.db.all("SELECT id FROM artifacts")])
    assert [card.id for card in cards[1:]] == [card.id for card in chat.transcript().artifacts]
    stored = chat.platform.files
    contents = [stored.contents[artifacts.owned(chat.db, chat.user, card.id)[1]] for card in cards[::2]]
    assert contents == [b"notes", b"picture"]
    assert list(artifacts.rows(chat.db, cards[1].id)) == rows
    assert artifacts.workings(stored, chat.thread, cards[1].id) == {"kind": "counted"}
    threads.delete(chat.platform, chat.user, chat.thread)
    assert stored.contents == {}


@pytest.mark.parametrize("flow", ["write", "guarded"])
@pytest.mark.parametrize("approved_since", [False, True])
def test_a_waiting_plan_is_ended_in_the_fork_and_runs_once(chat, lab, flow, approved_since):
    turn = said(chat, f"run {flow}")
    if approved_since:
        chat.say("yes")
    original = move_to_fork(chat, turn)
    assert [card.state for card in chat.transcript().cards("approval")] == ["ended"]
    assert "already ended" in chat.say("yes").text and "already ended" in chat.decide("approve").text
    past = history.exchanges(chat.db, chat.thread, "", "")
    assert "had not ended" in past[-1].problem and not any("Stored" in each.text for each in past)
    assert lab.calls["tubes"] == approved_since
    move_to_fork(chat, turns(chat)[0])
    assert "already ended" in chat.decide("approve").text
    chat.thread = original
    chat.decide("approve")
    assert lab.calls["tubes"] == 1


def test_a_run_goes_on_in_its_own_thread_alone(chat, lab):
    job = chat.start("study")
    original = move_to_fork(chat)
    assert chat.run_card().state == "CANCELED" and "original thread" in chat.run_card().message
    assert [step.state for step in chat.transcript().cards("plan")[0].steps] == ["done", "cancelled", "cancelled"]
    with pytest.raises(BadRequest, match="no such run"):
        chat.cancel(job)
    before, fork, chat.thread = chat.events(), chat.thread, original
    chat.finish(job)
    assert chat.reply(ids.derive(job, "ended")).rows == [{"n": 7}]
    chat.thread = fork
    assert (chat.events(), lab.calls["reads"], lab.calls["collect"]) == (before, 1, 1)


def test_a_runs_file_says_that_it_went_with_the_original(chat, lab):
    job = chat.start()
    chat.platform.files.put(key := f"jobs/{job}/plot.png", b"plot")
    lab.hooks["collect"] = lambda ctx: files.download(key, "plot.png", "image/png")
    chat.finish(job)
    chat.reply(ids.derive(job, "ended"))
    original = move_to_fork(chat)
    [card] = chat.transcript().artifacts
    assert exports.artifact_url(chat.platform, chat.user, card.id) == f"memory:{key}"
    threads.delete(chat.platform, chat.user, original)
    with pytest.raises(NotFound, match="deleted with the thread that started the run"):
        exports.artifact_url(chat.platform, chat.user, card.id)


def test_an_open_turn_is_refused_and_a_message_that_was_queued_is_left_out(chat, lab, tmp_path):
    (notes := tmp_path / "notes.txt").write_text("notes")
    gate = lab.gate("mice")
    turn = chat.send("run one")
    gate.reached()
    queued = chat.send("run other", files=[notes])
    with pytest.raises(BadRequest, match="has not ended"):
        forked(chat, turn)
    gate.open()
    chat.reply(queued)
    move_to_fork(chat, turn)
    assert chat.titles() == ["mice"] and len(turns(chat)) == 1
    assert [card.label for card in chat.say("run other").artifacts] == ["a3"]
    chat.check_whole()


def test_the_same_request_makes_one_fork(chat):
    turn = said(chat, "run picture")
    with ThreadPoolExecutor(4) as pool:
        [fork] = set(pool.map(lambda _: forked(chat, turn), range(4)))
    assert forked(chat, turn) == fork != forked(chat, turn, "another")
    assert (chat.count("threads"), len(chat.platform.files.contents)) == (3, 3)


def test_a_fork_past_a_limit_is_refused_and_an_earlier_one_is_not(chat, lab, monkeypatch):
    lab.hooks["cells"] = lambda ctx: File("large.bin", bytes(1_500_000), "application/octet-stream")
    first = said(chat, "run one")
    chat.say("run picture")
    chat.platform.settings.__dict__["user_upload_gb_per_day"] = 0.002
    forked(chat)
    with pytest.raises(Busy, match="uploads and forks a day"):
        forked(chat, request="again")
    monkeypatch.setattr(forks, "MOST_RESULT_MB", 1)
    with pytest.raises(TooLarge, match="2 MB of tables and files, and a fork may have 1"):
        forked(chat, request="again")
    forked(chat, first)
    assert chat.count("threads") == 3
