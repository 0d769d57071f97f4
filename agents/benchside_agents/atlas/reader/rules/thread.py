"""Reads what a question takes from its thread: "them", a cohort's name, "only smokers", "and EGFR?"."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import TypeAdapter

from benchside import Ref
from benchside.tables import Atlas, Cohort, TableLayout
from benchside_agents.atlas.reader.rules.analyses import Call
from benchside_agents.atlas.reader.rules.criteria import to_criteria
from benchside_agents.atlas.reader.sentence import Sentence, Token, Unreadable
from benchside_agents.atlas.request import Criterion, Filter, Selection, Summary, Variable

_DESCRIBING = ("who", "whose", "with", "on", "in", "that", "which", "given", "receiving", "taking", "having", "from")
_PARTS: dict[str, TypeAdapter[Any]] = {
    **dict.fromkeys(("of", "share_of"), TypeAdapter(Selection | None)),
    **dict.fromkeys(("time", "value", "x", "y", "rows", "sort"), TypeAdapter(Variable | None)),
    **dict.fromkeys(("by", "columns", "covariates"), TypeAdapter(list[Variable] | Variable | None)),
    "event": TypeAdapter(Filter | None),
    "statistics": TypeAdapter(list[Summary]),
}


@dataclass
class Thread:
    focus: Selection | None = None
    """Whom the latest answer about tables was about."""
    tool: str = ""
    arguments: dict[str, Any] = field(default_factory=dict)
    """The thread's latest call, if it was the Atlas agent's."""
    cohorts: Sequence[Cohort] = ()
    among: Ref | None = None
    """The earlier rows that the supervisor took a pointer to mean."""
    saving: bool = False


def unit_of(s: Sentence, of: Selection) -> TableLayout | None:
    return next((table for table in s.family.tables if table.name == of.table), None)


def is_fragment(s: Sentence, past: Thread, atlas: Atlas, requests: Sequence[str]) -> bool:
    """Whether it asks nothing itself, but narrows or varies the last question."""
    if not past.focus or past.focus.atlas != atlas.name or s.has("afresh", "cohort", "earlier", *requests):
        return False
    narrows = s.has("only") or s[0].kind in ("except", "not")
    varies = s.said[0] in ("and", "now", "by", "also") or s.said[1:2] == ["about"] or "instead" in s.said
    listing = {"list", "which", "who"} & set(s.said[:2]) or s.has("ids")
    return bool(
        (narrows or varies) and not listing and not any(t.kind in ("atlas", "source") for t in s.aside if not narrows)
    )


def scope(s: Sentence, past: Thread, atlas: Atlas, *, follows: bool) -> Selection:
    """Whom the question starts from. Unless it points back or names a cohort, that is everyone."""
    focus = past.focus if past.focus and past.focus.atlas == atlas.name and not s.has("afresh") else None
    base = focus if follows or (past.saving and not s.has("noun", "atlas", "value", "column", "gene")) else None
    for at, token in s.each("pointer", "earlier"):
        if token.kind == "earlier":
            base = Selection(atlas=atlas.name, table=token.which or None, among=past.among)
        elif _points_back(s, at, token, focus is not None):
            if focus is None:
                continue
            base = focus
        s.aside.append(token)
        if token.text.lower() == "those" and s[at + 1].kind != "noun":
            token.kind = "noun"
        else:
            s.drop(token)
    for token in s.aside:
        this = token.kind == "source" and token.text.lower() == "cohort" and token.after("this", "that")
        base = focus if this and focus else base
    named = s.all("cohort")
    if len(named) == 1:
        cohort = next(each for each in past.cohorts if each.name == named[0].values[0])
        if base is not None or s.beside(named[0], -1).kind in ("not", "except"):
            raise Unreadable
        base = Selection(atlas=atlas.name, table=cohort.table, cohort=cohort.name)
        s.aside.append(named[0])
        s.drop(named[0])
    return base or Selection(atlas=atlas.name)


def _points_back(s: Sentence, at: int, token: Token, possible: bool) -> bool:
    """ "Those who smoke" and "men and their ages" point at nothing outside the sentence."""
    following, word = s[at + 1 + (s[at + 1].kind == "noun")], token.text.lower()
    earlier = [t for t in s.tokens[:at] if t.kind in ("value", "gene", "column") or (t.kind == "noun" and t.which)]
    earlier += [t for t in s.tokens[:at] if t.kind == "noun" and t.table and not s.family.genes(t.table)]
    if word == "those":
        described = following.lead[:1] in [(each,) for each in _DESCRIBING] or following.text.lower() == "without"
        bare = following.close and following.kind not in ("edge", "group") and s[at + 1].kind != "noun"
        last = token.after("of") and not any(t.verb or t.pause for t in s.tokens[at + 1 :])
        return not (
            described
            or token.after("than")
            or (bare and not (last and possible))
            or (bare and not possible and not last)
        )
    if word in ("they", "their"):
        return not earlier and not any(t.kind == "pointer" for t in s.aside)
    return not (word == "them" and token.after("of") and earlier and s[0].kind != "count")


def moved(base: Selection, unit: TableLayout, child: TableLayout) -> Selection:
    """The same criteria, for the samples of those patients."""
    if any(criterion.table == child.name for criterion in base.where):
        raise Unreadable
    where = [each.model_copy(update={"table": each.table or unit.name}) for each in base.where]
    return base.model_copy(update={"table": child.name, "where": where})


def just_saved(s: Sentence, past: Thread, base: Selection, unit: TableLayout) -> Selection:
    """The question right after a cohort is saved is about that cohort, unless it says whom it is about."""
    focus = past.focus
    everyone = s.has("afresh", "whole", "atlas", "source") or base != Selection(atlas=base.atlas)
    if past.tool != "save_cohort" or not focus or focus.atlas != base.atlas or everyone:
        return base
    if focus.table != unit.name:
        raise Unreadable
    s.notes.append(f"This is about {focus.cohort}, which you have just saved. For everyone, say “in the whole study”.")
    return focus


def again(s: Sentence, past: Thread, base: Selection, unit: TableLayout) -> Call:
    """The last call, with a condition added or put in the place of its like, or with other groups."""
    tool, given = (
        (past.tool, past.arguments) if "of" in past.arguments and past.tool != "save_cohort" else ("summarise", {})
    )
    arguments = {key: _PARTS[key].validate_python(value) if key in _PARTS else value for key, value in given.items()}
    taken = max((criterion.either or 0 for criterion in base.where), default=0)
    made = to_criteria(s.family, unit, [t.condition for t in s.take("condition") if t.condition], taken)
    by = [token.variable for token in s.take("variable")]
    if not made and not by:
        raise Unreadable
    narrows = s.has("only") or past.saving or bool({"exclude", "excluding", "without", "except"} & set(s.said))
    shared: Selection | None = arguments.get("share_of")
    own = base.model_copy(deep=True)
    if own.among and "of" in arguments and tool == "list_rows":
        own = arguments["of"]
    for criterion in made:
        if narrows or not _swap(criterion, own, shared, arguments):
            own.where.append(criterion)
            if shared:
                shared.where.append(criterion)
    if by:
        if tool not in ("summarise", "survival", "compare", "distribution") or (len(by) > 1 and tool != "summarise"):
            raise Unreadable
        arguments["by"] = by if tool == "summarise" else by[0]
    return tool, arguments | {"of": own}


def _swap(new: Criterion, of: Selection, shared: Selection | None, arguments: dict[str, Any]) -> bool:
    """Put the criterion's values where the last call had others for the same columns."""
    variables = [v for part in arguments.values() for v in (part if isinstance(part, list) else [part])]
    held = [variable.has for variable in variables if isinstance(variable, Variable) and variable.has]
    columns = [each.column for each in new.filters]
    bare = len(new.filters) == 1 and new.table is not None

    def like(old: Criterion) -> bool:
        return (
            old.table == new.table and old.either is None and [f.column for f in old.filters][: len(columns)] == columns
        )

    found = [old for old in (*of.where, *held) if like(old)]
    if len(found) > 1 or (not found and bare and any(_names_gene(old, new) for old in (*of.where, *held))):
        raise Unreadable
    for old in [*found, *(filter(like, shared.where) if shared else ())]:
        if len(old.filters) > len(columns):
            raise Unreadable
        old.filters, old.negated = new.filters, new.negated or (old.negated and bare)
    return bool(found)


def _names_gene(old: Criterion, new: Criterion) -> bool:
    return old.table is not None and any(f.column.endswith(new.filters[0].column) for f in old.filters)
