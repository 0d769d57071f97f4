"""Whom a thread's latest atlas answer was about, so that "them" and "only…" can go on from there."""

from benchside import Context, Ref, thread
from benchside.thread import LastCall
from benchside_agents.atlas.query import checking
from benchside_agents.atlas.request import Selection


def current(ctx: Context) -> Selection | None:
    """The whole selection, with its atlas and unit. A caller that builds on it must say so in its reading."""
    call = thread.last_call(ctx)
    return of(call) if call else None


def of(call: LastCall) -> Selection | None:
    about, given = call.about, call.arguments
    if about is None and given.get("of"):
        # As release 0.1.0 stored it.
        shared = Selection.model_validate(given["share_of"]) if given.get("share_of") else None
        whole = checking.within(checking.with_denominator(Selection.model_validate(given["of"]), shared), shared)
        whole.cohort = given["name"] if call.tool == "save_cohort" else whole.cohort
        about = {"of": whole.model_dump(), "listed": call.tool == "list_rows" and given.get("top")}
    if not about or (about["listed"] and not call.results):
        return None
    found = Selection.model_validate(about["of"])
    if about["listed"]:
        return Selection(atlas=found.atlas, table=found.table, among=Ref(artifact=call.results[0]))
    return found


def remember(ctx: Context, whom: Selection, listed: bool = False) -> None:
    """With `listed`, only the rows of the table that the answer is about to show, such as a top five."""
    ctx.remember(on=whom.atlas, about={"of": whom.model_dump(exclude_defaults=True), "listed": listed})


def forget(ctx: Context, atlas: str | None) -> None:
    ctx.remember(on=atlas, about={})


def keep(ctx: Context, atlas: str | None = None) -> None:
    """For an answer that is about nobody, such as a description. It may move the thread to another atlas."""
    call = thread.last_call(ctx)
    if (whom := current(ctx)) and atlas in (None, whom.atlas):
        remember(ctx, whom)
    else:
        forget(ctx, atlas or (call.on if call else None))
