"""Groups tags into slots and verbs: a name with its noun, lists, role nouns, and verbs that say one thing."""

from collections.abc import Sequence
from dataclasses import replace

from benchside_agents.kg.reader import routes
from benchside_agents.kg.reader.slots.items import Item, Joint, Said, Slot, Verb
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon
from benchside_agents.kg.reader.words.tags import Tag

_CHANGES = {"raise", "lower", "alter", "regulate"}
_VAGUE = {"associate", "involve"}
_PLACES = ("under", "below", "beneath", "above")
_PLAIN = (Kind.ARTICLE, Kind.PREPOSITION, Kind.BE, Kind.DO, Kind.THAT, Kind.WEAK, Kind.HAVE)


def group(lexicon: Lexicon, tags: Sequence[Tag]) -> tuple[list[Item], Item]:
    """The items, and one more that holds the words after the last."""
    items: list[Item] = []
    pending = Item(tags[-1])
    changes = any(meaning.sense in _CHANGES for tag in tags for meaning in tag.meanings)
    for tag in tags:
        pending.mark += tag.before
        senses = _senses(tag)
        if tag.kind in (Kind.FILLER, Kind.CLAIM, Kind.GRAPH):
            # "In the graph" goes as a whole.
            while tag.kind is Kind.GRAPH and pending.lead and pending.lead[-1].said in ("in", "the", "from", "of"):
                pending.lead.pop()
        elif changes and "express" in senses and (tag.kind is Kind.ROLE or _follows_verb(items, pending)):
            continue
        elif tag.kind in english.THINGS:
            names = [tag] if tag.kind is Kind.NAME else []
            items.append(Slot(tag, pending.lead, pending.mark, labels=tag.labels, names=names))
            items[-1].negated = tag.said == "nothing"
            pending = Item(tags[-1])
        elif tag.kind is Kind.VERB:
            items.append(Verb(tag, pending.lead, pending.mark))
            pending = Item(tags[-1])
        else:
            pending.lead.append(tag)
    _inclusions(items)
    _appositions(items)
    _lists(items)
    _repeats(items, pending)
    _roles(lexicon, items, pending)
    _voices(items, pending)
    _verb_groups(items)
    return items, pending


def _senses(tag: Tag) -> set[str]:
    return {meaning.sense for meaning in tag.meanings}


def _follows_verb(items: Sequence[Item], pending: Item) -> bool:
    return bool(items) and isinstance(items[-1], Verb) and not pending.lead


def _is_noun(item: Item) -> bool:
    return isinstance(item, Slot) and item.tag.kind is Kind.NOUN and not item.names


def _shared(left: Slot, right: Slot) -> tuple[str, ...]:
    if not left.labels or not right.labels:
        return left.labels or right.labels
    return tuple(label for label in left.labels if label in right.labels)


def _inclusions(items: list[Item]) -> None:
    """In "whose side effects include rash", and "proteins encoded by these genes" on one label, two are one."""
    for noun, verb, name in list(zip(items, items[1:], items[2:], strict=False)):
        if not (isinstance(noun, Slot) and _is_noun(noun) and isinstance(name, Slot) and noun in items):
            continue
        includes = name.names and noun.says("whose") and verb.tag.said.startswith("includ")
        encodes = "encode" in _senses(verb.tag) and name.labels and not verb.has(Kind.NOT)
        if (includes or encodes) and (labels := _shared(noun, name)):
            name.lead[:0], name.labels, name.typed = noun.lead + verb.lead, labels, True
            items.remove(noun)
            items.remove(verb)


def _appositions(items: list[Item]) -> None:
    """ "The gene CFTR", "the CFTR gene", "has fever as a symptom" and "signs and symptoms" are each one slot."""
    i = 0
    while i + 1 < len(items):
        left, right = items[i], items[i + 1]
        i += 1
        if not isinstance(left, Slot) or not isinstance(right, Slot) or not (labels := _shared(left, right)):
            continue
        if _is_noun(left) and _is_noun(right):
            if not right.only(Kind.AND, Kind.OR) or (not right.lead and left.tag.plural and "/" not in right.mark):
                continue
            left.tag = replace(left.tag, tokens=left.tag.tokens + right.tag.tokens)
        elif _is_noun(left) and right.names and _introduces(items, i - 1):
            left.names, left.typed, left.tag = right.names, True, right.tag
            left.lead += [tag for tag in right.lead if tag.kind in (Kind.ANY, Kind.BOTH)]
        elif left.names and _is_noun(right) and _classifies(left, right):
            left.typed = True
            if i + 1 < len(items):
                items[i + 1].lead[:0] = [tag for tag in right.lead if tag.kind is Kind.NOT]
        else:
            continue
        left.labels = labels
        del items[i]
        i -= 1


def _introduces(items: Sequence[Item], index: int) -> bool:
    noun, name = items[index], items[index + 1]
    asked = bool(noun.lead) and noun.lead[-1].kind in (Kind.WH, Kind.COUNT)
    first = not any(isinstance(item, Slot) for item in items[:index])
    later = any(_is_noun(item) for item in items[index + 2 :])
    if not name.lead:
        return not asked and (not noun.tag.plural or not first or later or ":" in name.mark)
    if name.lead[0].said == "of" and name.only(Kind.PREPOSITION, Kind.ARTICLE):
        return not first and not noun.tag.plural and not noun.has(Kind.WH, Kind.SHARE, Kind.COUNT, Kind.COMMAND)
    return False


def _classifies(name: Slot, noun: Slot) -> bool:
    if noun.touches:
        return name.tag.how is not None or not noun.tag.plural
    words = (Kind.ARTICLE, Kind.PREPOSITION, Kind.BE, Kind.PRONOUN, Kind.ANY, Kind.WEAK, Kind.NOT)
    copula = noun.says("as", "among") or not noun.has(Kind.PREPOSITION)
    return copula and noun.only(*words) and "," not in noun.mark and name.tag.how is not None


def _lists(items: list[Item]) -> None:
    i = 0
    while i + 1 < len(items):
        left, right = items[i], items[i + 1]
        i += 1
        if not isinstance(left, Slot) or not isinstance(right, Slot) or not (left.names and right.names):
            continue
        joint: Joint | None = "or" if right.has(Kind.OR) else "and" if right.has(Kind.AND) else None
        repeated = all(t.kind is not Kind.PREPOSITION or left.says(t.said) for t in right.lead)
        if not right.only(Kind.AND, Kind.OR, Kind.ARTICLE, Kind.PREPOSITION) or not repeated:
            continue
        if (right.lead and not joint) or (joint and left.joint not in (None, joint)) or "." in right.mark:
            continue
        paired = left.says("between") and not any(_is_noun(item) for item in items)
        # In a long list, one name of another type is one that was not found.
        labels = _shared(left, right) or (left.labels if len(left.names) > 2 else ())
        if paired or (not labels and (left.labels or right.labels)):
            continue
        left.names, left.labels, left.joint = left.names + right.names, labels, joint or left.joint
        del items[i]
        i -= 1
        if right.says("as well as"):
            left.match_all = True
        # "The A and B genes" has its noun after the last name, where it was taken already.
        left.typed |= right.typed


def _repeats(items: list[Item], tail: Item) -> None:
    """The second noun of "which symptoms of A are not symptoms of B" names no further things."""
    first = next((item for item in items if _is_noun(item)), None)
    for item in [item for item in items[1:] if _is_noun(item) and item is not first]:
        at = items.index(item)
        after = items[at + 1] if at + 1 < len(items) else tail
        if not isinstance(first, Slot) or not isinstance(item, Slot) or item.labels != first.labels:
            continue
        copula = item.has(Kind.BE) and item.only(Kind.BE, Kind.NOT, Kind.THAT, Kind.AND, Kind.ARTICLE)
        overlap = item.has(Kind.AND) and item.only(Kind.AND, Kind.ARTICLE) and first.has(Kind.SHARE)
        if (
            overlap
            or (copula and after.says("of", "for"))
            or (after is tail and item.mark and item.has(Kind.COMMAND, Kind.WH))
        ):
            after.lead[:0] = item.lead
            after.mark = item.mark
            items.remove(item)


def _roles(lexicon: Lexicon, items: list[Item], tail: Item) -> None:
    for role in [item for item in items if isinstance(item, Slot) and item.tag.kind is Kind.ROLE]:
        i = items.index(role)
        before = items[i - 1] if i else None
        after = items[i + 1] if i + 1 < len(items) else None
        verb = Verb(role.tag, said=[Said(role.tag.meanings)])
        if isinstance(after, Slot) and _is_noun(after) and after.touches:
            after.lead, after.mark, verb.holder = role.lead, role.mark, after
            items[i : i + 2] = [after, verb]
        elif isinstance(before, Slot) and _is_noun(before) and role.touches and routes.can_hold(lexicon, verb, before):
            verb.holder, items[i] = before, verb
        elif isinstance(before, Slot) and _is_predicate(role, after or tail, items):
            verb.lead, verb.mark, items[i] = role.lead, role.mark, verb
            verb.finite = role.has(Kind.BE)
            if role.says("as") and not (after or tail).says("of", "for", "to", "in"):
                verb.holder = before
        elif isinstance(before, Verb) and role.only(*_PLAIN) and role.says("for", "in", "as") and not role.tag.plural:
            verb.lead, items[i] = role.lead, verb
        elif isinstance(before, Verb) and before.tag.kind is Kind.ROLE and role.has(Kind.OR, Kind.AND):
            verb.lead, verb.holder, items[i] = role.lead, before.holder, verb
        else:
            verb.holder = role
            items.insert(i + 1, verb)


def _is_predicate(role: Slot, after: Item, items: Sequence[Item]) -> bool:
    """As in "genes that are targets of X" and "drugs for the treatment of X", where the role adds no things."""
    kept = (Kind.NOT, Kind.AND, Kind.OR, Kind.DIRECT, Kind.THERE, Kind.WH, Kind.BOTH)
    if (
        _senses(role.tag) <= _VAGUE
        and role.lead
        and role.only(*_PLAIN, *kept, Kind.ANY)
        and after.has(Kind.PREPOSITION)
    ):
        return not after.says("between")
    if (
        not role.lead
        or role.says("whose")
        or not role.only(*_PLAIN, *kept)
        or role.has(Kind.HAVE)
        or (role.has(Kind.WH) and role.mark)
    ):
        return False
    if role.says("as") or (role.says("for", "in") and not role.tag.plural):
        return True
    again = any(isinstance(item, Verb) and item.tag.kind is Kind.ROLE and not item.holder for item in items)
    is_subject = role.says("the") and isinstance(items[-1], Verb) and items[-1] is not after
    return not role.has(Kind.PREPOSITION) and not is_subject and (role.has(Kind.BE) or again or not role.has(Kind.AND))


def _voices(items: list[Item], tail: Item) -> None:
    for i, verb in enumerate(items):
        if not isinstance(verb, Verb) or verb.said:
            continue
        before = items[i - 1] if i else None
        after = items[i + 1] if i + 1 < len(items) else tail
        forms = [token.folded for token in verb.tag.tokens]
        participle = any(form.endswith("ed") or form == "bound" for form in forms)
        running = any(form.endswith("ing") for form in forms)
        # Irregular participles, such as "eaten", show themselves by the "by" that follows.
        participle |= after.says("by") and not running and not forms[0].endswith("s") and not verb.has(Kind.DO)
        stative = all(meaning.stative for meaning in verb.tag.meanings)
        meanings = frozenset(
            m for m in verb.tag.meanings if stative or participle or not m.stative or m.sense.startswith("=")
        )
        last = verb.lead[-1].kind if verb.lead else None
        opens = last in (
            Kind.ARTICLE,
            Kind.COUNT,
            Kind.MOST,
            Kind.NUMBER,
            Kind.ALL,
            Kind.COMMAND,
            Kind.OTHER,
            Kind.COMMONEST,
        )
        named = isinstance(before, Slot) and bool(before.names) and verb.touches
        if isinstance(after, Slot) and after.open and after.touches and (participle or running or stative or opens):
            if named and isinstance(before, Slot) and (verb.mark == "-" or not before.has(Kind.DO, Kind.BE)):
                verb.holder, verb.partner, before.head = after, before, after
            elif opens or (participle and last in (Kind.WH, Kind.PREPOSITION)) or (not i and not verb.lead):
                verb.holder = after
            if verb.holder:
                after.lead, verb.lead = (verb.partner or verb).lead, []
                after.mark, verb.mark = (verb.partner or verb).mark, ""
                if verb.partner:
                    verb.partner.lead = []
        has_object = isinstance(after, Slot) and not after.has(Kind.PREPOSITION) and not verb.holder
        active = not verb.has(Kind.BE) and has_object and not verb.tag.said.endswith(tuple(english.PARTICLES))
        verb.said = [Said(meanings, passive=participle and not active)]
        plain = not (participle or running or stative or verb.says("to") or verb.tag.said in _PLACES)
        verb.finite = (
            plain or verb.has(Kind.BE, Kind.DO, Kind.HAVE, Kind.DEEP) or any("n't" in t.said for t in verb.lead)
        )


def _verb_groups(items: list[Item]) -> None:
    i = 0
    while i + 1 < len(items):
        left, right = items[i], items[i + 1]
        i += 1
        if not isinstance(left, Verb) or not isinstance(right, Verb):
            continue
        after_subject = i > 1 and isinstance(items[i - 2], Slot) and items[i - 2].has(Kind.DO, Kind.THAT)
        if after_subject and right.has(Kind.BE, Kind.THAT, Kind.WH):
            continue
        if right.has(Kind.AND, Kind.OR) or ("," in right.mark and not right.lead):
            joint: Joint = "or" if right.take(Kind.OR) else "and"
            if len(left.said) > 1 and left.joint != joint and right.lead:
                continue
            right.take(Kind.AND)
            negated = bool(right.take(Kind.NOT))
            left.said += [replace(said, negated=negated) for said in right.said]
            left.joint, left.holder = joint, left.holder or right.holder
            left.lead += [tag for tag in right.lead if tag.kind not in _PLAIN]
        elif right.only(Kind.PREPOSITION, Kind.ARTICLE, Kind.WEAK) and not left.holder and not right.holder:
            if right.finite and after_subject:
                continue
            if left.said[0].senses & (_VAGUE | right.said[0].senses) or (
                "treat" in left.said[0].senses and "palliate" in right.said[0].senses
            ):
                left.said = right.said
            elif not right.said[0].senses & _VAGUE:
                continue
        else:
            continue
        del items[i]
        i -= 1
