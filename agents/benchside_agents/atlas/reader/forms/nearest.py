"""Finds the atlas and the tool that an unread request is nearest to, and what was read of it."""

import re
from contextlib import suppress
from functools import partial
from typing import Any

from benchside import Context, tables, thread
from benchside.reader import Clause, Form
from benchside.reader.pieces import Piece, cut, root, roots
from benchside.tables import Atlas
from benchside_agents.atlas.query import checking
from benchside_agents.atlas.reader import proposals, question, readings, tagging
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.follow_ups.proposals import start
from benchside_agents.atlas.reader.forms import blanks
from benchside_agents.atlas.reader.forms.choices import Choices
from benchside_agents.atlas.reader.lexicon import PART, SHORTENED, Lexicon
from benchside_agents.atlas.reader.question import Call
from benchside_agents.atlas.reader.rules import groups, units
from benchside_agents.atlas.reader.rules.criteria import to_criteria
from benchside_agents.atlas.reader.rules.thread import Thread, scope, unit_of
from benchside_agents.atlas.reader.sentence import DATA, Sentence, Unreadable
from benchside_agents.atlas.request import Selection, Variable

_OF_TABLES = {"survival", "endpoint", "curve", "cox", "correlate", "crosstab", "compare", "adjust", "statistic", "cut"}
_TESTING = ("relate", "test", "compare", "crosstab", "correlate")
_TELLING = {*DATA, *question.REQUESTS, *_OF_TABLES, "noun", "event"} - {"describe"}
_STUDY = roots("study trial group cohort")
_A_STUDY = re.compile(r"\bthe(?: (?!the\b)[\w-]+){2,5} (?:study|trial|cohort|series|dataset)\b", re.IGNORECASE)
_WHETHER = re.compile(r"(?:^|[,.:] )(?:did|does|do) (?!any|you|we|i )", re.IGNORECASE)
_GOING_ON = {"only", "except", "group", "adjust", "spread", "cut", "pointer"}


def form(ctx: Context, clause: Clause) -> Form | None:
    if clause.files or not 0 < len(clause.words) <= proposals.MOST_WORDS:
        return None
    if proposals.MANAGING.match(clause.text) or proposals.OF_THE_THREAD.search(clause.text):
        return None
    atlases, pieces = tables.atlases(ctx), cut(clause.text)
    past = proposals.thread_of(ctx, clause, tables.cohorts(ctx))
    fitting = [fit for atlas in atlases if (fit := _fit(ctx, pieces, atlas, atlases, past))]
    fitting.sort(key=lambda each: each[0], reverse=True)
    if not fitting or (len(fitting) > 1 and fitting[0][0] == fitting[1][0]):
        return None
    _, lexicon, kinds = fitting[0]
    atlas, call = lexicon.atlas, thread.last_call(ctx)
    anew = kinds & {*question.REQUESTS, "whole", "afresh", "versus", "atlas"} - _GOING_ON - {"rate"}
    last = start(call, [atlas]) if call and not anew and kinds & _GOING_ON else None
    draft = last[1] if last else _read(clause, lexicon, atlases, past)
    if draft is None or draft.tool not in blanks.SLOTS:
        tool = "survival" if kinds & {"survival", "endpoint", "curve"} and lexicon.family.times else "summarise"
        draft = Draft(tool, {"of": Selection(atlas=atlas.name, table=checking.units(atlas)[0].name)})
    if draft.tool == "survival" and "adjust" in kinds:
        draft = draft.turned("cox", "time", "event", covariates=draft.under("by"))
    offered = Choices(atlas, lexicon.family, {})
    compares = kinds & {*_TESTING, "versus", "rest", "more"} - ({"more"} if "number" in kinds else set())
    if not last and (compares or _WHETHER.search(clause.text)):
        draft = _unpooled(offered, draft)
    return blanks.form(offered, draft)


def _fit(
    ctx: Context, pieces: list[Piece], atlas: Atlas, atlases: list[Atlas], past: Thread
) -> tuple[tuple[int, ...], Lexicon, set[str]] | None:
    """How well the words fit, and their kinds. None unless they may be a request about this atlas."""
    lexicon = proposals.lexicon_of(ctx, atlas)
    names = proposals.names_in(atlas, atlases, past)
    # Another atlas may be named by a word of this one's title.
    described = _titled(pieces, lexicon)
    names = {name: m for name, m in names.items() if not (described and root(name) in lexicon.topic)}
    meant = [meanings[0] for _, _, meanings in tagging.tag(pieces, lexicon, {}, names)]
    kinds = {meaning.kind for meaning in meant}
    fields = [m.field for m in meant if m.kind in ("column", "value") and m.field and m.score >= SHORTENED]
    data = len(fields)
    rows = any(m.kind == "noun" and m.table and not lexicon.family.genes(m.table) and m.score > PART for m in meant)
    finding = "gene" in kinds and bool(kinds & {"noun", "wild", "status"})
    named = bool(kinds & {"atlas", "cohort"}) or (described and "source" in kinds)
    in_use, asked = bool(ctx.on or (past.tool and past.atlas == atlas.name)), bool(kinds & _OF_TABLES)
    if named or in_use:
        goes_on = in_use and bool(past.tool) and meant[0].kind in _GOING_ON - {"pointer"}
        counts = bool(kinds & {"count", "share", "rate"}) and bool(named or ctx.on or "pointer" in kinds)
        about = bool(data or rows or asked or goes_on or finding or counts)
    else:
        free = not past.atlas and not thread.results(ctx, 1)
        # Genes are as much the subject of graphs and pipelines.
        own = any(not field.column.entity for field in fields)
        about = free and own and data + rows + asked >= 2 + ("unknown" in kinds and not (rows or asked))
    unknown = sum(meaning.kind == "unknown" for meaning in meant)
    telling = sum(meaning.kind in _TELLING for meaning in meant)
    about = about and (named or unknown <= 2 * max(telling, 1))
    rank = (named, -unknown * named, in_use, data + finding)
    return (rank, lexicon, kinds) if about and "elsewhere" not in kinds else None


def _titled(pieces: list[Piece], lexicon: Lexicon) -> bool:
    return len({piece.root for piece in pieces} & lexicon.topic - {*_STUDY}) > 1


def _untitled(lexicon: Lexicon, study: re.Match[str]) -> str:
    """The words of the title in "the … study" pick nobody."""
    *words, noun = study[0].split()
    return " ".join([*(word for word in words if not {*roots(word)} <= lexicon.topic), noun])


def _unpooled(offered: Choices, draft: Draft) -> Draft:
    """Where groups are compared and none was read, any condition may be one of them. Each stays a choice."""
    of = draft.selections[-1]
    for each in draft.under("by", "rows", "covariates"):
        if each.has and any(f.operator == "in" and len(f.values) > 1 for f in each.has.filters):
            draft = draft.replaced(each, None)
    if draft.under("by", "rows", "covariates") or draft.tool == "correlate":
        return draft
    offered.name_conditions(of)
    for criterion in of.where:
        offered.name_variable(of.model_copy(update={"where": []}), Variable(has=criterion))
        draft = draft.replaced(criterion, None)
    return draft


def _read(clause: Clause, lexicon: Lexicon, atlases: list[Atlas], past: Thread) -> Draft | None:
    """The reading that leaves least out or, if the rules give none, the parts in the tool that the words name."""
    names = proposals.names_in(lexicon.atlas, atlases, past)
    pieces = cut(_A_STUDY.sub(partial(_untitled, lexicon), clause.text))
    for read in (proposals.read, _parts):
        found, _ = readings.of(pieces, lexicon, partial(read, past), {}, names, None)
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
