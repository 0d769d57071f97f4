"""Applies the rules to one reading of a question, in order, and writes the call."""

from dataclasses import dataclass
from typing import Any

from benchside.tables import Atlas, TableLayout
from benchside_agents.atlas.reader.rules import (
    amounts,
    analyses,
    comparisons,
    conditions,
    doubts,
    figures,
    findings,
    groups,
    lists,
    thread,
    units,
)
from benchside_agents.atlas.reader.rules.criteria import to_criteria
from benchside_agents.atlas.reader.rules.thread import Thread
from benchside_agents.atlas.reader.sentence import Sentence, Token, Unreadable, Unsupported
from benchside_agents.atlas.request import Selection

_ASKING = ("count", "share", "rate", "statistic", "extreme", "common", "top", "plot", "spread", "relate", "test")
REQUESTS = (*_ASKING, *analyses.NAMED, "survival", "endpoint", "describe", "sort")
_YES_OR_NO = ("is", "are", "was", "were", "do", "does", "did", "has", "have")
_WHAT = [["what", verb] for verb in ("did", "do", "does", "was")]


@dataclass
class Call:
    tool: str
    arguments: dict[str, Any]
    unit: TableLayout | None = None
    says: str = ""


def read(s: Sentence, atlas: Atlas, past: Thread) -> Call:
    """Raises Unreadable. What it could not carry out is left in the sentence."""
    refuse(s)
    if call := description(s, atlas):
        return call
    thread.same_groups(s, past, atlas)
    base = thread.scope(s, past, atlas)
    top = figures.size(s)
    said = units.counted(s, REQUESTS)
    unit = thread.unit_of(s, base) or said or units.usual(s)
    if said and said is not unit and not (base.cohort and s.family.above(unit, said)):
        if base.among or base.cohort or not s.family.above(unit, said):
            raise Unreadable
        base, unit = thread.moved(base, unit, said), said
    unit = said or unit
    named = parts(s, unit) or base != Selection(atlas=atlas.name)
    if not past.saving:
        doubts.quantifiers(s, unit)
    grouped(s, unit)
    denominator, asked = None, s.has(*_ASKING)
    analysis = analyses.read(s, unit)
    found = analysis or lists.listing(s, unit, top, named)
    if found is None:
        if not (s.has(*_ASKING, "variable", "condition", "column") or past.saving):
            raise Unreadable
        found, denominator = figures.summary(s, unit, top)
    tool, arguments = found
    if top and not arguments.get("top"):
        raise Unreadable
    _check_opening(s, tool, arguments, asked)
    if not said and base == Selection(atlas=atlas.name):
        unit = units.deepest(s, unit, arguments)
    chosen = s.take("condition")
    if analysis or (tool == "summarise" and not chosen and not named):
        base = thread.just_saved(s, past, base, unit)
    arguments["of"] = _selection(s, base, unit, [t for t in chosen if t not in (denominator or ())])
    if denominator is not None:
        arguments["share_of"] = _selection(s, base, unit, denominator)
        taken = [each.either or 0 for each in arguments["share_of"].where]
        own = [t.condition for t in chosen if t not in denominator and t.condition]
        where = [*arguments["share_of"].where, *to_criteria(s.family, unit, own, max(taken, default=0))]
        arguments["of"] = arguments["of"].model_copy(update={"where": where})
    units.people(s, unit, tool, arguments)
    tidy(s)
    return Call(tool, arguments, unit)


def refuse(s: Sentence) -> None:
    for token in s.all("lacking"):
        raise Unsupported(token.which)


def parts(s: Sentence, unit: TableLayout) -> bool:
    """Reads the conditions. Says whether a noun named the rows."""
    doubts.names(s)
    comparisons.read(s)
    amounts.gather(s)
    _bind_amounts(s, unit)
    conditions.values(s)
    conditions.gaps(s)
    conditions.facts(s)
    findings.read(s, unit, alone=s.editing)
    findings.count_rows(s, unit)
    named = _nouns(s, unit)
    findings.check_gene_columns(s, unit)
    conditions.waived(s)
    conditions.logic(s, unit)
    conditions.restated(s)
    doubts.rows(s, unit)
    doubts.causes(s)
    return named


def grouped(s: Sentence, unit: TableLayout) -> None:
    groups.contrasts(s, unit)
    figures.row_counts(s, unit)
    groups.lists(s, unit)


def _check_opening(s: Sentence, tool: str, arguments: dict[str, Any], asked: bool) -> None:
    """A count answers "is there any", but not "when", "what" or "are all"."""
    if tool not in ("summarise", "list_rows") or arguments.get("by") or arguments.get("statistics"):
        return
    shown = arguments.get("columns") or arguments.get("sort")
    if not asked and not shown and s.said[:2] == ["what", "is"]:
        raise Unreadable
    if not asked and not shown and (s.said[0] in ("when", "where", "how") or s.said[:2] in _WHAT):
        s.wonder("This says only who they are.")
    elif s.said[0] in _YES_OR_NO and (
        arguments.get("sort") or {"all", "everyone", "everybody", "only"} & set(s.said[1:3])
    ):
        s.wonder("This gives the figures, not a yes or no.")


def _bind_amounts(s: Sentence, unit: TableLayout) -> None:
    """In "more than 2 KRAS mutations" the amount counts rows, so no column may claim it."""
    if s.editing and [(token.kind, token.which) for token in s.tokens] == [("amount", "in")]:
        # It takes the place of a number in the last call.
        return
    held = []
    for at, token in s.each("amount"):
        noun = next((t for t in s.tokens[at + 1 : at + 4] if t.kind not in ("gene", "value") or not t.close), None)
        rows = noun and noun.kind == "noun" and noun.close and noun.table and s.family.above(unit, noun.table)
        if rows and s[at - 1].kind != "column" and not token.unit:
            held.append(token)
            token.kind = "held"
    amounts.bind(s)
    for token in held:
        token.kind = "amount"


def _nouns(s: Sentence, unit: TableLayout) -> bool:
    """Nouns have done their work once the unit is known. Says whether there was one."""
    for at, token in s.each("condition"):
        before, after, rows = s[at - 1], s[at + 1], token.condition
        if before.kind == "not":
            before = s[at - 2]
        token.owned = (after.kind == "noun" and after.close) or (
            before.kind in ("noun", "condition")
            and s[at if s[at - 1] is before else at - 1].after("with", "who", "whose")
        )
        if token.lead[-1:] == ("at",) and token.field and (token.field.column.event_values or token.field.flag):
            s.wonder(f"The data may not say how things stood at {token.text}.")
        if rows and rows.table is not unit and s.family.genes(unit) and s.family.genes(rows.table) and not token.owned:
            raise Unreadable
        if rows and rows.table is unit and s.family.genes(unit):
            if token.owned and (rows.genes or rows.filters) and "noun" in (before.kind, after.kind):
                s.wonder(f"This counts only the {unit.plural} that are named, not all of those who have one.")
            elif not (rows.genes or rows.filters or rows.negated or rows.either):
                token.kind, token.condition, token.table = "noun", None, unit
    found = s.all("noun")
    for token in found:
        if (before := s.beside(token, -1)).kind == "extreme" and token.close and not before.field:
            before.kind = (
                "common" if s.has("column") and s[0].kind == "column" and not s.has("statistic") else "extreme"
            )
        if token.table and s.family.root(token.table) is not s.family.root(unit):
            raise Unreadable
        if s.beside(token, -1).kind == "amount" and token.close and not s.beside(token, -1).unit:
            raise Unreadable
    s.aside += found
    s.drop(*found)
    return bool(found)


def _selection(s: Sentence, base: Selection, unit: TableLayout, chosen: list[Token]) -> Selection:
    taken = max((criterion.either or 0 for criterion in base.where), default=0)
    where = to_criteria(s.family, unit, [t.condition for t in chosen if t.condition], taken)
    return base.model_copy(update={"table": unit.name, "where": [*base.where, *where]})


def tidy(s: Sentence) -> None:
    s.take("and")
    s.drop(*(token for token in s.all("is", "group") if token.text.lower() in ("by", "=")))


def description(s: Sentence, atlas: Atlas) -> Call | None:
    """ "describe lung", "what columns are there", "what does cens mean"."""
    columns = s.all("column")
    means = [token for token in s.all("statistic") if token.text.lower() == "mean" and {"do", "does"} & set(s.said)]
    asks = [*s.all("describe", "columns"), *means]
    valued = len(columns) == 1 and any(t.text.lower() in ("values", "levels", "categories") for t in s.aside)
    rest = [token for token in s.tokens if token not in (*asks, *columns) and token.kind != "noun"]
    if s.has("columns"):
        rest = [token for token in rest if token.kind != "count"]
    if not (asks or valued) or len(columns) > 1 or any(token.kind != "unknown" for token in rest):
        return None
    field = columns[0].field if columns else None
    if field and field.measured and any(token.text.lower().startswith("summar") for token in asks):
        for token in asks:
            token.kind = "plot"
        return None
    table = field.table if field else next((token.table for token in s.all("noun")), None)
    s.drop(*(token for token in s.tokens if token not in rest))
    place = atlas.place(table) if table else atlas.name
    arguments = {"atlas": atlas.name, "table": table and table.name, "column": field and field.name}
    return Call("describe", arguments, says=f"Describe {f'{field.column.shown} in ' if field else ''}{place}")
