"""Works out from a tool's types which of its arguments a follow-up changes."""

from collections.abc import Iterator
from typing import Any

from benchside.reader import grammar, values, words
from benchside.reader.clause import Clause
from benchside.reader.edits import Edit
from benchside.reader.learning import Learnt
from benchside.reader.values import Found, Parameter
from benchside.reader.wordings import Alignment, Part, Wording
from benchside.wording import fold

# A follow-up's opening takes these with it, as in "and in 2016?".
_JOINTS = frozenset({"in", "for", "with", "on"})


def without_text(learnt: Learnt, clause: Clause, edit: Edit) -> list[Found]:
    """The values of a clause that is only a number, a phrase of an example, or the words that imply an argument."""
    said = [i for i in range(len(clause.words)) if not clause.is_filler(i)]
    stems = {clause.words[i].stem for i in said}
    if implied := [Found(dict(arguments)) for own, arguments in learnt.implying if own == stems]:
        return implied
    if found := next(Alignment(clause, learnt.phrases).of(Wording([])), None):
        return [found] if found.arguments else []
    bare = [each for each in clause.comparisons if each.operator is None and each.span.words == set(said)]
    numbers = [own for own in learnt.parameters if own.is_number and not own.many] if bare else []
    if edit.old:
        numbers = [own for own in numbers if _is_old(own, edit)]
    elif led := [own for own in numbers if own.before & _JOINTS & set(words.stems(edit.said))]:
        numbers = led
    else:
        numbers = [own for own in numbers if edit.call.arguments.get(own.name) is not None or own.before & _JOINTS]
    return [Found({own.name: bare[0].values[0]}, {own.name: bare[0].span}) for own in numbers]


def with_text(learnt: Learnt, clause: Clause, edit: Edit) -> Iterator[Found]:
    """Any words can be a new text, so the message must say that it swaps one, or lead it in as an example does."""
    texts = [own for own in learnt.parameters if own.is_free_text]
    first = values.stem_at(clause, 0)
    wordings: list[list[Part]] = []
    if edit.kind in ("swap", "set") and first not in learnt.verbs:
        led = edit.kind == "swap" or first == "by"
        wordings = [[first, own] for own in texts if led and first in own.before and first in grammar.FILLER | {"by"}]
    if not wordings and edit.kind == "swap" and not all(grammar.number(w.folded) is not None for w in clause.words):
        given = [own for own in texts if edit.call.arguments.get(own.name)] or texts
        wordings = [[own] for own in given if not edit.old or _is_old(own, edit)]
    for parts in wordings:
        if found := next(Alignment(clause, learnt.phrases).of(Wording(parts)), None):
            yield found


def beside(learnt: Learnt, clause: Clause, found: Found) -> set[int]:
    """The words that name a parameter that was given a value, or stand next to that value as in an example."""
    read = set()
    for own in (own for own in learnt.parameters if own.name in found.spans):
        span, name = found.spans[own.name], set(words.stems(own.spelt))
        lead = max((i for i in range(span.start) if not clause.is_filler(i)), default=-1)
        read |= {i for i, word in enumerate(clause.words) if word.stem in name and i not in found.unplaced}
        read |= {lead} if values.stem_at(clause, lead) in {*own.before, "as"} - {"and", "or"} else set()
        read |= {span.stop} if values.stem_at(clause, span.stop) in own.after - {"and", "or"} else set()
    return read


def applied(learnt: Learnt, edit: Edit, found: Found) -> list[dict[str, Any]]:
    """The call's arguments with these values. There are two ways where one may join or replace another of its type."""
    before, given = edit.call.arguments, [own for own in learnt.parameters if own.name in found.arguments]
    changed = dict(before)
    for own in given:
        new, old = found.arguments[own.name], before.get(own.name)
        if edit.kind not in ("add", "remove") or (edit.kind == "add" and not old):
            changed[own.name] = new
        elif own.many and (edit.kind == "add" or all(each in (old or ()) for each in new)):
            changed[own.name] = [each for each in old or () if each not in new] + (new if edit.kind == "add" else [])
        elif edit.kind == "remove" and new == old:
            del changed[own.name]
        else:
            return []
    if edit.old:
        return [changed] if any(_is_old(own, edit) for own in given) else []
    fresh = [own.schema | {"title": ""} for own in given if own.is_number and before.get(own.name) is None]
    alike = {own.name for own in learnt.parameters if own not in given and own.schema | {"title": ""} in fresh}
    instead = {name: value for name, value in changed.items() if name not in alike or value is None}
    return [instead, changed] if edit.kind == "swap" and instead != changed else [changed]


def _is_old(own: Parameter, edit: Edit) -> bool:
    """Whether what is to be replaced is this parameter, by its name or by its value."""
    named = tuple(word.stem for word in words.split(edit.old) if word.folded not in grammar.FILLER)
    return named == words.stems(own.spelt) or fold(edit.old) == fold(str(edit.call.arguments.get(own.name)))
