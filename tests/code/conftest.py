import pytest

from benchside import Agent, Context, EntityColumn, Source, Table
from benchside_agents.code.agent import agent

shelf = Agent("shelf", "Holds a few tables", prompt="Fetch a table.")
GENES = [
    ["g1", "DUSP1", 100.0, 2.5, "up"],
    ["g2", "KLF15", 20.5, 4.0, "up"],
    ["g3", "VCAM1", 300.0, -3.5, "down"],
    ["g4", "ZBTB16", 0.3, None, None],
]


@shelf.tool(examples=["Fetch the genes"], yields=["Gene"])
def genes(ctx: Context) -> Table:
    """Fetch the genes."""
    return Table(
        ["id", "gene", "baseMean", "log2FoldChange", "call.dir"],
        GENES,
        source=Source(name="airway", version="2", credit="Its authors", licence="CC0"),
        entities=[EntityColumn(type="Gene", id_column="id", name_column="gene", namespace="shelf")],
        ranking="by p-value",
    )


@shelf.tool(examples=["Fetch the papers"], yields=["Paper"])
def papers(ctx: Context) -> Table:
    """Fetch the papers."""
    return Table(
        ["id", "year"],
        [["p1", 2019], ["p2", 2022], ["p3", 2019], ["p4", None]],
        source="library",
        entities=[EntityColumn(type="Paper", id_column="id", namespace="shelf")],
    )


@shelf.tool(examples=["Fetch the patients"])
def patients(ctx: Context) -> Table:
    """Fetch the patients."""
    return Table(["name", "Age"], ([f"Doe-{n}", 20 + n % 60] for n in range(12_000)), source="clinic")


@pytest.fixture
def open_chat(start_chat):
    return lambda **options: start_chat(agent, shelf, **options)


@pytest.fixture
def chat(open_chat):
    return open_chat()


@pytest.fixture
def run():
    return lambda chat, code: chat.say(f"```python\n{code}\n```")
