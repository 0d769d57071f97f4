"""What the local reader makes of each evaluation question and each example.

The threads show their plans before they run them, so no call is made. A call that needs approval is only previewed.
"""

import hashlib
import inspect
import io
import json
import os
import re
import uuid
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache as remembered
from pathlib import Path

import pytest
from filelock import FileLock
from rich.progress import Progress
from tests.fixtures.datasets import publish_simulated
from tests.literature import invented

from benchside.data.graphs.catalogue import publish
from benchside.data.graphs.layout import GraphLayout
from benchside.data.graphs.tabular.files import GraphFiles
from benchside.data.graphs.tabular.report import Report
from benchside.data.tables.importing.run import import_files
from benchside.platform.store.sources import DataSource
from benchside.testing import Chat
from benchside_agents.code.agent import agent as code
from benchside_agents.literature.agent import agent as literature
from benchside_agents.writer.agent import agent as writer
from benchside_infra.demo import hpo, tables

DATA = Path(os.environ.get("BENCHSIDE_TEST_DATA", "/nowhere"))
LARGE = {"hetionet": DATA / "hetionet", "nsclc": DATA / "atlas" / "nsclc_pd1_msk_2018"}
GRBENCH = DATA / "eval" / "grbench" / "questions.jsonl"
SETS = Path(__file__).parents[2] / "benchmarks" / "evaluation" / "sets"


def examples(agent, every=1):
    return [text for tool in agent.tools.values() for text in list(tool.examples)[::every]]


EXAMPLES = {
    "wordings": Path(__file__).with_name("wordings.txt").read_text(encoding="utf-8").splitlines(),
    "code": examples(code),
    "literature": examples(literature, every=8),
    "writer": examples(writer, every=2),
}


def lines(file):
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def needs(*paths):
    return pytest.mark.skipif(not all(map(Path.exists, paths)), reason="BENCHSIDE_TEST_DATA lacks its data")


@contextmanager
def hetionet():
    folder = LARGE["hetionet"]
    edges = [folder / "edges.sif.gz", folder / "edge-properties.tsv.gz"]
    files = GraphFiles([folder / "nodes.tsv.gz"], edges, folder / "metaedges.tsv", [folder / "synonyms.tsv.gz"])
    with files.read(Report(io.StringIO(), lambda count: None)) as graph:
        yield graph


def outline(name, read, inputs, cache):
    """A graph's layout and names, which are all that the reader sees. They are kept until what makes them changes."""
    makers = [Path(inspect.getfile(each)).parent for each in (GraphLayout, hpo)]
    code = [file for folder in makers for file in sorted(folder.rglob("*")) if file.suffix in (".py", ".yaml")]
    key = hashlib.sha256(b"".join(file.read_bytes() for file in [Path(__file__), *code, *inputs])).hexdigest()[:12]
    kept = cache / "tests" / f"{name}-outline-{key}.json"
    kept.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(kept.with_name(f"{name}-outline.lock")):
        if not kept.exists():
            with read() as graph:
                names = [(node.id, node.label, node.name) for node in graph.nodes]
                whole = [graph.describe(name).model_dump(mode="json"), names, list(graph.synonyms)]
            kept.with_suffix(".draft").write_text(json.dumps(whole))
            kept.with_suffix(".draft").rename(kept)
        layout, names, synonyms = json.loads(kept.read_text())
    return GraphLayout.model_validate(layout), names, synonyms


@pytest.fixture(scope="module")
def chat_on(slow, postgres, graph, hpo_files, cache, embedder):
    """Each source has a database of its own, loaded as the evaluation loads it, so no set depends on another."""

    @remembered
    def start(name):
        url = postgres.new_database()
        settings = graph.settings.model_copy(update={"database_url": url})
        chat = chats.enter_context(Chat(database_url=url, settings=settings, embedder=embedder))
        db, quiet = chat.platform.db, Progress(disable=True)
        if name == "hetionet":
            source = DataSource(kind="graph", name=name, version="1", title=name)
            publish(db, source, *outline(name, hetionet, sorted(LARGE[name].iterdir()), cache))
        elif name == "hpo":
            publish(db, hpo.source(), *outline(name, lambda: nullcontext(hpo.read(hpo_files)), [], cache))
        elif name == "gbsg2":
            tables.install(chat.platform, cache, quiet)
        elif name == "livers":
            publish_simulated(chat.platform)
            invented.load(chat)
        else:
            files = [LARGE[name]] if name in LARGE else tables.fetch(cache, quiet, [f"datasets/{name}.csv"]).values()
            import_files(db, chat.user, name, list(files))
        return chat

    with ExitStack() as chats:
        yield start


def call_of(step, word):
    made = step["call"]
    order = "".join(f" {key} {', '.join(step[key])}" for key in ("needs", "after") if step.get(key))
    arguments = re.sub(
        r'"(?:[^"\\]|\\.)*"', lambda text: word(text[0]), json.dumps(made["arguments"], ensure_ascii=False)
    )
    return f"{step['agent']}.{made['tool']} {arguments}{order}"


def reading(chat, text, on=None, *, after=None, word=str):
    """The verdict in a new thread, then the calls or the choices. `word` is given every piece of text."""
    chat.thread, db = str(uuid.uuid4()), chat.platform.db
    db.all("INSERT INTO threads (id, owner, title) VALUES (%s, %s, '')", [chat.thread, chat.user])
    assert not after or chat.say(after).rows
    db.all("UPDATE threads SET show_plans = true WHERE id = %s", [chat.thread])
    turn = chat.send(text, on=on)
    reply = chat.reply(turn)
    steps = db.all("SELECT body FROM steps JOIN turns USING (plan) WHERE turns.id = %s ORDER BY position", [turn])
    found = ["sure"] if steps else []
    for step in (row["body"] for row in steps):
        found += [call_of(step, word), "  " + word(" ".join([step["call"]["says"], *step["call"].get("notes", [])]))]
    for row in db.all("SELECT body FROM prompts WHERE turn = %s AND kind = 'question'", [turn]):
        card, actions = row["body"]["card"], row["body"]["actions"]
        found.append(f"asks: {word(card['text'])}")
        for number, (option, action) in enumerate(zip(card["options"], actions, strict=True), 1):
            found += [f"{number}. {word(option['label'])}", *(f"   {call_of(s, word)}" for s in action["steps"])]
    said = " ".join(item for item in reply.items.values() if isinstance(item, str))
    found = found or [f"{'answers' if reply.status == 'answered' else 'declines'}: {word(said)}"]
    found += [f"problem: {word(card.message)}" for card in reply.cards("problem")]
    return "".join(f"  {line}\n" for line in found)


@pytest.mark.parametrize(
    ("name", "on"),
    [
        pytest.param(file.stem, on, marks=[needs(LARGE[on])] if on in LARGE else [])
        for file in sorted(SETS.glob("*.jsonl"))
        for on in sorted({line["on"] for line in lines(file)})
    ],
)
def test_set(name, on, chat_on, snapshot):
    asked = [(line["id"], line["question"]) for line in lines(SETS / f"{name}.jsonl") if line["on"] == on]
    assert "\n".join(f"{key}: {text}\n{reading(chat_on(on), text, on)}" for key, text in asked) == snapshot


@needs(GRBENCH, LARGE["hetionet"])
def test_grbench(chat_on, snapshot):
    def hide(text):
        """The questions are not ours to copy, and a long text may quote one."""
        return text if len(text.split()) < 6 else f"<{hashlib.sha256(text.encode()).hexdigest()[:8]}>"

    chat = chat_on("hetionet")
    blocks = [f"{line['qid']}\n{reading(chat, line['question'], 'hetionet', word=hide)}" for line in lines(GRBENCH)]
    assert "\n".join(blocks) == snapshot


@pytest.mark.parametrize("name", EXAMPLES)
def test_examples(name, chat_on, snapshot):
    chat, papers = chat_on("livers"), "Find papers on gut bacteria"
    assert "\n".join(f"{text}\n{reading(chat, text, after=papers)}" for text in EXAMPLES[name]) == snapshot
