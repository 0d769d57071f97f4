"""Lists the user's graph queries, and cancels one."""

from datetime import UTC

from benchside import Answer, Ask, Context, Table, escape, graphs
from benchside.wording import counted

MOST_LISTED = 100


def listing(ctx: Context, label: str | None) -> Answer:
    found, reading = graphs.queries(ctx, label, MOST_LISTED), f"The state of {label or 'your graph queries'}"
    if not found:
        return Answer("No graph query has been run in this thread, and none of yours is running.", reading=reading)
    text = f"{found[0].label} ({escape(found[0].title)}): **{found[0].state}**."
    if not label:
        going = sum(record.open for record in found)
        text = f"Still running: **{counted(going, 'query')}**. {text}" if going else f"None is running. Latest: {text}"
        text += f" The table has the latest {MOST_LISTED}." * (len(found) == MOST_LISTED)
    rows = [
        [r.label, r.title, r.graph, r.state, r.rows, r.seconds, f"{r.asked.astimezone(UTC):%Y-%m-%d %H:%M} UTC"]
        for r in found
    ]
    table = Table(["id", "query", "graph", "state", "rows", "seconds", "asked"], rows, title="Your graph queries")
    return Answer(text, table, reading=reading)


def cancel(ctx: Context, label: str | None) -> Answer | Ask:
    found = graphs.queries(ctx, label, MOST_LISTED)
    going = [record for record in found if record.open]
    if not going:
        why = f"{found[0].label} has already ended ({found[0].state})" if label else "None of your queries is running"
        return Answer(f"{why}, so there is nothing to cancel.")
    here = [record for record in going if label or record.thread == ctx.thread]
    if len(here) != 1:
        return Ask("Which query should I cancel?", {f"{r.label}: {r.title}": {"query": r.label} for r in going})
    [chosen] = here
    graphs.cancel(ctx, chosen)
    [after] = graphs.queries(ctx, chosen.label)
    text = f"Cancelled {after.label}." if after.state == "cancelled" else f"{after.label} had just ended."
    return Answer(text, reading=f"Cancel the query {after.label}")
