"""The results agent, and all that it registers."""

from pathlib import Path

from benchside import Agent, Context, Offer
from benchside_agents.results.reader import proposals
from benchside_agents.results.reader import sifting as reading
from benchside_agents.results.tools import entries, origins, rows, sifting

_LATEST = ("a1", "the result", "the previous answer")
_SUMMARIES = [
    *(f"{verb} {what}" for verb in ("Summarise", "Summarize", "Sum up", "Give a summary of") for what in _LATEST),
    *("Summarise", "Summarize", "Give me a summary", "Give me an overview of a1"),
]
_ORIGINS = [
    *(wording.format(what) for wording in ("Explain {}", "How did you get {}?") for what in _LATEST),
    *(f"{ask} {query}" for ask in ("Show the", "Explain the", "Show the last") for query in ("query", "SQL", "Cypher")),
    *("Which query did you just run?", "What SQL did you use?", "What Cypher did you run?"),
    *("Show the query behind a1", "Where did a1 come from?", "How did you find a1?", "Show the provenance of a1"),
    "Explain what a1 means",
]

agent = Agent(
    "results",
    "Works with a result that this thread already has: summarises it, explains its query, shows it again or its top "
    "rows, looks up a gene's or another thing's row in it, names it",
    prompt=Path(__file__).with_name("prompt.md"),
)
read = agent.tool()

agent.tool(examples=_SUMMARIES)(rows.summarise)
agent.tool(examples=_ORIGINS)(origins.explain)
read(rows.show)
read(entries.look_up)
agent.tool(offered=False)(rows.select)
agent.tool(offered=False)(sifting.sift)
read(rows.save)

agent.proposes(proposals.propose)
agent.edits(proposals.edit)
agent.form(reading.form)
agent.filled(reading.filled)


@agent.offers
def offers(ctx: Context) -> list[Offer]:
    return [Offer("Follow-ups", "Refer to a result as “those genes”, “the top 10” or “a3”, or “save that as NAME”.")]
