"""Every kind of request that a model receives, whole, in a file for each call."""

import json
import re
import threading
import uuid
from pathlib import Path

import pytest
from rich.progress import Progress
from tests.fixtures.datasets import publish_simulated
from tests.fixtures.graph import GARDEN
from tests.literature import invented
from tests.mcp_servers.serving import Freezer

import benchside_agents
from benchside.data.graphs.catalogue import publish
from benchside.data.graphs.layout import GraphLayout
from benchside.testing import Chat, ScriptedModel, call, output, say
from benchside_agents._template.agent import agent as template
from benchside_infra.demo import tables

AGENTS = Path(benchside_agents.__file__).parent
NOT_PROMPTS = {"README.md", "export.md"}

DONE, CANNOT = say("Done."), output({"kind": "cannot", "text": "Nothing else would help."})
ASK = call("ask_user", question="Which do you mean?")
PESTS = "Which pests damage Tomato?"
PATIENTS = "List the patients in gbsg2 with age over 70"
BEDS = '```python\ntable([{"bed": n, "crop": ["kale", "leek"][n % 2]} for n in range(40)], "Beds")\n```'
NOTES = '```python\ntable([{"note": f"Bed {n}." + " Weeded." * 14} for n in range(210)], "Notes")\n```'
QC = "Run QC on livers"
WORKFLOWS = {
    "pests": {
        "description": "The pests of a plant",
        "parameters": {"plant": {"description": "The plant to start from"}},
        "steps": [{"name": "pests", "agent": "kg", "tool": "run_cypher", "arguments": {"cypher": "RETURN 1"}}],
    }
}


def pests_of(plant):
    link = {"relations": ["DAMAGES"], "to": {"label": "Plant", "names": [plant]}}
    return call("find", graph="garden", things={"label": "Pest", "links": [link]})


# What the thread has asked already, the agent's task, and what its model does.
SPECIALISTS = {
    "kg": ([], PESTS, [call("read_schema", names=["Pest"]), pests_of("Tomato"), DONE]),
    "atlas": ([PATIENTS], "How many of the patients in gbsg2 had hormone therapy?", [ASK]),
    "pipeline": ([], "What pipelines can I run?", [call("list_pipelines"), DONE]),
    "literature": ([], "Who cites 10.5555/bile.1?", [ASK]),
    "code": ([PESTS], "Count the rows of a1", [ASK]),
    "results": ([BEDS], "What stands out in a1?", [call("read_rows", artifact="a1", offset=2, limit=3), DONE]),
    "writer": ([PESTS], "Write a report", [ASK]),
    "_template": ([], "Look up R-101 in my_agent", [call("look_up", item="R-101"), DONE]),
}


def plan(*steps):
    fields = ("name", "agent", "task", "needs")
    return output({"kind": "steps", "steps": [dict(zip(fields, step, strict=False)) for step in steps]})


def indented(value):
    return json.dumps(value, indent=2, ensure_ascii=False)


def sections(request):
    """All of a request's body, in its own order, as headings and texts."""
    body, parts = dict(request.body), []
    if "instructions" in body:
        parts.append(("instructions", body.pop("instructions")))
    for item in body.pop("messages", None) or body.pop("input"):
        rest = dict(item)
        texts = [rest.pop(key) for key in ("content", "output") if rest.get(key)]
        heading = rest.pop("role", None) or rest.pop("type")
        parts.append((heading, "\n".join([*([indented(rest)] if rest else []), *texts])))
    parts += [(f"tool {name}", indented(tool)) for name, tool in zip(request.tools, body.pop("tools", []), strict=True)]
    parts += [(key, indented(body.pop(key))) for key in ("response_format", "text") if key in body]
    return [*parts, ("other fields", indented(body))]


class Recorder:
    """A long section is written out once in a test. Later calls name the one that has it."""

    def __init__(self, snapshot):
        self.snapshot, self.first = snapshot, {}

    def check(self, name, *requests):
        for number, request in enumerate(requests, 1):
            own, parts = f"{name}-{number}" if len(requests) > 1 else name, []
            for heading, text in sections(request):
                first = self.first.setdefault(text, own) if len(text) > 200 else own
                parts.append(f"===== {heading}\n{text}\n" if first == own else f"===== {heading}: as in [{first}]\n")
            assert "".join(parts) == self.snapshot(name=own)


@pytest.fixture
def recorded(snapshot):
    return Recorder(snapshot).check


@pytest.fixture(scope="module")
def workspace(postgres, graph, cache, embedder):
    """A database of its own, since what other tests add to a shared one would show in the prompts."""
    url = postgres.new_database()
    with Chat(database_url=url, settings=graph.settings, embedder=embedder) as chat:
        garden = [(node.id, node.label, node.name) for node in GARDEN.nodes], GARDEN.synonyms
        for source, names in ((graph.hpo, ([], [])), (graph.garden, garden)):
            publish(chat.platform.db, source, GraphLayout.model_validate(source.layout), *names)
        tables.install(chat.platform, cache, Progress(disable=True))
        publish_simulated(chat.platform)
        invented.load(chat)
        return url, chat.platform.files


@pytest.fixture
def converse(workspace, graph, embedder):
    """Gives the requests that a message leads to, in a new thread of a new user."""

    def run(message, script, *, after=(), agents=(), api="chat", config=None, **options):
        url, files = workspace
        settings = graph.settings.model_copy(update={"database_url": url, "model_api": api})
        given = {"settings": settings, "embedder": embedder, "files": files, "user": uuid.uuid4().hex}
        with ScriptedModel() as model, Chat(*agents, database_url=url, model=model, config=config, **given) as chat:
            for question in after:
                chat.say(question)
            model.add(*script)
            chat.say(message, use_model=True, **options)
        return model.requests

    return run


def both(recorded, converse, message, script, *, skip=0, **options):
    for name, private in (("open", False), ("private", True)):
        recorded(name, *converse(message, script, config={"private_rows": private}, **options)[skip:])


@pytest.mark.parametrize("name", sorted(file.parent.name for file in AGENTS.glob("*/agent.py")))
def test_specialist(name, recorded, converse):
    assert name in SPECIALISTS, "Give this agent a task in SPECIALISTS."
    after, task, script = SPECIALISTS[name]
    agents = [template] if name == "_template" else []
    script = [plan(("answer", template.name if agents else name, task)), *script]
    both(recorded, converse, task, script, skip=1, after=after, agents=agents)


def test_mcp_server(recorded, converse, tmp_path):
    config = {"agents": {"freezer": {"mcp": Freezer(tmp_path, "stdio").config(read_only=["list_samples"])}}}
    recorded("open", converse("What is frozen?", [plan(("answer", "freezer", "Look")), ASK], config=config)[-1])


def test_refused_calls(recorded, converse):
    script = [plan(("answer", template.name, "Find the agarose")), say("On the shelf."), call("look_up", item=3), ASK]
    recorded("open", converse("Where is the agarose?", script, agents=[template])[-1])


def test_planner(recorded, converse):
    recorded("new-thread", *converse("What eats my crops?", [CANNOT]))
    recorded("picked", *converse("What eats my crops?", [CANNOT], on="garden"))
    recorded("workflows", *converse("What eats my crops?", [CANNOT], config={"workflows": WORKFLOWS}))
    script = [output({"kind": "look_up", "text": "tomato"}), plan(("answer", "nobody", "Look")), CANNOT]
    recorded("corrected", converse("And the first ones?", script, after=[PESTS])[-1])


def test_planner_in_a_long_thread(recorded, converse, tmp_path):
    (file := tmp_path / "plants.csv").write_text("plant,bed\nTomato,1\n")
    after = [PESTS, "Save that as foes", *["Which predators eat Slug?"] * 3, PATIENTS, QC]
    both(recorded, converse, "Does anything here matter for a tomato?", [CANNOT], after=after, files=[file])


def test_replan(recorded, converse):
    steps = plan(("pests", "kg", "Find the pests of Lavender"), ("count", "code", "Count them", ["pests"]))
    script = [steps, call("cannot_do", reason="The graph has no such plant."), CANNOT]
    both(recorded, converse, "How many pests trouble lavender?", script, skip=2)


@pytest.mark.parametrize("rows", ["open", "private"])
def test_synthesis(rows, recorded, converse):
    first_shown = threading.Event()

    def act(request):
        """Two steps run at once. One waits for the other, so that their tables always have the same labels."""
        if len(request.texts) > 1:
            first_shown.set()
            return DONE
        text = re.match(r"Task: Search for (\S+)", request.texts[0])[1]
        assert text == "R-101" or first_shown.wait(120)
        return call("search", text=text)

    steps = [("one", "R-101", []), ("all", "R-10", []), ("next", "agarose", ["one"])]
    script = [plan(*((name, template.name, f"Search for {text}", needs) for name, text, needs in steps)), *[act] * 6]
    *_, fed, _, last = converse(
        "Compare my items", [*script, DONE], agents=[template], config={"private_rows": rows == "private"}
    )
    recorded("fed-step", fed)
    recorded("summary", last)


def test_condensing(recorded, converse):
    read_all = call("read_all", artifact="a1", question="Who stands out?")
    script = [plan(("read", "results", "Read all of a1")), read_all, *[say("Nobody stands out.")] * 2, DONE]
    *_, one, other, last = converse("Read them all", script, after=[NOTES])
    recorded("last-part", min(one, other, key=lambda request: request.bytes))
    recorded("notes", last)


def test_responses_api(recorded, converse):
    _, task, script = SPECIALISTS["_template"]
    recorded(
        "call", *converse(task, [plan(("answer", template.name, task)), *script], agents=[template], api="responses")
    )


def test_every_prompt_file_is_in_a_snapshot():
    folder = Path(__file__).with_name("__snapshots__") / "test_prompts"
    kept = "".join(file.read_text(encoding="utf-8") for file in folder.iterdir())
    prompts = [file for file in AGENTS.rglob("*.md") if file.name not in NOT_PROMPTS]
    assert prompts
    assert [file for file in prompts if file.read_text(encoding="utf-8").strip() not in kept] == []
