"""The words for one graph: its own, and those that the thesaurus gives for them."""

import re
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchside.graphs import EdgeType, Property, noun
from benchside.reader import words
from benchside.wording import fold, plural
from benchside_agents.kg.graph import SPECIES, Graph, Step
from benchside_agents.kg.query import verbs
from benchside_agents.kg.reader.words import english

Key = tuple[str, ...]

_THESAURUS = tomllib.loads(Path(__file__).with_name("thesaurus.toml").read_text(encoding="utf-8"))
SENSES = _THESAURUS["senses"]
SYSTEMS = _THESAURUS["systems"]
_MOST_KEPT = 16
_DOER = re.compile(r"(or|er|ist)$")


@dataclass(frozen=True)
class Meaning:
    """One thing that a verb or a role noun may mean."""

    sense: str
    """A sense of the thesaurus, `=` and the stems of one of the graph's own phrases, or `~property=value`."""
    back: bool = False
    """The verb's subject, or the role's holder, is the patient."""
    stative: bool = False
    """It was listed with "is", so its form says nothing of voice."""
    adjective: str = ""
    """Only this very word has the meaning: "effect" has the stem of "effective", but is not it."""


def listing(text: str) -> list[str]:
    return [each.strip() for each in text.split(",") if each.strip()]


def is_setting(label: str) -> bool:
    """Whether things are measured in it: a disease, a tissue or a cell."""
    groups = (listing(group) for group in _THESAURUS["nouns"])
    return any(noun(label) in group for group in groups if group[0] in ("disease", "anatomy", "cell"))


def key(phrase: str) -> Key:
    return tuple(word for word in fold(phrase).replace("-", " ").split() if word not in english.ARTICLES)


def stems(said: Iterable[str]) -> Key:
    return tuple(words.stem(english.IRREGULAR.get(word, word)) for word in said)


def _core(phrase: str) -> tuple[Key, bool, bool]:
    """A verb phrase's stems without "is" or a closing preposition; whether it is a passive; whether it is stative."""
    said = list(key(phrase))
    stative = said[0] in ("is", "are") if said else False
    passive = stative and said[-1] == "by"
    said = said[stative:]
    while len(said) > 1 and said[-1] in english.PARTICLES:
        said.pop()
    return stems(said), passive, stative and not passive


def _forms(phrase: str) -> list[Key]:
    own = key(phrase)
    head = own.index("of") - 1 if "of" in own[1:] else len(own) - 1
    if not own:
        return []
    word = own[head]
    others = [plural(word), word.removesuffix("us") + "i", word.removesuffix("is") + "es", word.removesuffix("s")]
    return [own, *((*own[:head], other, *own[head + 1 :]) for other in others if len(other) > 2)]


@dataclass
class Lexicon:
    nouns: dict[Key, tuple[str, ...]] = field(default_factory=dict)
    verbs: dict[Key, set[Meaning]] = field(default_factory=lambda: defaultdict(set))
    """By stems."""
    roles: dict[Key, set[Meaning]] = field(default_factory=lambda: defaultdict(set))
    own_verbs: set[Key] = field(default_factory=set)
    """The stems of the relationship types' names."""
    properties: dict[Key, str] = field(default_factory=dict)
    values: dict[Key, set[tuple[str, str | bool]]] = field(default_factory=lambda: defaultdict(set))
    """By stems: each property that has this value."""
    senses: dict[tuple[str, str, str], dict[str, bool]] = field(default_factory=dict)
    """For each edge type, its senses, and whether its source is their patient."""
    steps: dict[str, list[Step]] = field(default_factory=dict)
    details: dict[str, dict[str, Property | None]] = field(default_factory=dict)
    """The properties of each label."""
    own_words: set[Key] = field(default_factory=set)
    """Words that tell this graph's things apart, and so are never filler."""
    borrowed: set[Key] = field(default_factory=set)
    """The nouns that only the thesaurus gives."""
    classes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Words that stand for several terms of a type, as "recessive" does."""
    hierarchies: set[str] = field(default_factory=set)
    diseases: set[str] = field(default_factory=set)
    spellings: set[str] = field(default_factory=set)
    """The words that a slip of the hand is corrected to."""

    def senses_of(self, edge: EdgeType) -> dict[str, bool]:
        return self.senses[edge.source, edge.type, edge.target]

    def labels(self, phrase: str) -> tuple[str, ...]:
        return self.nouns.get(key(noun(phrase)), ())


_kept: dict[str, Lexicon] = {}


def of(graph: Graph) -> Lexicon:
    identity = f"{graph.source.id}:{hash(repr(graph.source.layout))}"
    if (found := _kept.get(identity)) is None:
        if len(_kept) >= _MOST_KEPT:
            _kept.clear()
        found = _kept[identity] = _build(graph)
    return found


def _build(graph: Graph) -> Lexicon:
    lexicon = Lexicon()
    _add_nouns(lexicon, graph)
    by_core = _add_thesaurus(lexicon)
    hierarchies = [edge for label in graph.labels if (edge := graph.hierarchy(label))]
    lexicon.hierarchies = {edge.source for edge in hierarchies}
    lexicon.diseases = set(filter(graph.is_disease, graph.labels))
    for edge in graph.layout.edges:
        _add_edge(lexicon, edge, by_core, is_hierarchy=edge in hierarchies)
        _add_properties(lexicon, edge.properties, edge.details)
        _add_actions(lexicon, edge)
    for node in graph.layout.nodes:
        lexicon.steps[node.label] = list(dict.fromkeys(_either(lexicon, step) for step in graph.steps(node.label)))
        own = [name for name in node.properties if name not in (node.id_property, node.name_property)]
        lexicon.details[node.label] = {name: node.details.get(name) for name in [node.name_property, *own]}
        _add_properties(lexicon, own, node.details)
        for word in graph.classes(node.label):
            lexicon.classes[word] = (*lexicon.classes.get(word, ()), node.label)
        lexicon.properties.update(dict.fromkeys([("name",), ("names",), ("symbol",)], node.name_property))
    lexicon.spellings.update(word for phrase in lexicon.nouns for word in phrase)
    lexicon.own_words.update(lexicon.nouns)
    if any(SPECIES.intersection(phrase) for phrase in (*lexicon.nouns, *lexicon.properties)):
        lexicon.own_words.add(("human",))
    _add_short_names(lexicon)
    return lexicon


def _either(lexicon: Lexicon, step: Step) -> Step:
    edge = step.edge
    mutual = any(SENSES.get(sense, {}).get("mutual") for sense in lexicon.senses_of(edge))
    return Step(edge, "either") if mutual and edge.source == edge.target and edge.mutual is None else step


def _add_nouns(lexicon: Lexicon, graph: Graph) -> None:
    """In order of right: a label, its listed words, the thesaurus, and the last word of a label."""
    nodes = graph.layout.nodes
    groups = [listing(group) for group in _THESAURUS["nouns"]]
    tiers = [
        [(noun(node.label), node.label) for node in nodes],
        [(word, node.label) for node in nodes for word in node.words],
        [(noun(node.label).replace(" ", ""), node.label) for node in nodes],
        [(word, node.label) for node in nodes for group in groups if noun(node.label) in group for word in group],
        [(noun(node.label).split()[-1], node.label) for node in nodes if " " in noun(node.label).strip()],
    ]
    # Where a type's things are themselves called parts, "part of the TYPE" is one of them. Part of a gene is no gene.
    parted = {label for tier in tiers for phrase, label in tier if "part" in key(phrase)}
    tiers.append([(f"part of {noun(label)}", label) for label in sorted(parted)])
    for rank, tier in enumerate(tiers):
        found: dict[Key, dict[str, None]] = defaultdict(dict)
        for phrase, label in tier:
            for form in _forms(phrase):
                found[form][label] = None
        lexicon.borrowed |= found.keys() - lexicon.nouns.keys() if rank > 2 else set()
        lexicon.nouns = {form: tuple(labels) for form, labels in found.items()} | lexicon.nouns


def _add_thesaurus(lexicon: Lexicon) -> dict[Key, set[Meaning]]:
    by_core: dict[Key, set[Meaning]] = defaultdict(set)
    for name, sense in SENSES.items():
        for side, back in (("says", False), ("back", True)):
            for phrase in listing(sense.get(side, "")):
                core, passive, stative = _core(phrase)
                adjective = key(phrase)[1] if stative and not key(phrase)[1].endswith("ed") else ""
                meaning = Meaning(name, back != passive, stative, adjective)
                by_core[core].add(meaning)
                # "Leads to" and "results from" are nothing without their prepositions.
                whole = stems(word for word in key(phrase) if word != "is")
                lexicon.verbs[core if stative or passive else whole].add(meaning)
                lexicon.spellings.update(_inflections(key(phrase)))
        for side, back in (("agent", False), ("patient", True)):
            for phrase in listing(sense.get(side, "")):
                lexicon.spellings.update(word for form in _forms(phrase)[:2] for word in form)
                for form in _forms(phrase):
                    lexicon.roles[form].add(Meaning(name, back))
    return by_core


def _inflections(said: Key) -> list[str]:
    bases = [word[:-1] for word in said if word.endswith("s")]
    return [*said, *bases, *(base.removesuffix("e") + "ed" for base in bases)]


def _add_edge(lexicon: Lexicon, edge: EdgeType, by_core: dict[Key, set[Meaning]], *, is_hierarchy: bool) -> None:
    senses = lexicon.senses[edge.source, edge.type, edge.target] = {"narrow": False} if is_hierarchy else {}
    name = noun(edge.type)
    phrases = [(name, False), *((text, False) for text in edge.forward), *((text, True) for text in edge.backward)]
    for position, (phrase, backward) in enumerate(phrases):
        if len(said := key(phrase)) > 1 and said[-1] in english.PARTICLES and _lacks_is(edge, said, position):
            phrase = f"is {phrase}"
        core, passive, stative = _core(phrase)
        if not core or core == ("has",):
            continue
        back = backward != passive
        if not is_hierarchy:
            for meaning in by_core.get(core, ()):
                senses.setdefault(meaning.sense, meaning.back != back)
        own = "=" + " ".join(core)
        senses.setdefault(own, back)
        # A weak verb such as "falls" says something only with its preposition.
        whole = tuple(word for word in key(phrase) if word not in ("is", "are"))
        weak = position > 0 and whole[: len(core)] in english.PHRASES and not passive
        lexicon.verbs[stems(whole) if weak else core].add(Meaning(own, False, stative))
        lexicon.spellings.update(_inflections(key(phrase)))
        if position == 0:
            lexicon.own_verbs.add(core)
            _add_roles(lexicon, key(name), own)


def _lacks_is(edge: EdgeType, said: Key, position: int) -> bool:
    """As "expressed in" and "resistant to" do."""
    derived = position == 0 and not edge.forward and verbs.forward(edge).startswith("is ")
    return said[0] != "is" and (said[0].endswith("ed") or derived)


def _add_roles(lexicon: Lexicon, said: Key, sense: str) -> None:
    """SUPPLIES, HAS_SUPPLIER and SUPPLIER_OF each give a noun for the thing at one end."""
    if len(said) == 1 and said[0].endswith("s"):
        base = said[0][:-1].removesuffix("e")
        for form in (*_forms(f"{base}er"), *_forms(f"{base}or")):
            if form[0] != base and form not in lexicon.nouns:
                lexicon.roles[form].add(Meaning(sense))
    if len(said) > 1 and (said[0] == "has" or said[-1] in ("of", "for")) and not said[-2].endswith("ed"):
        held = [word for word in said if word not in ("has", "is", "of", "for")]
        for form in _forms(" ".join(held)):
            if form not in lexicon.nouns:
                lexicon.roles[form].add(Meaning(sense, back=said[0] == "has"))


def _add_actions(lexicon: Lexicon, edge: EdgeType) -> None:
    """Where an edge's values are nouns such as "agonist", each says what its source is to its target."""
    for name, detail in edge.details.items():
        values = [value for value in detail.values if isinstance(value, str) and value.replace(" ", "").isalpha()]
        if sum(bool(_DOER.search(value)) for value in values) * 3 < max(len(values), 1):
            continue
        for value in values:
            meaning = Meaning(f"~{name}={value}")
            lexicon.senses_of(edge)[meaning.sense] = False
            for form in _forms(value):
                lexicon.roles[form].add(meaning)
            if _DOER.search(value):
                for ending in ("ize", "ise") if value.endswith("ist") else ("ed",):
                    lexicon.verbs[stems(key(_DOER.sub(ending, value)))].add(meaning)


def _add_properties(lexicon: Lexicon, names: Sequence[str], details: dict[str, Property]) -> None:
    for name in names:
        spelt = key(noun(name))
        for phrase in (" ".join(spelt), name):
            lexicon.properties.update(dict.fromkeys(_forms(phrase), name))
        if spelt not in (("name",), ("names",)):
            lexicon.own_words.add(spelt)
        if (detail := details.get(name)) is None:
            continue
        if detail.type == "boolean":
            lexicon.values[stems(word for word in spelt if word not in ("is", "has"))].add((name, True))
        elif detail.type == "string":
            for value in map(str, detail.values):
                if any(letter.isalpha() for letter in value) and len(value) > 1 and (detail.complete or detail.is_list):
                    said = key(" ".join(word.text for word in words.split(noun(value))))
                    lexicon.values[stems(said)].add((name, value))
                    lexicon.own_words.add(said)


def _add_short_names(lexicon: Lexicon) -> None:
    """A property's last word is often a unit or a kind, as in affinity_nM. It may go, if no other property is left."""
    owners: dict[Key, set[str]] = defaultdict(set)
    for name in set(lexicon.properties.values()):
        spelt = key(name.replace("_", " ") if "_" in name else noun(name))
        for short in {spelt[:-1], spelt[1:] if len(spelt) > 2 else ()}:
            if len("".join(short)) > 3 and short not in english.PHRASES:
                owners[short].add(name)
    for short, names in owners.items():
        if len(names) == 1:
            lexicon.properties.setdefault(short, *names)
