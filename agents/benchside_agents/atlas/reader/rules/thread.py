"""Reads what a question takes from its thread: "them", or a cohort's name."""

from collections.abc import Sequence
from dataclasses import dataclass

from benchside import Ref
from benchside.tables import Atlas, Cohort, TableLayout
from benchside_agents.atlas.reader.sentence import Sentence, Token, Unreadable
from benchside_agents.atlas.request import Selection, Variable

_DESCRIBING = ("who", "whose", "with", "on", "in", "that", "which", "given", "receiving", "taking", "having", "from")


@dataclass
class Thread:
    focus: Selection | None = None
    """Whom the latest answer about tables was about."""
    tool: str = ""
    """Of the thread's latest call, if it was the Atlas agent's."""
    grouped: bool = False
    atlas: str | None = None
    """The one that the thread is on."""
    cohorts: Sequence[Cohort] = ()
    among: Ref | None = None
    """The earlier rows that the supervisor took a pointer to mean."""
    saving: bool = False
    groups: Sequence[Variable] = ()
    """Those that the latest answer compared."""
    out_of: Selection | None = None
    """Its denominator, if it was a share."""


def unit_of(s: Sentence, of: Selection) -> TableLayout | None:
    return next((table for table in s.family.tables if table.name == of.table), None)


def scope(s: Sentence, past: Thread, atlas: Atlas) -> Selection:
    """Whom the question starts from. Unless it points back or names a cohort, that is everyone."""
    focus = past.focus if past.focus and past.focus.atlas == atlas.name and not s.has("afresh") else None
    base = focus if past.saving and not s.has("noun", "atlas", "value", "column", "gene") else None
    for at, token in s.each("pointer", "earlier"):
        if token.kind == "earlier":
            base = Selection(atlas=atlas.name, table=token.which or None, among=past.among)
        elif _points_back(s, at, token, focus is not None):
            if focus is None or (token.which == "groups" and not past.groups):
                continue
            base = past.out_of or focus if token.which else focus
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
    if word not in ("they", "their") and not (word == "them" and token.after("of") and s[0].kind != "count"):
        return True
    if word != "them" and (s[at + 2].text == "s" or any(t.kind == "pointer" for t in s.aside)):
        # As in "in their 50s".
        return False
    return not earlier or (possible and not _has_antecedent(s, at, earlier))


def _has_antecedent(s: Sentence, at: int, earlier: Sequence[Token]) -> bool:
    """Only words for people can be one, so "grade" in "what grade were their tumours" is not."""
    token = s[at]
    people = [t for t in earlier if t.kind != "column" or (t.field and t.field.flag)]
    if not people:
        return False
    new_clause = any(t.pause for t in s.tokens[s.tokens.index(people[-1]) + 1 : at + 1])
    joined = s[at - 1].kind in ("and", "group") or token.after("with", "when", "if")
    if token.text.lower() == "they" and token.verb and not (new_clause or joined):
        return False
    if new_clause or joined or any(t.kind == "noun" and t.which == "person" for t in people):
        return True
    s.wonder(f"“{token.text}” may not mean those of the last answer.")
    return False


def same_groups(s: Sentence, past: Thread, atlas: Atlas) -> None:
    """ "In each" and "those groups" are the last answer's groups, and "them vs the rest" makes groups of its rows."""
    focus, pointers, rest = past.focus, s.all("pointer"), s.all("rest")
    each = [token for token in s.tokens[-1:] if (token.kind, token.which) == ("group", "each")]
    if each and s.has("versus"):
        s.drop(*each)
    elif not focus or focus.atlas != atlas.name:
        return
    elif past.groups and (said := each or [token for token in pointers if token.which == "groups"]):
        s.tokens += [Token("variable", "by", variable=variable) for variable in past.groups]
        said[0].kind = "pointer"
    elif len(pointers) == len(rest) == 1 and focus.where and not s.has("value", "gene", "number"):
        first, *others = (each.model_copy(update={"table": each.table or focus.table}) for each in focus.where)
        link = s.beside(rest[0], -1)
        if focus.cohort or focus.among or any(each.either for each in focus.where):
            raise Unreadable
        if link.kind in ("versus", "and") or rest[0].after("than", "from"):
            if others:
                s.wonder("This sets them against everyone else in the study.")
            s.drop(*pointers, *rest, *[link] * (link.kind in ("versus", "and")))
            s.tokens += [Token("variable", "groups", variable=Variable(has=first, also=others))]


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
