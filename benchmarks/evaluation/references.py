"""Reference tables for the graph questions, built straight from the raw files.

Both graphs give `nodes(id, label, name)`, `edges(source, type, target, ...)` and
`synonyms(id, synonym)`. Names compare whatever the case. Each edge is stored once,
so a query must read Hetionet's undirected GiG and DrD in both directions. HPO also gives
`covered(id, label, name, own)`: each entry that a name, or the id `own`, stands for,
with a term's narrower terms and a disease's numbered forms.
"""

import csv
import gzip
import re
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

Row = Sequence[str | None]

PROPERTIES = ("sources", "actions", "affinity_nM", "pubmed_ids", "license", "log2_fold_change")
NUMERIC = {"affinity_nM", "log2_fold_change"}
BRANCHES = {"HP:0000118": "Phenotype", "HP:0000005": "Inheritance", "HP:0003674": "Onset"}
NUMBERED = re.compile(r"(.+?),? (?:type )?(?:\d+[a-z]?|[ivx]+|[a-z])(?:,.*)?", re.IGNORECASE)
NEVER = re.compile(r"0/\d+|0(\.0+)?%|HP:0040285")


def _rows(path: Path) -> Iterator[list[str]]:
    """The rows of a tab-separated file, without its comments and header."""
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8") as file:
        rows = csv.reader((line for line in file if not line.startswith("#")), delimiter="\t")
        next(rows)
        yield from rows


def _database(
    nodes: Iterable[Row], edges: Iterable[Row], synonyms: Iterable[Row], extra: Sequence[str] = ()
) -> sqlite3.Connection:
    columns = "".join(f", {name} {'REAL' if name in NUMERIC else 'TEXT'}" for name in extra)
    db = sqlite3.connect(":memory:")
    db.executescript(f"""
        CREATE TABLE nodes(id TEXT PRIMARY KEY, label TEXT, name TEXT COLLATE NOCASE);
        CREATE TABLE edges(source TEXT, type TEXT, target TEXT{columns});
        CREATE TABLE synonyms(id TEXT, synonym TEXT COLLATE NOCASE);
    """)
    db.executemany("INSERT INTO nodes VALUES (?, ?, ?)", nodes)
    db.executemany(f"INSERT INTO edges VALUES (?, ?, ?{', ?' * len(extra)})", edges)
    db.executemany("INSERT INTO synonyms VALUES (?, ?)", synonyms)
    db.executescript("""
        CREATE INDEX nodes_name ON nodes(name, label);
        CREATE INDEX edges_out ON edges(type, source, target);
        CREATE INDEX edges_in ON edges(type, target, source);
    """)
    return db


def hetionet(folder: Path) -> sqlite3.Connection:
    """Hetionet's complete edge types, by abbreviation (CtD); ids are like `Gene::7157`."""
    properties = {
        tuple(row[:3]): [value or None for value in row[3:]] for row in _rows(folder / "edge-properties.tsv.gz")
    }
    blank: list[str | None] = [None] * len(PROPERTIES)
    return _database(
        ((id_, kind, name) for id_, name, kind in _rows(folder / "nodes.tsv.gz")),
        ([*row, *properties.get(tuple(row), blank)] for row in _rows(folder / "edges.sif.gz")),
        (row[:2] for row in _rows(folder / "synonyms.tsv.gz") if row[2] != "subtype"),
        PROPERTIES,
    )


def _terms(path: Path) -> Iterator[dict[str, list[str]]]:
    """Each current term of an OBO file, as the values of each of its tags."""
    for stanza in path.read_text(encoding="utf-8").split("\n\n"):
        if stanza.startswith("[Term]") and "\nis_obsolete: true" not in stanza:
            term: dict[str, list[str]] = defaultdict(list)
            for line in stanza.splitlines()[1:]:
                tag, _, value = line.partition(": ")
                term[tag].append(value)
            yield term


def hpo(files: Mapping[str, Path]) -> sqlite3.Connection:
    """The HPO graph, from hp.obo, phenotype.hpoa and genes_to_phenotype.txt."""
    terms = {term["id"][0]: term for term in _terms(files["hp.obo"])}
    is_a = [(id_, parent.split()[0]) for id_, term in terms.items() for parent in term["is_a"]]
    children: dict[str, list[str]] = defaultdict(list)
    for child, parent in is_a:
        children[parent].append(child)
    labels: dict[str, str] = {}
    for root, label in BRANCHES.items():
        pending = [root]
        while pending:
            if (id_ := pending.pop()) not in labels:
                labels[id_] = label
                pending += children[id_]
    edges = {(a, "IS_A", b) for a, b in is_a if a in labels and b in labels}
    nodes = {id_: (id_, label, terms[id_]["name"][0]) for id_, label in labels.items()}

    names: dict[str, Counter[str]] = defaultdict(Counter)
    for disease, name, qualifier, term_id, _, _, _, frequency, *_ in _rows(files["phenotype.hpoa"]):
        names[disease][name] += 1
        if term_id in labels and qualifier != "NOT" and not NEVER.fullmatch(frequency):
            edges.add((disease, f"HAS_{labels[term_id].upper()}", term_id))
    for disease, counts in names.items():
        nodes[disease] = (disease, "Disease", counts.most_common(1)[0][0])

    for number, symbol, _, _, _, disease in _rows(files["genes_to_phenotype.txt"]):
        gene = f"NCBIGene:{number}"
        nodes[gene] = (gene, "Gene", symbol)
        if disease in names:
            edges.add((gene, "ASSOCIATED_WITH", disease))
    synonyms = ((id_, text.split('"')[1]) for id_ in labels for text in terms[id_]["synonym"])
    db = _database(nodes.values(), sorted(edges), synonyms)
    db.executescript("""
        CREATE TABLE covered(id TEXT, label TEXT, name TEXT COLLATE NOCASE, own TEXT);
        INSERT INTO covered WITH RECURSIVE under(id, label, name, own) AS (
            SELECT id, label, name, id FROM nodes
            UNION SELECT source, label, name, own FROM under JOIN edges ON type = 'IS_A' AND target = id
        ) SELECT * FROM under;
    """)
    forms = ((id_, NUMBERED.fullmatch(name)) for id_, label, name in nodes.values() if label == "Disease")
    db.executemany("INSERT INTO covered VALUES (?, 'Disease', ?, NULL)", ((i, form[1]) for i, form in forms if form))
    return db
