import pytest
from rich.progress import Progress

from benchside.data.tables.declared import load
from benchside.data.tables.layout import AtlasLayout
from benchside.platform.store.sources import DataSource
from benchside.testing import Chat
from benchside_agents.atlas.agent import agent
from benchside_infra.demo import tables


def text(*names):
    return [{"name": name, "type": "text"} for name in names]


PANELS = {"panels": "samples", "panel_owner": "id", "panel": "panel", "members": "panels", "member_panel": "panel"}
LAYOUT = {
    "tables": [
        {
            "name": "patients",
            "row": "patient",
            "key": "id",
            "columns": [
                *text("id", "arm", "site"),
                {"name": "months", "type": "number", "units": ["months"], "censored_by": "outcome"},
                {"name": "outcome", "type": "text", "event_values": ["Progressed", "Died"]},
                {"name": "dose", "type": "integer"},
            ],
        },
        {
            "name": "samples",
            "row": "sample",
            "key": "id",
            "columns": [*text("id", "patient", "panel"), {"name": "purity", "type": "number"}],
        },
        {
            "name": "mutations",
            "row": "mutation",
            "columns": text("sample", "gene"),
            "coverage": {"column": "gene", "member": "gene", **PANELS},
        },
        {"name": "panels", "auxiliary": True, "columns": text("panel", "gene")},
    ],
    "joins": [
        {"table": "samples", "column": "patient", "parent": "patients"},
        {"table": "mutations", "column": "sample", "parent": "samples"},
    ],
}
OUTCOMES = ["Progressed", "Free", "Died", "DIED", "Free"]
# Thirty patients with two samples each. One has no time and two a negative one; the last six were not tested for STK11.
TRIAL = {
    "patients": [
        [f"p{n}", ["*a*", "b"][n % 2], f"site {n}", {0: None, 1: -1, 2: -2}.get(n, n), OUTCOMES[n % 5], 5]
        for n in range(30)
    ],
    "samples": [[f"s{n}", f"p{n // 2}", "wide" if n < 48 else "narrow", n * 7 % 60] for n in range(60)],
    "mutations": [[f"s{n}", "STK11"] for n in range(48) if n // 2 % 3 == 0],
    "panels": [["wide", "STK11"], ["wide", "KRAS"], ["narrow", "KRAS"]],
}


@pytest.fixture(scope="session")
def study_chat(postgres, cache, embedder):
    with Chat(agent, database_url=postgres.new_database(), embedder=embedder) as chat:
        tables.install(chat.platform, cache, Progress(disable=True))
        source = DataSource(kind="atlas", name="trial", version="1", title="A made-up trial")
        load(chat.platform.db, source, AtlasLayout.model_validate(LAYOUT), TRIAL)
        chat.say("List the atlases")  # Opens the thread that the tools work in.
        yield chat
