"""The results agent, and all that it registers."""

from pathlib import Path

from benchside import Agent, Context, Offer
from benchside_agents.results.reader import proposals
from benchside_agents.results.tools import origins, rows

agent = Agent(
    "results",
    "Works with a result that this thread already has: summarises it, explains its query, shows its top rows, names it",
    prompt=Path(__file__).with_name("prompt.md"),
)
read = agent.tool()

read(rows.summarise)
read(origins.explain)
read(rows.show)
agent.tool(offered=False)(rows.select)
read(rows.save)

agent.proposes(proposals.propose)


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    return [Offer("Follow-ups", "Refer to a result as “those genes”, “the top 10” or “a3”, or “save that as NAME”.")]
