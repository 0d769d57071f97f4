"""Checks the counts against the sample sheet, drops genes with few reads, and builds the model matrix."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


def refuse(reason: str, names: Iterable[str]) -> None:
    """Stop if there are any names. The last line of the log is what the user is told."""
    if found := list(names):
        sys.exit(f"{reason}: {', '.join(found[:5])}{f' and {len(found) - 5} more' if len(found) > 5 else ''}.")


def read(name: str) -> pd.DataFrame:
    """As text, so that no id is taken for a number or for a missing value, and no repeated header is renamed."""
    cells = pd.read_csv(f"inputs/{name}.tsv", sep="\t", header=None, dtype=str, na_filter=False)
    return pd.DataFrame(cells.iloc[1:, 1:].to_numpy(), index=list(cells.iloc[1:, 0]), columns=list(cells.iloc[0, 1:]))


def checked_counts(text: pd.DataFrame, samples: pd.DataFrame) -> pd.DataFrame:
    refuse("These genes are in the counts twice", text.index[text.index.duplicated()])
    refuse("These samples are in the counts twice", text.columns[text.columns.duplicated()])
    refuse("These samples are in the sample sheet twice", samples.index[samples.index.duplicated()])
    refuse("These samples are in the sample sheet but not in the counts", samples.index.difference(text.columns))
    refuse("These samples are in the counts but not in the sample sheet", text.columns.difference(samples.index))
    counts = text[samples.index].apply(pd.to_numeric, errors="coerce")
    raw = (counts >= 0) & (counts % 1 == 0)
    refuse(
        "Raw counts are needed, but these genes have values that are not whole numbers of reads",
        counts.index[~raw.all(axis=1)],
    )
    refuse("These samples have no reads", counts.columns[counts.sum() == 0])
    return counts.astype("int64")


def model_matrix(samples: pd.DataFrame, design: list[dict[str, Any]], contrast: dict[str, str]) -> pd.DataFrame:
    """Built here, since a formula would be evaluated as code. The column `tested` is the contrast's coefficient."""
    matrix = {"Intercept": np.ones(len(samples))}
    for term in design:
        values = samples[term["column"]]
        if term["numeric"]:
            numbers = values.astype(float)
            matrix[f"x{len(matrix)}"] = (numbers - numbers.mean()) / numbers.std()
            continue
        compared = term["column"] == contrast["column"]
        reference = contrast["reference"] if compared else min(values)
        for level in sorted(set(values) - {reference}):
            matrix["tested" if compared and level == contrast["test"] else f"x{len(matrix)}"] = values == level
    return pd.DataFrame(matrix, index=samples.index).astype(float)


def check_model(matrix: pd.DataFrame, contrast: dict[str, str]) -> None:
    samples, coefficients = matrix.shape
    if "tested" not in matrix:
        sys.exit(f"No sample has the level {contrast['test']} of {contrast['column']}.")
    if matrix.isna().any(axis=None) or np.linalg.matrix_rank(matrix) < coefficients:
        sys.exit("The design is confounded: one of its columns is constant, or follows from the others.")
    if samples <= coefficients:
        sys.exit(f"The design has {coefficients} coefficients for {samples} samples, which leaves no replicates.")


def main() -> None:
    parameters = json.loads(Path("parameters.json").read_text())
    samples = read("samples")
    counts = checked_counts(read("counts"), samples)
    least, among = parameters["min_count"], parameters["min_samples"]
    kept = counts[(counts >= least).sum(axis=1) >= among]
    if kept.empty:
        sys.exit(f"No gene has at least {least} reads in at least {among} samples.")
    refuse("These samples have no reads in the genes that pass the filter", kept.columns[kept.sum() == 0])
    kept.to_csv("prepared/counts.tsv", sep="\t", index_label="gene_id")
    matrix = model_matrix(samples, parameters["design"], parameters["contrast"])
    check_model(matrix, parameters["contrast"])
    matrix.to_csv("prepared/model.tsv", sep="\t", index=False)
    Path("prepared/summary.json").write_text(json.dumps({"genes": len(counts), "tested": len(kept)}))


if __name__ == "__main__":
    main()
