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
    LIGHT = auto()
    SKIP = auto()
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

# Articles within a phrase are passed over, so "part of body" also finds "part of the body".
_CLASSES = {
    Kind.WH: "which, what, what's, whats, who, whom, where, when, how",
    Kind.COUNT: "how many, number of, numbers of, count of, count, counts, total number of, # of, tally",
    Kind.COMMAND: "list, show, find, give, tell, get, name, display, identify, return, fetch, retrieve, enumerate, "
    "provide, pull up, pull, bring up, search for, look for, looking for, want, need, output, report, suggest, "
    "compile, gather, collect, consider, start from, start with, starting from",
    Kind.WHETHER: "whether, if, is it true that, is it case that, true or false",
    Kind.BE: "is, are, was, were, be, been, being, i'm, we're",
    Kind.DO: "do, does, did, can, could, may, might, will, would, should",
    Kind.HAVE: "has, have, had, having, possess, possesses, carry, carries",
    Kind.THAT: "that, whose, that's",
    Kind.THERE: "there, exist, exists",
    Kind.PREPOSITION: "of, in, on, to, for, from, with, at, about, by, as, into, among, amongst, across, within, "
    "between, against, via, through, like, in terms of, regarding, out of, inside, throughout",
    Kind.ARTICLE: "a, an, the",
    # Verbs too weak to name a relation. The thesaurus may take them as hints.
    Kind.LIGHT: "help, helps, used, use, given, taken, take, seen, found, observed, "
    "occur, occurs, occurring, appear, appears, "
    "appearing, show up, shows up, shows, showing, displays, expect, expected, experience, "
    "come, comes, fall, falls, sit, sits, lie, lies, "
    "develop, develops, fit, fits, fitting, match, matches, matching, "
    "make up, makes up, work, works, act, acts, acting, got, suffer, suffers, "
    "demonstrate, demonstrates, assigned, attributed, mapped, map, maps, arise, arises, tend, tends, serve, serves, "
    "lists, listing, reports",
    Kind.SKIP: "i, me, my, we, us, our, you, i'd, we'd, please, kindly, thanks, thank you, hi, hello, hey, ok, okay, "
    "so, well, now, also, next, meanwhile, unrelated, then, too, as well, again, let's, let me, know, see, "
    "would like, i'd like, wonder, wondering, curious, interested, check, confirm, help me, quick question, "
    "question, known, reported, recorded, documented, listed, described, noted, catalogued, said, thought, shown, "
    "considered, believed, available, possible, potential, potentially, possibly, currently, typically, usually, "
    "generally, actually, really, ever, still, different, distinct, unique, various, specific, "
    "specifically, exactly, total, in total, altogether, overall, at all, full, complete, whole, entire, some, "
    "able, capable, ability, using, taking, according to, based on, entry, entries, term, terms, "
    "record, records, node, nodes, names, names of, name of, symbols, list of, set of, table of, data, human, here, "
    "manner, fashion, way, pattern, profile, in body, i.e, ie, namely, called, "
    "literature, published, established, so far, to date, right now, today, quickly, briefly, "
    "simply, additionally, likewise, able to, anyone, anybody, tell us, sure, btw, pls, plz, thx, "
    "individual, separate, existing, current, alphabetically, in alphabetical order, as table, "
    "named, itself, "
    "along with counts, with counts, !, -, –, —, with ties, "
    "including ties, include ties, if any, if so, for me, "
    + _each("|answer", "true or false|yes or no|yes/no|true/false"),
    # On a graph with no variants, a gene stands for its own.
    Kind.VARIANT: _each("|pathogenic", "mutation|mutations|variant|variants|defects|defect", "|in|of"),
    # These change the answer in a way that no plan can say, so they always lead to a question.
    Kind.BEYOND: "vs, versus, second, third, only, solely, exclusively, before, after, during, since, until, "
    "than, rather than, instead of, "
    "because, why, unless, specifically in, specifically by, "
    + _each("specific|specifically|unique|different|distinct", "to|for|from"),
    Kind.SORT: _each("kind|kinds|type|types|sort|sorts|mode|modes", "of"),
    Kind.PEOPLE: "patient, patients, people, someone, somebody, individuals, person",
    Kind.PRONOUN: "it, its, them, they, their, one, ones, those, these",
    Kind.ANYTHING: "anything, everything, something, things, nothing",
    Kind.NOT: "not, no, non, never, without, none, zero, lack, lacks, lacking, neither, don't, "
    "doesn't, didn't, aren't, "
    "isn't, wasn't, weren't, haven't, hasn't, cannot, can't, won't, dont, doesnt, arent, isnt, fail to, fails to, "
    + _each("free|devoid", "of|from")
    + ","
    + _each("absent|missing", "in|from"),
    Kind.EXCEPT: "except, except for, excluding, exclude, other than, apart from, besides, aside from, "
    "not counting, not including, leaving out, leave out, minus",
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
                f"{_NARROWER}|{_SPECIFIC}",
                "|of it|thereof",
            ).replace(",with ", ",together with "),
            _each("any|some", "kind|type|form|subtype|sort", "of"),
            _each(_NARROWER, "included"),
            _each("or|including|and", "anything|everything|any term|terms", "under|below|beneath", "it"),
        ]
    ),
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
    Kind.GRAPH: _each("|this", "graph|knowledge graph|kg|ontology|database|network|dataset|data set|hierarchy"),
    Kind.SCHEMA: "schema, node types, edge types, relationship types, labels, content, contents, "
    + _each("types|kinds", "of", "node|nodes|relationship|relationships|edge|edges"),
}

ARTICLES = frozenset({"a", "an", "the"})
PHRASES: dict[tuple[str, ...], list[Kind]] = {}
for _kind, _text in _CLASSES.items():
    for _phrase in dict.fromkeys(tuple(each.split()) for each in _text.split(",")):
        PHRASES.setdefault(_phrase, []).append(_kind)

# Words that add nothing to what the others say.
IDLE = frozenset({Kind.SKIP, Kind.ARTICLE, Kind.GRAPH})
SMALL = IDLE | {Kind.BE, Kind.DO, Kind.HAVE, Kind.THAT, Kind.THERE, Kind.PREPOSITION, Kind.LIGHT, Kind.COMMAND}
THINGS = frozenset({Kind.NAME, Kind.NOUN, Kind.REFERENCE, Kind.ROLE, Kind.ANYTHING})
PARTICLES = frozenset(_CLASSES[Kind.PREPOSITION].replace(",", " ").split()) - {"terms"} | {"under"}
NUMBERS = {"eleven": 11, "twelve": 12, "fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "hundred": 100}
IRREGULAR = {"bound": "bind", "led": "lead", "underlying": "underlie", "took": "take", "fell": "fall"}
