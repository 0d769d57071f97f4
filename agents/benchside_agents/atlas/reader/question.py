"""Applies the rules to one reading of a question, in order, and writes the call."""

import re
from dataclasses import dataclass
from typing import Any

from benchside.tables.layout import Atlas, TableLayout
from benchside_agents.atlas.reader import amounts, analyses, conditions, figures, findings, groups, thread
from benchside_agents.atlas.reader.pieces import roots
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token, Unreadable
from benchside_agents.atlas.reader.thread import Thread
from benchside_agents.atlas.request import Selection, Summary

_ASKING = ("count", "share", "rate", "statistic", "extreme", "common", "top", "plot", "spread", "relate", "test")
REQUESTS = (*_ASKING, *analyses.NAMED, "survival", "endpoint", "describe", "sort")
_IN_PHRASE = frozenset({"the", "all", "these", "those", "our"})


@dataclass
class Call:
    tool: str
    arguments: dict[str, Any]
    unit: TableLayout | None = None
    says: str = ""


def read(s: Sentence, atlas: Atlas, past: Thread) -> Call:
    """Raises Unreadable. What it could not carry out is left in the sentence."""
    if call := _description(s, atlas):
        return call
    follows = thread.is_fragment(s, past, atlas, REQUESTS)
    base = thread.scope(s, past, atlas, follows=follows)
    top = figures.size(s)
    said = _counted(s)
    unit = thread.unit_of(s, base) or said or _usual(s)
    if said and said is not unit and not (base.cohort and s.family.above(unit, said)):
        if base.among or base.cohort or not s.family.above(unit, said):
            raise Unreadable
        base, unit = thread.moved(base, unit, said), said
    unit = said or unit
    amounts.gather(s)
    _bind_amounts(s, unit)
    conditions.values(s)
    conditions.gaps(s)
    conditions.facts(s)
    findings.read(s, unit, alone=follows)
    findings.count_rows(s, unit)
    named = _nouns(s, unit, atlas) or base != Selection(atlas=atlas.name)
    findings.check_gene_columns(s, unit)
    conditions.waived(s)
    conditions.logic(s)
    groups.contrasts(s, unit)
    figures.row_counts(s, unit)
    groups.lists(s, unit)
    if follows:
        tool, arguments = thread.again(s, past, base, unit)
        _tidy(s)
        return Call(tool, arguments, unit)
    denominator = None
    analysis = analyses.read(s, unit)
    found = analysis or figures.listing(s, unit, top, named)
    if found is None:
        if not (s.has(*_ASKING, "variable", "condition", "column") or past.saving):
            raise Unreadable
        found, denominator = figures.summary(s, unit, top)
    tool, arguments = found
    if top and not arguments.get("top"):
        raise Unreadable
    if not analysis and any(t.kind == "method" and t.text.lower() not in ("time", "two", "run") for t in s.aside):
        s.loose += [token for token in s.aside if token.kind == "method"]
    if not said and base == Selection(atlas=atlas.name):
        unit = _deepest(s, unit, arguments)
    chosen = s.take("condition")
    if (analysis or not chosen) and tool != "list_rows" and not named:
        base = thread.just_saved(s, past, base, unit)
    arguments["of"] = _selection(s, base, unit, [t for t in chosen if t not in (denominator or ())])
    if denominator is not None:
        arguments["share_of"] = _selection(s, base, unit, denominator)
        taken = [each.either or 0 for each in arguments["share_of"].where]
        own = [t.condition for t in chosen if t not in denominator and t.condition]
        where = [*arguments["share_of"].where, *conditions.criteria(s.family, unit, own, max(taken, default=0))]
        arguments["of"] = arguments["of"].model_copy(update={"where": where})
    _people(s, unit, tool, arguments)
    _tidy(s)
    return Call(tool, arguments, unit)


def _bind_amounts(s: Sentence, unit: TableLayout) -> None:
    """In "more than 2 KRAS mutations" the amount counts rows, so no column may claim it."""
    held = []
    for at, token in s.each("amount"):
        noun = next((t for t in s.tokens[at + 1 : at + 4] if t.kind not in ("gene", "value") or not t.close), None)
        if noun and noun.kind == "noun" and noun.close and noun.table and s.family.above(unit, noun.table):
            if s[at - 1].kind != "column" and not token.unit:
                held.append(token)
                token.kind = "held"
    amounts.bind(s)
    for token in held:
        token.kind = "amount"


def _usual(s: Sentence) -> TableLayout:
    """The table at the top of those that the question names."""
    family = s.family
    named = [table for token in s.tokens if (table := token.table or (token.field and token.field.table))]
    tops = {id(top): top for top in map(family.root, named or family.findings or family.tables)}
    if len(tops) != 1:
        raise Unreadable
    return next(iter(tops.values()))


def _counted(s: Sentence) -> TableLayout | None:
    """The table whose rows the question says that it counts: the last noun of the phrase after "how many"."""
    for at, token in s.each("group"):
        if s[at + 1].kind == "noun" and s[at + 1].close and token.text.lower() != "by":
            if s.has("statistic", "plot"):
                s.drop(token)
                s[at].pause = True
                return s[at].table
    derived = s.has("statistic", "relate", "test", "plot", *analyses.NAMED, "survival", "endpoint")
    starts = [at + 1 for at, _ in s.each("count", "share") if not derived or s[at].kind == "share"]
    starts += [at + 1 for at, _ in s.each("extreme") if s[at + 1].kind in ("noun", "value") and s[0].kind == "column"]
    if not derived and not s.has("rate"):
        starts.append(next((at for at in range(len(s)) if s[at].kind not in (*REQUESTS, "and", "pointer")), 0))
    for start in starts:
        found, at = None, start
        while at < len(s) and (at == start or (set(s[at].lead) <= _IN_PHRASE and not s[at].pause)):
            token = s[at]
            if (
                token.kind in ("group", "count", "not", "more")
                and at > start
                and token.text.lower() not in ("non", "never")
            ):
                break
            if (
                at == start
                and at
                and (token.verb or token.after("in", "with"))
                and s[at - 1].kind in ("count", "share")
            ):
                break
            table = (
                token.table
                if token.kind == "noun"
                else token.field.table
                if token.kind == "value" and token.field
                else None
            )
            if table and s.family.genes(table):
                found = (
                    table if re.search(r"(?<!ant)s$", token.text.lower()) or token.text.lower() == "variants" else found
                )
            elif table and token.kind == "noun":
                found = table
            elif table and found and s.family.genes(found) and token.close:
                found = None
            at += 1
        shared = s[start - 1].kind == "share" and found and s.family.genes(found)
        if found and not (shared and not any(token.verb for token in s.tokens[start:])):
            return found
        if not found and at > start and s[start - 1].kind in ("count", "share"):
            return None
    return None


def _nouns(s: Sentence, unit: TableLayout, atlas: Atlas) -> bool:
    """Nouns have done their work once the unit is known. Says whether there was one."""
    for at, token in s.each("condition"):
        before, after, rows = s[at - 1], s[at + 1], token.condition
        if before.kind == "not":
            before = s[at - 2]
        token.owned = (after.kind == "noun" and after.close) or (
            before.kind in ("noun", "condition")
            and s[at if s[at - 1] is before else at - 1].after("with", "who", "whose")
        )
        if rows and rows.table is not unit and s.family.genes(unit) and s.family.genes(rows.table) and not token.owned:
            raise Unreadable
        if rows and rows.table is unit and s.family.genes(unit):
            if token.owned and (rows.genes or rows.filters) and "noun" in (before.kind, after.kind):
                s.wonder(f"This counts only the {unit.plural} that are named, not all of those who have one.")
            elif not (rows.genes or rows.filters or rows.negated or rows.either):
                token.kind, token.condition, token.table = "noun", None, unit
    found = s.all("noun")
    for token in found:
        if token.table and s.family.root(token.table) is not s.family.root(unit):
            raise Unreadable
        if s.beside(token, -1).kind == "amount" and token.close and not s.beside(token, -1).unit:
            raise Unreadable
    s.aside += found
    s.drop(*found)
    return bool(found)


def _deepest(s: Sentence, unit: TableLayout, arguments: dict[str, Any]) -> TableLayout:
    """Where no noun says what is counted, a statistic is of the rows that hold its column."""
    measured = [*arguments.get("statistics", ()), *(arguments.get(key) for key in ("value", "x", "y"))]
    grouped = arguments.get("by") if isinstance(arguments.get("by"), list) else []
    found = unit
    for part in [*measured, *(grouped or ())]:
        table = next((t for t in s.family.tables if part and part.column and t.name == part.table), None)
        if table is None or not s.family.above(found, table):
            continue
        field = s.family.field(table, part.column)
        if part in measured or (s.family.genes(table) and field and not field.column.entity):
            found = table
    if found is unit or any(
        t.owned and t.condition and t.condition.table is found and s.family.genes(found) for t in s.tokens
    ):
        return unit
    for part in [*measured, *(grouped or ()), arguments.get("by")]:
        if (has := getattr(part, "has", None)) and has.table is None:
            has.table = unit.name
        if getattr(part, "where", None) and part.table == found.name:
            s.tokens.append(Token("condition", condition=Condition(found, part.where)))
            part.where = []
    return found


def _selection(s: Sentence, base: Selection, unit: TableLayout, chosen: list[Token]) -> Selection:
    taken = max((criterion.either or 0 for criterion in base.where), default=0)
    where = conditions.criteria(s.family, unit, [t.condition for t in chosen if t.condition], taken)
    return base.model_copy(update={"table": unit.name, "where": [*base.where, *where]})


def _people(s: Sentence, unit: TableLayout, tool: str, arguments: dict[str, Any]) -> None:
    """A file may have several rows for each person, and then its rows are not what "how many patients" counts."""
    nouns = [t for t in s.aside if t.kind == "noun" and t.which == "person" and t.table is unit]
    people = set(roots("patient subject participant person id"))
    ids = [
        field
        for field in s.family.fields
        if field.table is unit and 1 < field.column.distinct < unit.count and field.column.distinct * 50 > unit.count
        if any(
            (said := set(roots(name))) & people and said <= people | {"number", "identifi", "no"}
            for name in field.names
        )
    ]
    if not nouns or not ids:
        return
    if tool == "summarise" and not arguments["statistics"] and "share_of" not in arguments and len(ids) == 1:
        arguments["statistics"] = [Summary(function="distinct", column=ids[0].name)]
    else:
        s.wonder(f"This is about rows, and one {ids[0].column.shown} has several.")


def _tidy(s: Sentence) -> None:
    s.take("and")
    s.drop(*(token for token in s.all("is", "group") if token.text.lower() in ("by", "=")))


def _description(s: Sentence, atlas: Atlas) -> Call | None:
    """ "describe lung", "what columns are there", "what does cens mean"."""
    columns = s.all("column")
    means = [
        token
        for token in s.all("statistic")
        if (token.text.lower() == "mean" and token.at == len(s.said) - 1)
        or (token.text.lower() == "mean" and "does" in s.said)
    ]
    asks = [*s.all("describe", "columns"), *means]
    valued = len(columns) == 1 and any(
        t.text.lower() in ("values", "levels", "categories") for t in (*s.aside, *s.loose)
    )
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
    s.loose = [] if valued else s.loose
    s.drop(*(token for token in s.tokens if token not in rest))
    place = atlas.place(table) if table else atlas.name
    arguments = {"atlas": atlas.name, "table": table and table.name, "column": field and field.name}
    return Call("describe", arguments, says=f"Describe {f'{field.column.shown} in ' if field else ''}{place}")
