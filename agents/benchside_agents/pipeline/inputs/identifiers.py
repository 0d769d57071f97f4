"""Says which system genes' ids belong to, and finds symbols for them."""

import re
from collections.abc import Sequence

from benchside import Context, files, grids

ENSEMBL, NCBI, SYMBOL, UNKNOWN = "Ensembl", "NCBIGene", "symbol", "unknown"
SAID = {ENSEMBL: "Ensembl ids", NCBI: "NCBI Gene ids", SYMBOL: "symbols", "HGNC": "HGNC ids"}
SYMBOL_HEADERS = ("symbol", "genesymbol", "hgncsymbol", "mgisymbol", "hugosymbol", "genename", "externalgenename")
ID_HEADERS = ("geneid", "ensemblgeneid", "ensemblid", "ensembl", "entrezgeneid", "entrezid", "entrez", "featureid")
HEADERS = frozenset({*ID_HEADERS, *SYMBOL_HEADERS, "gene", "genes", "feature"})
_FORMS = {
    ENSEMBL: re.compile(r"ENS[A-Z]{0,4}G\d{11}(\.\d+)?(_PAR_Y)?"),
    "HGNC": re.compile(r"HGNC:\d+"),
    NCBI: re.compile(r"[1-9]\d{0,8}"),
    UNKNOWN: re.compile(r"ENS[A-Z]{0,4}[TP]\d{11}.*|[NX][MRP]_\d+.*|\w+_at|ILMN_\d+|FBgn\d+|WBGene\d+"),
    SYMBOL: re.compile(r"(?=.*[A-Za-z])[A-Za-z\d][A-Za-z\d.@/-]{0,24}"),
}
_DATE = re.compile(r"(?i)\d{1,2}-(mar|sep|dec|oct|feb|apr|nov)(-\d+)?|\d{4}-\d\d-\d\d")


def namespace(ids: Sequence[str]) -> str:
    sample = ids[:: max(1, len(ids) // 500)]
    found = (name for name, form in _FORMS.items() if sum(bool(form.fullmatch(i)) for i in sample) > len(sample) * 0.8)
    name = next(found, UNKNOWN)
    # Row numbers are also valid NCBI ids, of quite other genes.
    return UNKNOWN if name == NCBI and len(ids) > 2 and ids[-1] in (str(len(ids)), str(len(ids) - 1)) else name


def symbol_column(header: Sequence[str], besides: int) -> int | None:
    names = [grids.plain(name) for name in header]
    return next((names.index(n) for n in SYMBOL_HEADERS if n in names and names.index(n) != besides), None)


def unversioned(gene: str) -> str:
    return gene.partition(".")[0] if gene.startswith("ENS") else gene


def known_symbols(ctx: Context, ids: Sequence[str]) -> tuple[dict[str, str], str]:
    """Symbols for Ensembl ids, from the data set whose map has most of them, and that map in words."""
    best: tuple[dict[str, str], str] = {}, ""
    for data in files.datasets(ctx):
        if data.layout.namespace == ENSEMBL and (stored := data.layout.files.get("gene_names")):
            with files.open(ctx, stored.key) as content:
                known = dict(line.split("\t")[:2] for line in content.read().decode().splitlines() if "\t" in line)
            found = {gene: symbol for gene in ids if (symbol := known.get(unversioned(gene)))}
            if len(found) > len(best[0]):
                best = found, f"the map of the data set {data.name} ({data.source.version})"
    return best


def date_warning(ids: Sequence[str]) -> list[str]:
    dates = [gene for gene in ids if gene[:1].isdigit() and _DATE.fullmatch(gene)]
    return [f"{len(dates)} look like dates that a spreadsheet made of symbols, such as {dates[0]}."] if dates else []
