"""Proposes the last call, changed as a follow-up says."""

from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from benchside import Context, Ref, tables, thread
from benchside.reader import Clause, Proposal
from benchside.reader.pieces import cut
from benchside.tables import Atlas, Scalar, plain
from benchside.thread import LastCall
from benchside_agents.atlas import focus
from benchside_agents.atlas.query import checking
from benchside_agents.atlas.reader import changes, commands, proposals, readings, tagging
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.follow_ups import reading
from benchside_agents.atlas.reader.lexicon import Lexicon
from benchside_agents.atlas.reader.rules.thread import Thread


def propose(ctx: Context, clause: Clause) -> list[Proposal]:
    edit = clause.edit
    if edit is None or not clause.words or len(clause.words) > proposals.MOST_WORDS:
        return []
    if imports := list(changes.edit(ctx, clause)):
        return imports
    if edit.call.tool == "search" and edit.kind == "swap" and len(clause.words) <= commands.LONGEST_SEARCH:
        return [replace(commands.search(clause, clause.text), settled=False)]
    if edit.call.tool == "lacking" and edit.call.arguments["analysis"] == "regression" and edit.kind != "set":
        # It is still the regression that is meant, and no call before it.
        return [replace(commands.whole(clause, "lacking", edit.call.arguments, edit.call.says), exact=False)]
    if (saving := commands.saving(clause.text)) and saving[0].strip():
        own = Clause(saving[0], edit=edit)
        return proposals.saved_as(clause, own, saving[1], propose(ctx, own))
    atlases = tables.atlases(ctx)
    if (started := start(edit.call, atlases)) is None:
        return []
    atlas, draft = started
    lexicon, pieces = proposals.lexicon_of(ctx, atlas), cut(clause.text)
    given, old = proposals.pointed(ctx, clause, pieces, lexicon), _named(edit.old, lexicon)
    if given is None or (edit.old and not old):
        return []
    among = clause.reference.ref if clause.reference else None
    past = Thread(atlas=atlas.name, cohorts=tables.cohorts(ctx), among=among)
    names = proposals.names_in(atlas, atlases, past)
    read = partial(reading.read, past=past, given=reading.FollowUp(edit, draft, old, partial(_ranked, ctx, edit.call)))
    found, _ = readings.of(pieces, lexicon, read, given, names, None)
    whole = [each for each in found if not each.unread]
    return [replace(proposals.proposal(clause, pieces, each), settled=False) for each in proposals.best(whole, past)]


def start(call: LastCall, atlases: list[Atlas]) -> tuple[Atlas, Draft] | None:
    """The call with its atlas and unit filled in. One that takes no selection gives a count of whom it was about."""
    try:
        whom, draft = focus.of(call), Draft.of(call.tool, call.arguments)
    except ValidationError:
        return None
    name = call.on or (whom and whom.atlas) or call.arguments.get("atlas")
    if (atlas := next((atlas for atlas in atlases if atlas.name == name), None)) is None:
        return None
    if call.tool == "describe" and call.arguments.get("column"):
        return atlas, draft
    if whom is None:
        return None
    if "of" not in draft.arguments or call.tool == "save_cohort":
        return atlas, Draft("summarise", {"of": whom})
    for selection in draft.selections:
        selection.atlas, selection.table = atlas.name, whom.table or checking.units(atlas)[0].name
    return atlas, draft


def _named(text: str, lexicon: Lexicon) -> frozenset[str]:
    """The columns, values and genes that some words name."""
    places = [meanings for _, _, meanings in tagging.tag(cut(text), lexicon, {}, {})] if text else []
    if any(meanings[0].kind == "unknown" and len(meanings) == 1 for meanings in places):
        return frozenset()
    found = [m for meanings in places for m in meanings if m.kind in ("column", "value", "gene", "number")]
    return frozenset(name for m in found for name in ([m.field.name] if m.field else map(plain, m.values)))


def _ranked(ctx: Context, call: LastCall) -> list[Scalar]:
    if not call.results:
        return []
    ref = Ref(artifact=call.results[0])
    return [row[0] for row in thread.cells(ctx, ctx.artifact(ref), ref) if isinstance(row[0], str | int | float)]
