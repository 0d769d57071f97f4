"""The questions that need no tree: a term's meaning, the schema, and the paths between two things."""

from collections.abc import Sequence
from itertools import pairwise, product

from benchside import entities, thread
from benchside.entities import How
from benchside.graphs import noun
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.reader.call import Reading, in_thread
from benchside_agents.kg.reader.routes import NOTCH
from benchside_agents.kg.reader.words import english
from benchside_agents.kg.reader.words.english import Kind
from benchside_agents.kg.reader.words.lexicon import Lexicon
from benchside_agents.kg.reader.words.tags import Tag
from benchside_agents.kg.request import Things

_ASKING = english.SMALL | {Kind.WH, Kind.DEFINE}
_BARE = english.SMALL - {Kind.COMMAND, Kind.GRAPH}
_OF_A_TERM = ("entry", "source")
_ALL_BUT = 94
_MOST_HOPS = 6


def read(graph: Graph, lexicon: Lexicon, tags: Sequence[Tag]) -> list[Reading]:
    if any(tag.kind is Kind.WEAK or (tag.kind is Kind.CLAIM and tag.name not in _OF_A_TERM) for tag in tags):
        return []
    if any(tag.said in ("who", "where", "when", "against", "like", "should") for tag in tags):
        return []
    names = _typed_names(tags)
    rest = [tag for tag in tags if tag.kind is not Kind.NAME and not any(tag is own for _, _, own in names)]
    if not names:
        return _schema(graph, tags)
    if len(names) == 1:
        return _look_up(graph, *names[0], rest)
    return _paths(graph, lexicon, names, rest) if len(names) == 2 else []


def _typed_names(tags: Sequence[Tag]) -> list[tuple[Tag, tuple[str, ...], Tag | None]]:
    """Each name, its labels, and the noun beside it that gives them."""
    found: list[tuple[Tag, tuple[str, ...], Tag | None]] = []
    for i, tag in enumerate(tags):
        if tag.kind is Kind.NAME:
            beside = [
                t for t in (*tags[max(i - 1, 0) : i], *tags[i + 1 : i + 2]) if t.kind is Kind.NOUN and not t.plural
            ]
            own = next((t for t in beside if not tag.labels or set(t.labels) & set(tag.labels)), None)
            shared = tuple(label for label in own.labels if not tag.labels or label in tag.labels) if own else ()
            found.append((tag, shared or tag.labels, own))
    return found


def _schema(graph: Graph, tags: Sequence[Tag]) -> list[Reading]:
    kinds = {tag.kind for tag in tags if tag.said not in ("contain", "contains", "hold", "holds")}
    about = Kind.GRAPH in kinds or any(
        tag.said.startswith(("schema", "node ", "edge ")) for tag in tags if tag.kind is Kind.SCHEMA
    )
    if not about or not kinds <= _ASKING | {Kind.SCHEMA, Kind.AND}:
        return []
    return [Reading("describe_graph", {"graph": graph.source.name}, f"Describe the schema of {graph.source.title}")]


def _look_up(graph: Graph, name: Tag, labels: Sequence[str], typed: Tag | None, rest: Sequence[Tag]) -> list[Reading]:
    asked = any(tag.kind is Kind.DEFINE for tag in rest)
    if any(tag.kind not in _ASKING or tag.kind is Kind.HAVE for tag in rest):
        return []
    said = {tag.said for tag in rest}
    if said & {"how", "between"} or (not asked and said & {"which", "for", "with", "to"}):
        return []
    if (
        not asked
        and rest
        and rest[-1].kind in (Kind.PREPOSITION, Kind.DO)
        and rest[-1].tokens[0].start > name.tokens[0].start
    ):
        return []
    if not asked and "in" in said and not any(tag.kind is Kind.GRAPH for tag in rest):
        return []
    if (
        not asked
        and (name.how is None or (name.how > How.SYNONYM and len(name.tokens) == 1))
        and not _is_slip(graph, name)
    ):
        return []
    arguments = {"name": name.name, "graph": graph.source.name} | ({"label": labels[0]} if typed else {})
    label = labels[0] if labels else "thing"
    again = not asked and ("what", "about") in pairwise(tag.said for tag in rest)
    doubt = "I found no question to repeat with this name: ask it in full." if again else ""
    if not asked and all(tag.kind in _BARE for tag in rest) and not again and _may_go_on(graph):
        doubt = "A name alone may go on from your last question."
    says = f"Look up {name.name} in {graph.source.title}"
    return [Reading("look_up", arguments, says, cost=-1, doubt=doubt, named=((name, label),), yields=tuple(labels))]


def _may_go_on(graph: Graph) -> bool:
    last = thread.last_call(graph.ctx)
    return last.tool not in ("look_up", "describe_graph", "explain") if last else in_thread(graph)


def _is_slip(graph: Graph, name: Tag) -> bool:
    """A symbol that is all but one of the graph's is asked about, though nothing else says that it is a name."""
    near = entities.link(graph, name.name, []).candidates if name.name.isupper() and " " not in name.name else ()
    return bool(near) and near[0].match.score >= _ALL_BUT


def _paths(
    graph: Graph, lexicon: Lexicon, names: Sequence[tuple[Tag, tuple[str, ...], Tag | None]], rest: Sequence[Tag]
) -> list[Reading]:
    vague = [tag for tag in rest if any(meaning.sense == "associate" for meaning in tag.meanings)]
    how = (
        bool(vague) and any(tag.said in ("how", "what") for tag in rest) and not any(t.kind is Kind.NOUN for t in rest)
    )
    between = any(tag.said in ("how", "between") for tag in rest) or any(
        tag.said.startswith("connect") for tag in vague
    )
    if not any(tag.kind is Kind.PATH for tag in rest) and not (how and between):
        return []
    arguments: dict[str, object] = {"graph": graph.source.name}
    relations: list[str] = []
    unread = []
    for tag in rest:
        if tag.number and tag.number.operator in (None, "<=") and 1 <= tag.number.values[0] <= _MOST_HOPS:
            arguments["most_hops"] = int(tag.number.values[0])
        elif tag.meanings and tag not in vague:
            senses = {meaning.sense for meaning in tag.meanings}
            own = [kind for (_, kind, _), has in lexicon.senses.items() if senses & has.keys()]
            relations += own
            unread += [] if own else [tag]
        elif tag not in vague and tag.kind not in english.SMALL | {Kind.WH, Kind.PATH, Kind.AND, Kind.HOPS, Kind.ANY}:
            unread.append(tag)
    if relations:
        arguments["relations"] = sorted(set(relations))
    (source, sources, _), (target, targets, _) = names
    found = []
    for start, end in product(sources or graph.labels[:1], targets or graph.labels[:1]):
        ends = {
            "source": Things(label=start, names=[source.name]).model_dump(exclude_defaults=True),
            "target": Things(label=end, names=[target.name]).model_dump(exclude_defaults=True),
        }
        says = f"Shortest paths from the {noun(start)} {source.name} to the {noun(end)} {target.name}"
        named = ((source, start), (target, end))
        # Of a name's types, the one with more kinds of edge has more paths to tell of.
        cost = NOTCH * sum(
            any(len(lexicon.steps[other]) > len(lexicon.steps[own]) for other in others)
            for own, others in ((start, sources), (end, targets))
        )
        says += f", in {graph.source.title}"
        found.append(Reading("shortest_paths", ends | arguments, says, cost, named=named, unread=(*unread,)))
    return found
