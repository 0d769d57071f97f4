"""What the cBioPortal and MAF formats say of a study's files."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchside.data.tables import storage
from benchside.data.tables.importing import headers, meaning
from benchside.data.tables.importing.gather import Found
from benchside.data.tables.importing.sheet import Batch, Sheet, clean, data_rows
from benchside.data.tables.importing.stage import MOST_COLUMNS
from benchside.data.tables.importing.survey import NEVER_VALUES
from benchside.data.tables.layout import Matrix, TableLayout
from benchside.data.tables.options import Options, Type
from benchside.errors import BadArguments
from benchside.platform.store.database import Connection

_TYPES: dict[str, Type | None] = {"STRING": "text", "NUMBER": "number", "BOOLEAN": None}
_FIRST_LABELS = {"hugo_symbol", "entrez_gene_id", "composite.element.ref", "entity_stable_id"}
_LABELS = _FIRST_LABELS | {"name", "description", "url", "cytoband", "locus id", "gene symbol"}
_CALLS = {
    -2: ("deep deletion", "homozygous deletion", "homdel"),
    -1: ("shallow deletion", "heterozygous loss", "hetloss"),
    0: ("diploid", "neutral"),
    1: ("gain",),
    2: ("amplification", "amplified", "amp"),
}
_MAF = {
    "hugo_symbol": ("gene", "The mutated gene."),
    "tumor_sample_barcode": ("sample", "The sample in which the mutation was found."),
    "variant_classification": ("variant classification", "Its effect on the protein, such as missense."),
    "variant_type": ("variant type", "SNP, insertion, deletion and so on."),
    "hgvsp_short": ("protein change", "In HGVS notation, with one letter for each amino acid."),
    "t_alt_count": ("tumour variant reads", "Reads in the tumour that carry the variant."),
    "t_ref_count": ("tumour reference reads", "Reads in the tumour that match the reference."),
}
_LARGEST_META_BYTES = 20_000_000


@dataclass
class Study:
    """What the files that are not tables say."""

    facts: dict[str, str] = field(default_factory=dict)
    licence: str = ""
    panels: dict[str, list[str]] = field(default_factory=dict)
    cases: dict[str, list[str]] = field(default_factory=dict)
    """The samples of each case list, by the last word of its id, such as `sequenced`."""

    def take(self, file: Found) -> bool:
        """Read the file if it is such a one."""
        if file.format != "text" or file.path.stat().st_size > _LARGEST_META_BYTES:
            return False
        licence = re.fullmatch(r"(?i)licen[cs]e(\.txt|\.md)?", file.name)
        if not licence and not re.search(r"^(meta|cases?)_|gene_panel", file.name):
            return False
        content = file.path.read_text("utf-8-sig", "replace").replace("\x00", "")
        if licence:
            self.licence = textwrap.shorten(re.split(r"[.:] | ?\(http", clean(content))[0], 300, placeholder="…")
            return True
        said = {key: value.strip() for key, value in re.findall(r"(?m)^(\w+):(.*)$", content)}
        if "gene_list" in said and "stable_id" in said:
            self.panels[said["stable_id"]] = said["gene_list"].split()
        elif "case_list_ids" in said:
            self.cases[said.get("stable_id", file.stem).rpartition("_")[2]] = said["case_list_ids"].split()
        elif "cancer_study_identifier" in said and "type_of_cancer" in said:
            self.facts = said
        return bool(said.keys() & {"gene_list", "case_list_ids", "cancer_study_identifier", "data_filename"})

    @property
    def credit(self) -> str:
        pmid = self.facts.get("pmid")
        return ", ".join(filter(None, [self.facts.get("citation"), pmid and f"PMID {pmid}"]))


def kind(names: list[str], stem: str) -> str:
    """What the rows are, by the format's required columns. Empty if it is none of its files."""
    have = {name.lower() for name in names}
    if {"hugo_symbol", "tumor_sample_barcode"} <= have:
        return "fusion" if "fusion" in have else "mutation"
    if "sample_id" in have and have & {"site1_hugo_symbol", "site2_hugo_symbol"}:
        return "structural variant"
    if "sample_id" in have and re.search(r"gene_(panel_)?matrix", stem):
        return "panel assignment"
    if {"patient_id", "start_date", "event_type"} <= have:
        return "event"
    return "segment" if {"id", "chrom", "loc.start"} <= have else ""


def prepare(sheet: Sheet, options: Options) -> Matrix | None:
    """Take the types that the file declares, and make a gene-by-sample matrix long."""
    for row in _comments(sheet):
        if set(filter(None, row)) <= _TYPES.keys():
            sheet.declared |= {n: stated for n, cell in enumerate(row) if (stated := _TYPES.get(cell))}
    own = kind(sheet.headers, sheet.stem)
    for n, header in enumerate(sheet.headers if own else ()):
        if re.search(r"(?i)chrom|allele\d?$|barcode$|^(sample_|patient_)?id$", header):
            sheet.declared[n] = "text"
    labels = next((n for n, header in enumerate(sheet.headers) if header.lower() not in _LABELS), 0)
    if not labels and len(sheet.headers) > MOST_COLUMNS and headers.entity(sheet.headers[0]) == "Gene":
        labels = 1
    known = re.fullmatch(r"data_.*\.txt", sheet.origin) and sheet.headers[0].lower() in _FIRST_LABELS
    if own or not labels or not (known or len(sheet.headers) > MOST_COLUMNS):
        return None
    matrix = Matrix(samples=sheet.headers[labels:])
    [(sample, times)] = Counter(filter(None, matrix.samples)).most_common(1) or [("", 0)]
    if times > 1:
        raise BadArguments(f"{sheet.origin} has {times} columns for the sample {sample}. Keep one, or rename them.")
    wide = Sheet(**vars(sheet))
    sheet.headers, sheet.declared = [*sheet.headers[:labels], "SAMPLE_ID", "value"], {labels: "text"}
    sheet.batches = _melted(data_rows(wide, options), labels, matrix, options)
    sheet.notes.append("The matrix is stored long: one row for each sample and gene that has a value.")
    return matrix


def _melted(batches: Iterator[Batch], labels: int, matrix: Matrix, options: Options) -> Iterator[Batch]:
    samples, width, line = pa.array(matrix.samples, pa.string()), len(matrix.samples), 0
    gaps = pa.array({"", *NEVER_VALUES, *options.missing}, pa.string())
    for batch in batches:
        height, cells = len(batch[0]), pa.concat_arrays(batch[labels:])
        filled = pc.invert(pc.is_in(cells, gaps)).to_numpy(zero_copy_only=False).reshape(width, height).T
        for blank in np.flatnonzero(~filled.any(axis=1)).tolist():
            matrix.blank[line + blank] = [each[blank].as_py() for each in batch[:labels]]
        line += height
        down, across = np.nonzero(filled)
        yield [*(each.take(down) for each in batch[:labels]), samples.take(across), cells.take(across * height + down)]


def _comments(sheet: Sheet) -> list[list[str]]:
    """The `#` lines of a clinical file: titles, descriptions, types and priorities."""
    rows = [[clean(cell) for cell in (row[0][1:], *row[1:])] for row in sheet.above if row and row[0].startswith("#")]
    return rows if any(any(row) and set(filter(None, row)) <= _TYPES.keys() for row in rows) else []


def take_titles(sheet: Sheet, table: TableLayout) -> bool:
    comments = _comments(sheet)
    if len(comments) >= 3:
        titles, descriptions = (dict(zip(sheet.headers, row, strict=False)) for row in comments[:2])
        for column in table.columns:
            column.title, description = titles.get(column.header, ""), descriptions.get(column.header, "")
            column.description = "" if description == column.title else description
    return bool(comments)


def describe(tx: Connection, table: TableLayout, clinical: bool) -> bool:
    """Name the rows and the key, if the format says what they are."""
    columns = {column.name: column for column in table.columns}
    if table.matrix:
        value = table.columns[-1]
        copies = bool(re.search(r"(?i)cna|gistic", table.file))
        calls = copies and value.listed and all(each.value in (*_CALLS, -1.5) for each in value.values)
        measured = " ".join(headers.words(table.file.removeprefix("data_")))
        meaning.name_rows(table, "copy number call" if calls else "measurement")
        value.title = "copy number" if copies else measured
        for each in value.values if calls else ():
            each.label, *each.words = (
                _CALLS.get(int(each.value), ("",)) if each.value != -1.5 else ("partial deletion",)
            )
    elif own := kind([column.header for column in table.columns], table.file):
        meaning.name_rows(table, own)
        table.auxiliary = own == "panel assignment"
        for name in _MAF.keys() & columns.keys() if own == "mutation" else ():
            columns[name].title, columns[name].description = _MAF[name]
    elif clinical and (key := next((name for name in ("sample_id", "patient_id") if name in columns), None)):
        if not storage.make_key(tx, table, key):
            return False
        table.key, columns[key].distinct, columns[key].more = key, table.count, False
        meaning.name_rows(table, key.removesuffix("_id"))
    else:
        return False
    if not table.key and "hugo_symbol" in columns:
        columns["hugo_symbol"].title = "gene"
    return True
