"""Draws each gene's fold change against its adjusted p-value."""

import csv
import json
import math
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox

LABELLED = 12
SMALLEST_P = 1e-300
# Told apart with any kind of colour blindness.
UP, DOWN, NEITHER = "#D55E00", "#0072B2", "#B8B8B8"


class Gene(NamedTuple):
    name: str
    change: float
    height: float


def label(axes: Axes, genes: list[Gene]) -> None:
    """Name the genes, on whichever side there is room."""
    taken: list[Bbox] = []
    points = [axes.transData.transform((gene.change, gene.height)) for gene in genes]
    for gene in genes:
        for side in (1, -1) if gene.change > 0 else (-1, 1):
            text = axes.annotate(
                gene.name,
                (gene.change, gene.height),
                xytext=(4 * side, 0),
                textcoords="offset points",
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=8,
            )
            box = text.get_window_extent()
            if not box.count_overlaps(taken) and not box.padded(3).count_contains(points):
                taken.append(box)
                break
            text.remove()


def main() -> None:
    parameters = json.loads(Path("parameters.json").read_text())
    alpha, names = parameters["alpha"], parameters["labels"]
    with Path("results/genes.tsv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["padj"]]
    genes = [
        Gene(
            row["symbol"] or row["gene_id"],
            float(row["log2FoldChange"]),
            -math.log10(max(float(row["padj"]), SMALLEST_P)),
        )
        for row in rows
    ]
    # The table is ranked, so the significant genes come first.
    cut = sum(float(row["padj"]) < alpha for row in rows)
    groups = [
        ("Not significant", NEITHER, genes[cut:]),
        (f"Lower in {names['test']}", DOWN, [gene for gene in genes[:cut] if gene.change < 0]),
        (f"Higher in {names['test']}", UP, [gene for gene in genes[:cut] if gene.change > 0]),
    ]
    # Names are the users', and a dollar sign in one must not start a formula.
    matplotlib.rcParams["text.parse_math"] = False
    figure = Figure(figsize=(7.5, 5.5), dpi=160, layout="constrained")
    FigureCanvasAgg(figure)
    axes = figure.subplots()
    for name, colour, members in groups:
        x, y = [gene.change for gene in members], [gene.height for gene in members]
        axes.scatter(x, y, s=9, color=colour, alpha=0.7, linewidths=0, label=f"{name}: {len(members):,}")
    axes.axhline(-math.log10(alpha), color="#555555", linewidth=0.7, linestyle="--", label=f"Adjusted p = {alpha}")
    reach = 1.15 * max((abs(gene.change) for gene in genes), default=0) or 1
    axes.set_xlim(-reach, reach)
    axes.set_xlabel(f"log₂ fold change, {names['test']} over {names['reference']}")
    axes.set_ylabel("−log₁₀ adjusted p-value")
    axes.set_title(f"{names['dataset']}: {names['test']} vs {names['reference']}", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=2, frameon=False, markerscale=2, fontsize=9)
    figure.draw_without_rendering()
    label(axes, genes[: min(cut, LABELLED)])
    figure.savefig("results/volcano.png")


if __name__ == "__main__":
    main()
