"""The agent on the real graph server, and the right answers worked out from HPO's own files."""

import csv
import re
import uuid
from collections import defaultdict
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from tests.kg import schemas

from benchside import Ask, Context, Ref
from benchside.platform.services import Platform
from benchside.platform.store import artifacts
from benchside.platform.store.database import Database
from benchside.reader import blocks
from benchside.reader.clause import Clause, Reference
from benchside.testing import Chat
from benchside_agents.kg.agent import agent
from benchside_infra.local.gateway.files import LocalFiles
from benchside_infra.local.jobs.launcher import LocalLauncher


class Desk:
    """One thread, with the agent's proposer and tools called directly, so that a test can see between them."""

    def __init__(self, db, settings):
        self.db, self.thread = db, str(uuid.uuid4())
        db.all("INSERT INTO threads (id, owner, title) VALUES (%s, 'ada', '')", [self.thread])
        self.ctx = Context(Platform(settings, db, None, None, None, None, None), "ada", "kg", self.thread)
        self.ctx.settings = {"background_after": 600}

    def store(self, table, by="kg"):
        with self.db.transaction() as tx:
            card = artifacts.write_content(tx, None, self.thread, str(uuid.uuid4()), by, table)
            artifacts.register(tx, self.thread, str(uuid.uuid4()), card, table, "")
        return card

    def call(self, name, /, **arguments):
        tool = agent.tools[name]
        result = tool(self.ctx, **tool.check(arguments))
        if isinstance(result, Ask):
            choices = {label: {**arguments, **change} for label, change in result.choices.items()}
            return SimpleNamespace(asked=True, text=result.question, choices=choices)
        card = [self.store(table) for table in result.artifacts][:1]
        rows = list(artifacts.rows(self.db, card[0].id)) if card else []
        return SimpleNamespace(
            asked=False,
            text=result.text,
            reading=" ".join([result.reading, *result.notes]),
            card=card[0] if card else None,
            rows=rows,
            names={row[0] for row in rows},
            ids={row[1] for row in rows if len(row) > 1},
        )

    def complete(self, text, about=None, top=None):
        """The proposals that read every word. Words in [brackets] point at the first entities of `about`."""
        clause = Clause(re.sub(r"[][]", "", text) if about else text)
        if block := blocks.find(text):
            clause = Clause(block.around, block=block)
        if about:
            [span] = clause.find([re.search(r"\[(.*)\]", text)[1]], exact=True)
            kind = about.entities[0].type
            clause.reference = Reference(span, Ref(artifact=about.label, type=kind, top=top), kind, "those", about.id)
        return [proposal for proposal in agent._proposer(self.ctx, clause) if not proposal.unread(clause)]

    def ask(self, text, about=None, top=None):
        [proposal] = self.complete(text, about, top)
        assert not proposal.doubt
        return self.call(proposal.tool, **proposal.arguments)


@pytest.fixture(scope="session")
def read(postgres):
    with schemas.reader(postgres) as reader:
        yield reader


@pytest.fixture(scope="session")
def graph_db(graph):
    db = Database(graph.database_url)
    yield db
    db.close()


@pytest.fixture
def desk(graph, graph_db):
    return Desk(graph_db, graph.settings)


@pytest.fixture
def open_chat(graph, tmp_path):
    with ExitStack() as stack:

        def opened(config=None, agent=agent, settings=graph.settings, **limits):
            bus = SimpleNamespace(publish=lambda event: chat.report(event))
            launcher = LocalLauncher(tmp_path, tmp_path / "files", bus)
            launcher.services = settings.of_services()
            chat = Chat(
                agent,
                database_url=graph.database_url,
                settings=settings,
                config={"agents": {agent.name: {"settings": limits}}, **(config or {})},
                launcher=launcher,
                files=LocalFiles(tmp_path / "files"),
            )
            stack.enter_context(chat)
            launcher.start()
            stack.callback(launcher.shutdown)
            return chat

        yield opened


@pytest.fixture(scope="session")
def truth(hpo_files):
    genes, diseases = defaultdict(set), defaultdict(set)
    with hpo_files["genes_to_phenotype.txt"].open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            genes[row["disease_id"]].add(row["gene_symbol"])
            diseases[row["gene_symbol"]].add(row["disease_id"])
    features, having, names = defaultdict(set), defaultdict(set), {}
    with hpo_files["phenotype.hpoa"].open() as file:
        for row in csv.DictReader((line for line in file if line[0] != "#"), delimiter="\t", quoting=csv.QUOTE_NONE):
            names[row["database_id"]] = row["disease_name"]
            absent = row["qualifier"] == "NOT" or row["frequency"].startswith(("0/", "0%", "HP:0040285"))
            if row["aspect"] == "P" and not absent:
                features[row["database_id"]].add(row["hpo_id"])
                having[row["hpo_id"]].add(row["database_id"])
    children, parents = defaultdict(set), defaultdict(set)
    for stanza in hpo_files["hp.obo"].read_text().split("[Term]\nid: ")[1:]:
        for parent in re.findall(r"^is_a: (\S+)", stanza, re.MULTILINE):
            children[parent].add(stanza[:10])
            parents[stanza[:10]].add(parent)

    def under(term):
        """The diseases with this term or a narrower one."""
        return having[term].union(*map(under, children[term]))

    links = {"genes": genes, "diseases": diseases, "features": features, "children": children, "parents": parents}
    return SimpleNamespace(**links, having=having, under=under, names=names)
