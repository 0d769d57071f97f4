"""Turns of phrase that say what a plainer question says, retagged as that question."""

from collections.abc import Sequence
from dataclasses import replace

from benchside.entities import How
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.tags import Tag

_OPENING = (Kind.WH, Kind.COUNT, Kind.COMMAND, Kind.DO, Kind.BE)
# A heading must end in a word for the message itself. Any other, such as "Approved:", may be a condition.
_MESSAGES = frozenset({"idea", "question", "query", "task", "request", "check", "thought", "exercise", "problem", "q"})
_CONFIRMING = frozenset({"right", "correct", "true", "yes", "isn't it", "doesn't it", "aren't they", "don't they"})
_ATTRIBUTING = frozenset({"give", "gives", "list", "lists", "show", "shows", "report", "reports", "name", "mention"})


def plainly(given: Sequence[Tag]) -> list[Tag]:
    tags = list(given)
    size = len(heading(tags))
    tags[:size] = [replace(tag, kind=Kind.FILLER) for tag in tags[:size]]
    for step in (_own_ids, _confirmation, _attributions, _entries):
        step(tags)
    return tags


def heading(tags: Sequence[Tag]) -> Sequence[Tag]:
    """The "Screening idea" of "Screening idea: which drugs…", if a whole request follows it."""
    end = next((i for i, tag in enumerate(tags) if ":" in tag.before), 0)
    if not end or tags[end - 1].tokens[-1].folded not in _MESSAGES or tags[end].kind not in _OPENING:
        return ()
    plain = all(tag.kind in (Kind.STRAY, *english.IDLE) for tag in tags[:end])
    symbols = any(not token.text[1:].islower() for tag in tags[: end - 1] for token in tag.tokens if token.text[1:])
    return tags[:end] if plain and not symbols and any(tag.kind is Kind.STRAY for tag in tags[:end]) else ()


def _own_ids(tags: list[Tag]) -> None:
    """A name beside its own id is that one node, and no list of two."""
    for i in reversed(range(len(tags) - 1)):
        pair = tags[i : i + 2]
        exact = [tag for tag in pair if tag.how in (How.ID, How.IDENTIFIER)]
        if len(exact) == 1 and pair[0].ids & pair[1].ids:
            tags[i : i + 2] = [replace(exact[0], tokens=pair[0].tokens + pair[1].tokens)]


def _confirmation(tags: list[Tag]) -> None:
    """ "X is in Y, right?" asks whether it is."""
    start = max((i for i, tag in enumerate(tags) if "," in tag.before), default=0)
    if not start or " ".join(tag.said for tag in tags[start:]) not in _CONFIRMING:
        return
    first = next(tag for tag in tags if tag.kind not in english.IDLE or tag is tags[-1])
    if first.kind in english.THINGS and not any(tag.kind in (Kind.WH, Kind.COUNT) for tag in tags):
        tokens = tuple(replace(token, before="") for tag in tags[start:] for token in tag.tokens)
        tags[:] = [Tag(Kind.WHETHER, tokens), *tags[:start]]


def _attributions(tags: list[Tag]) -> None:
    """To list or give X "as a side effect" is to have it as one."""
    for i, tag in enumerate(tags):
        rest = [each for each in tags[i + 1 :] if each.kind not in english.IDLE][:3]
        if tag.said not in _ATTRIBUTING or tag.before or len(rest) < 3:
            continue
        name, word, noun = rest
        typed = name.kind is Kind.NAME and word.said == "as" and set(name.labels) & set(noun.labels)
        if typed and noun.kind is Kind.NOUN and any(each.kind in english.THINGS for each in tags[:i]):
            tags[i] = replace(tag, kind=Kind.HAVE)


def _entries(tags: list[Tag]) -> None:
    """In "every term under X", no other noun says what is wanted."""
    for i, tag in enumerate(tags):
        if tag.kind in english.THINGS:
            return
        if tag.kind is Kind.CLAIM and tag.name == "entry":
            verb = next((each for each in tags[i + 1 :] if each.kind not in (Kind.THAT, Kind.BE, Kind.DIRECT)), tag)
            if verb.kind is Kind.VERB and any(meaning.sense == "narrow" for meaning in verb.meanings):
                tags[i] = replace(tag, kind=Kind.ANYTHING)
                return
