"""Tests each gene set, by over-representation or by preranked GSEA."""

import csv
import json
import math
import random
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from scipy.stats import false_discovery_control, hypergeom

Row = dict[str, Any]
MOST_DRAWN, MOST_NAMED = 15, 5
PERMUTATIONS = 1000
"""For NES and first estimates. Small p-values come from multilevel splitting, down to 1e-50."""


def over_representation(matched: dict[str, Any]) -> list[Row]:
    hits, total = set(matched["hits"]), len(matched["background"])
    rows = []
    for each in matched["sets"]:
        shared, size = hits.intersection(each["members"]), len(each["members"])
        expected = size * len(hits) / total
        rows.append(
            {
                "set": each["name"],
                "fold_enrichment": len(shared) / expected,
                "padj": None,
                "pvalue": float(hypergeom.sf(len(shared) - 1, total, size, len(hits))),
                "overlap": len(shared),
                "expected": expected,
                "size": size,
                "set_id": each["id"],
                "genes": ", ".join(sorted(matched["names"][gene] for gene in shared)),
            }
        )
    return rows


def ranked(matched: dict[str, Any], seed: int, cores: int) -> list[Row]:
    # Slow to import, and the other method does without.
    import gseapy
    import pandas as pd

    # Shuffled first, or ties would fall in alphabetical order, which keeps gene families together.
    genes = sorted(matched["scores"])
    random.Random(seed).shuffle(genes)
    genes.sort(key=matched["scores"].get, reverse=True)
    # GSEApy changes the case of names and splits them at some characters, so it is given only numbers.
    code = {gene: f"G{at}" for at, gene in enumerate(genes)}
    found = gseapy.prerank(
        rnk=pd.Series({code[gene]: matched["scores"][gene] for gene in genes}),
        gene_sets={f"S{at}": [code[gene] for gene in each["members"]] for at, each in enumerate(matched["sets"])},
        method="multilevel",
        permutation_num=PERMUTATIONS,
        min_size=1,
        max_size=len(genes),
        ascending=None,
        seed=seed,
        threads=cores,
        no_plot=True,
    ).results
    rows = []
    for at, each in enumerate(matched["sets"]):
        result = found.get(f"S{at}")
        if result is None:
            sys.exit(f"The set {each['name']} holds every ranked gene, so there is nothing to compare it with.")
        leading = [matched["names"][genes[int(gene[1:])]] for gene in result["lead_genes"].split(";") if gene]
        rows.append(
            {
                "set": each["name"],
                "NES": result["nes"] if math.isfinite(result["nes"]) else None,
                "padj": None,
                "pvalue": result["pval"] if math.isfinite(result["pval"]) else 1.0,
                "direction": "up" if result["es"] > 0 else "down",
                "ES": result["es"],
                "size": len(each["members"]),
                "set_id": each["id"],
                "leading_edge": ", ".join(leading),
            }
        )
    return rows


def write(name: str, rows: Sequence[Row]) -> None:
    with Path("results", name).open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


def main(cores: int) -> None:
    parameters = json.loads(Path("parameters.json").read_text())
    matched = json.loads(Path("matched/genes.json").read_text())
    by_rank = parameters["method"] == "ranked"
    rows = ranked(matched, parameters["seed"], cores) if by_rank else over_representation(matched)
    effect = "NES" if by_rank else "fold_enrichment"
    for row, adjusted in zip(rows, false_discovery_control([min(row["pvalue"], 1) for row in rows]), strict=True):
        row["padj"] = float(adjusted)
    rows.sort(key=lambda row: (row["padj"], row["pvalue"], -abs(row[effect] or 0), row["set"]))
    write("sets.tsv", rows)
    significant = [row for row in rows if row["padj"] < parameters["alpha"]]
    bars = [
        {
            "set": row["set"],
            "effect": row[effect],
            "padj": row["padj"],
            "size": row["size"],
            "call": row.get("direction", "enriched") if at < len(significant) else "not significant",
        }
        for at, row in enumerate(rows[:MOST_DRAWN])
    ]
    write("top.tsv", bars)
    up = sum(row.get("direction") == "up" for row in significant)
    summary = {name: matched[name] for name in ("how", "matching", "cautions")} | {
        "sets": matched["set_count"],
        "tested": len(rows),
        "significant": len(significant),
        "directions": f": {up:,} up and {len(significant) - up:,} down" if by_rank and significant else "",
        "leaders": [
            f"{row['set']}: "
            + (f"NES {row['NES'] or 0:.2f}" if by_rank else f"{row['overlap']} of {row['size']} genes")
            + f", adjusted p = {row['padj']:.2g}"
            for row in significant[:MOST_NAMED]
        ],
        "test": "preranked GSEA" if by_rank else "over-representation",
        "effect": "Normalised enrichment score" if by_rank else "Fold enrichment",
        "shown": len(bars),
    }
    Path("results/summary.json").write_text(json.dumps(summary))


if __name__ == "__main__":
    main(int(sys.argv[1]))
