"""Fits DESeq2's model to each gene and tests the contrast."""

import json
import sys
import warnings
from pathlib import Path

import pandas as pd
from batched import BatchedInference
from prior import DataSet
from pydeseq2.ds import DeseqStats

# With fewer, a process takes longer to start than it saves.
GENES_PER_PROCESS = 5000


def main(cores: int) -> None:
    # DataSet handles the case that this warns of.
    warnings.filterwarnings("ignore", "As the residual degrees of freedom")
    alpha = json.loads(Path("parameters.json").read_text())["alpha"]
    counts = pd.read_csv("prepared/counts.tsv", sep="\t", dtype={"gene_id": str}, na_filter=False)
    counts = counts.set_index("gene_id").T
    model = pd.read_csv("prepared/model.tsv", sep="\t").set_axis(counts.index)
    inference = BatchedInference(n_cpus=max(1, min(cores, counts.shape[1] // GENES_PER_PROCESS)))
    sizes = "ratio" if (counts > 0).all().any() else "poscounts"
    # Quiet, or a line of progress would pass for the cause when this process is killed.
    data = DataSet(
        counts=counts, metadata=model.copy(), design=model, size_factors_fit_type=sizes, inference=inference, quiet=True
    )
    data.deseq2()
    contrast = (model.columns == "tested").astype(float)
    tests = DeseqStats(data, contrast=contrast, alpha=alpha, inference=inference, quiet=True)
    tests.summary()
    tests.results_df.to_csv("fitted/tests.tsv", sep="\t", index_label="gene_id")


if __name__ == "__main__":
    main(int(sys.argv[1]))
