"""Decides whether a question counts patients, samples or findings."""

import re
from collections.abc import Sequence
from typing import Any

from benchside.reader.pieces import roots
from benchside.tables import TableLayout
from benchside_agents.atlas.reader.english import rooted
from benchside_agents.atlas.reader.rules import analyses
from benchside_agents.atlas.reader.sentence import Condition, Sentence, Token, Unreadable
from benchside_agents.atlas.request import Summary, Variable

_IN_PHRASE = frozenset({"the", "all", "these", "those", "our"})
_PEOPLE = rooted("patient subject participant person id")


def usual(s: Sentence) -> TableLayout:
    """The table at the top of those that the question names."""
    family = s.family
    named = [table for token in s.tokens if (table := token.table or (token.field and token.field.table))]
    tops = {id(top): top for top in map(family.root, named or family.findings or family.tables)}
    if len(tops) != 1:
        raise Unreadable
    return next(iter(tops.values()))


def counted(s: Sentence, requests: Sequence[str]) -> TableLayout | None:
    """The table that the question itself names: after "per", "how many" or "what share of", or else at its start."""
    for at, token in s.each("group") if s.has("statistic", "plot") else ():
        if s[at + 1].kind == "noun" and s[at + 1].close and token.text.lower() != "by":
            s.drop(token)
            s[at].pause = True
            return s[at].table
    derived = s.has("statistic", "relate", "test", "plot", *analyses.NAMED, "survival", "endpoint")
    starts = [at + 1 for at, _ in s.each("count", "share") if not derived or s[at].kind == "share"]
    starts += [at + 1 for at, _ in s.each("extreme") if s[at + 1].kind in ("noun", "value") and s[0].kind == "column"]
    if not derived and not s.has("rate"):
        starts.append(next((at for at in range(len(s)) if s[at].kind not in (*requests, "and", "pointer")), 0))
    for start in starts:
        asked = s[start - 1].kind in ("count", "share")
        phrase = [] if asked and (s[start].verb or s[start].after("in", "with")) else _phrase(s, start)
        found = _head(s, phrase)
        # "The percentage of KRAS mutations in smokers" is of smokers; "what share of them are G12C" is not.
        if (
            found
            and s[start - 1].kind == "share"
            and s.family.genes(found)
            and not any(t.verb for t in s.tokens[start:])
        ):
            continue
        if found or (asked and phrase):
            return found
    return None


def _phrase(s: Sentence, start: int) -> list[Token]:
    found = s.tokens[start : start + 1]
    for token in s.tokens[start + 1 :]:
        ends = token.kind in ("group", "count", "not", "more") and token.text.lower() not in ("non", "never")
        if ends or token.pause or not set(token.lead) <= _IN_PHRASE:
            break
        found.append(token)
    return found


def _head(s: Sentence, phrase: Sequence[Token]) -> TableLayout | None:
    """Its last noun. "Mutations" are counted themselves, where "mutant" and "mutants" describe someone."""
    found = None
    for before, token in zip([Token("edge"), *phrase], phrase, strict=False):
        if token.which == "anyone" and before.kind == "noun" and not token.text.lower().startswith("case"):
            return before.table
        table = token.field.table if token.kind == "value" and token.field else token.table
        if table and s.family.genes(table):
            found = table if re.search(r"(?<!mutant)s$", token.text.lower()) else found
        elif table and (token.kind == "noun" or (not found and _names_rows(s, token, table))):
            found = table
        elif table and found and s.family.genes(found) and token.close:
            found = None
    return found


def _names_rows(s: Sentence, value: Token, table: TableLayout) -> bool:
    """ "How many metastases" counts samples, where a patient may have several."""
    return s.family.many(table, s.family.root(table)) and bool(re.search(r"[^ius]s$", value.text.lower()))


def deepest(s: Sentence, unit: TableLayout, arguments: dict[str, Any]) -> TableLayout:
    """Where no noun says what is counted, a statistic is of the rows that hold its column."""
    measured = [*arguments.get("statistics", ()), *filter(None, map(arguments.get, ("value", "x", "y")))]
    by = arguments.get("by") or []
    grouped: list[Variable] = by if isinstance(by, list) else [by]
    found, family = unit, s.family
    for part in [*measured, *(grouped if isinstance(by, list) else ())]:
        field = next((f for f in family.fields if (f.table.name, f.name) == (part.table, part.column)), None)
        if field and family.above(found, field.table):
            found = (
                field.table if part in measured or (family.genes(field.table) and not field.column.entity) else found
            )
    described = any(t.owned and t.condition and t.condition.table is found for t in s.tokens)
    if found is unit or (described and family.genes(found)):
        return unit
    for part in [*measured, *grouped]:
        if isinstance(part, Variable) and part.has and part.has.table is None:
            part.has.table = unit.name
        if part.where and part.table == found.name:
            s.tokens.append(Token("condition", condition=Condition(found, part.where)))
            part.where = []
    return found


def people(s: Sentence, unit: TableLayout, tool: str, arguments: dict[str, Any]) -> None:
    """A file may have several rows for each person, and then its rows are not what "how many patients" counts."""
    if not any(t.kind == "noun" and t.which == "person" and t.table is unit for t in s.aside):
        return
    allowed = _PEOPLE | rooted("number identifier no")
    ids = [
        field
        for field in s.family.fields
        if field.table is unit and 1 < field.column.distinct < unit.count and not field.column.missing
        if any(_PEOPLE & set(roots(name)) and set(roots(name)) <= allowed for name in field.names)
    ]
    if len(ids) == 1 and tool == "summarise" and not arguments["statistics"] and "share_of" not in arguments:
        arguments["statistics"] = [Summary(function="distinct", column=ids[0].name)]
    elif ids:
        s.wonder(f"This is about rows, and one {ids[0].column.shown} has several.")
