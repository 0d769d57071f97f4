"""The closed classes of the grammar: words whose job is the same on every graph."""

from enum import StrEnum, auto

from benchside.reader import grammar


class Kind(StrEnum):
    NAME = auto()
    NOUN = auto()
    REFERENCE = auto()
    VERB = auto()
    ROLE = auto()
    PROPERTY = auto()
    VALUE = auto()
    NUMBER = auto()
    STRAY = auto()

    WH = auto()
    COUNT = auto()
    COMMAND = auto()
    WHETHER = auto()
    BE = auto()
    DO = auto()
    HAVE = auto()
    THAT = auto()
    THERE = auto()
    PREPOSITION = auto()
    ARTICLE = auto()
    WEAK = auto()
    FILLER = auto()
    CLAIM = auto()
    SORT = auto()
    PEOPLE = auto()
    VARIANT = auto()
    PRONOUN = auto()
    ANYTHING = auto()

    NOT = auto()
    EXCEPT = auto()
    AND = auto()
    OR = auto()
    BOTH = auto()
    ANY = auto()
    ALL = auto()
    EACH = auto()
    OTHER = auto()
    SHARE = auto()
    MOST = auto()
    FEWEST = auto()
    COMMONEST = auto()
    RAREST = auto()
    HIGHEST = auto()
    LOWEST = auto()
    TOP = auto()
    RANK = auto()
    NARROWER = auto()
    EXACT = auto()
    LONGER = auto()
    DIRECT = auto()
    DEEP = auto()
    SIBLING = auto()
    MATCHING = auto()
    TOGETHER = auto()
    BEYOND = auto()

    PATH = auto()
    HOPS = auto()
    EVIDENCE = auto()
    DEFINE = auto()
    GRAPH = auto()
    SCHEMA = auto()


def _each(*parts: str) -> str:
    """Every phrase made of one choice from each part. Choices are separated by |, and may be empty."""
    phrases = [""]
    for part in parts:
        phrases = [f"{start} {choice}" for start in phrases for choice in part.split("|")]
    return ",".join(phrases)


_NARROWER = "narrower terms|narrower term|subtypes|subtype|descendants|descendant terms|subclasses|subterms"
_SPECIFIC = "more specific terms|more specific forms|more specific term|more specific form|more specific types"

# Verbs too weak to name a relationship, under the senses that they can be said of. Of any other, they stay unread.
_WEAK = {
    "treat palliate": "help, helps, used, use, give, given, taken, take, work, works",
    "treat palliate prevent bind inhibit": "against",
    "treat palliate cause": "using, taking",
    "resemble": "like",
    "present cause express locate participate contain associate": "seen, see, found, find, observed, occur, occurs, "
    "occurring, appear, appears, appearing, show up, shows up",
    "present cause": "show, shows, showing, display, displays, list, lists, listing, give, gives, get, got, come, "
    "comes, experience, develop, develops, suffer, suffers, demonstrate, demonstrates",
    "present": "fit, fits, fitting, match, matches, matching",
    "contain participate narrow": "fall, falls, make up, makes up",
}
WEAK: dict[str, set[str]] = {}
for _senses, _text in _WEAK.items():
    for _verb in _text.split(", "):
        WEAK.setdefault(_verb, set()).update(_senses.split())

# Words that set nothing but say something of the call, under the name of their check in `claims`.
_CLAIMS = {
    "recorded": "recorded, reported, documented, listed, catalogued, on record, shown to, found to",
    "distinct": "different, distinct, unique, separate",
    "total": "total, in total, altogether",
    "entry": "entry, entries, term, terms, record, records, node, nodes",
    "listing": "names, names of, name of, symbols, list of, set of, table of",
    "table": "as table, as list",
    "alphabetical": "alphabetically, in alphabetical order",
    "ties": "with ties, including ties, include ties",
    "counts": "with counts, along with counts",
    "verdict": _each("|answer", "true or false|yes or no|yes/no|true/false"),
    "naming": "called, named",
    "species": "human",
    "too": "too, as well",
    "source": "according to, based on",
}
CLAIMS = {tuple(phrase.split()): name for name, text in _CLAIMS.items() for phrase in text.split(",")}

# Articles within a phrase are passed over, so "part of body" also finds "part of the body".
_CLASSES = {
    Kind.WH: "which, what, what's, whats, who, whom, where, when, how",
    Kind.COUNT: "how many, number of, numbers of, count of, count, counts, total number of, # of, tally",
    Kind.COMMAND: "list, show, find, give, tell, get, name, display, identify, return, fetch, retrieve, enumerate, "
    "provide, pull up, pull, bring up, search for, look for, looking for, want, need, output, report, "
    "compile, gather, collect, consider, start from, start with, starting from, "
    "take, check, confirm, build, make",
    Kind.WHETHER: "whether, if, is it true that, is it case that, true or false",
    Kind.BE: "is, are, was, were, be, been, being, i'm, we're",
    Kind.DO: "do, does, did, can, could, may, might, will, would, should, able to, capable of, "
    "has ability to, have ability to",
    Kind.HAVE: "has, have, had, having, possess, possesses, carry, carries",
    Kind.THAT: "that, whose, that's",
    Kind.THERE: "there, exist, exists",
    Kind.PREPOSITION: "of, in, on, to, for, from, with, at, about, by, as, into, among, amongst, across, within, "
    "between, against, via, through, like, in terms of, regarding, out of, inside, throughout",
    Kind.ARTICLE: "a, an, the",
    Kind.WEAK: ",".join(WEAK.keys() - grammar.FILLER - {"against", "display", "take"}),
    Kind.CLAIM: ",".join(_CLAIMS.values()),
    Kind.VARIANT: _each("mutation|mutations|variant|variants|defects|defect", "|in|of"),
    # These change the answer in a way that no plan can say, so they always lead to a question.
    Kind.BEYOND: "vs, versus, second, third, only, solely, exclusively, before, after, during, since, until, "
    "than, rather than, instead of, "
    "because, why, unless, specifically in, specifically by, "
    + _each("specific|specifically|unique|different|distinct", "to|for|from"),
    Kind.SORT: _each("kind|kinds|type|types|sort|sorts|mode|modes", "of"),
    Kind.PEOPLE: "patient, patients, people, someone, somebody, individuals, person",
    Kind.PRONOUN: "it, its, them, they, their, one, ones, those, these",
    Kind.ANYTHING: "anything, everything, something, things, nothing",
    Kind.NOT: ",".join(word for word in grammar.NEGATION if word not in grammar.EXCEPT)
    + ", none, zero, lack, lacks, lacking, neither, cannot, can't, fail to, fails to, "
    + _each("free|devoid", "of|from")
    + ","
    + _each("absent|missing", "in|from"),
    Kind.EXCEPT: ",".join(grammar.EXCEPT),
    Kind.AND: "and, but, yet, as well as, &, +, plus, while, whereas, together with, along with",
    Kind.OR: "or, nor, and/or",
    Kind.BOTH: "both, all of, all three, all three of, all four of, every one of",
    Kind.TOGETHER: "at same time, simultaneously, at once, together, in combination",
    Kind.ANY: "any, either, any of, either of, one of, at least one of, one or more of, any one of",
    Kind.ALL: "all, every",
    Kind.EACH: "each, per, each of, for every, grouped by, broken down by",
    Kind.OTHER: ",".join([*grammar.OTHER, "another"]),
    Kind.SHARE: "share, shares, shared, sharing, same, in common, common to, overlap, overlaps, overlapping",
    Kind.MOST: "most, " + _each("most|largest|highest|greatest|biggest|maximum|widest", "number of|count of|range of"),
    Kind.FEWEST: "fewest, least, " + _each("fewest|least|smallest|lowest|minimum", "number of|count of"),
    Kind.COMMONEST: "commonest, " + _each("most", "common|commonly|frequent|frequently|often|widely|widespread"),
    Kind.RAREST: "rarest, " + _each("least", "common|commonly|frequent|frequently|often"),
    Kind.HIGHEST: "highest, largest, greatest, biggest, longest, maximum",
    Kind.LOWEST: "lowest, smallest, shortest, minimum",
    Kind.TOP: "top, first",
    Kind.RANK: "rank, ranked, ranking, sort, sorted, order, ordered",
    Kind.NARROWER: ",".join(
        [
            _each(
                "including|include|counting|or|and|plus|with",
                "|any|all|any of|all of|one of",
                "|its|their",
                f"{_NARROWER}|{_SPECIFIC}|numbered forms",
                "|of it|thereof",
            ).replace(",with ", ",together with "),
            _each("any|some", "kind|type|form|subtype|sort", "of"),
            _each(_NARROWER, "included"),
            _each("or|including|and", "anything|everything|any term|terms", "under|below|beneath", "it"),
        ]
    ),
    Kind.EXACT: "itself, "
    + _each("only|just|exactly|with only", "that|this|exact|", "term|terms|entry")
    + ","
    + _each("|with", "that|this|exact", "term|entry", "only")
    + ", exact term, "
    + _each("without|excluding|not including|not counting", "|its|their", f"{_NARROWER}|numbered forms"),
    Kind.LONGER: "including longer names, include longer names",
    Kind.DIRECT: "direct, directly, immediate, immediately, one level down, one level up",
    Kind.DEEP: "anywhere, at any depth, at any level, at all levels, at every level, "
    "recursively, transitively, all way up, "
    "all way down, up to root, all way up to root, direct or indirect, direct and indirect, directly or indirectly",
    Kind.SIBLING: "sibling, siblings, sister terms",
    Kind.MATCHING: _each("start|starts|starting|begin|begins|beginning|end|ends|ending", "with|in")
    + ", contain, contains, containing, mention, mentions, mentioning",
    Kind.PATH: _each("|shortest", "path|paths|route|routes|chain") + ", shortest connection, shortest link",
    Kind.HOPS: "hop, hops, step, steps",
    Kind.EVIDENCE: "evidence, supporting evidence, subgraph, provenance, supports, supporting",
    Kind.DEFINE: "define, definition, describe, explain, mean, means, meaning, look up, lookup, id, identifier, "
    "information, info, details",
    Kind.GRAPH: _each("|this", "graph|knowledge graph|kg|ontology|database|network|dataset|data set|hierarchy")
    + ", in here",
    Kind.SCHEMA: "schema, node types, edge types, relationship types, labels, content, contents, "
    + _each("node|edge|relationship", "counts", "|by type|per type")
    + ","
    + _each("types|kinds", "of", "node|nodes|relationship|relationships|edge|edges"),
}

ARTICLES = frozenset({"a", "an", "the"})
PHRASES: dict[tuple[str, ...], list[Kind]] = {}
for _kind, _text in _CLASSES.items():
    for _phrase in dict.fromkeys(tuple(each.split()) for each in _text.split(",")):
        PHRASES.setdefault(_phrase, []).append(_kind)
for _word in (*grammar.FILLER, "would like", "i'd like", "we'd like", "for me", "!", "-", "–", "—"):
    PHRASES.setdefault(tuple(_word.split()), [Kind.FILLER])

# Words that have no part in the shape of a question.
IDLE = frozenset({Kind.FILLER, Kind.CLAIM, Kind.ARTICLE, Kind.GRAPH})
SMALL = IDLE | {Kind.BE, Kind.DO, Kind.HAVE, Kind.THAT, Kind.THERE, Kind.PREPOSITION, Kind.WEAK, Kind.COMMAND}
THINGS = frozenset({Kind.NAME, Kind.NOUN, Kind.REFERENCE, Kind.ROLE, Kind.ANYTHING})
PARTICLES = frozenset(_CLASSES[Kind.PREPOSITION].replace(",", " ").split()) - {"terms"} | {"under"}
IRREGULAR = {"bound": "bind", "led": "lead", "underlying": "underlie", "took": "take", "fell": "fall"}
