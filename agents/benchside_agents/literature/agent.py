"""The literature agent and its tools."""

from pathlib import Path

from benchside import Agent
from benchside_agents.literature import curating

HERE = Path(__file__).parent

agent = Agent(
    "literature",
    "Searches scientific papers, and follows their citations, authors and topics",
    prompt=HERE / "prompt.md",
    migrations=HERE / "migrations",
)
curating.register(agent)
