"""What a name stands for besides its own entry: a term's narrower terms, and a disease's numbered forms."""

import re
from collections.abc import Sequence

from benchside import entities
from benchside.entities import Node
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query import compile
from benchside_agents.kg.query.checking import Part, Plan
from benchside_agents.kg.request import Things

_MARK = r"(?:\d{1,3}[a-z]{0,2}\d?|[ivx]{1,5}[a-e]?|[a-z]\d{0,2})"
# "… 7", "…, type B" and "…, autosomal recessive 12". What is only like a disease, or modifies it, is another thing.
_NUMBERED = re.compile(rf"(?:type |group )?\d\w*(?: .+)?|(?:type|group) {_MARK}(?: .+)?|(?:.+ )?{_MARK}")
_ANOTHER = re.compile(r"\b(?:like|modifier|and|with|without|plus|related|associated|resistance|protection)\b")


def numbered_forms(name: str, longer: Sequence[Node]) -> list[Node]:
    """Those of the `longer` names that are this one with a number or a letter."""

    def is_form(node: Node) -> bool:
        rest = entities.key(node.name).removeprefix(f"{entities.key(name)} ")
        # A comma sets a kind apart from a longer name: "Deafness, X-linked 2", but "Deafness dystonia syndrome 2".
        kind = re.fullmatch(rf"(?:type |group )?{_MARK}(?: .+)?", rest) or f"{name},".casefold() in node.name.casefold()
        return bool(kind and _NUMBERED.fullmatch(rest) and not _ANOTHER.search(re.split(r"\d", rest)[0]))

    return [node for node in longer if is_form(node)]


def narrower_ids(graph: Graph, label: str, ids: Sequence[str]) -> list[str]:
    """The terms below these, at any depth."""
    if not ids or not (hierarchy := graph.hierarchy(label)):
        return []
    part = Part(Things(label=label), graph.node(label), (), [], [], hierarchy, [list(ids)])
    below = (str(row[1]) for row in graph.rows(compile.results(graph, Plan(part, "count")).query))
    own = {str(part.node.stored_id(each)) for each in ids}
    return [each for each in below if each not in own]
