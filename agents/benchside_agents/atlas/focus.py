"""Remembers whom a thread's latest atlas answer was about, so that "them" and "only…" can go on from there."""

from benchside import Context, Ref
from benchside_agents.atlas.request import Selection


def current(ctx: Context) -> Selection | None:
    """The whole selection, with its atlas and unit. A caller that builds on it must say so in its reading."""
    found = ctx.sql(
        """SELECT selection, listed_after, (
             SELECT min(number) FROM artifacts a
             WHERE a.thread = f.thread AND number > listed_after AND card ->> 'agent' = 'atlas'
           ) AS listed FROM atlas_focus f WHERE thread = %s""",
        [ctx.thread or None],
    )
    row = found[0] if found else None
    if row is None or (row["listed_after"] is not None and row["listed"] is None):
        return None
    of = Selection.model_validate(row["selection"])
    return (
        of
        if row["listed"] is None
        else Selection(atlas=of.atlas, table=of.table, among=Ref(artifact=f"a{row['listed']}"))
    )


def remember(ctx: Context, of: Selection, listed: bool = False) -> None:
    """With `listed`, only the rows of the table that the answer is about to show, such as a top five."""
    of = of.model_copy(deep=True)
    of.among = _lasting(ctx, of.among)
    for given in (given for criterion in of.where for given in criterion.filters):
        given.ref = _lasting(ctx, given.ref)
    ctx.sql(
        """INSERT INTO atlas_focus SELECT id, %s, CASE WHEN %s THEN artifacts END FROM threads WHERE id = %s
           ON CONFLICT (thread) DO UPDATE SET selection = excluded.selection, listed_after = excluded.listed_after""",
        [of.model_dump_json(), listed, ctx.thread or None],
    )


def forget(ctx: Context) -> None:
    ctx.sql("DELETE FROM atlas_focus WHERE thread = %s", [ctx.thread or None])


def _lasting(ctx: Context, ref: Ref | None) -> Ref | None:
    """A step's name means nothing after its plan."""
    return ref and ref.model_copy(update={"artifact": ctx.artifact(ref).label})
