"""Fits DESeq2's model to each gene and tests the contrast."""

import json
import sys
from pathlib import Path

import pandas as pd
from pydeseq2.dds import DeseqDataSet
from pydeseq2.default_inference import DefaultInference
from pydeseq2.ds import DeseqStats

# With fewer, a process takes longer to start than it saves.
GENES_PER_PROCESS = 3000


def main(cores: int) -> None:
    alpha = json.loads(Path("parameters.json").read_text())["alpha"]
    counts = pd.read_csv("prepared/counts.tsv", sep="\t", dtype={"gene_id": str}, na_filter=False)
    counts = counts.set_index("gene_id").T
    model = pd.read_csv("prepared/model.tsv", sep="\t").set_axis(counts.index)
    inference = DefaultInference(n_cpus=max(1, min(cores, counts.shape[1] // GENES_PER_PROCESS)))
    # Quiet, or a line of progress would pass for the cause when this process is killed.
    data = DeseqDataSet(counts=counts, metadata=model.copy(), design=model, inference=inference, quiet=True)
    data.deseq2()
    contrast = (model.columns == "tested").astype(float)
    tests = DeseqStats(data, contrast=contrast, alpha=alpha, inference=inference, quiet=True)
    tests.summary()
    tests.results_df.to_csv("fitted/tests.tsv", sep="\t", index_label="gene_id")


if __name__ == "__main__":
    main(int(sys.argv[1]))
