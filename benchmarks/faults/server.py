"""The real `benchside up`, with its own Postgres, graph server and workers, in a folder that outlives each start."""

import asyncio
import json
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import psutil
import psycopg
from psycopg.rows import dict_row
from tenacity import retry, retry_if_exception_type, wait_fixed

from benchmarks.rig.server import cache, environment, for_downloads, install
from benchside_infra.local.children import Children, Identity
from benchside_infra.local.home import Home, Running

GENES = 40
_Found = TypeVar("_Found")
_COMMAND = (sys.executable, "-m", "benchside_infra")
_LIMITS = ("REQUESTS_PER_MINUTE", "OPEN_TURNS", "OPEN_RUNS", "TOKENS_PER_DAY")


async def until(look: Callable[[], _Found | None]) -> _Found:
    while not (found := look()):
        await asyncio.sleep(0.05)
    return found


def _workflows(ledger: Path) -> dict[str, Any]:
    def step(name: str, tool: str, *needs: str, agent: str = "store", **more: str) -> dict[str, Any]:
        arguments = {"number": "${number}", **more}
        return {"name": name, "agent": agent, "tool": tool, "arguments": arguments, "needs": needs}

    runs = {
        "job": step("run", "assay"),
        "outside": step("run", "order"),
        "snakemake": step("run", "run_stamp", agent="pipeline", ledger=str(ledger)),
    }
    plans = {name: [step("beside", "shelf"), run, step("after", "drawer", "run")] for name, run in runs.items()}
    plans["survey"] = [step("first", "shelf"), step("then", "drawer", "first")]
    number = {"number": {"description": "The case"}}
    return {
        f"{name}-case": {"description": name, "parameters": number, "steps": steps} for name, steps in plans.items()
    }


class Server:
    def __init__(self, folder: Path, workers: int, model_url: str, settings: dict[str, Any]) -> None:
        """`settings` are the agent's."""
        self.workers, self.home, self._folder = workers, Home(folder / "home", cache()), folder
        self.running: Running | None = None
        """None while there is no gateway, so that nothing is sent to a port that has been given up."""
        self.process: subprocess.Popen[bytes] | None = None
        config = {"model_timeout": 5, "agents": {"store": {"settings": settings}}}
        (folder / "config.yaml").write_text(json.dumps(config | {"workflows": _workflows(settings["ledger"])}))
        install({"store": "benchmarks.faults.agent:agent"}, folder)
        shutil.copytree(Path(__file__).with_name("pipeline"), folder / "pipelines/stamp")
        self._env = environment(folder, model_url, folder) | {
            **for_downloads(),
            **{f"BENCHSIDE_USER_{limit}": str(10**9) for limit in _LIMITS},
            "BENCHSIDE_HOME": str(self.home.path),
            "BENCHSIDE_CACHE": str(self.home.cache),
            "BENCHSIDE_CONFIG": str(folder / "config.yaml"),
            "BENCHSIDE_PIPELINES": str(folder / "pipelines"),
            "BENCHSIDE_MODEL": "scripted",
        }

    async def start(self) -> None:
        command = [*_COMMAND, "up", "--port", "0", "--no-demo", "--grace", "1", "--workers", str(self.workers)]
        with (self._folder / "output").open("ab") as output:
            process = self.process = subprocess.Popen(command, env=self._env, stdout=output, stderr=output)
        await until(lambda: self.home.server() or process.poll() is not None)
        if process.poll() is not None:
            raise RuntimeError(f"The server did not start:\n{(self._folder / 'output').read_text()[-3000:]}")
        self.running = await until(self.home.server)
        self._database = self.home.services().database_url

    async def load_graph(self) -> None:
        nodes, edges = self._folder / "nodes.csv", self._folder / "edges.csv"
        rows = (f"G:{n},Gene,GEN{n}\nD:{n},Disease,{disease(n)}\n" for n in range(GENES))
        nodes.write_text("id,label,name\n" + "".join(rows))
        edges.write_text("source,type,target\n" + "".join(f"G:{n},CAUSES,D:{n}\n" for n in range(GENES)))
        command = [*_COMMAND, "kg", "load", "causes", "--nodes", nodes, "--edges", edges]
        done = await asyncio.to_thread(subprocess.run, command, env=self._env, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"The graph was not loaded: {done.stdout}{done.stderr}")

    def child(self, name: str) -> psutil.Process | None:
        try:
            record = json.loads((self.home.log.parent / f"{name}.pid").read_text())
        except (OSError, ValueError):
            return None
        return Identity(record["pid"], record["born"]).find()

    @retry(retry=retry_if_exception_type(psycopg.OperationalError), wait=wait_fixed(0.2))
    async def sql(self, query: Any, *parameters: object) -> list[dict[str, Any]]:
        """Waits for a database that is away."""
        url = (await until(lambda: self.running and self._database)).get_secret_value()
        async with await psycopg.AsyncConnection.connect(url, row_factory=dict_row) as db:
            return await (await db.execute(query, parameters)).fetchall()

    def stop(self) -> None:
        self.running = None
        if self.process:
            self.process.terminate()
            try:
                self.process.wait(90)
            finally:
                self.process.kill()
                if self.home.log.parent.is_dir():
                    Children(self.home.log.parent).stop_all()


def disease(number: int) -> str:
    trees = ("Ash", "Birch", "Cedar", "Hazel", "Larch")
    places = ("ford", "worth", "combe", "field", "stone", "wick", "bury", "mouth")
    return f"{trees[number % 5]}{places[number // 5]} syndrome"
