"""Wraps a REST service that knows its users, pages its lists, and takes days over an order."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from benchside import (
    Agent,
    Answer,
    Context,
    EntityColumn,
    Http,
    Job,
    JobEvent,
    Preview,
    Problem,
    Table,
    Wait,
    escape,
)

SOURCE = "Sequencing core"
LibraryId = Annotated[str, Field(pattern=r"^LIB-\d+$", description="Such as LIB-7.")]
MillionReads = Annotated[int, Field(ge=1, le=2000, description="How many million reads.")]

agent = Agent(
    "sequencing",
    "Lists the user's libraries at the sequencing core, quotes prices, and orders sequencing",
    prompt=Path(__file__).with_name("prompt.md"),
)


def core(ctx: Context) -> Http:
    """The service sees the user who asked, not a shared account, so its own access rules apply."""
    return ctx.http(ctx.setting("url"), token=lambda: ctx.user_token("sequencing-core"))


@agent.health
def health(ctx: Context) -> None:
    ctx.secret("signing_key")
    ctx.http(ctx.setting("url"), timeout=5, attempts=1).get("health")


@agent.tool(examples=["List my sequencing libraries", "Which sequencing libraries are ready?"], yields=["Library"])
def list_libraries(ctx: Context, status: Literal["ready", "degraded"] | None = None) -> Table | str:
    """List the user's sequencing libraries."""
    ctx.progress("Asking the sequencing core")
    pages = core(ctx).paged(
        "libraries", params={"status": status}, items="items", next_page="next_cursor", cursor="cursor"
    )
    if not (found := list(pages)):
        return "The sequencing core has no such libraries of yours."
    named = EntityColumn(type="Library", id_column="id", namespace="sequencing-core")
    return Table.from_records(found, title="Your libraries", source=SOURCE, entities=[named])


@agent.tool(examples=["How much would 30 million reads of LIB-1 cost?", "Quote 50 million reads for LIB-2"])
def quote(ctx: Context, library: LibraryId, million_reads: MillionReads) -> str:
    """Quote the price of sequencing a library."""
    return f"{million_reads} million reads of {escape(library)} cost {escape(_price(ctx, library, million_reads))}."


def _price(ctx: Context, library: str, million_reads: int) -> str:
    """A short job: submit it, and poll within the turn."""
    api = core(ctx)
    submitted = api.post("quotes", json={"library": library, "million_reads": million_reads}, key=f"{ctx.key}-quote")
    return str(ctx.poll(lambda: api.get("quotes/{}", submitted["id"])["price"], every=0.2, timeout=30))


@agent.tool(effect="write", examples=["Sequence LIB-1 to 30 million reads", "Order 50 million reads for LIB-2"])
def order_sequencing(ctx: Context, library: LibraryId, million_reads: MillionReads) -> Wait:
    """Order the sequencing of a library."""
    job = ctx.job(f"Sequencing {library}")
    request = {"library": library, "million_reads": million_reads, "callback": job.callback}
    # If the worker dies here, this call is made again with the same key, and the service gives the same order.
    order = core(ctx).post("orders", json=request, key=ctx.key)
    text = f"Order {escape(order['id'])} is placed. Its result will come to this thread."
    return Wait(job, then="show_lanes", poll="check_order", data={"order": order["id"]}, text=text)


@order_sequencing.preview
def preview_order(ctx: Context, library: str, million_reads: int) -> Preview:
    found = core(ctx).get("libraries/{}", library)
    if found["status"] != "ready":
        raise Problem(f"{library} cannot be sequenced: it is {found['status']}.")
    details = {"Sample": found["sample"], "Price": _price(ctx, library, million_reads)}
    return Preview(f"Order {million_reads} million reads of {library}", details)


@agent.poller
def check_order(ctx: Context, job: Job) -> JobEvent:
    """Notices the end even if the callback is lost."""
    order = core(ctx).get("orders/{}", job.data["order"], missing_ok=True)
    if order is None:
        return JobEvent(job=job.id, state="SYSTEM_ERROR", message="The sequencing core no longer knows this order.")
    return JobEvent(job=job.id, state=order["state"], sequence=order["sequence"], message=order["message"])


@agent.continuation
def show_lanes(ctx: Context, job: Job) -> Answer:
    """Runs in a new worker, perhaps days later, and still as the user."""
    order = job.data["order"]
    lanes = list(core(ctx).paged("orders/{}/lanes", order))
    table = Table.from_records(lanes, title=f"Lanes of order {order}", source=SOURCE)
    return Answer(f"Order {escape(order)} gave {sum(lane['reads'] for lane in lanes):,} reads.", table)
