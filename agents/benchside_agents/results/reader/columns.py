"""Finds a table's columns in a clause, by their own names and the usual names of their statistics."""

import re
from collections.abc import Sequence

from benchside.reader import Clause, Span

_PARTS = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+(?![a-z])\d*|\d+")
_LOG2 = ("log2FoldChange", "log2FC", "avg_log2FC", "logFC", "lfc", "log fold change", "log2 fold change")
_ADJUSTED = ("padj", "FDR", "adj.P.Val", "adjusted p-value", "adjusted p value", "adjusted p", "q-value")
_RAW = ("pvalue", "p-value", "p value", "p_value", "P.Value", "raw pvalue", "raw p-value", "raw p value")
_DEPTH = ("reads", "library size", "library", "sequencing depth")
UNLOGGED = ("fold change", "fold-change", "FC")


def is_fold(column: str) -> bool:
    """It holds log2 fold changes."""
    return _among(column, _LOG2)


def is_p(column: str) -> bool:
    return _among(column, (*_ADJUSTED, *_RAW))


def usual_names(column: str) -> Sequence[str]:
    if is_fold(column):
        return (*_LOG2, *UNLOGGED)
    return next((names for names in (_ADJUSTED, _RAW, _DEPTH) if _among(column, names)), ())


def mentioned(clause: Clause, columns: Sequence[str]) -> dict[Span, str]:
    """In order. A column's own name comes before another's usual one, and a usual name of two is that of neither."""
    usual = [(name, column) for column in columns for name in usual_names(column)]
    meanings = {name: column for name, column in usual if sum(name == other for other, _ in usual) == 1}
    for column in columns:
        for name in (" ".join(_PARTS.findall(column)), column):
            meanings.pop(name, None)
            meanings[name] = column
    found = {span: column for name, column in meanings.items() for span in clause.find([name])}
    return {span: found[span] for span in clause.find(meanings)}


def _among(column: str, names: Sequence[str]) -> bool:
    return column.casefold() in map(str.casefold, names)
