"""Decides which genes are tested against which background, and spells them as the gene sets do."""

import csv
import json
import math
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from statistics import fmean
from typing import Any

Row = dict[str, str]
Key = Callable[[Row], str]
# As DESeq2, edgeR, limma and Seurat name them.
ADJUSTED = ("padj", "FDR", "adj.P.Val", "p_val_adj", "qvalue")
CHANGE = ("log2FoldChange", "logFC", "avg_log2FC")
SCORE = ("stat", "t", "score", *CHANGE)
EXPRESSION = ("baseMean", "logCPM", "AveExpr")
FILTERED_BELOW = 0.25
"""A table whose adjusted p-values are all smaller is not all that was measured."""
LEAST_MATCHED = 0.1


def read(name: str) -> list[Row]:
    if not (path := Path("inputs", f"{name}.tsv")).exists():
        return []
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", restval=""))
    return rows or sys.exit(f"The {name} input holds no genes.")


def column(rows: list[Row], names: Iterable[str]) -> str | None:
    present = {name.casefold(): name for name in rows[0]}
    return next((present[name.casefold()] for name in names if name.casefold() in present), None)


def number(row: Row, name: str) -> float:
    """NaN where it is missing, so that no comparison holds."""
    try:
        return math.nan if row[name] in ("", "NA") else float(row[name])
    except ValueError:
        sys.exit(f"The column {name} must hold numbers, but has “{row[name][:40]}” for {row['gene_id']}.")


def having(rows: list[Row], name: str | None) -> list[Row]:
    return [row for row in rows if name is None or not math.isnan(number(row, name))]


def filtered(rows: list[Row]) -> bool:
    name = column(rows, ADJUSTED)
    return name is not None and not any(number(row, name) > FILTERED_BELOW for row in rows)


def unversioned(name: str) -> str:
    return re.sub(r"^(ENS[A-Z]*\d+)\.\d+$", r"\1", name.strip())


def read_sets() -> list[dict[str, Any]]:
    """A repeated line is one set. Sets that only share a name are kept apart."""
    found: dict[tuple[str, frozenset[str]], str] = {}
    for at, line in enumerate(Path("inputs/gene_sets.gmt").read_text("utf-8-sig").split("\n"), 1):
        cells = line.split("\t")
        if line.strip() and len(cells) < 3:
            sys.exit(f"Line {at} of the gene sets is not GMT: a name, a description and genes, separated by tabs.")
        if members := frozenset(map(unversioned, cells[2:])) - {""}:
            found.setdefault((cells[0].strip(), members), cells[1].strip())
    if not found:
        sys.exit("The gene sets file holds no sets.")
    are_ids = len(set(found.values())) == len(found) and all(re.fullmatch(r"[\w:.-]*\d\w*", d) for d in found.values())
    seen: Counter[str] = Counter()
    sets = []
    for (name, members), description in found.items():
        seen[name] += 1
        distinct = name if seen[name] == 1 else f"{name} ({seen[name]})"
        sets.append({"name": distinct, "id": description if are_ids else distinct, "members": members})
    return sets


def spelling(rows: list[Row], universe: set[str]) -> tuple[str, Key]:
    """The way to name the genes that finds most of them in the sets."""
    by_case = {name.casefold(): name for name in sorted(universe)}

    def symbol(row: Row) -> str:
        return unversioned(row.get("symbol") or row["gene_id"])

    ways: dict[str, Key] = {
        "by symbol" if any(row.get("symbol") for row in rows) else "as written": symbol,
        "by id": lambda row: unversioned(row["gene_id"]),
        "by symbol, ignoring case (if the species differ, this only approximates orthologues)": lambda row: by_case.get(
            symbol(row).casefold(), symbol(row)
        ),
    }
    found = {way: len(universe.intersection(map(key, rows))) for way, key in ways.items()}
    best = next(way for way in ways if found[way] >= 0.9 * max(found.values()))
    if found[best] < LEAST_MATCHED * min(len(rows), len(universe)):
        sys.exit(
            f"Only {found[best]:,} of {len(rows):,} genes are in the gene sets, by symbol or by id. The genes look "
            f"like {', '.join(map(symbol, rows[:3]))}, and the sets' members like {', '.join(sorted(universe)[:3])}. "
            "Check the species and the kind of id."
        )
    return best, ways[best]


def repeats(rows: list[Row], key: Key, rule: str) -> str:
    repeated = sum(count > 1 for count in Counter(map(key, rows)).values())
    return f" Names on more than one row: {repeated:,}; {rule}." if repeated else ""


def choose(genes: list[Row], background: list[Row], parameters: dict[str, Any]) -> tuple[list[Row], list[Row], str]:
    """The genes to test, those that were measured (none if that is unknown), and the first in words."""
    adjusted, cutoff, direction = column(genes, ADJUSTED), parameters["gene_alpha"], parameters["direction"]
    selection = len(genes) < len(background) and genes[0].keys() == background[0].keys()
    chosen, said = genes, "given"
    if adjusted and not selection:
        chosen = [row for row in genes if number(row, adjusted) < cutoff]
        said = f"with an adjusted p-value below {cutoff}"
        background = background or ([] if filtered(genes) else genes)
    if change := column(genes, CHANGE):
        if direction != "both":
            chosen = [row for row in chosen if number(row, change) * (1 if direction == "up" else -1) > 0]
        up, down = (sum(number(row, change) * sign > 0 for row in chosen) for sign in (1, -1))
        if up and down:
            said += f" ({up:,} up and {down:,} down, together)"
        else:
            said += " and a " if adjusted and not selection else ", all with a "
            said += f"{'positive' if up or direction == 'up' else 'negative'} fold change" if chosen else "fold change"
    elif direction != "both":
        sys.exit(f"The genes have no column of fold changes ({', '.join(CHANGE)}), so none can be called {direction}.")
    if not chosen:
        sys.exit(
            f"No gene is left to test (adjusted p-value below {cutoff}, direction {direction}). "
            "The ranked method needs no cutoff."
        )
    # A gene without an adjusted p-value could not have been chosen.
    return chosen, having(background, column(background, ADJUSTED)) if background else [], said


def overlap(genes: list[Row], background: list[Row], universe: set[str], parameters: dict[str, Any]) -> dict[str, Any]:
    chosen, measured, said = choose(genes, background, parameters)
    way, key = spelling(measured or chosen, universe)
    among = universe.intersection(map(key, measured)) if measured else universe
    given = set(map(key, chosen))
    hits, outside = given & among, (given & universe) - among
    if len(hits) < LEAST_MATCHED * min(len(given), len(among)) or not hits:
        sys.exit(
            f"Only {len(hits):,} of the {len(given):,} genes to test are in both the gene sets and the background. "
            f"They look like {', '.join(sorted(given)[:3])}, and the background like {', '.join(sorted(among)[:3])}."
        )
    if hits == among:
        sys.exit("Every gene of the background is among the genes to test, so no set can be over-represented.")
    matching = f"Matched {way}, {len(hits):,} of these {len(given):,} distinct genes are in a set and were used."
    matching += f" Left out, as they are not in the background: {len(outside):,}." if outside else ""
    matching += repeats(measured or chosen, key, "each counts once")
    cautions = []
    if measured:
        matching += f" The background is the {len(among):,} genes, of {len(measured):,} measured, that are in a set."
        if len(among) < LEAST_MATCHED * len(measured):
            cautions.append("The sets cover few measured genes, so each is compared only with the other sets' genes.")
    else:
        matching += f" The background is all {len(among):,} genes in the sets."
        cautions.append(
            "The measured genes are not known, so sets that are merely expressed in this tissue can look enriched. "
            "Give a background, or the whole table of results."
        )
    if len(hits) > len(among) / 2:
        cautions.append("Over half of the background is among the genes tested, which leaves the test little power.")
    write_unmatched(row for row in chosen if key(row) not in among)
    return {
        "background": sorted(among),
        "hits": sorted(hits),
        "names": {key(row): row.get("symbol") or row["gene_id"] for row in chosen},
        "how": f"The test is hypergeometric and one-sided, on the {len(chosen):,} genes {said}.",
        "matching": matching,
        "cautions": cautions,
    }


def ranking(genes: list[Row], background: list[Row], universe: set[str], parameters: dict[str, Any]) -> dict[str, Any]:
    wanted = [parameters["rank_by"]] if parameters.get("rank_by") else SCORE
    cautions = []
    if len(background) > len(genes) and column(background, wanted):
        cautions.append(f"The ranked method needs every gene, so it took the whole table and not only {len(genes):,}.")
        genes = background
    if not (score := column(genes, wanted)):
        sys.exit(
            f"Ranking needs a column of scores ({' or '.join(wanted)}), but the genes have: {', '.join(genes[0])}."
        )
    if filtered(genes):
        sys.exit("Ranking needs every measured gene, but this table holds only genes with small adjusted p-values.")
    rows = having(genes, score)
    if infinite := [row["gene_id"] for row in rows if math.isinf(number(row, score))]:
        sys.exit(f"The column {score} is infinite for {', '.join(infinite[:5])}, so it cannot weigh the genes.")
    if not any(number(row, score) < 0 for row in rows) or not any(number(row, score) > 0 for row in rows):
        sys.exit(f"The column {score} does not have both signs. Rank by a score that is positive up and negative down.")
    way, key = spelling(rows, universe)
    level = column(rows, EXPRESSION)
    named = defaultdict(list)
    for row in rows:
        named[key(row)].append(row)
    scores = {}
    for name, same in named.items():
        strongest = [max(same, key=lambda row: number(row, level))] if level else same
        scores[name] = fmean(number(row, score) for row in strongest)
    if len(set(scores.values())) < 0.8 * len(scores):
        cautions.append(f"Many genes are tied in {score}, and their order is arbitrary.")
    among = universe & scores.keys()
    return {
        "background": sorted(among),
        "scores": scores,
        "names": {key(row): row.get("symbol") or row["gene_id"] for row in rows},
        "how": (
            f"The test is preranked GSEA (fgsea's multilevel method, weight 1, seed {parameters['seed']}) on "
            f"{len(scores):,} genes ranked by {score}. Up, a positive NES, means towards the highest {score}."
        ),
        "matching": f"Matched {way}, {len(among):,} of them are in a set; the others keep their place in the ranking."
        + repeats(rows, key, f"the row with the highest {level} is used" if level else "their scores are averaged"),
        "cautions": cautions,
    }


def write_unmatched(rows: Iterable[Row]) -> None:
    if cells := [[row["gene_id"], row.get("symbol")] for row in rows]:
        Path("results").mkdir(exist_ok=True)
        with Path("results/unmatched.tsv").open("w", newline="") as file:
            csv.writer(file, delimiter="\t", lineterminator="\n").writerows([["gene_id", "symbol"], *cells])


def main() -> None:
    parameters = json.loads(Path("parameters.json").read_text())
    least, most = parameters["min_size"], parameters["max_size"]
    if least > most:
        sys.exit(f"min_size, {least}, is greater than max_size, {most}.")
    sets = read_sets()
    universe = set[str]().union(*(each["members"] for each in sets))
    method = ranking if parameters["method"] == "ranked" else overlap
    matched = method(read("genes"), read("background"), universe, parameters)
    background = set(matched["background"])
    measured = [each | {"members": sorted(each["members"] & background)} for each in sets]
    if not (kept := [each for each in measured if least <= len(each["members"]) <= most]):
        sizes = [len(each["members"]) for each in measured]
        sys.exit(f"No set has {least} to {most} measured genes: they have {min(sizes):,} to {max(sizes):,}.")
    Path("matched/genes.json").write_text(json.dumps(matched | {"sets": kept, "set_count": len(sets)}))


if __name__ == "__main__":
    main()
