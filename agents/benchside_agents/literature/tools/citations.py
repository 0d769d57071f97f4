"""Walks the citations between the corpus's papers."""

from itertools import pairwise

from benchside import Answer, Problem, escape
from benchside_agents.literature.library.lookup import Selection
from benchside_agents.literature.library.shelf import Link, Row, Shelf, network, paper_table
from benchside_agents.literature.wording import cited, counted, listed, named, titled

_ONLY = "Only citations between papers of the corpus were followed."


def follow(shelf: Shelf, chosen: Selection, generations: int, count: int | None, *, incoming: bool) -> Answer:
    shelf.ctx.progress("Following citations")
    reached: dict[int, int] = {}
    links: list[Link] = []
    frontier, start = set(chosen.ids), set(chosen.ids)
    for generation in range(1, generations + 1):
        step = _step(shelf, frontier, forward=not incoming, backward=incoming)
        links += [link for _, _, link in step]
        # One of several starting papers may cite another, and then belongs in the answer.
        new = {far for _, far, _ in step if far not in reached and (len(start) > 1 or far not in start)}
        reached |= dict.fromkeys(new, generation)
        if not (frontier := new - start):
            break
    relation = "that cite" if incoming else "cited by"
    within = f", directly or within {generations} generations" if generations > 1 else ""
    reading = f"Papers {relation} {chosen.says}{within}"
    subject = cited(chosen.paper) if chosen.paper else escape(chosen.says)
    summary = f"The corpus has {counted(len(reached), 'paper') if reached else 'no papers'}"
    summary += f" {'that cites' if incoming and len(reached) == 1 else relation} {subject}{within}."
    if generations > 1 and frontier:
        beyond = _step(shelf, frontier, forward=not incoming, backward=incoming)
        more = any(far not in reached and far not in start for _, far, _ in beyond)
        summary += " The lineage goes on beyond that." if more else ""
    summary += _outside(shelf, chosen.paper, incoming=incoming) if chosen.paper else ""
    if not reached:
        return Answer(summary + shelf.unlinked(), reading=reading, notes=chosen.notes)
    papers = {paper["id"]: paper for paper in shelf.papers({*reached, *start})}
    found = [papers[paper] | {"generation": generation} for paper, generation in reached.items()]
    found.sort(key=lambda paper: (paper["generation"], -(paper["year"] or 0), paper["title"]))
    found = found[:count]
    summary += listed(len(found), len(reached), "first")
    kept = start | {paper["id"] for paper in found}
    links = [link for link in links if kept.issuperset(link)]
    provenance = shelf.provenance(
        titled(reading, len(found), len(reached), "first"),
        f"{reading} were listed. {_ONLY}",
        "citers" if incoming else "references",
        papers=chosen.paper["key"] if chosen.paper else chosen.says,
        count=count,
        generations=generations,
    )
    ranking = "by generation, then newest first" if generations > 1 else "by year, newest first"
    table = paper_table(found, ["generation"] * (generations > 1), ranking, provenance)
    return Answer(summary, table, network(papers, links, provenance), reading=reading, notes=chosen.notes)


def path(shelf: Shelf, start: Row, end: Row) -> Answer:
    if start["id"] == end["id"]:
        raise Problem(f"Both ends are the same paper, {named(start)}.")
    shelf.ctx.progress("Looking for a path")
    reading = f"The shortest citation paths between {named(start)} and {named(end)}"
    for forward, backward in ((True, False), (False, True), (True, True)):
        if ways := _shortest(shelf, start["id"], end["id"], forward=forward, backward=backward):
            break
    else:
        summary = f"No citations in the corpus connect {cited(start)} and {cited(end)}, in either direction."
        return Answer(summary + shelf.unlinked(), reading=reading)
    # Back from the end, one layer at a time, counting the paths that pass through each paper.
    layers, links = [{end["id"]: 1}], set()
    while start["id"] not in layers[-1]:
        layer: dict[int, int] = {}
        for paper, paths in layers[-1].items():
            for near, link in ways[paper].items():
                layer[near] = layer.get(near, 0) + paths
                links.add(link)
        layers.append(layer)
    steps = {paper: step for step, layer in enumerate(reversed(layers)) for paper in sorted(layer)}
    papers = {paper["id"]: paper | {"step": steps[paper["id"]]} for paper in shelf.papers(steps)}
    chain = [end["id"]]
    while chain[0] != start["id"]:
        chain.insert(0, min(ways[chain[0]]))
    lines = [f"1. {cited(start)}"] + [
        f"{number}. {'cites' if (near, far) in links else 'is cited by'} {cited(papers[far])}"
        for number, (near, far) in enumerate(pairwise(chain), 2)
    ]
    total = layers[-1][start["id"]]
    opening = "Neither paper descends from the other, so this ignores who cites whom. " * (forward and backward)
    opening += f"The shortest path in the corpus has {counted(len(chain) - 1, 'citation')}"
    opening += f". It is one of {total:,} as short, which the network shows:" if total > 1 else ":"
    way = "ignoring their direction" if forward and backward else "in their direction"
    method = f"{reading} were found by a breadth-first search over citations, {way}. {_ONLY}"
    provenance = shelf.provenance(reading, method, "citation_path", start=start["key"], end=end["key"])
    table = paper_table(list(papers.values()), ["step"], None, provenance)
    return Answer("\n".join([opening, "", *lines]), table, network(papers, sorted(links), provenance), reading=reading)


def among(shelf: Shelf, chosen: Selection) -> Answer:
    if chosen.paper:
        raise Problem("A network needs several papers. For one paper, ask who cites it or what it cites.")
    reading = f"Citations among {chosen.says}"
    links = shelf.links(citing=chosen.ids, cited=chosen.ids)
    summary = f"Found {counted(len(links), 'citation')} among {escape(chosen.says)}."
    if not links:
        return Answer(summary + shelf.unlinked(), reading=reading, notes=chosen.notes)
    alone = len(chosen.ids) - len({paper for link in links for paper in link})
    summary += f" The network leaves out {counted(alone, 'paper')} with none." if alone else ""
    method = f"{reading} were taken from their reference lists."
    provenance = shelf.provenance(chosen.says, method, "network", papers=chosen.says)
    papers = {paper["id"]: paper for paper in shelf.papers(chosen.ids)}
    return Answer(summary, network(papers, links, provenance), reading=reading, notes=chosen.notes)


def _step(shelf: Shelf, papers: set[int], *, forward: bool, backward: bool) -> list[tuple[int, int, Link]]:
    """Each link of these papers, after its near end and its far one."""
    found = [(link[0], link[1], link) for link in shelf.links(citing=papers)] if forward else []
    return found + ([(link[1], link[0], link) for link in shelf.links(cited=papers)] if backward else [])


def _shortest(shelf: Shelf, start: int, end: int, *, forward: bool, backward: bool) -> dict[int, dict[int, Link]]:
    """For each paper reached, the papers one step nearer to the start. Empty if the end is not reached."""
    ways: dict[int, dict[int, Link]] = {start: {}}
    frontier = {start}
    while frontier and end not in ways:
        layer: dict[int, dict[int, Link]] = {}
        for near, far, link in _step(shelf, frontier, forward=forward, backward=backward):
            if far not in ways:
                layer.setdefault(far, {})[near] = link
        ways |= layer
        frontier = set(layer)
    return ways if end in ways else {}


def _outside(shelf: Shelf, paper: Row, *, incoming: bool) -> str:
    """What the record says of the world beyond the corpus."""
    if incoming:
        count = paper["citation_count"]
        return "" if count is None else f" Its imported record counts {counted(count, 'citation')} from anywhere."
    [row] = shelf.sql("SELECT count(*) AS n FROM literature_references WHERE paper = %(id)s", id=paper["id"])
    return f" Its imported record identifies {counted(row['n'], 'reference')}; the paper itself may have more."
