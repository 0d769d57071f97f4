"""Finds what the other rules pass over or guess, and that could change the answer. Each makes the reader ask."""

import re
from itertools import combinations

from benchside.reader.pieces import roots
from benchside.tables import TableLayout
from benchside_agents.atlas.reader.english import GENERIC, JOINING, MODIFIERS, rooted
from benchside_agents.atlas.reader.sentence import Sentence

_HAVING = r"have|has|had|having|with|on|got|received|took|carry|in|are|were"
_EXCLUSIVE = re.compile(
    rf"\b(?:(?:{_HAVING}) (?:only|just)|only (?:have|has|had|got|received|took|carry))\b"
    r"|\b(?:had|got|received|took) .* only$"
)
_ARMS = rooted("arm group category")
_DEATH = rooted("died die dead death deceased mortality")


def names(s: Sentence) -> None:
    """Words that were taken for part of a name, or for nothing, although their place says that they mean more."""
    for at, token in s.each("column"):
        before, field = s[at - 1], token.field
        assert field
        said = {piece.root for piece in token.pieces}
        omits = all(set(roots(name)) - said - GENERIC - JOINING for name in field.names)
        modified = before.kind == "column" and before.field is not field and token.close and not before.after("by")
        if token.which == "part" and omits and modified and not field.flag:
            s.wonder(f"“{before.text} {token.text}” may not be {field.column.shown}.")
    for at, token in s.each("value"):
        end = token.pieces[-1].word
        nouns = [t for t in (s[at + 1], *s.aside) if t.at == end + 1 and (t.kind == "about" or t.which == "specimen")]
        vague = token.which != "bound" and {piece.root for piece in token.pieces} <= MODIFIERS
        if vague and nouns and token.field and nouns[0].pieces[0].root not in token.field.words | _ARMS:
            s.wonder(f"“{token.text} {nouns[0].text}” may not be about {token.field.column.shown}.")
    for token in s.aside:
        if token.kind == "afresh" and token.at > 1 and all(t.at < token.at for t in s.tokens):
            s.wonder(f"I could not place “{token.text}”.")
        if token.kind == "source" and token.lead[-2:] in (("in", "a"), ("on", "a")):
            s.wonder(f"“A {token.text}” may not be this one.")


def quantifiers(s: Sentence, unit: TableLayout) -> None:
    """A condition says that something holds. It cannot say that nothing else does, or that it holds of all rows."""
    text = " ".join(s.said)
    conditions = [t.condition for t in s.all("condition") if t.condition]
    several = [c for c in conditions if s.family.many(c.table, unit)]
    counted = re.search(r"\b(only|just) (\d|one|two|once|a single)", text)
    open_ended = several or any(c.field and c.field.flag for c in conditions)
    ends = {piece.word for token in s.tokens for piece in token.pieces[-1:]}
    hyphened = several and any(t.kind == "only" and t.at in ends for t in s.aside)
    if not counted and ((open_ended and _EXCLUSIVE.search(text)) or hyphened):
        s.wonder("This does not rule out that they have others too.")
    if several and re.search(rf"\b({_HAVING}|whose) (all|every|each) (?!three|four|of the|patients|cases)", text):
        s.wonder(f"This asks for one such {several[0].table.row}, not that all are.")
    if any(t.condition in several and t.after("single") and "not" not in s.said for t in s.all("condition")):
        s.wonder("This counts those with at least one. Say “exactly one” if you mean that.")
    if "with or without" in text:
        s.wonder("“With or without” may mean everyone, or two groups.")
    if re.search(r"\bsame\b", text) and not s.has("pointer") and "same time" not in text:
        s.wonder("This does not check that they are the same.")


def rows(s: Sentence, unit: TableLayout) -> None:
    """A patient's samples and mutations are looked up apart, so neither can be tied to the other."""
    found = [(at, t.condition) for at, t in s.each("condition") if t.condition]
    for (start, one), (stop, other) in combinations(found, 2):
        upper, lower = (other, one) if s.family.above(other.table, one.table) else (one, other)
        if not s.family.many(upper.table, unit) or upper.at_least > 1:
            continue
        listed = any(token.kind in ("and", "or") for token in s.tokens[start:stop])
        if s.family.above(upper.table, lower.table) and not listed and (upper.filters or lower.negated):
            s.wonder(f"The {lower.table.row} may be in another {upper.table.row}. Ask about {upper.table.plural}.")
        apart = one.table is other.table and one.field and other.field and one.field is not other.field
        if apart and listed and s[stop].lead[-1:] in (("a",), ("an",)) and not s.family.genes(one.table):
            s.wonder(f"This looks for one {one.table.row} that is both.")


def causes(s: Sentence) -> None:
    """Those who died and had X need not have died of X."""
    for at, token in s.each("condition"):
        following = s[at + 1]
        if (
            token.after("when")
            and token.field
            and token.field.flag
            and any(t.field and t.field.is_age for t in s.tokens)
        ):
            s.wonder("The age on record may not be the age at that time.")
        caused = following.lead[-1:] in (("of",), ("from",)) and token.pieces[-1].root in _DEATH
        # "Died of sepsis" is answered by a column of causes.
        recorded = following.field and "caus" in following.field.words
        if following.condition and caused and not recorded:
            s.wonder(f"The data may not say that {following.text} was the cause.")
