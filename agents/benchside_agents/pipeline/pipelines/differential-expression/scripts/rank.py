"""Adds gene symbols, ranks the genes and counts the significant ones."""

import csv
import json
from pathlib import Path

COLUMNS = ["gene_id", "symbol", "log2FoldChange", "padj", "pvalue", "baseMean", "lfcSE", "stat"]


def read(path: Path) -> list[dict[str, str]]:
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def order(gene: dict[str, str]) -> tuple[float, float, float, str]:
    """The strongest p-values all round to zero, so the statistic breaks ties. Missing values go last."""
    return float(gene["padj"] or 2), float(gene["pvalue"] or 2), -abs(float(gene["stat"] or 0)), gene["gene_id"]


def main() -> None:
    alpha = json.loads(Path("parameters.json").read_text())["alpha"]
    names = Path("inputs/gene_names.tsv")
    symbols = {row["gene_id"]: row["symbol"] for row in read(names)} if names.exists() else {}
    genes = sorted(read(Path("fitted/tests.tsv")), key=order)
    with Path("results/genes.tsv").open("w", newline="") as file:
        writer = csv.DictWriter(file, COLUMNS, delimiter="\t", lineterminator="\n")
        writer.writeheader()
        writer.writerows(gene | {"symbol": symbols.get(gene["gene_id"], "")} for gene in genes)
    changes = [float(gene["log2FoldChange"]) for gene in genes if gene["padj"] and float(gene["padj"]) < alpha]
    summary = json.loads(Path("prepared/summary.json").read_text()) | {
        "significant": len(changes),
        "up": sum(change > 0 for change in changes),
        "down": sum(change < 0 for change in changes),
        "unadjusted_genes": sum(not gene["padj"] for gene in genes),
    }
    Path("results/summary.json").write_text(json.dumps(summary))


if __name__ == "__main__":
    main()
