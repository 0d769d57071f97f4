"""Tells from a file's first rows which kinds of input it could be."""

import re
from collections.abc import Sequence
from contextlib import closing
from itertools import islice

from benchside import ArtifactCard, BadArguments, TooLarge, grids
from benchside.grids import Opener, Row
from benchside_agents.pipeline.inputs import identifiers
from benchside_agents.pipeline.manifest import Input

_ROWS = 200
_STATISTICS = re.compile(r"log2?f(old)?c(hange)?|p?adj(pval(ue)?)?|pval(ue)?|fdr|qval(ue)?|stat|score")
_SAMPLE = re.compile(r"sample.*|run|library|condition|group|treatment|batch|patient.*|subject.*")
_seen: dict[str, dict[str, tuple[str, list[str]]]] = {}


def contents(opener: Opener, card: ArtifactCard) -> dict[str, tuple[str, list[str]]]:
    """The likeliest kind and the header of each sheet that holds a table. Files never change, so this is kept."""
    if (found := _seen.get(card.id)) is None:
        found, name = {}, card.file_name or card.title
        try:
            if re.search(r"(?i)\.gmt(\.gz|\.txt)?$", name):
                found[""] = "gene_sets", []
            for each in [] if found else grids.sheets(opener, name):
                with closing(grids.cells(opener, name, each)) as cells:
                    if head := list(islice(cells, _ROWS)):
                        found[each] = _kind(head, name)
        except (BadArguments, TooLarge):
            pass  # It may still be a `file`. Taken as anything else, it is read again and the fault is told.
        if len(_seen) > 1000:
            _seen.clear()
        _seen[card.id] = found
    return found


def _kind(head: Sequence[Row], name: str) -> tuple[str, list[str]]:
    widths = {len(row) for row in head}
    if len(head) == 1 or widths == {1}:
        return "genes", head[0]
    header, *body = grids.table(head, name)
    names = [grids.plain(cell) for cell in header]
    columns = [[row[place] for row in body if row[place]] for place in range(len(header))]
    numeric = [cells for cells in columns[1:] if cells and sum(map(grids.is_number, cells)) > len(cells) * 0.9]
    of_genes = names[0] in identifiers.HEADERS or identifiers.namespace(columns[0]) == identifiers.ENSEMBL
    if any(map(_STATISTICS.fullmatch, names)) and (of_genes or not names[0] or set(names) & identifiers.HEADERS):
        return "genes", header
    if len(numeric) >= 2 and (of_genes or len(numeric) >= len(header) - 2) and not _SAMPLE.fullmatch(names[0]):
        return "counts", header
    if of_genes:
        return "gene_names" if len(header) == 2 and not numeric else "genes", header
    return "samples", header


def _suits(spec: Input, kind: str, header: list[str]) -> bool:
    if spec.kind == "table":
        return set(map(grids.plain, spec.columns)) <= set(map(grids.plain, header)) and kind != "gene_sets"
    return kind == spec.kind or (spec.kind, kind) == ("genes", "gene_names")


def suits(opener: Opener, card: ArtifactCard, spec: Input) -> bool:
    if spec.kind == "file":
        return (card.file_name or "").lower().endswith(f".{spec.extension}".lower() if spec.extension else "")
    return any(_suits(spec, *content) for content in contents(opener, card).values())


def sheet(opener: Opener, card: ArtifactCard, spec: Input) -> str:
    """The sheet to read: the only one, or the only one that looks like this input."""
    found = contents(opener, card)
    if not found:
        return next(iter(grids.sheets(opener, card.title)), "")
    fitting = list(found) if len(found) == 1 else [name for name, content in found.items() if _suits(spec, *content)]
    if len(fitting) != 1:
        raise BadArguments(
            f"{card.title} has the sheets {', '.join(found)}, and it is not clear which holds the {spec.kind}. "
            "Save that sheet as a file of its own."
        )
    return fitting[0]


def names_genes(header: str) -> bool:
    return grids.plain(header) in identifiers.HEADERS
