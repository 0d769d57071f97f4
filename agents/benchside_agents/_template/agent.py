"""The agent and its tools. They look things up in `items.csv`: put your own data or service in its place."""

import csv
from pathlib import Path
from typing import Annotated

from pydantic import Field

from benchside import Agent, Answer, Context, EntityColumn, Table, escape

HERE = Path(__file__).parent
# The local reader knows an id in a message by this pattern.
ItemId = Annotated[str, Field(pattern=r"^[A-Z]+-\d+$", description="Such as R-101.")]

agent = Agent(
    "my_agent",
    "Looks up and searches the items of the list named my_agent",
    prompt=HERE / "prompt.md",
)


@agent.tool(
    examples=[
        "Look up R-101 in my_agent",
        "Where is R-104 in my_agent?",
    ],
    yields=["Item"],
)
def look_up(ctx: Context, item: ItemId) -> Table | str:
    """Look up an item of my_agent by its id."""
    found = [row for row in _items() if row["id"] == item]
    return _table(found, f"Item {item}") if found else f"No item has the id {escape(item)}."


@agent.tool(
    # Free text has no pattern, so each example says where in the question it stands.
    examples={
        "Search my_agent for agarose": {"text": "agarose"},
        "Which items in my_agent mention Tris?": {"text": "Tris"},
    },
    yields=["Item"],
)
def search(ctx: Context, text: Annotated[str, Field(min_length=1)]) -> Answer:
    """Search the items of my_agent for some text."""
    ctx.progress("Searching the items")
    items = _items()
    found = [row for row in items if any(text.casefold() in cell.casefold() for cell in row.values())]
    summary = f'"{escape(text)}" is in {len(found)} of the {len(items)} items.'
    return Answer(summary, _table(found, f'Items that mention "{text}"')) if found else Answer(summary)


def _items() -> list[dict[str, str]]:
    with (HERE / "items.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, restval=""))


def _table(rows: list[dict[str, str]], title: str) -> Table:
    # `entities` lets a later question say "those items".
    named = EntityColumn(type="Item", id_column="id", name_column="name", namespace=agent.name)
    return Table.from_records(rows, title=title, source=f"{agent.name}/items.csv", entities=[named])
