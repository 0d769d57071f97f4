"""Makes English of a relationship's bare name, for a graph whose vocabulary does not word it."""

import re

from benchside.graphs import EdgeType, noun
from benchside.reader import words

_PREPOSITIONS = frozenset({"of", "for", "to", "in", "with", "by", "from", "on", "at", "as", "into", "against"})
# Verbs that take no direct object.
_COMPLETED = {
    "associates": "is associated with",
    "relates": "is related to",
    **{verb: f"{verb} with" for verb in ("interacts", "covaries", "correlates", "coexists", "presents")},
    **{verb: f"{verb} in" for verb in ("participates", "occurs")},
    **{verb: f"{verb} to" for verb in ("localizes", "localises", "belongs", "contributes", "responds")},
}
_ADJECTIVE = re.compile(r"(ed|ble|ive|al|ic|ous|ent|ful|^part)$")


def forward(edge: EdgeType) -> str:
    """The verb phrase of "SOURCE … TARGET". A name that is no such phrase is quoted."""
    if edge.forward:
        return _COMPLETED.get(edge.forward[0], edge.forward[0])
    return _from_name(edge) or f"has the link “{noun(edge.type)}” to"


def backward(edge: EdgeType) -> str | None:
    if edge.backward:
        return edge.backward[0]
    return phrase if (phrase := forward(edge)) in ("is associated with", "is related to") else None


def verb_of(phrase: str) -> tuple[str, str, str]:
    """Its leading adverbs with their space, its verb, and the rest."""
    found = re.fullmatch(r"((?:\w+ly )*)(\S*) ?(.*)", phrase, re.DOTALL)
    return (found[1], found[2], found[3]) if found else ("", phrase, "")


def _from_name(edge: EdgeType) -> str | None:
    said = noun(edge.type).split()
    # As in gene_associated_with_condition, a name may repeat its ends.
    if len(said) > 2 and said[0] in noun(edge.source).split() and said[1] not in _PREPOSITIONS:
        said = said[1:]
    if len(said) > 2 and said[-2] in _PREPOSITIONS and said[-1] in ("condition", *noun(edge.target).split()):
        said = said[:-1]
    said = said[said[:1] == ["is"] and said[-1] in _PREPOSITIONS :]
    phrase = " ".join(said)
    if phrase == f"{noun(edge.source)} of":
        return f"is the {phrase}"
    _, verb, rest = verb_of(phrase)
    if not verb or verb == "not":
        return None
    if verb == "is":
        return phrase
    if verb == "has":
        return "has" if set(words.stems(rest)) & set(words.stems(noun(edge.target))) else None
    closed = said[-1] in _PREPOSITIONS
    if verb.endswith("s") and not verb.endswith(("ss", "ous")):
        return _COMPLETED.get(phrase, phrase) if closed or not rest else None
    if not closed or verb in _PREPOSITIONS:
        return None
    if said[-1] in ("of", "for") and not _ADJECTIVE.search(said[-2]):
        return f"is {'an' if phrase[0] in 'aeiou' else 'a'} {phrase}"
    return f"is {phrase}"
