"""A Postgres, and the real `benchside up` on it with the work's specialists as its only agents."""

import asyncio
import json
import os
import platform
import re
import sys
import tempfile
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.rig import work
from benchside.platform.settings import Settings
from benchside_agents.supervisor.config import Config
from benchside_agents.supervisor.roster import ENTRY_POINT_GROUP, installed
from benchside_infra.local.children import Children
from benchside_infra.local.home import Home, Running
from benchside_infra.local.postgres import Postgres

ROOT = Path(__file__).parents[2]
_FOR_DOWNLOADS = re.compile(r"^HF_|^SSL_CERT_|_PROXY$", re.IGNORECASE)
SPECIALISTS = {each.name: f"benchmarks.rig.specialists:{each.name}" for each in work.SPECIALISTS}


def machine() -> str:
    return f"{platform.platform()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}"


def cache() -> Path:
    return Home.find(Settings()).cache


def environment(folder: Path, model_url: str, *paths: Path) -> dict[str, str]:
    """Nothing is inherited that could name a real model or turn tracing on."""
    return {
        "PATH": os.defpath,
        "HOME": str(folder),
        "PYTHONPATH": os.pathsep.join(map(str, [*paths, ROOT])),
        "OPENAI_BASE_URL": model_url,
        "OPENAI_API_KEY": "scripted",
        "LANGSMITH_TRACING": "false",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
    }


def for_downloads() -> dict[str, str]:
    """The embedding model may have to be fetched."""
    return {key: value for key, value in os.environ.items() if _FOR_DOWNLOADS.search(key)}


@contextmanager
def own_postgres() -> Iterator[Postgres]:
    with tempfile.TemporaryDirectory() as folder:
        children = Children(Path(folder, "logs"))
        try:
            postgres = Postgres(Path(folder, "postgres"), cache(), children)
            postgres.start()
            yield postgres
        finally:
            children.close()


@dataclass(frozen=True)
class Server:
    running: Running
    process: psutil.Process
    database_url: str


@asynccontextmanager
async def up(
    database_url: str, model_url: str, agents: Mapping[str, str] | None = SPECIALISTS, options: Sequence[str] = ()
) -> AsyncIterator[Server]:
    """`agents` gives the entry point of each. With None, it has its own agents and the demo data."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        home = Home(folder / "home", cache())
        env = environment(folder, model_url, folder) | {
            **for_downloads(),
            "BENCHSIDE_HOME": str(home.path),
            "BENCHSIDE_CACHE": str(home.cache),
            "BENCHSIDE_DATABASE_URL": database_url,
            "BENCHSIDE_MODEL": "scripted",
        }
        command = [sys.executable, "-m", "benchside_infra", "up", "--port", "0", *options]
        if agents is not None:
            env["BENCHSIDE_CONFIG"] = str(_offer_only(agents, folder))
            command.append("--no-demo")
        with (folder / "output").open("wb") as output:
            child = await asyncio.create_subprocess_exec(*command, env=env, stdout=output, stderr=output)
        try:
            while (running := home.server()) is None:
                if child.returncode is not None:
                    raise RuntimeError(f"The server did not start:\n{(folder / 'output').read_text()}")
                await asyncio.sleep(0.1)
            yield Server(running, psutil.Process(child.pid), database_url)
        except Exception as error:
            error.add_note(f"The server's log ends:\n{home.log.read_text()[-3000:] if home.log.exists() else ''}")
            raise
        finally:
            if child.returncode is None:
                child.terminate()
            await child.wait()


def install(agents: Mapping[str, str], folder: Path) -> None:
    package = folder / "work-0.dist-info"
    package.mkdir()
    (package / "METADATA").write_text("Metadata-Version: 2.1\nName: work\nVersion: 0\n")
    points = "".join(f"{name} = {point}\n" for name, point in agents.items())
    (package / "entry_points.txt").write_text(f"[{ENTRY_POINT_GROUP}]\n{points}")


def _offer_only(agents: Mapping[str, str], folder: Path) -> Path:
    install(agents, folder)
    config = folder / "config.yaml"
    config.write_text(json.dumps({"agents": {agent.name: {"enabled": False} for agent in installed(Config())}}))
    return config
