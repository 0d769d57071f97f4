"""Checks the counts, measures each library, and applies DESeq2's variance-stabilising transform."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pydeseq2.dds import DeseqDataSet

LEAST_READS, IN_SAMPLES = 10, 2
FEWEST_GENES = 10
TREND_GENES = 1000
TOP_GENES = 20


def refuse(reason: str, names: Iterable[str]) -> None:
    """Stop if there are any names. The last line of the log is what the user is told."""
    if found := list(names):
        sys.exit(f"{reason}: {', '.join(found[:5])}{f' and {len(found) - 5} more' if len(found) > 5 else ''}.")


def read() -> pd.DataFrame:
    """As text first, so that no id is taken for a number or a missing value, and no repeated header is renamed."""
    cells = pd.read_csv("inputs/counts.tsv", sep="\t", header=None, dtype=str, na_filter=False)
    text = pd.DataFrame(cells.iloc[1:, 1:].to_numpy(), index=list(cells.iloc[1:, 0]), columns=list(cells.iloc[0, 1:]))
    refuse("These genes are in the counts twice", text.index[text.index.duplicated()])
    refuse("These samples are in the counts twice", text.columns[text.columns.duplicated()])
    counts = text.apply(pd.to_numeric, errors="coerce")
    refuse(
        "Raw counts are needed, but these genes have values that are not whole numbers of reads",
        counts.index[~((counts >= 0) & (counts % 1 == 0)).all(axis=1)],
    )
    return counts.astype("int64")


def sized(counts: pd.DataFrame) -> DeseqDataSet:
    """With size factors. One failed library can leave few genes that have reads in every sample."""
    blind = pd.DataFrame({"Intercept": 1.0}, index=counts.columns)
    data = DeseqDataSet(counts=counts.T, metadata=blind.copy(), design=blind, n_cpus=1, quiet=True)
    data.fit_size_factors("ratio" if (counts > 0).all(axis=1).mean() >= 0.1 else "poscounts")
    return data


def stabilised(counts: pd.DataFrame, normalised: NDArray[Any]) -> NDArray[Any]:
    """As DESeq2's `vst`: the trend is fitted to genes spread evenly over the means, and applied to all."""
    order = np.argsort(normalised.mean(axis=1), kind="stable")
    spread = order[np.unique(np.linspace(0, len(order) - 1, TREND_GENES).round().astype(int))]
    data = sized(counts.iloc[spread])
    data.vst_fit_type = "parametric"
    data.fit_genewise_dispersions(vst=True)
    data.fit_dispersion_trend(vst=True)
    if data.vst_fit_type == "parametric":
        asymptote, extra = data.uns["vst_trend_coeffs"]
    else:
        asymptote, extra = data.var["vst_genewise_dispersions"].mean(), 0
    scaled = asymptote * normalised
    return np.asarray(np.log2((1 + extra + 2 * scaled + 2 * np.sqrt(scaled * (1 + extra + scaled))) / (4 * asymptote)))


def main() -> None:
    counts = read()
    expressed = counts[(counts >= LEAST_READS).sum(axis=1) >= IN_SAMPLES]
    if (with_reads := int((counts.sum() > 0).sum())) < 3:
        sys.exit(f"Comparing samples takes at least 3 with reads, and these counts have {with_reads}.")
    if len(expressed) < FEWEST_GENES:
        sys.exit(f"Only {len(expressed)} genes have at least {LEAST_READS} reads in at least {IN_SAMPLES} samples.")
    expressed = expressed.loc[:, expressed.sum() > 0]
    sizes = sized(expressed).obs["size_factors"]
    np.save("normalised/transformed.npy", stabilised(expressed, (expressed / sizes).to_numpy()).T)
    libraries = [
        {
            "sample": name,
            "reads": int(column.sum()),
            "detected_genes": int((column > 0).sum()),
            "size_factor": sizes.get(name),
            "top_genes_share": column.nlargest(TOP_GENES).sum() / column.sum() if column.any() else None,
        }
        for name, column in counts.items()
    ]
    Path("normalised/libraries.json").write_text(json.dumps({"genes": len(counts), "samples": libraries}))


if __name__ == "__main__":
    main()
