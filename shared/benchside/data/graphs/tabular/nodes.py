"""Reads tables of nodes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchside.data.graphs.records import CATEGORIES, SCOPE, Node, unscoped
from benchside.data.graphs.tabular.cells import Typing, agree, items
from benchside.data.graphs.tabular.names import LONGEST, Spellings, type_name
from benchside.data.graphs.tabular.report import Report
from benchside.data.graphs.tabular.sheet import Column, Sheet
from benchside.data.graphs.tabular.synonyms import Synonym, held_by

LONGEST_ID = 1000
_ROLES = {
    "id": (":id", "id", "node_id", "identifier", "curie", "uri", "iri", "node", "key"),
    "label": (":label", "kind", "category", "categories", "node_type", "type", "labels", "class", "label"),
    "name": ("name", "node_name", "label", "title", "display_name", "symbol"),
}


def node_id(text: str, column: Column) -> str:
    """Neo4j's import files may use one id in several groups."""
    return f"{column.group}{SCOPE}{text}" if column.group and text else text


def read_nodes(paths: Sequence[Path], report: Report) -> tuple[dict[str, Node], list[Synonym]]:
    sheets = [Sheet(path, _ROLES, ["id"]) for path in paths]
    uses: Counter[str] = Counter()
    rows, spellings = [], Spellings(report)
    for sheet in sheets:
        for line, row, given in _labelled(sheet, report):
            labels = list(dict.fromkeys(map(spellings.of, given)))
            uses.update(labels)
            rows.append((sheet, line, row, labels))
    typing, columns = Typing(), {sheet: _properties(sheet) for sheet in sheets}
    nodes: dict[str, Node] = {}
    synonyms: list[Synonym] = []
    repeats = several = 0
    for sheet, line, row, labels in rows:
        key, name = node_id(sheet.cell(row, "id"), sheet.roles["id"]), sheet.cell(row, "name")
        known = nodes.get(key)
        # A row without a label adds to its node. The rarest of several labels is the most specific.
        label = min(labels, key=uses.__getitem__) if labels else known.label if known else _default_label(sheet)
        if not label:
            report.reject(sheet.path, line, "it has no label", key)
            continue
        if not labels and not known:
            report.note(f"{sheet.path} has no column of labels, so its nodes are labelled {label}.")
        cells = typing.cells(sheet, line, row, columns[sheet], label)
        if known:
            renamed = name and known.name and name != known.name
            if label != known.label or renamed or not agree(dict(known.properties), cells):
                report.reject(sheet.path, line, "an earlier row has its id with other values", key)
                continue
            repeats += 1
            name, cells = known.name or name, {**known.properties, **cells}
        if len(labels) > 1:
            several += 1
            cells[CATEGORIES] = labels
        nodes[key] = Node(key, label, name, cells)
        for column in sheet.others:
            if row[column.place] and (kind := held_by(column.name)):
                synonyms += [(key, text, kind) for text in items(row[column.place], column)]
    if repeats:
        report.note(f"{repeats:,} node rows repeated an id, and were merged.")
    if several:
        report.note(f"{several:,} nodes have several labels. Each takes its rarest, and lists all in `categories`.")
    if nameless := sum(not node.name for node in nodes.values()):
        report.note(f"{nameless:,} nodes have no name, and are called by their ids.")
    typing.explain(report)
    for key, node in nodes.items():
        cells = dict(node.properties)
        categories = {CATEGORIES: cells.pop(CATEGORIES)} if CATEGORIES in cells else {}
        properties = typing.typed(cells, node.label) | categories
        nodes[key] = Node(key, node.label, node.name or unscoped(key), properties)
        # A bare number names nothing without its scope.
        if unscoped(key) != key and not unscoped(key).isdigit():
            synonyms.append((key, unscoped(key), "identifier"))
    return nodes, synonyms


def _labelled(sheet: Sheet, report: Report) -> Iterator[tuple[int, list[str], list[str]]]:
    column = sheet.roles.get("label")
    for line, row in sheet.rows(report):
        key = sheet.cell(row, "id")
        labels = [name for item in items(row[column.place], column) if (name := type_name(item))] if column else []
        if not key:
            report.reject(sheet.path, line, "it has no id", sheet.cell(row, "name"))
        elif len(key) > LONGEST_ID or "\0" in key:
            report.reject(sheet.path, line, f"its id has a NUL or over {LONGEST_ID:,} characters", key)
        elif any(len(label) > LONGEST for label in labels):
            report.reject(sheet.path, line, f"its label has over {LONGEST} characters", key)
        else:
            yield line, row, labels


def _default_label(sheet: Sheet) -> str:
    return "" if "label" in sheet.roles else type_name(sheet.roles["id"].group or sheet.stem)


def _properties(sheet: Sheet) -> dict[str, Column]:
    """`id` and `name` are taken, and the server keeps names that start with `@` for itself."""
    taken = {"id", "name", CATEGORIES}
    return {f"{c.name}_2" if c.name in taken else c.name.lstrip("@"): c for c in sheet.others}
