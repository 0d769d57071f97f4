"""Importing and changing from the chat, with the real launcher."""

from types import SimpleNamespace

import pytest

from benchside.data.tables import versions
from benchside.platform.protocol.cards import ApprovalCard
from benchside.platform.settings import Settings
from benchside.testing import Chat
from benchside_agents.atlas.agent import agent
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher


@pytest.fixture
def chat(bench, embedder):
    launcher = LocalLauncher(bench.folder, bench.folder / "files", SimpleNamespace(publish=lambda e: chat.report(e)))
    launcher.services = Settings(database_url=bench.db.url).of_services()
    parts = {"embedder": embedder, "launcher": launcher, "files": LocalFiles(bench.folder / "files")}
    with Chat(agent, database_url=bench.db.url, user=bench.user, **parts) as chat:
        launcher.start()
        yield chat
        launcher.shutdown()


def asked(reply):
    return [card.parameters for card in reply.cards(ApprovalCard)]


def test_a_dropped_file_is_imported_after_approval_and_an_ambiguity_can_be_settled(chat, bench):
    assert (
        asked(chat.say("", files=[bench.file("trial.csv", "patient_id,seen\nP1,01/02/2024\n")]))[0]["atlas"] == "trial"
    )
    assert versions.visible(bench.db, bench.user) == []
    chat.decide("approve")
    assert "--dates dmy" in chat.wait().text
    chat.say("import it with --dates dmy")
    chat.decide("approve")
    report = chat.wait()
    assert "1 patient" in report.text
    assert [row["values"] for row in report.rows] == ["P1 (1)", "2024-02-01 to 2024-02-01"]


@pytest.mark.parametrize("answer", ["day first", "the dates are dd/mm/yyyy", "--dates dmy"])
def test_an_answer_to_an_imports_error_goes_on_with_that_import(chat, bench, answer):
    chat.say("import this as pilot", files=[bench.file("trial.csv", "patient_id,seen\nP1,01/02/2024\n")])
    chat.decide("approve")
    assert "--dates dmy" in chat.wait().text
    [again] = asked(chat.say(answer))
    assert (again["atlas"], again["options"]["dates"], again["files"][0]["artifact"]) == ("pilot", "dmy", "a1")


def test_words_with_files_say_where_they_go(chat, bench):
    bench.load("patient_id,dose\nP1,5\n", "patients.csv")
    files = [bench.file("trial.csv", "patient_id,dose\nP2,6\n")]
    for text, expected in {
        "Here is my data": {"atlas": "trial_2"},
        "Please import these files as an atlas called Pilot, day first": {"atlas": "Pilot"},
        "import this as a new atlas": {"atlas": "trial_2"},
        "append this to patients in trial": {"atlas": "trial", "table": "patients", "mode": "append"},
        "update trial with these rows": {"atlas": "trial", "mode": "upsert"},
    }.items():
        assert expected.items() <= asked(chat.say(text, files=files))[0].items(), text
    assert chat.say("How many patients are there?", files=files).status == "needs_input"


def test_a_change_waits_for_approval_and_rows_cannot_be_deleted(chat, bench):
    bench.load("patient_id,dose\nP1,5\n", "patients.csv")
    for text in ("Delete the outlier patient", "remove patients", "delete patients with dose over 3 from trial"):
        assert not asked(chat.say(text)), text
    chat.say("Set the unit of dose in trial to mg")
    assert bench.table().column("dose").units == []
    chat.decide("approve")
    chat.say("rename the column dose to amount")
    chat.decide("approve")
    assert bench.table().column("amount").units == ["mg"]
    chat.say("delete the atlas trial")
    bench.load("patient_id,dose\nP1,6\n", "patients.csv")
    assert "has changed" in chat.decide("approve").text
    chat.say("delete the atlas trial")
    chat.decide("approve")
    assert versions.visible(bench.db, bench.user) == []
