"""What the thread that a tool runs in already holds: its message, last call, attachments and tables. Public."""

from collections.abc import Iterator

from benchside.errors import NotFound
from benchside.platform.protocol.cards import ArtifactCard, Cell, ReadingCard, Subset
from benchside.platform.protocol.views import View
from benchside.platform.results import Ref
from benchside.platform.state import LastCall
from benchside.platform.store import artifacts, profiles, references, search, turns, uploads, views
from benchside.platform.store.profiles import Profile
from benchside.sdk.context import Context

__all__ = [
    "LastCall",
    "Profile",
    "ReadingCard",
    "View",
    "attachments",
    "cells",
    "find",
    "last_call",
    "latest_table",
    "message",
    "name_of",
    "profile",
    "reading",
    "result_titles",
    "results",
    "save_as",
    "source",
    "subset",
    "tables_of",
    "view",
    "waiting_call",
]
_UPLOAD = "upload:"
"""Before an upload's id, which is all that a client knows of a file that it is attaching."""


def message(ctx: Context) -> str:
    """The whole message that is being answered."""
    return turns.being_answered(ctx._platform.db, ctx.thread)


def result_titles(ctx: Context) -> set[str]:
    """The titles that the thread's results already have."""
    return artifacts.titles(ctx._platform.db, ctx.thread)


def results(ctx: Context, limit: int) -> list[ArtifactCard]:
    """The thread's newest tables, charts and files, the newest first."""
    return search.newest(ctx._platform.db, ctx.thread, search.Wanted(before=ctx._state.before), limit)


def last_call(ctx: Context) -> LastCall | None:
    """This agent's latest answer, unless another agent has since listed or analysed something else."""
    return ctx._state.calls.get(ctx.agent) if ctx._state.subject == ctx.agent else None


def waiting_call(ctx: Context) -> LastCall | None:
    """The call that waits for approval, if it is this agent's."""
    call = ctx._state.to_approve
    return call if call and call.agent == ctx.agent else None


def source(ctx: Context) -> str | None:
    """The graph or atlas that this agent last used in the thread, as it told `ctx.remember`."""
    call = ctx._state.calls.get(ctx.agent)
    return call.on if call else None


def attachments(ctx: Context, *, latest: bool = False) -> list[ArtifactCard]:
    """The files that the user has attached, oldest first: all, or those of the `latest` message that had any."""
    return (uploads.last_attached if latest else uploads.attached)(ctx._platform.db, ctx.thread)


def name_of(card: ArtifactCard) -> str:
    """A file's name, or another result's label."""
    return (card.file_name or card.label).strip()


def find(ctx: Context, name: str, pin: str = "") -> ArtifactCard | None:
    """The attachment or result of this thread that a name means.

    With `pin`, the first eight digits of its id, it is that very one, from any of the user's threads.
    """
    db = ctx._platform.db
    if pin:
        pinned = references.starting(db, ctx.user, ctx.thread, pin)
        return next((card for card in pinned if name_of(card) == name), None)
    if not ctx.thread:
        return None
    if name.startswith(_UPLOAD):
        return uploads.attached_as(db, ctx.thread, name.removeprefix(_UPLOAD))
    if files := [card for card in attachments(ctx) if name_of(card) == name]:
        return files[-1]
    try:
        return ctx.artifact(Ref(artifact=name))
    except NotFound:
        if name in ctx._outputs:
            raise
        return None


def cells(ctx: Context, card: ArtifactCard, ref: Ref) -> Iterator[list[Cell]]:
    """The rows of a table that `find` gave, or of the Ref's subset, from which the caller takes the top.

    It raises at once if the table has no such top or subset, and reads nothing until the first row is asked for.
    """
    return references.rows(ctx._platform.db, card, ref)


def latest_table(ctx: Context) -> Ref | None:
    """The first table of the last turn in which another agent gave one."""
    return references.latest_table(ctx._platform.db, ctx.thread, but=ctx.agent, before=ctx._state.before)


def tables_of(ctx: Context, entity_type: str, limit: int) -> list[ArtifactCard]:
    """The newest tables that list this type of entity."""
    return references.listing(ctx._platform.db, ctx.thread, entity_type, limit)


def subset(card: ArtifactCard, ref: Ref) -> Subset | None:
    """The part of a table that a Ref names, if it names one."""
    return references.subset(card, ref)


def profile(ctx: Context, table: Ref) -> list[Profile]:
    """Statistics of each column, over every row."""
    return profiles.of(ctx._platform.db, ctx.artifact(table))


def view(ctx: Context, table: Ref, view: View) -> Iterator[tuple[int, list[Cell]]]:
    """The rows as the page sorts and filters them, each with its position in the table."""
    with views.read(ctx._platform.db, ctx.artifact(table), view) as viewed:
        yield from viewed.rows


def reading(ctx: Context, result: Ref) -> ReadingCard | None:
    """How the request that gave a result was understood."""
    return references.reading(ctx._platform.db, ctx.thread, ctx.artifact(result))


def save_as(ctx: Context, result: Ref, name: str) -> None:
    """Give a result a name that a later Ref can use. A name never changes."""
    references.name(ctx._platform.db, ctx.thread, ctx.artifact(result), name)
