"""The tools that save, list, combine, compare and delete cohorts."""

from collections.abc import Sequence
from itertools import combinations

from benchside import Answer, Ask, BadArguments, Context, EntityColumn, Preview, Problem, Table, escape, tables
from benchside.tables import Atlas, Cohort, TableLayout
from benchside.wording import capitalised
from benchside_agents.atlas import focus
from benchside_agents.atlas.asking import asking
from benchside_agents.atlas.query import grounding, tally
from benchside_agents.atlas.request import CohortNames, Operation, Selection
from benchside_agents.atlas.tools import questions

_JOINED = {"and": "and in", "or": "or in", "minus": "but not in"}


@asking
def save_cohort(ctx: Context, name: str, of: Selection) -> Answer | Ask:
    """Freeze some patients or samples under a name, for use in any thread, with the count after each filter."""
    selected = grounding.place(ctx, of)
    grounding.ground(ctx, selected)
    counts = tally.count(ctx, selected)
    text = questions.matched(selected, counts, bold=False)
    steps = tally.steps(selected, counts)
    cohort = _keep(ctx, name, selected.atlas, selected.table, grounding.keys(ctx, selected), steps)
    if cohort.steps != steps:
        text = f"You had it already, with the same members. The table shows how it was first made. {text}"
    text = "\n\n".join([f"{_saved(cohort, selected.table)} {text}", questions.funnel(selected, counts)])
    members = questions.members(ctx, selected)
    members.title = f"The cohort {cohort.name}"
    defined = f"The cohort {cohort.name} was defined as the {selected.says()}, and fixed at version {cohort.version}."
    members.method = tally.method(selected, counts, defined)
    reading = f"Save as {cohort.name}: {selected.says()}"
    return Answer(
        text,
        _steps(cohort, selected.atlas, selected.table),
        members,
        reading=reading,
        notes=[*selected.notes, *tally.rules(selected)],
    )


def list_cohorts(ctx: Context) -> Answer:
    """List the user's saved cohorts, with their sizes and filters."""
    owned = tables.cohorts(ctx)
    focus.keep(ctx)
    if not owned:
        return Answer("You have no cohorts. Ask about some patients, then say “save as” and a name.")
    atlases = tables.atlases(ctx)
    heads = ["cohort", "members", "one member is", "atlas", "version", "still there", "filters"]
    rows = [[c.name, c.size, c.row, c.atlas, c.version, _still_there(ctx, atlases, c), _history(c)] for c in owned]
    text = f"You have **{len(owned):,}** cohort{'s' * (len(owned) != 1)}."
    return Answer(text, Table(heads, rows, title="Your cohorts"), reading="Your cohorts")


def combine_cohorts(ctx: Context, operation: Operation, cohorts: CohortNames, name: str | None = None) -> Answer:
    """Find those in all of some saved cohorts, in any, or in the first and no other. With a name, save them."""
    atlas, table, sets, warnings = _comparable(ctx, cohorts)
    kept: set[str] = set()
    steps: list[tuple[str, int]] = []
    for each, members in sets.items():
        combined = {"and": kept & members, "or": kept | members, "minus": kept - members}
        kept = combined[operation] if steps else members
        steps.append((f"{_JOINED[operation] if steps else 'In'} {each}", len(kept)))
    said = f"{table.plural} {' '.join(step for step, _ in steps).replace('In', 'in', 1)}"
    text = f"**{len(kept):,}** of {escape(table.counted(table.count))} in {escape(atlas.name)}: {escape(said)}."
    source = atlas.source.cite()
    entity = EntityColumn(type=capitalised(table.row), id_column=table.key or "", namespace=atlas.namespace(table))
    members_table = Table(
        [entity.id_column], [[key] for key in sorted(kept)], title=capitalised(said), source=source, entities=[entity]
    )
    text = " ".join([text, *map(escape, warnings)])
    if name is None:
        focus.remember(ctx, Selection(atlas=atlas.name, table=table.name), listed=True)
        return Answer(text, members_table, reading=capitalised(said))
    cohort = _keep(ctx, name, atlas, table, sorted(kept), steps)
    return Answer(
        f"{_saved(cohort, table)} {text}",
        _steps(cohort, atlas, table),
        members_table,
        reading=f"Save as {cohort.name}: {said}",
    )


def compare_cohorts(ctx: Context, cohorts: CohortNames) -> Answer:
    """Give the sizes and overlap of saved cohorts. To compare anything else between them, group by `cohorts`."""
    atlas, table, sets, warnings = _comparable(ctx, cohorts)
    focus.keep(ctx, atlas.name)
    heads = ["first", "second", "in_first", "in_second", "in_both", "only_first", "only_second"]
    pairs = list(combinations(sets.items(), 2))
    rows = [[a, b, len(x), len(y), len(x & y), len(x - y), len(y - x)] for (a, x), (b, y) in pairs]
    lines = [
        f"- {escape(a)} ({len(x):,}) and {escape(b)} ({len(y):,}) share **{escape(table.counted(len(x & y)))}**."
        for (a, x), (b, y) in pairs
    ]
    title = f"Sizes and overlap of {', '.join(sets)}"
    text = "\n\n".join(["\n".join(lines), *map(escape, warnings)])
    return Answer(text, Table(heads, rows, title=title, source=atlas.source.cite()), reading=title)


def delete_cohort(ctx: Context, name: str) -> Answer:
    """Delete a saved cohort. The atlas is not changed."""
    tables.delete_cohort(ctx, name)
    if (of := focus.current(ctx)) and (of.cohort or "").lower() == name.lower():
        focus.forget(ctx, of.atlas)
    else:
        focus.keep(ctx)
    return Answer(escape(f"Deleted the cohort {name}. The atlas is unchanged."))


def preview_deletion(ctx: Context, name: str) -> Preview:
    cohort = tables.cohort(ctx, name)
    details = {"Members": f"{cohort.size:,}", "From": f"{cohort.atlas}, version {cohort.version}"}
    return Preview(f"Delete the cohort {cohort.name}", details, {"name": cohort.name})


def _comparable(ctx: Context, names: Sequence[str]) -> tuple[Atlas, TableLayout, dict[str, set[str]], list[str]]:
    """Each cohort's members that the atlas still has."""
    found = {c.name: c for c in (tables.cohort(ctx, name) for name in names)}
    if len(found) < 2:
        raise BadArguments("Name at least two different cohorts.")
    if len({(c.atlas.lower(), c.atlas_owner, c.table) for c in found.values()}) > 1:
        kinds = "; ".join(f"{c.name} is of {c.table} in {c.atlas}" for c in found.values())
        raise BadArguments(f"Cohorts go together only within one table of one atlas: {kinds}.")
    sets, warnings = {}, []
    for name in found:
        selected = grounding.place(ctx, Selection(cohort=name))
        grounding.ground(ctx, selected)
        sets[name] = set(grounding.keys(ctx, selected))
        warnings += selected.warnings
    return selected.atlas, selected.table, sets, warnings


def _keep(
    ctx: Context, name: str, atlas: Atlas, table: TableLayout, keys: Sequence[str], steps: list[tuple[str, int]]
) -> Cohort:
    if not keys:
        raise BadArguments(f"No {table.row} matches, so no cohort was saved.")
    kept = tables.save_cohort(ctx, name, atlas, table, keys, steps)
    focus.remember(ctx, Selection(atlas=atlas.name, table=table.name, cohort=kept.name))
    return kept


def _saved(cohort: Cohort, table: TableLayout) -> str:
    frozen = escape(f"as the cohort {cohort.name}, frozen at version {cohort.version} of {cohort.atlas}.")
    return f"Saved **{escape(table.counted(cohort.size))}** {frozen}"


def _steps(cohort: Cohort, atlas: Atlas, table: TableLayout) -> Table:
    title = f"How the cohort {cohort.name} was made"
    return Table(["filter", table.plural], cohort.steps, title=title, source=atlas.source.cite())


def _history(cohort: Cohort) -> str:
    return "; ".join(f"{said} ({left:,})" for said, left in cohort.steps)


def _still_there(ctx: Context, atlases: Sequence[Atlas], cohort: Cohort) -> int | None:
    if any(atlas.source.id == cohort.source for atlas in atlases):
        return cohort.size
    try:
        selected = grounding.place(ctx, Selection(cohort=cohort.name))
        grounding.ground(ctx, selected)
    except Problem:
        return None
    return tally.count(ctx, selected).total
