"""Every agent keeps the contract among all the others, and the contract catches one that does not."""

import importlib
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import psycopg
import pytest
from click.testing import CliRunner
from psycopg.conninfo import conninfo_to_dict
from rich.progress import Progress
from tests.literature import invented
from tests.sdk.service import Service, reply

import benchside_agents
from benchside import Agent, Ask, Offer, Preview, Problem
from benchside.testing import Chat, ScriptedModel, check_contract
from benchside.testing.adapters import MemoryFiles
from benchside_infra.cli import main
from benchside_infra.demo import airway, tables

BUILT_IN = [path.parent.name for path in sorted(Path(benchside_agents.__file__).parent.glob("[!_]*/agent.py"))]
# Names that begin alike, or that the built-in agents have a use for.
MADE = ["widgets", "widgets_old", "genes", "lung"]
# For an agent that only follows up: a question to ask first, and then its own.
FOLLOW_UPS = {
    "results": ("Which genes are linked to Marfan syndrome?", "show those again", "save that as marfan"),
    "writer": ("Which genes are linked to Marfan syndrome?",),
    "code": (
        "```python\n[{'year': 2020 + n // 2, 'group': f'g{n}', 'score': n, 'length': n / 3} for n in range(4)]\n```",
    ),
}


@pytest.fixture(scope="module")
def agents(tmp_path_factory):
    found = {name: importlib.import_module(f"benchside_agents.{name}.agent").agent for name in BUILT_IN}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("agents"))
        for name in (name for name in MADE if name not in found):
            assert CliRunner().invoke(main, ["new-agent", name]).exit_code == 0
            patch.syspath_prepend(Path(name).resolve())
            found[name] = importlib.import_module(f"benchside_agent_{name}.agent").agent
    return found


@pytest.fixture(scope="module")
def demo(agents, graph, cache, embedder):
    """Opens a chat with all the demo data. It has a copy of the graph's database, which other tests share."""
    shared = conninfo_to_dict(graph.database_url)["dbname"]
    with psycopg.connect(graph.postgres.url("postgres")) as admin:
        admin.execute("SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = %s", [shared])
    url, files = graph.postgres.create_database("contract", template=shared), MemoryFiles()

    def open_chat(**options):
        services = {"database_url": url, "settings": graph.settings, "embedder": embedder, "files": files}
        return Chat(*agents.values(), **services, **options)

    with open_chat() as chat:
        for data in (tables, airway):
            data.install(chat.platform, cache, Progress(disable=True))
    return open_chat


def searching(url):
    return {"agents": {"literature": {"settings": {"europe_pmc": url, "searxng": url}}}}


@pytest.mark.parametrize("name", dict.fromkeys([*BUILT_IN, *MADE]))
def test_each_agent_keeps_the_contract_among_all_the_others(demo, agents, name):
    first, *questions = FOLLOW_UPS.get(name, [None])
    with closing(Service(reply({"hitCount": 0, "results": []}))) as live, demo(config=searching(live.url)) as chat:
        if name == "literature":
            invented.load(chat)
        if first:
            chat.say(first)
        check_contract(chat, agents[name], *questions)


@pytest.mark.parametrize(
    ("question", "agent"),
    [
        ("Which genes are linked to Marfan syndrome?", "kg"),
        ("How many women are in lung?", "atlas"),
        ("Search genes for agarose", "genes"),
        ("Look up R-102 in widgets_old", "widgets_old"),
    ],
)
def test_new_agents_do_not_make_a_plain_question_need_the_model(demo, question, agent):
    with ScriptedModel() as model, demo(model=model) as chat:
        assert chat.say(question).agents == [agent]


def test_a_question_that_names_no_agent_is_not_given_to_one_by_chance(demo):
    with demo() as chat:
        reply = chat.say("Look up R-101")
    assert (reply.status, reply.artifacts) == ("needs_input", [])


def test_two_new_agents_share_one_message(demo):
    with demo() as chat:
        reply = chat.say("Search widgets for buffer, then look up R-105 in widgets_old")
    assert sorted((card.agent, card.total) for card in reply.artifacts) == [("widgets", 2), ("widgets_old", 1)]


def faults(start_chat, agent):
    with pytest.raises(AssertionError) as raised:
        check_contract(start_chat(agent), agent)
    return str(raised.value)


def test_the_contract_names_every_fault_of_declaration(start_chat):
    agent = Agent("lims", "Stuff", prompt=Path("missing.md"))

    @agent.tool()
    def ask_user(ctx, anything: Any):
        """Ask."""

    @agent.tool(examples=["run it"])
    def run(ctx, function: Callable[[], int]):
        """Run."""

    @agent.tool(examples=["wipe it"])
    def wipe(ctx):
        """Wipe."""

    @agent.tool(effect="write", examples=["move it"])
    def move(ctx, box: int):
        """Move."""

    wipe.preview(lambda ctx: Preview("Wipe"))
    move.preview(lambda ctx: Preview("Move"))

    @agent.health
    def health(ctx):
        raise Problem("The LIMS is down.")

    found = faults(start_chat, agent)
    for fault in [
        "description, which a model routes by",
        "prompt is missing",
        "ask_user needs a name",
        "no type for anything",
        "ask_user has no examples",
        "run has a parameter that JSON cannot express",
        "wipe has a preview, but its effect is read",
        "move has a preview that does not take the same",
        "The LIMS is down.",
    ]:
        assert fault in found


def test_the_contract_names_every_example_that_does_not_work(start_chat):
    agent, ran = Agent("lims", "Looks after the boxes", prompt="Look after the boxes."), []

    @agent.tool(examples=["weigh the crate"])
    def weigh(ctx):
        """Weigh."""
        raise Problem("The scale is broken.")

    @agent.tool(examples=["paint the fence"])
    def paint(ctx):
        """Paint."""
        return Ask("Which colour?")

    @agent.tool(effect="compute", examples=["launch the rocket"])
    def launch(ctx):
        """Launch."""
        ran.append(True)

    @launch.preview
    def eager(ctx):
        ctx.job("Too early")
        return Preview("Launch")

    agent.offers(lambda ctx: [Offer("Weather", "The forecast", ["will it rain tomorrow?"])])
    found = faults(start_chat, agent)
    assert "“weigh the crate” was not answered" in found
    assert "“paint the fence” was not answered" in found
    assert "“launch the rocket” started a job or gave a result without approval" in found
    assert "“will it rain tomorrow?” was not read by the local reader" in found
    assert not ran
