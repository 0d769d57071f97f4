"""Finds the atlas and the tool that an unread request is nearest to, and what was read of it."""

from contextlib import suppress
from functools import partial
from typing import Any

from benchside import Context, tables, thread
from benchside.reader import Clause, Form
from benchside.reader.pieces import cut
from benchside.tables import Atlas
from benchside_agents.atlas.query import checking
from benchside_agents.atlas.reader import proposals, question, readings, tagging
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.follow_ups.proposals import start
from benchside_agents.atlas.reader.forms import blanks
from benchside_agents.atlas.reader.forms.choices import Choices
from benchside_agents.atlas.reader.lexicon import SHORTENED, Lexicon
from benchside_agents.atlas.reader.question import Call
from benchside_agents.atlas.reader.rules import groups, units
from benchside_agents.atlas.reader.rules.criteria import to_criteria
from benchside_agents.atlas.reader.rules.thread import Thread, scope, unit_of
from benchside_agents.atlas.reader.sentence import Sentence, Unreadable
from benchside_agents.atlas.request import Selection

_OF_TABLES = {"survival", "endpoint", "curve", "cox", "correlate", "crosstab", "compare", "adjust", "statistic", "cut"}
_TESTING = ("relate", "test", "compare", "crosstab", "correlate")
_GOING_ON = {"only", "except", "group", "adjust", "spread", "cut", "pointer"}


def form(ctx: Context, clause: Clause) -> Form | None:
    if clause.files or not 0 < len(clause.words) <= proposals.MOST_WORDS or proposals.MANAGING.match(clause.text):
        return None
    atlases, pieces = tables.atlases(ctx), cut(clause.text)
    past = proposals.thread_of(ctx, clause, tables.cohorts(ctx))
    fitting: list[tuple[tuple[bool, bool, int], Lexicon, set[str]]] = []
    for atlas in atlases:
        lexicon = proposals.lexicon_of(ctx, atlas)
        places = tagging.tag(pieces, lexicon, {}, proposals.names_in(atlas, atlases, past))
        meant = [meanings[0] for _, _, meanings in places]
        kinds = {meaning.kind for meaning in meant}
        data = sum(m.kind in ("column", "value") and m.score >= SHORTENED for m in meant)
        rows = any(m.kind == "noun" and m.table and not lexicon.family.genes(m.table) for m in meant)
        named, in_use = bool(kinds & {"atlas", "cohort"}), bool(ctx.on or (past.tool and past.atlas == atlas.name))
        asked = bool(kinds & _OF_TABLES)
        goes_on = bool(past.tool) and meant[0].kind in _GOING_ON - {"pointer"}
        finding = "gene" in kinds and bool(kinds & {"noun", "wild", "status"})
        if named and (data or rows or asked or kinds & {*question.REQUESTS}):
            about = True
        elif in_use:
            about = bool(data or rows or asked or goes_on or finding or (ctx.on and kinds & {*question.REQUESTS}))
        else:
            about = bool(data) and data + rows + asked >= 2 + ("unknown" in kinds and not (rows or asked))
        if about and "elsewhere" not in kinds:
            fitting.append(((named, in_use, data + finding), lexicon, kinds))
    fitting.sort(key=lambda each: each[0], reverse=True)
    if not fitting or (len(fitting) > 1 and fitting[0][0] == fitting[1][0]):
        return None
    _, lexicon, kinds = fitting[0]
    atlas, call = lexicon.atlas, thread.last_call(ctx)
    last = (
        start(call, [atlas]) if call and not kinds & ({*question.REQUESTS} - _GOING_ON) and kinds & _GOING_ON else None
    )
    draft = last[1] if last else _read(clause, lexicon, atlases, past)
    if draft is None or draft.tool not in blanks.SLOTS:
        tool = "survival" if kinds & {"survival", "endpoint", "curve"} and lexicon.family.times else "summarise"
        draft = Draft(tool, {"of": Selection(atlas=atlas.name, table=checking.units(atlas)[0].name)})
    if draft.tool == "survival" and "adjust" in kinds:
        draft = draft.turned("cox", "time", "event", covariates=draft.under("by"))
    return blanks.form(Choices(atlas, lexicon.family, {}), draft)


def _read(clause: Clause, lexicon: Lexicon, atlases: list[Atlas], past: Thread) -> Draft | None:
    """The reading that leaves least out or, if the rules give none, the parts in the tool that the words name."""
    names = proposals.names_in(lexicon.atlas, atlases, past)
    for read in (proposals.read, _parts):
        found, _ = readings.of(cut(clause.text), lexicon, partial(read, past), {}, names, None)
        if read is not _parts:
            found = [each for each in found if each.tool != "summarise" or not each.has(*_TESTING)]
        if found := [each for each in found if each.tool in blanks.SLOTS]:
            best = min(found, key=lambda each: (each.refused, len(each.unread), -each.score))
            return Draft.of(best.tool, best.arguments)
    return None


def _parts(past: Thread, s: Sentence, atlas: Atlas) -> list[Call]:
    base = scope(s, past, atlas)
    unit = unit_of(s, base) or units.usual(s)
    question.parts(s, unit)
    question.grouped(s, unit)
    tokens = [t for t in s.all("column", "variable") if not (t.field and t.field.column.censored_by)]
    measured = [t for t in tokens if t.kind == "column" and t.field and not t.field.grouping]
    values = [groups.as_variable(s, unit, token) for token in measured]
    by = [groups.as_variable(s, unit, token) for token in tokens if token not in measured]
    of = base.model_copy(update={"table": unit.name})
    with suppress(Unreadable):
        of.where = [
            *of.where,
            *to_criteria(s.family, unit, [t.condition for t in s.all("condition") if t.condition], 30),
        ]
    timed = s.has("survival", "endpoint", "curve") or len(tokens) < len(s.all("column", "variable"))
    tests = s.has(*_TESTING)
    parts: dict[str, Any]
    if s.has("cox") or any(t.which == "adjust" for t in tokens) or (timed and len(tokens) > 1):
        tool, parts = "cox", {"covariates": [*by, *values]}
    elif timed:
        tool, parts = "survival", {"by": [*by, *values]}
    elif s.has("correlate") or (tests and len(values) > 1):
        tool, parts = "correlate", {"x": values[:1], "y": values[1:2]}
    elif s.has("compare") or (tests and values):
        tool, parts = "compare", {"value": values[:1], "by": by[:1]}
    elif tests:
        tool, parts = "crosstab", {"rows": by[:1], "columns": by[1:2]}
    elif s.has("plot"):
        tool, parts = "distribution", {"value": [*values, *by][:1], "by": [*values, *by][1:2]}
    elif s.said[0] in ("list", "which", "who") and not s.has("common", "top", "statistic"):
        tool, parts = "list_rows", {"columns": [*values, *by]}
    else:
        tool, parts = "summarise", {"by": by}
    single = {name: next(iter(part), None) for name, part in parts.items() if name in ("x", "y", "value", "rows")}
    return [Call(tool, {"of": of, **parts, **single}, says=tool)]
