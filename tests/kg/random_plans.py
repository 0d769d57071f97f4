"""A small random graph, random plans on it, and their answers worked out in plain Python."""

import operator
import random
from collections import defaultdict

from benchside.data.graphs import records
from benchside.data.graphs.records import Edge, Node
from benchside.data.graphs.vocabulary import Vocabulary
from benchside.platform.store.sources import DataSource
from benchside_agents.kg.graph import Graph
from benchside_agents.kg.query import checking, compile
from benchside_agents.kg.query.filters import Field
from benchside_agents.kg.request import Order, Things

SIZES = {"Drug": 9, "Gene": 12, "Side Effect": 10}
KINDS = [
    ("Drug", "BINDS", "Gene", 26),
    ("Drug", "BLOCKS", "Gene", 12),
    ("Gene", "BLOCKS", "Drug", 8),
    ("Drug", "CAUSES", "Side Effect", 18),
    ("Gene", "INTERACTS_WITH", "Gene", 14),
    ("Gene", "REGULATES", "Gene", 13),
    ("Side Effect", "IS_A", "Side Effect", 11),
]
COLOURS = ["Red", "green", "Dark Red"]
COMPARE = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "contains": operator.contains,
    "starts with": str.startswith,
    "ends with": str.endswith,
}


def _world():
    rng = random.Random(4)

    def properties():
        every = {
            "size": rng.randrange(4) * 4,
            "colour": rng.choice(COLOURS),
            "tags": rng.sample(COLOURS, 2),
            "known": rng.random() < 0.5,
        }
        return {name: value for name, value in every.items() if rng.random() < 0.8}

    # The first two of each label share a name.
    nodes = [
        Node(f"{label[0]}:{n}", label, f"{label[0]}X{max(n, 1)}", properties())
        for label, size in SIZES.items()
        for n in range(size)
    ]
    edges = []
    for source, kind, target, count in KINDS:
        for _ in range(count):
            a, b = rng.randrange(SIZES[source]), rng.randrange(SIZES[target])
            if source == target:
                a, b = rng.sample(range(SIZES[source]), 2)
            if kind == "IS_A":
                a, b = max(a, b), min(a, b)
            edges.append(Edge(f"{source[0]}:{a}", kind, f"{target[0]}:{b}", properties()))
    return records.Graph(nodes=nodes, edges=edges, synonyms=[], vocabulary=Vocabulary())


WORLD = _world()
SOURCE = DataSource(kind="graph", name="lab", version="1", title="Lab")
NODES = {node.id: node for node in WORLD.nodes}


def _filter(rng):
    name, test, values = rng.choice(
        [
            ("size", rng.choice(["=", "!=", "<", "<=", ">", ">="]), [rng.choice([4, "8", 8.0])]),
            ("size", "in", [0, 12]),
            ("colour", rng.choice(["=", "!=", "contains", "starts with", "ends with"]), [rng.choice(["RED", "Green"])]),
            ("colour", "in", ["red", "GREEN"]),
            ("tags", rng.choice(["=", "!=", "contains"]), ["red"]),
            ("known", "=", [rng.random() < 0.5]),
            ("colour", rng.choice(["missing", "present"]), []),
        ]
    )
    return {"property": name, "operator": test, "values": values}


def _things(rng, label, depth, root=False):
    names = sorted({node.name for node in WORLD.nodes if node.label == label})
    things = {"label": label, "links": []}
    if rng.random() < (0.2 if root or depth else 0.65):
        things["names"] = rng.sample(names, rng.choice([1, 2, 2, 4]))
        things["narrower"] = label == "Side Effect" and rng.random() < 0.4
    if rng.random() < 0.15:
        things["where"] = [_filter(rng)]
    if rng.random() < 0.1:
        things["except_names"] = rng.sample(names, 2)
    for _ in range(rng.choice([1, 1, 1, 2, 2, 3] if root else [0, 1, 1, 2]) if depth else 0):
        things["links"].append(_link(rng, label, depth - 1))
    if len(things["links"]) > 1 and rng.random() < 0.4:
        for link in things["links"][:2]:
            link["either"] = 1
    return things


def _link(rng, label, depth):
    ways = [(kind, b, "out") for a, kind, b, _ in KINDS if a == label]
    ways += [(kind, a, "in") for a, kind, b, _ in KINDS if b == label]
    kind, end, direction = rng.choice(ways)
    link = {"relations": [kind], "direction": direction, "to": _things(rng, end, depth)}
    if kind in ("IS_A", "REGULATES") and rng.random() < 0.4:
        link["transitive"] = True
    else:
        if rng.random() < 0.25:
            link["relations"] = sorted({other for other, to, _ in ways if to == end})
        if rng.random() < 0.15:
            link["direction"] = "either"
        if rng.random() < 0.15:
            link["where"] = [_filter(rng)]
    if rng.random() < 0.35:
        link["at_least"], link["at_most"] = rng.choice([(0, 0), (0, 0), (2, None), (0, 1), (1, 2), (2, 2), (0, None)])
    elif link["to"].get("names") and rng.random() < 0.3:
        link["to"]["match"] = "all"
    return link


def _ways(things):
    for link in things["links"]:
        if link.get("at_most") != 0:
            yield [link]
            yield from ([link, *way] for way in _ways(link["to"]))


def _size(things):
    return 1 + sum(_size(link["to"]) for link in things["links"])


def plans(count, seed=1):
    """Arguments for `find`."""
    rng, made = random.Random(seed), []
    while len(made) < count:
        things = _things(rng, rng.choice(list(SIZES)), rng.choice([1, 1, 2, 2, 3, 4]), root=True)
        plan, ways, mode = {"things": things}, list(_ways(things)), rng.random()
        if ways and mode < 0.3:
            rng.choice(ways)[-1]["to"]["counted"] = True
            plan["order"] = {"descending": rng.random() < 0.5, "top": rng.choice([None, 1, 3, 50])}
        elif ways and mode < 0.5:
            plan["wanted"] = "evidence"
        elif mode < 0.6:
            plan["order"] = {"property": "size", "descending": rng.random() < 0.5, "top": rng.choice([None, 2])}
        if _size(things) <= 10:
            made.append(plan)
    return made


def generated_queries(count=300):
    """The Cypher of random plans, as `Query` objects. It needs no server."""
    graph = Graph(None, SOURCE.model_copy(update={"layout": WORLD.describe("lab").model_dump()}))
    queries = []
    for plan in plans(count):
        order = Order(**plan["order"]) if "order" in plan else None
        checked = checking.check(graph, Things(**plan["things"]), plan.get("wanted", "list"), order)
        for part in checked.root.parts():
            part.groups = [sorted(_called(part.label, name)) for name in part.things.names] or None
            part.left_out = [each for name in part.things.except_names for each in _called(part.label, name)]
        queries.append((compile.evidence if checked.wanted == "evidence" else compile.results)(graph, checked).query)
        if len(queries) % 10 == 0:
            queries += [compile.count(graph, checked.root), compile.exists(graph, checked.root)]
    link = {"relations": ["BINDS"], "to": {"label": "Gene"}}
    shown = checking.check(graph, Things(label="Drug", links=[link]))
    shown.shown = [checking.Column(Field("size"), shown.root.ties[0])]
    ends = [checking.check(graph, Things(label=label)).root for label in ("Drug", "Side Effect")]
    queries += [compile.paths(graph, *ends, types, 4, 10).query for types in ([], ["BINDS", "CAUSES"])]
    return [*queries, compile.results(graph, shown).query]


def _called(label, name):
    return {node.id for node in WORLD.nodes if (node.label, node.name) == (label, name)}


def _passes(properties, filters):
    def one(test):
        value, how = properties.get(test["property"]), test["operator"]
        if how in ("missing", "present") or value is None:
            return (value is None) == (how == "missing")
        items = [v.lower() if isinstance(v, str) else v for v in (value if isinstance(value, list) else [value])]
        wanted = [
            float(v) if test["property"] == "size" else v.lower() if isinstance(v, str) else v for v in test["values"]
        ]
        if how in ("in", "!="):
            return any(item in wanted for item in items) == (how == "in")
        return any(COMPARE[how](item, wanted[0]) for item in items)

    return all(map(one, filters))


def _arrows(label, link):
    """(type, whether it points away from the holder) for each way that a link may be walked."""
    end, arrows = link["to"]["label"], set()
    for kind in link["relations"]:
        there = {
            out
            for out, pair in ((True, (label, end)), (False, (end, label)))
            for a, k, b, _ in KINDS
            if (a, b) == pair and k == kind
        }
        if len(there) == 2 and kind != "INTERACTS_WITH" and link["direction"] != "either":
            there = {link["direction"] == "out"}
        arrows |= {(kind, out) for out in there}
    return arrows


def _reached(start, link):
    """Each node that a link leads to, with the numbers of the edges on the way."""
    arrows, found = _arrows(NODES[start].label, link), defaultdict(set)

    def walk(here, used):
        for number, edge in enumerate(WORLD.edges):
            for out, near, far in ((True, edge.source, edge.target), (False, edge.target, edge.source)):
                fits = near == here and (edge.type, out) in arrows and NODES[far].label == link["to"]["label"]
                if fits and number not in used and _passes(edge.properties, link.get("where", [])):
                    if far != start:
                        found[far] |= used | {number}
                    if link.get("transitive"):
                        walk(far, used | {number})

    walk(start, frozenset())
    return found


def _groups(things):
    groups = [_called(things["label"], name) for name in things.get("names", [])]
    below = {"relations": ["IS_A"], "direction": "in", "transitive": True, "to": things}
    return [g.union(*(_reached(n, below) for n in g)) for g in groups] if things.get("narrower") else groups


def _starts(label, link):
    """The named things from which a path through this link comes back the way that it went out."""

    def down(label, link, path):
        if link.get("at_most") is None:
            path = [*path, (label, link["to"]["label"], _arrows(label, link), link)]
            if len(path) % 2 == 0 and all(map(mirror, path, reversed(path))):
                for name in link["to"].get("names", []):
                    yield from _called(link["to"]["label"], name)
            for onward in link["to"]["links"]:
                yield from down(link["to"]["label"], onward, path)

    return set(down(label, link, []))


def mirror(out, back):
    return out[:2] == back[1::-1] and bool(out[2] & {(kind, not away) for kind, away in back[2]})


def _linked(node, link, members):
    if node in _starts(NODES[node].label, link):
        return {}
    return {far: edges for far, edges in _reached(node, link).items() if far in members}


def _holds(node, link, members):
    linked, to = set(_linked(node, link, members)), link["to"]
    groups = _groups(to)
    if to.get("match") == "all":
        return all(group & linked for group in groups)
    number = sum(bool(group & linked) for group in groups) if len(groups) > 1 and not to["narrower"] else len(linked)
    return link.get("at_least", 1) <= number and (link.get("at_most") is None or number <= link["at_most"])


def matching(things):
    found = {n.id for n in WORLD.nodes if n.label == things["label"] and _passes(n.properties, things.get("where", []))}
    if things.get("names"):
        found &= set().union(*_groups(things))
    left = {"label": things["label"], "names": things.get("except_names", []), "links": []}
    covers = things["label"] == "Side Effect" and things.get("narrower") is not False
    found -= set().union(*_groups(left | {"narrower": covers}))
    clauses = defaultdict(set)
    for position, link in enumerate(things["links"]):
        members = matching(link["to"])
        clauses["or" if link.get("either") else position] |= {node for node in found if _holds(node, link, members)}
    return found.intersection(*clauses.values())


def _follow(nodes, way):
    for link in way:
        members = matching(link["to"])
        steps = [_linked(node, link, members) for node in nodes]
        nodes = {far for step in steps for far in step}
    return nodes, {number for step in steps for edges in step.values() for number in edges}


def expected(plan):
    """Edges for evidence; a value for each id where results are ranked; otherwise ids."""
    things, order = plan["things"], plan.get("order")
    found = matching(things)
    if plan.get("wanted") == "evidence":
        numbers = {number for way in _ways(things) for number in _follow(found, way)[1]}
        return sorted(tuple(WORLD.edges[number][:3]) for number in numbers)
    if not order:
        return found
    if "property" in order:
        values = {node: NODES[node].properties["size"] for node in found if "size" in NODES[node].properties}
    else:
        [way] = [way for way in _ways(things) if way[-1]["to"].get("counted")]
        labels = [things["label"], *(link["to"]["label"] for link in way)]
        path = [(a, link["to"]["label"], _arrows(a, link)) for a, link in zip(labels, way, strict=False)]
        back = len(path) % 2 == 0 and all(map(mirror, path, reversed(path)))
        values = {node: len(_follow({node}, way)[0] - ({node} if back else set())) for node in found}
        if all(link.get("at_least", 1) and not link.get("either") for link in way):
            values = {node: value for node, value in values.items() if value}
    kept = sorted(values.values(), reverse=order["descending"])[: order["top"]]
    return {node: value for node, value in values.items() if value in kept}
