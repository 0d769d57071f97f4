"""A real server with the evaluation's graphs and studies, driven as a user would drive it."""

import os
import sqlite3
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from rich.progress import Progress

from benchmarks.evaluation import references
from benchside.client.exchange import Exchange, message
from benchside.client.link import Client
from benchside.platform.protocol.outcome import Outcome
from benchside.platform.settings import Settings
from benchside_infra.demo import hpo, tables
from benchside_infra.local.downloads import fetch_from_package
from benchside_infra.local.home import Home

COMMAND = [sys.executable, "-m", "benchside_infra"]


@dataclass
class Bench:
    data: Path
    folder: Path
    model: Mapping[str, str] = field(default_factory=dict)
    """The variables that name a model. With none, the server gets no model, whatever the environment holds."""
    verbose: bool = False

    @cached_property
    def home(self) -> Home:
        return Home.find(Settings(home=self.folder))

    @property
    def environment(self) -> dict[str, str]:
        kept = {name: value for name, value in os.environ.items() if self.model or not name.startswith("OPENAI_")}
        return {**kept, **self.model, "BENCHSIDE_HOME": str(self.home.path)}

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Start a server, unless one already runs in this home."""
        if self.home.server():
            yield
            return
        command = [*COMMAND, "up", "--port", "0"]
        with subprocess.Popen(
            command, env=self.environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        ) as server:
            try:
                said = []
                for line in server.stdout or ():
                    said.append(line)
                    if "is ready" in line:
                        break
                else:
                    sys.exit(f"The server ended before it was ready.\n{''.join(said)}")
                yield
            finally:
                server.terminate()
                server.communicate()

    def run(self, *arguments: str | Path, given: str = "") -> str:
        done = subprocess.run([*COMMAND, *arguments], env=self.environment, input=given, capture_output=True, text=True)
        if done.returncode:
            sys.exit(f"benchside {arguments[0]} failed: {done.stderr or done.stdout}")
        return done.stdout

    def ask(self, question: str, on: str | None) -> Outcome:
        """One turn in a new thread. Its tables have all their rows."""
        with Client(self.home.server) as client:
            exchange = Exchange(client, None)
            exchange.run(message(question, None, on, False), yes=False, wait=True)
            for card in exchange.outcome.artifacts:
                card.rows = list(client.rows(card))
        return exchange.outcome

    def provide(self, name: str) -> None:
        """Load a graph or study as a user would, with no vocabulary or dictionary. The demo data are there already."""
        if self.ask("What can you do?", name).endings[-1].status == "answered":
            return
        if name == "hetionet":
            files = [
                ("nodes", "nodes.tsv.gz"),
                ("edges", "edges.sif.gz"),
                ("edges", "edge-properties.tsv.gz"),
                ("types", "metaedges.tsv"),
                ("synonyms", "synonyms.tsv.gz"),
            ]
            self.run("kg", "load", name, *(f"--{option}={self.data / name / file}" for option, file in files))
        elif name == "nsclc":
            self.run("atlas", "import", name, self.data / "atlas" / "nsclc_pd1_msk_2018")
        else:
            archive = tables.PACKAGE, tables.VERSION, tables.ARCHIVE, tables.SHA256
            member = f"lifelines/datasets/{name}.csv"
            [file] = fetch_from_package(*archive, [member], self.home.cache, Progress(disable=True)).values()
            self.run("atlas", "import", name, file)

    def reference(self, graph: str) -> sqlite3.Connection:
        return self._hetionet if graph == "hetionet" else self._hpo

    @cached_property
    def _hetionet(self) -> sqlite3.Connection:
        return references.hetionet(self.data / "hetionet")

    @cached_property
    def _hpo(self) -> sqlite3.Connection:
        return references.hpo(hpo.fetch(self.home.cache, Progress(disable=True)))
