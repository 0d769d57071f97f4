"""Reads a count matrix as the usual tools write it, and refuses what is not raw counts."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import islice

from benchside import BadArguments, Context, grids
from benchside.grids import Row
from benchside.wording import some
from benchside_agents.pipeline.inputs import frozen, identifiers
from benchside_agents.pipeline.inputs.frozen import Frozen
from benchside_agents.pipeline.inputs.origins import Origin

_ANNOTATION = re.compile(
    r"chr(om(osome)?)?|seqnames?|start|end|strand|(gene|effective)?length|width|description|(gene)?(bio)?type"
    r"|transcriptids?"
)
# HTSeq's and STAR's tallies of unassigned reads, and a spreadsheet's sum.
_NO_GENE = re.compile(r"__.*|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?:?)")


@dataclass
class Matrix:
    """Where things stand in the file."""

    header: Row
    id: int
    symbol: int | None
    samples: dict[str, int]
    first_ids: list[str]


def survey(origin: Origin) -> Matrix:
    with closing(origin.rows()) as rows:
        header, *head = islice(rows, 100)
    if not head:
        raise BadArguments(f"{origin.name} has a header, but no counts.")
    names = [grids.plain(name) for name in header]
    key = next((names.index(name) for name in identifiers.ID_HEADERS if name in names), 0)
    numbered = all(row[0].isdecimal() and int(row[0]) - at in (0, 1) for at, row in enumerate(head))
    if key == 0 and not names[0] and numbered and len(header) > 2 and not grids.is_number(head[0][1]):
        key = 1
    places = [
        place
        for place, name in enumerate(names)
        if place != key
        and (header[place] or place > 0)
        and name not in identifiers.HEADERS
        and not _ANNOTATION.fullmatch(name)
        and sum(row[place][:1] in "0123456789-." for row in head if row[place])
        > 0.2 * sum(bool(r[place]) for r in head)
    ]
    if not places:
        raise BadArguments(f"{origin.name} has no column of counts. It has: {some(header)}.")
    if identifiers.namespace([header[key]]) == identifiers.ENSEMBL or not all(header[place] for place in places):
        raise BadArguments(f"{origin.name} needs a header that names each sample. It starts: {some(header[:6])}.")
    if twice := [name for name, times in Counter(header[place] for place in places).items() if times > 1]:
        raise BadArguments(f"These samples are in {origin.name} twice: {some(twice)}.")
    samples = {header[place]: place for place in places}
    return Matrix(header, key, identifiers.symbol_column(header, key), samples, [row[key] for row in head])


def freeze(ctx: Context, origin: Origin, matrix: Matrix, samples: dict[str, str]) -> Frozen:
    """`samples` gives the column for each sample to keep, in order."""
    if origin.data and origin.stored and list(samples) == list(samples.values()) == list(matrix.samples):
        with closing(grids.lines(origin.opener, origin.name)) if origin.opener else closing(origin.rows()) as lines:
            size = sum(1 for _ in lines) - 1
        return Frozen(file=origin.stored, rows=size, namespace=origin.data.layout.namespace)
    return frozen.once(ctx, ("counts", origin.identity, samples), lambda: _convert(ctx, origin, matrix, samples))


def _convert(ctx: Context, origin: Origin, matrix: Matrix, samples: dict[str, str]) -> Frozen:
    columns = list(samples.values())
    places = [matrix.samples[column] for column in columns]
    genes: list[str] = []
    symbols: dict[str, str] = {}
    skipped: list[str] = []
    silent = set(range(len(places)))

    def checked() -> Iterator[Row]:
        for row in islice(origin.rows(), 1, None):
            gene, cells = row[matrix.id], [row[place] for place in places]
            if _NO_GENE.fullmatch(gene) or (" " in gene and not any(cells)):
                skipped.append(gene[:60])
                continue
            if not gene:
                raise BadArguments(f"In {origin.name}, the row after {genes[-1] if genes else 'the header'} has no id.")
            if not (all(cells) and (joined := "".join(cells)).isdecimal() and joined.isascii()):
                cells = [_count(cell, origin, gene, column) for cell, column in zip(cells, columns, strict=True)]
            silent.difference_update([place for place in silent if cells[place].strip("0")])
            genes.append(gene)
            if matrix.symbol is not None and row[matrix.symbol] not in ("", "NA"):
                symbols[gene] = row[matrix.symbol]
            yield [gene, *cells]
        if twice := [gene for gene, times in Counter(genes).items() if times > 1]:
            raise BadArguments(
                f"{len(twice):,} ids are in {origin.name} more than once: {some(twice)}. Sum their rows, or use "
                f"ids that are unique. {' '.join(identifiers.date_warning(twice))}".strip()
            )
        if silent:
            raise BadArguments(f"These samples have no reads: {some(columns[place] for place in sorted(silent))}.")

    ctx.progress(f"Checking {origin.name}")
    made = frozen.write(ctx, ["gene_id", *samples], checked())
    made.namespace = origin.data.layout.namespace if origin.data else identifiers.namespace(genes)
    made.notes = [f"Genes are named by {identifiers.SAID.get(made.namespace, 'ids of an unknown kind')}."]
    made.notes += identifiers.date_warning(genes)
    used = {matrix.id, matrix.symbol, *matrix.samples.values()}
    if others := [name for place, name in enumerate(matrix.header) if name and place not in used]:
        made.notes.append(f"Columns left out as not samples: {some(others)}.")
    if skipped:
        made.notes.append(f"Rows left out as not genes: {some(skipped)}.")
    _name_genes(ctx, origin, made, genes, symbols)
    return made


def _name_genes(ctx: Context, origin: Origin, made: Frozen, genes: Sequence[str], symbols: dict[str, str]) -> None:
    where = f"the symbol column of {origin.name}"
    if not symbols and made.namespace == identifiers.SYMBOL:
        symbols, where = {gene: gene for gene in genes}, f"the ids of {origin.name}"
    elif not symbols and made.namespace == identifiers.ENSEMBL:
        symbols, where = identifiers.known_symbols(ctx, genes)
    if symbols:
        made.symbols = frozen.write(ctx, ["gene_id", "symbol"], symbols.items()).file
        made.symbols_from = f"{where}, for {len(symbols):,} of {len(genes):,} genes"


def _count(cell: str, origin: Origin, gene: str, sample: str) -> str:
    """A whole number as R, pandas or a spreadsheet may write it: 12.0, 1e+05."""
    number = float(cell.replace(",", ".")) if grids.is_number(cell) and not re.search(r",\d{3}$", cell) else None
    if number is not None and 0 <= number < 2**53 and number.is_integer():
        return str(int(number))
    where = f"{gene} in {sample}"
    if number is None:
        found = f"“{cell[:40]}”" if cell else "nothing"
        raise BadArguments(
            f"{origin.name} has {found} for {where}. Every count must be a whole number, with no thousands separator."
        )
    raise BadArguments(
        f"{origin.name} does not hold raw counts: it has {cell} for {where}. Whole numbers of reads are needed, not "
        "TPM, FPKM, or normalised or log values. Round estimated counts, such as Salmon's or RSEM's, first."
    )
