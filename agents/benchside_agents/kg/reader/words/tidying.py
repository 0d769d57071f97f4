"""Settles the tags whose job depends on their neighbours: framing, and names that the graph lacks."""

from collections.abc import Sequence
from dataclasses import replace

from benchside import entities
from benchside.entities import How
from benchside.graphs import noun
from benchside.reader import Clause, Comparison, Span
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader.words import english, idioms
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import SYSTEMS
from benchside_agents.kg.reader.words.tags import Tag

_OPENINGS = ("i ", "we ", "i'm", "we're", "i've", "we've", "my ", "our ", "for my", "for our")
_ASKING = (Kind.WH, Kind.COUNT, Kind.COMMAND, Kind.DO, Kind.BE)
_FRAMING = english.SMALL | {Kind.STRAY, Kind.SORT, Kind.NAME, Kind.AND, Kind.PEOPLE, Kind.VARIANT, Kind.ANY}
BACKGROUND = "background"
_LONGEST_UNKNOWN = 8
_ADJECTIVAL = ("ant", "ent", "ive", "al", "ic", "ed", "ous", "ar", "ary", "ile")


def breaks(tag: Tag) -> bool:
    """Whether a new sentence starts here."""
    return any(mark in tag.before for mark in ".?:;")


def kind_at(tags: Sequence[Tag], index: int) -> Kind | None:
    return tags[index].kind if 0 <= index < len(tags) else None


def as_kind(tag: Tag, kind: Kind) -> Tag:
    return replace(tag, kind=kind)


def _preamble(tags: list[Tag]) -> None:
    """Of "I am writing a review of asthma", only the names count, and any word that qualifies one."""
    end = next((i for i, tag in enumerate(tags) if i and breaks(tag)), 0)
    end = end or next((i for i, tag in enumerate(tags) if "," in tag.before and tag.kind in _ASKING), 0)
    if not end or not f"{tags[0].said} {tags[1].said}".startswith(_OPENINGS):
        return
    if any(tag.kind not in _FRAMING for tag in tags[:end]) or not any(t.kind in _ASKING for t in tags[end:]):
        return
    # In "I work on kinases. Which ones…", the question leans on the unknown word.
    leans = tags[end].kind in (Kind.WH, Kind.COUNT) and kind_at(tags, end + 1) not in (Kind.NOUN, Kind.ROLE, Kind.DO)
    if any(tag.kind is Kind.STRAY and (leans or tag.plural) for tag in tags[:end]):
        return
    # "My patient is pregnant" and "I work in mouse" name nothing here, but they set a condition.
    strays = [i for i, tag in enumerate(tags[:end]) if tag.kind is Kind.STRAY]
    describes = tags[0].said in ("my", "our") or any(
        kind_at(tags, i - 1) in (Kind.PREPOSITION, Kind.BE) and not tags[i].said.endswith("ing") for i in strays
    )
    if strays and describes:
        return
    for i, tag in enumerate(tags[:end]):
        qualifies = tag.kind is Kind.STRAY and i > 2 and Kind.NAME in (tags[i + 1].kind, tags[i - 1].kind)
        if tag.kind not in (Kind.NAME, Kind.AND) and not qualifies:
            tags[i] = replace(tag, kind=Kind.FILLER, name=BACKGROUND)


def _identifiers(graph: Graph, tags: list[Tag]) -> None:
    """The name of an id's system may stand before it."""
    for i, tag in enumerate(tags):
        if tag.how in (How.ID, How.IDENTIFIER) and kind_at(tags, i - 1) is Kind.STRAY and not tag.before:
            systems = " ".join([*tag.ids, *(each for label in tag.labels for each in graph.namespaces(label))])
            others = " ".join(SYSTEMS.get(noun(label), "") for label in tag.labels)
            if tags[i - 1].said in entities.key(f"{systems} {others}").split():
                tags[i - 1] = as_kind(tags[i - 1], Kind.FILLER)


def _claim(tag: Tag, check: str, *, fits: bool) -> Tag:
    return replace(tag, kind=Kind.CLAIM, name=check) if fits else as_kind(tag, Kind.STRAY)


def framing(graph: Graph, given: Sequence[Tag]) -> list[Tag]:
    tags = idioms.plainly(given)
    _preamble(tags)
    _identifiers(graph, tags)
    things = [i for i, tag in enumerate(tags) if tag.kind in english.THINGS | {Kind.STRAY}]
    for i, tag in enumerate(tags):
        before, after = kind_at(tags, i - 1), kind_at(tags, i + 1)
        if tag.kind is Kind.SORT:
            the_noun = after is Kind.ARTICLE and kind_at(tags, i + 2) is Kind.NOUN and not tags[i + 2].plural
            asked = (after is Kind.NOUN or the_noun) and before in (Kind.WH, Kind.FILLER)
            tags[i] = _claim(tag, "kinds", fits=asked)
        elif tag.kind is Kind.PEOPLE:
            # A graph has no patients to list or count, but "symptoms in patients with X" only means those of X.
            rest = tags[i + 1 :]
            asks_later = any(t.kind is Kind.WH and t.before for t in rest)
            aside = any(t.kind in (Kind.NOUN, Kind.ROLE, Kind.WH) for t in tags[: max(i - 1, 0)]) or asks_later
            subject = Kind.DO in (before, kind_at(tags, i - 2) if before is Kind.ARTICLE else None)
            if subject and rest and rest[0].said == "with":
                # In "what would a patient with X present with", X is the subject.
                aside, tags[i + 1] = True, as_kind(rest[0], Kind.FILLER) if _ends_in_verb(tags) else rest[0]
            counted = before in (Kind.WH, Kind.COUNT, Kind.MOST, Kind.NUMBER)
            tags[i] = _claim(tag, "people", fits=aside and not counted)
        elif tag.kind is Kind.VARIANT:
            tags[i] = _claim(tag, "variant", fits=_of_a_gene(tags, i))
        elif tag.said == "list" and before is Kind.NOUN and not tags[i - 1].plural and after is Kind.PREPOSITION:
            tags[i] = _claim(tag, "listing", fits=True)
        elif tag.kind is Kind.COMMAND and not _opens(tags, i):
            cited = before is Kind.GRAPH and tag.said in ("list", "show", "report")
            weak = before is not Kind.GRAPH and ((things and things[0] < i) or after is Kind.PREPOSITION)
            tags[i] = as_kind(tag, Kind.WEAK) if weak else _claim(tag, "recorded", fits=cited)
        elif tag.said == "using" and Kind.GRAPH in (after, kind_at(tags, i + 2)):
            tags[i] = _claim(tag, "source", fits=True)
        elif tag.kind is Kind.GRAPH and tag.cost >= 1 and not _means_graph(tags, i):
            tags[i] = as_kind(tag, Kind.STRAY)
        elif tag.said in ("so", "then") and not i:
            tags[i] = as_kind(tag, Kind.AND)
        elif _is_adrift(tags, i):
            tags[i] = as_kind(tag, Kind.STRAY)
        elif tag.said == "single" and after in english.THINGS:
            tags[i] = replace(tag, kind=Kind.NUMBER, number=Comparison(Span(0, 0), "=", (1,)))
        elif tag.said in ("a", "i") and before in (Kind.NAME, Kind.STRAY) and after in (None, Kind.AND, Kind.OR):
            tags[i] = as_kind(tag, Kind.STRAY)
        elif tag.kind is Kind.PRONOUN and things and i > things[-1] and before is Kind.COMMAND:
            tags[i] = as_kind(tag, Kind.FILLER)
        elif tag.kind is Kind.DEFINE and Kind.NOUN in (after, kind_at(tags, i + 2)) and tag.said == "describe":
            tags[i] = as_kind(tag, Kind.COMMAND)
    return tags


def _is_adrift(tags: Sequence[Tag], index: int) -> bool:
    """A small word that stands where it cannot do its job."""
    tag, after = tags[index], kind_at(tags, index + 1)
    if tag.said in ("next", "unrelated"):
        return bool(index) or (after in english.THINGS and not tags[1].before)
    if tag.said in ("capable of", "able to"):
        return after in (Kind.NAME, Kind.NOUN)
    opens = after in (Kind.WH, Kind.PATH) and not tags[index + 1].before
    return opens and (tag.kind is Kind.EACH or (tag.said == "between" and after is Kind.PATH))


def _ends_in_verb(tags: Sequence[Tag]) -> bool:
    return next((tag.kind for tag in reversed(tags) if tag.kind not in english.SMALL), None) is Kind.VERB


def _of_a_gene(tags: Sequence[Tag], index: int) -> bool:
    """As in "diseases caused by mutations in X", and not "which mutations in X…", which asks for the mutations."""
    said = [tag for tag in tags if tag.kind not in english.IDLE]
    at = said.index(tags[index])
    if tags[index].said.endswith((" in", " of")):
        owned = kind_at(said, at + 1) in english.THINGS | {Kind.WH, Kind.BOTH, Kind.ANY}
    else:
        at -= 1
        owned = kind_at(said, at) in english.THINGS
    if kind_at(said, at - 1) in (Kind.WH, Kind.COUNT, Kind.MOST, Kind.FEWEST, Kind.NUMBER):
        return False
    asks = any(tag.kind in (Kind.NOUN, Kind.ROLE) for tag in said) or said[0].kind in (Kind.DO, Kind.WH)
    first = not any(tag.kind in english.THINGS for tag in said[:at])
    later = any(tag.kind is Kind.WH for tag in said[at:])
    return owned and asks and (not first or later or any(tag.kind is Kind.DO for tag in said[:at]))


def _means_graph(tags: Sequence[Tag], index: int) -> bool:
    """As "in the network" does, and "network genes" does not."""
    before, after = kind_at(tags, index - 1), kind_at(tags, index + 1)
    led = (
        len(tags[index].tokens) > 1 or before in (Kind.ARTICLE, Kind.GRAPH) or (index and tags[index - 1].said == "in")
    )
    qualifies = after in (Kind.NAME, Kind.NOUN, Kind.ROLE, Kind.MOST) and not tags[index + 1].before
    qualifies |= after is Kind.ARTICLE and kind_at(tags, index - 1) is Kind.VERB
    return bool(led and not qualifies) or after is Kind.SCHEMA


def _opens(tags: Sequence[Tag], index: int) -> bool:
    """Whether a request starts here. In "which drugs list cough", "list" is no command."""
    for at in range(index, 0, -1):
        if tags[at].before or tags[at - 1].kind is Kind.AND:
            return True
        if tags[at - 1].kind not in (Kind.FILLER, Kind.DO, Kind.BE) and tags[at - 1].said not in ("to", "want", "need"):
            return False
    return True


def unknown_names(clause: Clause, tags: Sequence[Tag]) -> list[Tag]:
    """Take unexplained words for a name that the graph lacks, where only a name could stand.

    A known name that they touch is part of it, so "Marfan syndrome type 9" is never read as Marfan syndrome.
    """
    found: list[Tag] = []
    start = 0
    while start < len(tags):
        stop = _run(tags, start)
        run = tags[start:stop]
        if _is_predicate(tags, run):
            found += run
        elif _is_unknown(run, found) and _stands_as_name(found, run, tags[stop:]):
            tokens = tuple(token for tag in run for token in tag.tokens)
            labels = run[-1].labels if run[-1].kind is Kind.NOUN else ()
            found.append(Tag(Kind.NAME, tokens, labels=labels, name=clause.text[tokens[0].start : tokens[-1].end]))
        else:
            found += run
        start = stop
    return found


def as_one_name(clause: Clause, tags: Sequence[Tag]) -> list[Tag]:
    """Words that stand where only names can, and that are no list of known ones."""
    if not tags or all(tag.kind is Kind.NAME and (tag.before or tag is tags[0]) for tag in tags):
        return list(tags)
    tokens = tuple(token for tag in tags for token in tag.tokens)
    name = clause.text[tokens[0].start : tokens[-1].end]
    return [Tag(Kind.NAME, tokens, name=name)] if any(letter.isalpha() for letter in name) else list(tags)


def _is_predicate(tags: Sequence[Tag], run: Sequence[Tag]) -> bool:
    """ "Is X Y?", where Y is an adjective that names a thing of another type, holds two names and not one."""
    said = [tag for tag in tags if tag.kind not in english.IDLE]
    if len(run) != 2 or said[1:] != list(run) or said[0].kind is not Kind.BE:
        return False
    known = all(tag.how is not None and tag.how <= How.SYNONYM for tag in run)
    return known and run[1].said.endswith(_ADJECTIVAL) and not set(run[0].labels) & set(run[1].labels)


def _run(tags: Sequence[Tag], start: int) -> int:
    if tags[start].kind not in (Kind.NAME, Kind.STRAY):
        return start + 1
    stop = start + 1
    while stop < len(tags) and tags[stop].before in ("", "-"):
        tag, after = tags[stop], tags[stop + 1] if stop + 1 < len(tags) else None
        numbered = tag.said == "type" and after and (after.kind in (Kind.NUMBER, Kind.STRAY) or len(after.said) == 1)
        bare_number = tag.number is not None and tag.number.operator is None
        # "Lung disease" is one name, though "lung diseases" may be the diseases of the lung.
        head = tag.kind is Kind.NOUN and not tag.plural and not set(tag.labels) & set(tags[stop - 1].labels)
        if not (tag.kind in (Kind.NAME, Kind.STRAY) or numbered or bare_number or head):
            break
        stop += 1
    return stop


def _is_unknown(run: Sequence[Tag], before: Sequence[Tag]) -> bool:
    kinds = [tag.kind for tag in run]
    if sum(len(tag.tokens) for tag in run) > _LONGEST_UNKNOWN:
        return False
    if kinds == [Kind.NAME, Kind.NOUN]:
        article = before[-1].said if before else ""
        described = (
            article in ("a", "an", "any")
            or run[0].name.endswith(("'s", "’s"))
            or (article == "the" and len(run[0].tokens) > 1)
        )
        return not described and any(tag.kind in (Kind.NOUN, Kind.ROLE, Kind.VERB) for tag in before)
    if set(kinds) == {Kind.NAME}:
        # Symbols may be pasted with only spaces between them.
        return len(run) > 1 and not all(len(tag.tokens) == 1 and tag.name.isupper() for tag in run)
    return Kind.STRAY in kinds or len(run) > 1


def _stands_as_name(before: Sequence[Tag], run: Sequence[Tag], after: Sequence[Tag]) -> bool:
    lead = [tag for tag in before if tag.kind not in english.IDLE]
    last = lead[-1].kind if lead else None
    symbol = len(run) == 1 and any(c.isdigit() or c.isupper() for c in run[0].tokens[0].text[1:])
    # Beside a known name, unknown words are more likely a condition or a turn of phrase.
    others = any(tag.kind in (Kind.NAME, Kind.REFERENCE) for tag in [*before, *after])
    if symbol and last is not Kind.REFERENCE:
        return run[0].said[0].isalpha() and not (others and kind_at(after, 0) in (Kind.NOUN, Kind.ROLE))
    governed = Kind.VERB in (last, kind_at(lead, len(lead) - 2)) or last in (Kind.AND, Kind.OR, Kind.NAME)
    if others and not governed and not any(tag.kind is Kind.NAME for tag in run) and len(lead) > 1:
        return False
    if kind_at(after, 0) in (Kind.NOUN, Kind.ROLE) and not after[0].before:
        return False
    if last is Kind.NOUN:
        return not lead[-1].plural and kind_at(before, len(before) - 2) is Kind.ARTICLE and len(lead) > 3
    if last in (Kind.AND, Kind.OR):
        return kind_at(lead, len(lead) - 2) is Kind.NAME and kind_at(after, 0) is not Kind.PREPOSITION
    if last is Kind.NAME:
        return "," in run[0].before and (not after or after[0].kind in (Kind.AND, Kind.OR) or "," in after[0].before)
    if last in (Kind.BE, Kind.DO):
        opens = len(lead) == 1 or kind_at(lead, len(lead) - 2) is Kind.WH
        return opens or (len(run) == 1 and kind_at(after, 0) in (Kind.VERB, Kind.HAVE))
    if last is Kind.PREPOSITION and lead[-1].said not in ("of", "for", "with", "about"):
        # After a name, "in children" is a condition that cannot be met, not a second name.
        return kind_at(lead, len(lead) - 2) not in (Kind.NAME, Kind.STRAY) or lead[-1].said == "to"
    return last in (Kind.VERB, Kind.HAVE, Kind.PREPOSITION, Kind.DEFINE, Kind.BOTH, Kind.ANY, Kind.EXCEPT)
