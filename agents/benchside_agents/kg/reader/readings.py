"""Every call that one graph allows for a clause, each with its cost."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, product

from benchside import BadArguments, entities
from benchside.entities import How
from benchside.graphs import noun
from benchside.reader import Clause
from benchside.wording import listed, plural
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader import claims, plain, shapes
from benchside_agents.kg.reader.call import Reading, find_call, in_thread
from benchside_agents.kg.reader.routes import NOTCH
from benchside_agents.kg.reader.slots import conditions, sentence
from benchside_agents.kg.reader.slots.items import Sentence, Slot
from benchside_agents.kg.reader.trees import Labeller, Tree, Unfit, Writer
from benchside_agents.kg.reader.words import idioms, tagging, tidying
from benchside_agents.kg.reader.words import lexicon as lexicons
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon
from benchside_agents.kg.reader.words.tagging import Cut
from benchside_agents.kg.reader.words.tags import Tag

MOST_KEPT = 8
MARGIN = 0.9 * NOTCH
_WORTH_OFFERING = 2.0
_UNREAD_COST = 6.0
_LAST_RESORT = 5.5
_STRAINED = 4.5
_MOST_SHAPES = 60
_MOST_SPELT_OUT = 3
_ANY = "The question does not say which, so this is about the whole graph."
_STRENGTHS = frozenset({"risk", "susceptibility", "causal", "causative"})


def of(graph: Graph, clause: Clause) -> list[Reading]:
    """Cheapest first."""
    lexicon = lexicons.of(graph)
    found: list[Reading] = []
    cuts = tagging.cuts(graph, lexicon, clause)
    if cuts:
        _note_unknown(graph, clause, cuts[0])
    for cut in cuts:
        if found and cut.cost > min(reading.cost for reading in found) + _WORTH_OFFERING:
            break
        try:
            own = [_with_cut(reading, cut) for reading in _of_cut(graph, lexicon, clause, cut)]
            best = min(own, key=lambda reading: reading.cost, default=None)
            found += [*own, *(_spelt_out(graph, lexicon, clause, cut, best) if best else ())]
        except shapes.TooMany:
            doubt = "This question has too many possible readings to weigh them all. Try it in two steps."
            found = [replace(reading, doubt=doubt) for reading in found]
            break
    distinct: dict[str, Reading] = {}
    for reading in sorted(found, key=lambda reading: (reading.cost, bool(reading.doubt))):
        distinct.setdefault(json.dumps([reading.tool, reading.arguments], sort_keys=True), reading)
    return list(distinct.values())[:MOST_KEPT]


def _note_unknown(graph: Graph, clause: Clause, cut: Cut) -> None:
    """Only a graph that knows some of the things spoken of says which words it lacks."""
    if any(tag.kind in (Kind.NAME, Kind.NOUN) and (tag.how or 0) <= How.SYNONYM for tag in cut.tags):
        strays = [tag for tag in tidying.framing(graph, cut.tags) if tag.kind in (Kind.STRAY, Kind.BEYOND)]
        clause.unknown.append([clause.text[tag.tokens[0].start : tag.tokens[-1].end] for tag in strays])


def _spelt_out(graph: Graph, lexicon: Lexicon, clause: Clause, cut: Cut, best: Reading) -> Iterator[Reading]:
    """The same question of the things of other types that a doubtful alias may abbreviate."""
    if (alias := best.alias) is None or not (others := [label for label in graph.labels if label not in alias.labels]):
        return
    for match in entities.abbreviated(graph, alias.name, others)[:_MOST_SPELT_OUT]:
        meant = replace(alias, name=match.node.name, labels=(match.node.type,), how=How.NAME)
        other = replace(cut, tags=tuple(meant if tag.tokens == alias.tokens else tag for tag in cut.tags))
        for reading in sorted(_of_cut(graph, lexicon, clause, other), key=lambda reading: reading.cost)[:1]:
            if not reading.doubt:
                yield replace(_with_cut(reading, other), doubt=best.doubt)


def _with_cut(reading: Reading, cut: Cut) -> Reading:
    if heading := " ".join(token.text for tag in idioms.heading(cut.tags) for token in tag.tokens):
        cut = replace(cut, notes=(f"Took “{heading}” as a heading, not a condition.", *cut.notes))
    unread = sum(tag.cost < _UNREAD_COST for tag in reading.unread)
    unread += sum(tag.how is None for tag, _ in reading.named) // 2
    cost = reading.cost + cut.cost + any(tag.how is None for tag, _ in reading.named) + _UNREAD_COST * unread
    return replace(reading, cost=cost, doubt=reading.doubt or cut.doubt, notes=(*cut.notes, *reading.notes))


def _of_cut(graph: Graph, lexicon: Lexicon, clause: Clause, cut: Cut) -> list[Reading]:
    framed = tidying.framing(graph, cut.tags)
    found = _of_tags(graph, lexicon, clause, framed)
    skipped = [tag for tag in framed if tag.kind is Kind.FILLER and tag.name == tidying.BACKGROUND]
    if not all(clause.is_filler(at) for tag in skipped for at in tag.words):
        note = f"Took “{clause.text[: skipped[-1].tokens[-1].end]}…” as background, not a condition."
        return [replace(reading, notes=(note, *reading.notes)) for reading in found]
    return found


def _of_tags(graph: Graph, lexicon: Lexicon, clause: Clause, framed: Sequence[Tag]) -> list[Reading]:
    tags, said = conditions.take(clause, framed)
    tags = tidying.unknown_names(clause, tags)
    if any(tag.kind is Kind.REFERENCE and not tag.labels for tag in tags):
        return []
    bare = not (said.filters or said.order or said.show)
    if bare and (simple := plain.read(graph, lexicon, tags)):
        return simple
    if (parsed := sentence.read(lexicon, tags, said)) is None or not _belongs(parsed):
        return []
    labeller = Labeller(lexicon, parsed)
    found: list[Reading] = []
    for shape in shapes.shapes(parsed)[:_MOST_SHAPES]:
        if found and shape.cost > min(reading.cost for reading in found) + _WORTH_OFFERING:
            break
        for tree in labeller.trees(shape)[: 2 * MOST_KEPT]:
            found += _written(graph, lexicon, clause, parsed, tree, framed)
    return found or _no_such_link(graph, lexicon, parsed)


def _no_such_link(graph: Graph, lexicon: Lexicon, parsed: Sentence) -> list[Reading]:
    """Where every word of a simple question is known, say what the graph lacks, and offer its schema."""
    if parsed.unread or parsed.conditions.filters or len(parsed.slots) != 2 or len(parsed.verbs) > 1:
        return []
    first, second = parsed.slots
    if not first.labels or not second.labels or not (first.names or second.names) or parsed.ranked:
        return []
    types = [step.edge.type for a in first.labels for step in lexicon.steps[a] if step.end in second.labels]
    ends = f"{plural(noun(first.labels[0]))} and {plural(noun(second.labels[0]))}"
    verb = f" “{parsed.verbs[0].tag.said}”" if parsed.verbs else ""
    doubt = f"{graph.source.title} has no{verb} relationship between {ends}."
    doubt += f" It has {listed(list(dict.fromkeys(types)))}." if types else ""
    says = f"Describe the schema of {graph.source.title}"
    return [Reading("describe_graph", {"graph": graph.source.name}, says, _LAST_RESORT, doubt)]


def _belongs(parsed: Sentence) -> bool:
    """Words that are all unknown are no sign that a graph is being asked."""
    return any(slot.labels for slot in parsed.slots) or (bool(parsed.verbs) and not parsed.unread)


def _written(
    graph: Graph, lexicon: Lexicon, clause: Clause, parsed: Sentence, tree: Tree, tags: Sequence[Tag]
) -> Iterator[Reading]:
    unsettled = any(slot.match_all is None and len(slot.names) > 1 for slot in parsed.slots)
    pointing = _pointing(graph, clause, parsed, tree, tags)
    for every in (True, False) if unsettled else (False,):
        writer = Writer(lexicon, parsed, tree, clause.reference.ref if clause.reference else None, every)
        try:
            reading = find_call(graph, clause, writer.arguments())
        except (Unfit, BadArguments):
            continue
        doubt = writer.doubt or ("“And” can mean linked to all of them, or to any." if unsettled else "")
        if tree.shape.cost > _STRAINED:
            doubt = doubt or "I had to reorder the question to fit this graph."
        if alias := _strained_alias(tree):
            doubt = doubt or f"“{alias.name}” is only an alias here, and of a thing that has no such link."
        named = [(tag, tree.labels[slot]) for slot in parsed.slots for tag in slot.names]
        named += [(tag, tree.labels[parsed.root]) for slot in parsed.excepted for tag in slot.names]
        yield replace(
            reading,
            cost=tree.cost + _nominal_cost(parsed),
            doubt=doubt or _stronger(lexicon, tree, tags) or _unsaid(parsed, tags) or (_ANY if pointing else ""),
            points=tree.labels[pointing] if pointing else "",
            named=tuple(named),
            notes=tuple(writer.notes),
            unread=(*parsed.unread, *claims.untrue(graph, lexicon, parsed, tree, reading.arguments, tags)),
            loose=any(route.then or (route.cost and parsed.verbs) for own in tree.routes.values() for route in own)
            or any(tag.kind is Kind.NOUN and lexicons.key(tag.said) in lexicon.borrowed for tag in tags),
            alias=alias,
        )


def _pointing(graph: Graph, clause: Clause, parsed: Sentence, tree: Tree, tags: Sequence[Tag]) -> Slot | None:
    """Things that nothing in the question singles out, though it speaks as if the thread had."""
    placed = any(b.said == "there" and a.kind in (Kind.PREPOSITION, Kind.NAME) for a, b in pairwise(tags))
    if placed and (clause.follows or in_thread(graph)):
        return parsed.root
    asks = parsed.wanted == "yes_no" and not any(tag.kind in (Kind.ANY, Kind.THERE, Kind.GRAPH) for tag in tags)
    if asks and len(parsed.slots) == 1 and not parsed.conditions.filters and (clause.follows or in_thread(graph)):
        return parsed.root
    for slot in parsed.slots:
        if not slot.open or slot is parsed.counted or slot.bounds or slot.shared or slot.negated:
            continue
        own = [c for p, c, join in tree.shape.branches if p is slot and not (c.joined or join.opener.joined)]
        definite = bool(slot.lead) and slot.lead[-1].said == "the"
        if slot is parsed.root:
            among = parsed.wanted == "yes_no" or (slot.has(Kind.WH, Kind.COUNT) and slot.says("of", "among"))
            leans = definite and among and len(own) < 2 and not any(child.head for child in own)
        else:
            leans = not own and ((definite and not parsed.ranked) or (asks and not slot.has(Kind.HAVE)))
        if leans and ((definite and not slot.tag.plural and not own) or clause.follows or in_thread(graph)):
            return slot
    return None


def _stronger(lexicon: Lexicon, tree: Tree, tags: Sequence[Tag]) -> str:
    """ "Risk" and "causal" pick out some of the links, so only an edge of that very sense will do."""
    steps = [step for own in tree.routes.values() for route in own for step in route.steps]
    senses = {sense for step in steps for sense in lexicon.senses_of(step.edge)}
    for tag in tags:
        if tag.meanings and _STRENGTHS & set(tag.said.split()) and not senses & {each.sense for each in tag.meanings}:
            return f"The graph does not say which links are “{tag.said}”, so this takes them all."
    return ""


def _strained_alias(tree: Tree) -> Tag | None:
    """A short alias and a stand-in relationship are each a small guess. Together they may be another question."""
    for parent, child, _ in tree.shape.branches:
        alike = tree.labels[parent] == tree.labels[child]
        for tag, route in product([*parent.names, *child.names], tree.routes[child]):
            short = " " not in tag.name and (tag.name.isupper() or len(tag.name) <= entities.LONGEST_ABBREVIATION)
            # Between two types, "linked" is fairly said of their only edge, unless the letters may be initials.
            strained = route.stands_in or (route.vague and (alike or tag.name.isalpha()))
            if tag.how is How.SYNONYM and short and strained:
                return tag
    return None


def _nominal_cost(parsed: Sentence) -> float:
    """In "which drugs target X", the verb is likelier than the noun."""
    roles = [verb for verb in parsed.verbs if verb.tag.kind is Kind.ROLE and verb.holder]
    return sum(0.1 if parsed.after(verb).says("of", "for") else 0.6 for verb in roles)


def _unsaid(parsed: Sentence, tags: Sequence[Tag]) -> str:
    """A bare "which genes?" more likely follows on from the last answer."""
    root, said = parsed.root, parsed.conditions
    if len(parsed.slots) > 1 or not root.open or said.filters or said.order or parsed.excepted:
        return ""
    if any(tag.kind in (Kind.ALL, Kind.THERE, Kind.GRAPH) or "total" in tag.said for tag in tags):
        return ""
    return "The question does not say which."
