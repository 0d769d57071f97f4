"""The English that this agent adds to the reader's grammar. None of it belongs to any one graph."""

from benchside.reader import grammar

GRAPH = ("graph", "knowledge graph", "kg", "ontology")
SCHEMA = ("schema", "node type", "edge type", "relationship type", "type of node", "type of relationship", "label")
DESCRIBE = ("describe", "explain", "contain", "hold", "content")
DEFINE = ("define", "definition", "describe", "explain", "mean", "meaning", "look up", "id", "identifier", "term")
DEFINING = ("define", "up")
NARROWER = tuple(
    f"{lead} {owner}{terms}"
    for lead in ("including", "include")
    for owner in ("", "its ")
    for terms in ("narrower terms", "subtypes", "descendants")
)
LONGER = ("including longer names", "include longer names")
SHARED = ("share", "shares", "shared", "sharing", "in common", "common to", "both")
EITHER = ("either",)
LIKEWISE = ("what about", "how about")
DENYING = (*grammar.NEGATION, "absent", "lack", "lacks", "lacking", "exclude", "neither", "nor")
EVERY = ("all", "every")
ASKING = ("which", "what", "many")
YES_NO = ("is", "are", "does", "do", "can")
AUXILIARIES = ("does", "do", "did", "that", "is", "are", "can")
HAVE = ("has", "have", "having", "with")
PREPOSITIONS = ("by", "of", "in", "to", "with", "for", "from", "on", "as", "into")
BEFORE_NAME = ("of", "for", "does", *HAVE)

# Never a name by themselves, and never part of a name that the graph lacks.
RESERVED = (
    *grammar.COUNT,
    *grammar.GROUP,
    *grammar.NEGATION,
    *grammar.OTHER,
    *grammar.POINTERS,
    *NARROWER,
    *LONGER,
    *SHARED,
    *EITHER,
    *EVERY,
    *DEFINE,
    *PREPOSITIONS,
    *("and", "or", "but", "nor", "neither", "only", "most", "least", "fewest", "top", "each", "how", "why", "than"),
    *("first", "last"),
)


def forms(phrase: str) -> tuple[str, ...]:
    """A phrase of small words, as it may stand in a question."""
    return HAVE if phrase == "has" else (phrase,)
