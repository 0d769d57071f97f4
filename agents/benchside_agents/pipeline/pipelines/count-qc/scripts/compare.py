"""Compares the samples by PCA and correlation, and names those that look odd."""

import csv
import json
import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist, squareform

Array = NDArray[Any]
Sample = dict[str, Any]
MOST_DRAWN, MOST_COLOURS, MOST_NAMED, MOST_LABELLED = 40, 8, 10, 16
MISSING = "(missing)"
RULES = (
    "A sample is called odd if it has under a third of the median number of reads; if it has under 75% of the median "
    "number of detected genes; if 1 − r to its nearest sample is over 3 times the median of that; or if it is under "
    "two thirds as far from another group as from its own, while most samples are nearest their own. "
    "These are rules of thumb, and no sample was removed."
)


def groups(names: list[str], column: str | None) -> tuple[str | None, list[str]]:
    """The column to colour by, and each sample's value."""
    if not (path := Path("inputs/samples.tsv")).exists():
        return None, [""] * len(names)
    with path.open(newline="") as file:
        sheet = {row.pop("sample"): row for row in csv.DictReader(file, delimiter="\t")}
    if absent := [name for name in names if name not in sheet]:
        sys.exit(f"These samples are in the counts but not in the sample sheet: {', '.join(absent[:5])}.")
    values = {key: [sheet[name][key] or MISSING for name in names] for key in sheet[names[0]]}
    if column is None:
        sizes = {key: len(set(cells)) for key, cells in values.items() if 1 < len(set(cells)) <= len(names) / 2}
        column = min(sizes, key=sizes.__getitem__, default=None)
    elif column not in values:
        sys.exit(f"The sample sheet has no column {column}. It has: {', '.join(values)}.")
    return column, values[column] if column else [""] * len(names)


def colours(values: list[str]) -> list[str]:
    """Too many numbers become quartiles, and too many names give way to the commonest."""
    if len(set(values)) <= MOST_COLOURS:
        return values
    try:
        numbers = {value: float(value) for value in values if value != MISSING}
    except ValueError:
        common = dict(Counter(values).most_common(MOST_COLOURS - 1))
        return [value if value in common else "(other)" for value in values]
    edges = np.quantile([numbers[value] for value in values if value in numbers], [0, 0.25, 0.5, 0.75, 1])
    bins = {value: int(np.searchsorted(edges[1:-1], number)) for value, number in numbers.items()}
    said = {value: f"Q{at + 1}: {edges[at]:.4g} to {edges[at + 1]:.4g}" for value, at in bins.items()}
    return [said.get(value, MISSING) for value in values]


def components(values: Array) -> tuple[Array, Array]:
    """Scores, and percentages of variance. A component's sign is arbitrary, so its largest score is made positive."""
    left, singular, _ = np.linalg.svd(values - values.mean(axis=0), full_matrices=False)
    if singular[0] < 1e-9:
        sys.exit("The samples are identical once they are normalised, so there is nothing to compare.")
    scores = left * singular
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])])
    return scores, 100 * singular**2 / (singular**2).sum()


def flag_libraries(samples: list[Sample]) -> None:
    reads, detected = (median(sample[key] for sample in samples) for key in ("reads", "detected_genes"))
    for sample in samples:
        if sample["reads"] < reads / 3:
            sample["odd"].append(f"{sample['reads']:,} reads, against a median of {reads:,.0f}")
        if sample["detected_genes"] < 0.75 * detected:
            sample["odd"].append(f"{sample['detected_genes']:,} detected genes, against a median of {detected:,.0f}")
        if sample["size_factor"] is None:
            sample["odd"].append("no reads in any expressed gene, so it is left out of the PCA and the correlations")


def flag_loners(samples: list[Sample], correlation: Array) -> None:
    nearest = (correlation - 2 * np.eye(len(samples))).max(axis=1)
    usual = float(np.median(nearest))
    for sample, r in zip(samples, nearest, strict=True):
        sample["nearest_correlation"] = r
        if 1 - r > 3 * (1 - usual) + 1e-9:
            sample["odd"].append(f"its best correlation is {r:.3f}, against a median of {usual:.3f}")


def flag_strays(samples: list[Sample], values: Array) -> None:
    """Swapped labels show only where the groups are otherwise apart."""
    distances, labels = squareform(pdist(values)), np.array([sample["group"] for sample in samples])
    levels = [level for level, size in Counter(labels.tolist()).items() if size > 1 and level != MISSING]
    if len(levels) < 2:
        return
    ratios = []
    for at, sample in enumerate(samples):
        if sample["group"] in levels:
            others = np.arange(len(samples)) != at
            away = {level: np.median(distances[at, others & (labels == level)]) for level in levels}
            own, other = away.pop(sample["group"]), min(away, key=away.__getitem__)
            ratios.append((sample, other, away[other] / (own or 1e-12)))
    if sum(ratio > 1 for *_, ratio in ratios) > len(ratios) / 2:
        for sample, other, ratio in ratios:
            if ratio < 2 / 3:
                sample["odd"].append(f"it is labelled {sample['group']} but lies with {other}")


def label(samples: list[Sample]) -> None:
    """Name points in the PCA, the odd ones first, where a name would not cover another."""
    points = np.array([[sample["PC1"], sample["PC2"]] for sample in samples])
    points = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-9)
    taken: list[Array] = []
    for sample, point in sorted(zip(samples, points, strict=True), key=lambda pair: not pair[0]["odd"]):
        sample["side"] = "left" if point[0] > 0.5 else "right"
        wanted = sample["odd"] or len(samples) <= MOST_LABELLED
        if wanted and not any((np.abs(point - other) < (0.3, 0.04)).all() for other in taken):
            sample["label"] = sample["sample"]
            taken.append(point)


def write(name: str, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with Path("results", name).open("w", newline="") as file:
        writer = csv.writer(file, delimiter="," if name.endswith(".csv") else "\t", lineterminator="\n")
        writer.writerow(header)
        writer.writerows([f"{cell:.6g}" if isinstance(cell, float) else cell for cell in row] for row in rows)


def write_samples(name: str, columns: str, samples: Iterable[Sample]) -> None:
    write(name, columns.split(), ([sample.get(column) for column in columns.split()] for sample in samples))


def write_correlations(samples: list[Sample], correlation: Array) -> None:
    names = [sample["sample"] for sample in samples]
    # A spreadsheet would run a name that starts like a formula.
    inert = ["'" + name if name.startswith(tuple("=+-@\t\r")) else name for name in names]
    write("correlations.csv", ["sample", *inert], ([name, *row] for name, row in zip(inert, correlation, strict=True)))
    drawn = set(np.argsort([sample["nearest_correlation"] for sample in samples])[:MOST_DRAWN])
    order = [at for at in leaves_list(linkage(squareform(1 - correlation, checks=False), "average")) if at in drawn]
    cells = ([names[a], names[b], correlation[a, b]] for a in order for b in order)
    write("correlation.tsv", ["sample", "other", "correlation"], cells)


def main() -> None:
    parameters = json.loads(Path("parameters.json").read_text())
    libraries = json.loads(Path("normalised/libraries.json").read_text())
    samples, values = libraries["samples"], np.load("normalised/transformed.npy")
    column, levels = groups([sample["sample"] for sample in samples], parameters.get("colour_by"))
    for sample, level, colour in zip(samples, levels, colours(levels), strict=True):
        sample.update(group=level, colour=colour or "all samples", odd=[])
    compared = [sample for sample in samples if sample["size_factor"] is not None]
    variable = values[:, np.argsort(-values.var(axis=0), kind="stable")[: parameters["top_genes"]]]
    scores, explained = components(variable)
    correlation = np.nan_to_num(np.corrcoef(values)).clip(-1, 1)
    for sample, score in zip(compared, scores, strict=True):
        sample.update(PC1=score[0], PC2=score[1])
    flag_libraries(samples)
    flag_loners(compared, correlation)
    flag_strays(compared, variable)
    label(compared)
    for sample in samples:
        sample["odd"] = "; ".join(sample["odd"])
    measures = "reads detected_genes size_factor top_genes_share nearest_correlation PC1 PC2"
    write_samples("samples.tsv", f"sample group odd {measures}", samples)
    write_samples("pca.tsv", "sample colour PC1 PC2 label side", compared)
    for name, key in (("reads.tsv", "reads"), ("detected.tsv", "detected_genes")):
        write_samples(name, f"sample colour {key}", sorted(samples, key=lambda sample: sample[key])[:MOST_DRAWN])
    shares = ([f"PC{number}", share] for number, share in enumerate(explained[: len(compared) - 1], 1))
    write("components.tsv", ["component", "percent_of_variance"], shares)
    write_correlations(compared, correlation)
    odd = [f"{sample['sample']}: {sample['odd']}." for sample in samples if sample["odd"]]
    pairs = squareform(correlation, checks=False)
    summary = {
        "sample_count": len(samples),
        "genes": libraries["genes"],
        "expressed": values.shape[1],
        "least_reads": min(sample["reads"] for sample in samples),
        "most_reads": max(sample["reads"] for sample in samples),
        "least_detected": min(sample["detected_genes"] for sample in samples),
        "most_detected": max(sample["detected_genes"] for sample in samples),
        "verdict": {0: "No sample looks odd.", 1: "1 sample looks odd."}.get(len(odd), f"{len(odd)} samples look odd."),
        "odd": odd[:MOST_NAMED] + ["The others are in the table."] * (len(odd) > MOST_NAMED),
        "rules": RULES,
        "pca_genes": variable.shape[1],
        "pc1": explained[0],
        "pc2": explained[1],
        "colour": column or "",
        "colouring": f" The groups and colours are those of {column}." if column else "",
        "least_correlation": pairs.min(),
        "most_correlation": pairs.max(),
        "shown": f" (the {MOST_DRAWN} lowest of {len(samples):,} samples)" if len(samples) > MOST_DRAWN else "",
    }
    Path("results/summary.json").write_text(json.dumps(summary))


if __name__ == "__main__":
    main()
