"""A graph's schema for a model, within a budget. What does not fit is named, and given when the model asks for it."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence

from benchside.graphs import EdgeType, Example, NodeType, Property, noun, quote
from benchside.reader import grammar, words
from benchside.wording import plural
from benchside_agents.kg.graph import Graph, is_mutual

BUDGET = 32_000
"""Characters, for all graphs together."""
PAGE = 12_000
_NAMES_SHARE = 0.75
_MOST_EXAMPLES = 5
_LONGEST_LINE = 1500
_MORE = "Only some types are detailed below. Before you use any other, call read_schema with its name."

Type = NodeType | EdgeType


def of(graphs: Sequence[Graph], question: str) -> str:
    """Small graphs go first, so that the room they leave goes to the large ones."""
    texts, room = [], BUDGET
    for done, graph in enumerate(sorted(graphs, key=lambda graph: len(_types(graph)))):
        texts.append(_one(graph, question, room // (len(graphs) - done) - 2))
        room -= len(texts[-1]) + 2
    return "\n\n".join(texts) or "No knowledge graph is loaded."


def details(graphs: Sequence[Graph], names: Sequence[str], offset: int) -> str:
    """A page of the types that have these names or touch these labels; failing that, of those that use these words."""
    lines = [
        f"{graph.source.name}: " * (len(graphs) > 1) + _line(graph, each, PAGE // 2)
        for graph in graphs
        for each in _called(graph, names)
    ]
    page = _fitting(lines[offset:], PAGE)
    if (end := offset + len(page)) < len(lines):
        page.append(f"{len(lines) - end} more follow: call again with offset {end}.")
    return "\n".join(page) or "No type has such a name. With no names, read_schema goes through them all."


def examples(graph: Graph) -> list[Example]:
    if graph.layout.examples:
        return graph.layout.examples[:_MOST_EXAMPLES]
    usable = (e for e in graph.layout.edges if graph.node(e.source).id_property and graph.node(e.target).id_property)
    if (edge := max(usable, key=lambda edge: (edge.source != edge.target, edge.count), default=None)) is None:
        return []
    source, target = graph.node(edge.source), graph.node(edge.target)
    match = f"MATCH (a:{quote(edge.source)})-[:{quote(edge.type)}]{_arrow(edge)}(b:{quote(edge.target)})"
    columns = f"a.{quote(source.name_property)} AS name, a.{quote(source.id_property)} AS id"
    these, those = plural(noun(edge.source)), plural(noun(edge.target))
    return [
        Example(
            question=f"Which {these} have this link to the {those} given as the input `given`?",
            cypher=f"{match} WHERE b.{quote(target.id_property)} IN $given RETURN DISTINCT {columns} ORDER BY name",
        ),
        Example(
            question=f"To how many {those} does each have it?",
            cypher=f"{match} RETURN {columns}, count(DISTINCT b) AS total ORDER BY total DESC, name",
        ),
    ]


def _one(graph: Graph, question: str, room: int) -> str:
    head = [f"## Graph `{graph.source.name}`: {graph.source.title[:200]}", graph.layout.description[:500]]
    tail = _fitting((f"Example: {one.question}\n  {one.cypher}" for one in examples(graph)), room // 8)
    room -= _size([*head, *tail])
    lines = [_line(graph, each) for each in _types(graph)]
    if _size(lines) > room:
        share = int(room * _NAMES_SHARE)
        labels = _names("Labels", graph.labels, share)
        kinds = _names("Relationship types", [edge.type for edge in graph.layout.edges], share - len(labels))
        head += [labels, kinds, _MORE]
        lines = _fitting((_line(graph, each) for each in _ranked(graph, question)), room - _size(head[2:]))
    return "\n".join(filter(None, [*head, *lines, *tail]))


def _names(what: str, names: Iterable[str], room: int) -> str:
    every = sorted(set(names))
    kept = _fitting(every, room - 100)
    rest = f", and {len(every) - len(kept)} more that read_schema finds" * (len(kept) < len(every))
    return f"{what}: {','.join(kept)}{rest}"


def _types(graph: Graph) -> list[Type]:
    return [*graph.layout.nodes, *graph.layout.edges]


def _name(each: Type) -> str:
    return each.label if isinstance(each, NodeType) else each.type


def _ranked(graph: Graph, question: str) -> list[Type]:
    """The types that the question names, those that join them, and then the largest."""
    asked = {word.stem for word in words.split(question) if word.folded not in grammar.FILLER}

    def named(each: Type) -> float:
        others = each.words if isinstance(each, NodeType) else [*each.forward, *each.backward]
        phrases = [set(words.stems(phrase)) for phrase in (_name(each), noun(_name(each)), *others)]
        return max((len(asked & own) / len(own) for own in phrases if own), default=0) ** 2

    labels = {node.label: named(node) for node in graph.layout.nodes}

    def score(each: Type) -> float:
        if isinstance(each, NodeType):
            return 3 * labels[each.label]
        return 2 * named(each) + sum(labels.get(end, 0) for end in {each.source, each.target})

    return sorted(_types(graph), key=lambda each: (-score(each), isinstance(each, EdgeType), -each.count))


def _called(graph: Graph, names: Sequence[str]) -> list[Type]:
    if not names:
        return _types(graph)
    found: dict[int, Type] = {}
    for name in (name.strip("`: ").casefold() for name in names):
        own = [each for each in _types(graph) if _name(each).casefold() == name]
        own += [edge for edge in graph.layout.edges if name in (edge.source.casefold(), edge.target.casefold())]
        for each in own or [t for t in _types(graph) if name in f"{_name(t)} {noun(_name(t))} {t.description}".lower()]:
            found[id(each)] = each
    return sorted(found.values(), key=lambda each: isinstance(each, EdgeType))


def _line(graph: Graph, each: Type, longest: int = _LONGEST_LINE) -> str:
    private = graph.ctx.private_rows
    if isinstance(each, NodeType):
        shape = f"(:{quote(each.label)}) {each.count:,} nodes"
        names = [each.id_property, each.name_property, *each.properties]
        facts = [
            f"also called {', '.join(each.words[:5])}" if each.words else "",
            f"ids from {', '.join(each.namespaces[:5])}" if each.namespaces else "",
            f"such as {_values(each.samples[:2])}" if each.samples and not private else "",
        ]
    else:
        shape = f"(:{quote(each.source)})-[:{quote(each.type)}]{_arrow(each)}(:{quote(each.target)}) {each.count:,}"
        names = each.properties
        facts = [
            f"reads “{each.forward[0]}”" if each.forward and each.forward[0] != noun(each.type) else "",
            "match it without an arrow" * is_mutual(each),
        ]
    properties = ", ".join(_properties(each, names, each.details, private))
    line = "; ".join(filter(None, [shape, each.description[:200], *facts, properties and f"{{{properties}}}"]))
    return line if len(line) <= longest else f"{line[:longest]}… (read_schema gives more)"


def _properties(each: Type, names: Sequence[str], known: Mapping[str, Property], private: bool) -> Iterator[str]:
    naming = (each.id_property, each.name_property) if isinstance(each, NodeType) else ()
    for name in filter(None, dict.fromkeys(names)):
        if (detail := known.get(name)) is None:
            yield quote(name)
            continue
        text = f"{quote(name)}: {'list of ' * detail.is_list}{detail.type}"
        if private or name in naming or detail.type == "boolean":
            yield text
        elif detail.low is not None and detail.high is not None:
            yield f"{text} {detail.low:g} to {detail.high:g}"
        elif detail.complete and 0 < len(detail.values) <= 8:
            yield f"{text} one of {_values(detail.values)}"
        else:
            yield f"{text} such as {_values(detail.values[:2])}" if detail.values else text


def _values(values: Sequence[object]) -> str:
    texts = (json.dumps(value, ensure_ascii=False) for value in values)
    return "|".join(text if len(text) <= 60 else f'{text[:58]}…"' for text in texts)


def _arrow(edge: EdgeType) -> str:
    return "-" if is_mutual(edge) else "->"


def _size(lines: Iterable[str]) -> int:
    return sum(len(line) + 1 for line in lines)


def _fitting(lines: Iterable[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if (room := room - len(line) - 1) < 0:
            break
        kept.append(line)
    return kept
