"""Freezes gene lists, gene tables, maps to symbols and plain tables."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import islice

from benchside import BadArguments, Context, files, grids
from benchside.entities import AS_TYPED
from benchside.grids import Row
from benchside.wording import some
from benchside_agents.pipeline.inputs import frozen, identifiers
from benchside_agents.pipeline.inputs.frozen import Frozen
from benchside_agents.pipeline.inputs.origins import Origin

MOST_GENES = 500_000
_LIST_HEADERS = identifiers.HEADERS | {"", "x", "id", "name", "genelist"}


def typed(text: str) -> list[str]:
    """The names in a typed list. One word alone is more likely a misspelt name of something else."""
    names = list(dict.fromkeys(re.split(r"\s*[,;\s]\s*", text.strip(",; \n"))))
    spaced = not re.search(r"[,;\n]", text)
    plausible = all(re.fullmatch(r"\w[\w.:@-]*", name) and not (spaced and name.islower()) for name in names)
    return names if len(names) > 1 and plausible else []


def _grid(origin: Origin) -> list[Row]:
    """A header and rows, even for a list that has no header or is all on one line."""
    rows = list(islice(origin.cells(), MOST_GENES + 2))
    if len(rows) > MOST_GENES + 1:
        raise BadArguments(f"{origin.name} has over {MOST_GENES:,} rows, which is the limit for a table of genes.")
    if origin.headed:
        return rows
    rows = [row for row in rows if not row[0].startswith("#") or any(row[1:])]
    if len(rows) == 1 or all(sum(map(bool, row)) == 1 for row in rows):
        names = [cell for row in rows for cell in row if cell]
        return [["gene_id"], *([name] for name in names[bool(names and grids.plain(names[0]) in _LIST_HEADERS) :])]
    header, *body = grids.table(rows, origin.name)
    if identifiers.namespace(header[:1]) == identifiers.ENSEMBL or any(map(grids.is_number, header[1:])):
        return [["gene_id", *(f"column_{place}" for place in range(2, len(header) + 1))], header, *body]
    return [header, *body]


def _places(origin: Origin, header: Row) -> tuple[int, int | None, str]:
    """The columns of ids and of symbols, and the namespace if the table states it."""
    if origin.card and origin.card.entities:
        declared = next((each for each in origin.card.entities if grids.plain(each.type).endswith("gene")), None)
        if declared is None:
            raise BadArguments(f"{origin.says} does not list genes.")
        symbol = header.index(declared.name_column) if declared.name_column else None
        return header.index(declared.id_column), symbol, "" if declared.namespace == AS_TYPED else declared.namespace
    names = [grids.plain(name) for name in header]
    known = (*identifiers.ID_HEADERS, "gene", *([""] if not names[0] else []), *identifiers.SYMBOL_HEADERS)
    key = next((names.index(name) for name in known if name in names), None)
    if key is None and origin.headed and len(header) > 1:
        raise BadArguments(f"{origin.says} has no column of genes. It has: {some(header)}.")
    return key or 0, identifiers.symbol_column(header, key or 0), ""


def freeze_genes(ctx: Context, origin: Origin, needed: Sequence[str]) -> Frozen:
    header, *rows = _grid(origin)
    key, symbol, namespace = _places(origin, header)
    first: dict[str, Row] = {}
    for row in rows:
        if row[key]:
            first.setdefault(row[key], row)
    repeats = sum(bool(row[key]) for row in rows) - len(first)
    genes = list(islice(first, origin.ref.top if origin.ref else None))
    if not genes:
        raise BadArguments(f"There are no genes in {origin.says}.")
    form, notes = identifiers.namespace(genes), identifiers.date_warning(genes)
    symbols = {gene: first[gene][symbol] for gene in genes} if symbol is not None and symbol != key else {}
    if not symbols and form == identifiers.ENSEMBL:
        symbols, where = identifiers.known_symbols(ctx, genes)
        notes += [f"{len(symbols):,} have a symbol in {where}."] if symbols else []
    elif not symbols and form == identifiers.SYMBOL:
        symbols = {gene: gene for gene in genes}
    rest = [at for at, name in enumerate(header) if at not in (key, symbol) and name not in ("", "gene_id", "symbol")]
    columns = renamed(origin, ["gene_id", "symbol", *(header[at] for at in rest)], needed)
    made = frozen.write(ctx, columns, ([g, symbols.get(g, ""), *(first[g][at] for at in rest)] for g in genes))
    made.namespace = namespace or form
    made.notes = notes + ([f"{repeats:,} later rows repeat a gene and are left out."] if repeats else [])
    return made


def freeze_names(ctx: Context, origin: Origin, counted: Sequence[str]) -> Frozen:
    """Under the counts' own ids, with or without Ensembl's versions."""
    header, *rows = _grid(origin)
    key, symbol, _ = _places(origin, header)
    if symbol is None and len(header) != 2:
        raise BadArguments(f"{origin.name} needs a column of gene ids and one of symbols. It has: {some(header)}.")
    known = {identifiers.unversioned(row[key]): row[1 - key if symbol is None else symbol] for row in rows}
    pairs = [(gene, name) for gene in counted or known if (name := known.get(identifiers.unversioned(gene)))]
    if not pairs:
        raise BadArguments(f"{origin.name} names none of the counts' genes, such as {some(counted[:3])}.")
    return frozen.write(ctx, ["gene_id", "symbol"], pairs)


def freeze_table(ctx: Context, origin: Origin, needed: Sequence[str]) -> Frozen:
    with closing(origin.rows()) as rows:
        made = frozen.write(ctx, renamed(origin, next(rows), needed), rows)
    if not made.rows:
        raise BadArguments(f"There are no rows in {origin.says}.")
    return made


def renamed(origin: Origin, header: Row, needed: Sequence[str]) -> Row:
    """The header, with the needed columns spelled as the workflow spells them."""
    header = list(header)
    for name in (name for name in needed if name not in header):
        places = [at for at, each in enumerate(header) if grids.plain(each) == grids.plain(name)]
        if len(places) != 1:
            raise BadArguments(f"{origin.name} needs a column {name}. It has: {some(header)}.")
        header[places[0]] = name
    return header


def first_column(ctx: Context, made: Frozen) -> Iterator[str]:
    rows = grids.cells(lambda: files.open(ctx, made.file.key), "the counts")
    return (row[0] for row in islice(rows, 1, None))
