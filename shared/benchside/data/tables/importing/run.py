"""Imports files into an atlas, all or nothing."""

import re
import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from benchside.data.tables import storage, versions
from benchside.data.tables.importing import cbioportal, headers, meaning, panels, relations, text
from benchside.data.tables.importing.gather import Found, gather
from benchside.data.tables.importing.merge import merge
from benchside.data.tables.importing.sheet import Sheet, clean
from benchside.data.tables.importing.stage import NoRows, stage
from benchside.data.tables.layout import Atlas, TableLayout
from benchside.data.tables.options import Mode, Options
from benchside.data.tables.versions import Draft
from benchside.errors import BadArguments, TooLarge
from benchside.platform.store.database import Database

MOST_TABLES = 200


def import_files(
    db: Database,
    user: str,
    name: str,
    paths: Sequence[Path | tuple[str, Path]],
    options: Options | None = None,
    *,
    mode: Mode = "import",
    table: str | None = None,
    share: bool = False,
    key: str | None = None,
    progress: Callable[[str], None] = lambda text: None,
) -> Atlas:
    """The new version, whose layout's notes say what was assumed. A path may come with the name to know it by.

    `table` is the table to append to, or the name for a lone new one. A second call with the same `key` does nothing.
    """
    given = [(path.name, path) if isinstance(path, Path) else path for path in paths]

    def edit(draft: Draft) -> None:
        with tempfile.TemporaryDirectory(prefix="benchside-import-") as scratch:
            _Import(draft, Path(scratch), options or Options(), mode, table, progress).run(given)
        if share:
            draft.source.visibility = "workspace"

    return versions.change(db, user, name, edit, create=mode in ("import", "replace"), patient=True, key=key)


class _Import:
    def __init__(
        self,
        draft: Draft,
        scratch: Path,
        options: Options,
        mode: Mode,
        table: str | None,
        progress: Callable[[str], None],
    ) -> None:
        self._draft, self._scratch, self._options, self._mode = draft, scratch, options, mode
        self._table, self._progress = table, progress
        self._study = cbioportal.Study()
        self._fresh: dict[str, str] = {}
        """The file that each table with new rows came from."""
        self._headers: set[str] = set()

    def run(self, given: list[tuple[str, Path]]) -> None:
        draft, layout, study = self._draft, self._draft.layout, self._study
        if self._mode == "replace":
            layout.tables, layout.joins = [], []
        coverage = {table.name: table.coverage for table in layout.tables if table.coverage}
        files = [file for file in gather(given, self._scratch) if not study.take(file)]
        for file in files:
            for sheet in self._sheets(file):
                self._progress(f"Reading {sheet.origin}")
                self._headers.update(headers.sql_name(header, "-", ()) for header in sheet.headers)
                try:
                    self._merge(sheet) if self._mode in ("append", "upsert") else self._add(sheet)
                except NoRows as empty:
                    if file.named and sheet.origin == file.name:
                        raise
                    draft.note(f"{empty} It was left out.")
        if not self._fresh and not (layout.tables and (study.panels or study.cases or study.facts)):
            raise BadArguments("There is no table here. Give CSV, TSV, Excel or Parquet files, or a folder of them.")
        for column in self._options.text + self._options.numbers:
            if headers.sql_name(column, "_", ()) not in self._headers:
                raise BadArguments(f"No file has the column {column[:100]}, which --text or --numbers names.")
        self._progress("Finding how the tables are related")
        relations.relate(draft, set(self._fresh))
        panels.cover(draft, study, set(self._fresh), coverage)
        source = draft.source
        source.title = study.facts.get("name") or source.title
        source.credit, source.licence = study.credit or source.credit, study.licence or source.licence
        layout.description = study.facts.get("description") or layout.description
        named = (study.facts.get(fact) for fact in ("short_name", "cancer_study_identifier"))
        layout.words = list(dict.fromkeys([*layout.words, *filter(None, named)]))

    def _sheets(self, file: Found) -> Iterator[Sheet]:
        prose = re.match(r"(?i)(readme|changelog|news|notes?\.txt)", file.name)
        if not file.named and (file.format == "other" or (file.format == "text" and (prose or file.stem == file.name))):
            self._draft.note(f"{file.name} was left out: it is not a CSV, TSV, Excel (.xlsx) or Parquet table.")
        elif file.format == "other":
            raise BadArguments(f"{file.name} is not a table that can be read. Save it as CSV, TSV, .xlsx or Parquet.")
        elif not file.named and not file.path.stat().st_size:
            self._draft.note(f"{file.name} is empty. It was left out.")
        elif file.format == "excel":
            from benchside.data.tables.importing import workbook

            yield from workbook.read(file, self._options)
        elif file.format == "parquet":
            from benchside.data.tables.importing import parquet

            yield parquet.read(file)
        else:
            yield text.read(file, self._scratch, self._options)

    def _add(self, sheet: Sheet) -> None:
        tx, layout = self._draft.tx, self._draft.layout
        name = headers.sql_name(self._table or sheet.stem, f"table_{len(self._fresh) + 1}", ())
        old = next((table for table in layout.tables if table.name == name), None)
        if old is None and not self._table:
            old = next((table for table in layout.tables if table.file == sheet.stem), None)
        name = old.name if old else name
        if name in self._fresh:
            raise BadArguments(
                f"{self._fresh[name]} and {sheet.origin} would both be the table {name}. Rename one, or import one and "
                "append the other."
            )
        if old and old.auxiliary and not old.file:
            raise BadArguments(f"The table {name} holds gene panels. Give {sheet.origin} another name.")
        if len(layout.tables) >= MOST_TABLES:
            raise TooLarge(f"An atlas may have at most {MOST_TABLES} tables.")
        matrix = cbioportal.prepare(sheet, self._options)
        table = stage(tx, sheet, name, self._scratch, self._options, {})
        table.matrix = matrix
        clinical = cbioportal.take_titles(sheet, table)
        if not clinical and (above := [clean(" ".join(row)) for row in sheet.above if any(row)]):
            table.description = " ".join(above).lstrip("# ")[:500]
            sheet.notes.append(f"The header is row {len(sheet.above) + 1}. The text above it is the description.")
        meaning.describe_columns(table)
        if not cbioportal.describe(tx, table, clinical):
            meaning.choose_key(tx, table, sheet.notes)
        meaning.describe_age(table)
        meaning.pair_times(table, sheet.notes)
        if old:
            _inherit(self._draft, table, old)
            layout.tables[layout.tables.index(old)] = table
            sheet.notes.append(f"It replaces the table of {old.counted(old.count)}.")
        else:
            layout.tables.append(table)
        self._done(table, sheet)

    def _merge(self, sheet: Sheet) -> None:
        layout = self._draft.layout
        several = sum(not table.auxiliary for table in layout.tables) > 1
        table = layout.table(self._table or (sheet.stem if several else None))
        if table.matrix:
            raise BadArguments(f"{table.name} came from a matrix. Import the whole matrix again instead.")
        merge(self._draft, table, sheet, self._scratch, self._options, upsert=self._mode == "upsert")
        self._done(table, sheet)

    def _done(self, table: TableLayout, sheet: Sheet) -> None:
        self._fresh[table.name] = sheet.origin
        gaps: dict[str, list[str]] = {}
        for spelt, column in sheet.gaps:
            gaps.setdefault(spelt, []).append(column)
        for spelt, columns in gaps.items():
            more = f" and {len(columns) - 5:,} more columns" if len(columns) > 5 else ""
            sheet.notes.append(f"“{spelt}” was read as missing in {', '.join(columns[:5])}{more}.")
        for note in sheet.notes:
            self._draft.note(f"{table.name}: {note}")


def _inherit(draft: Draft, table: TableLayout, old: TableLayout) -> None:
    """A corrected file keeps what was said of the table that it replaces, as far as that still fits."""
    table.description = table.description or old.description
    before = {column.header or column.name: column for column in old.columns}
    same = [(c, was) for c in table.columns if (was := before.pop(c.header or c.name, None)) and was.type == c.type]
    for column, was in same:
        if was.name not in {each.name for each in table.columns}:
            for other in table.columns:
                other.censored_by = was.name if other.censored_by == column.name else other.censored_by
            table.key = was.name if table.key == column.name else table.key
            column.name = was.name
    kept = {column.name for column, _ in same}
    for column, was in same:
        for part in ("title", "description", "words", "units", "entity", "category"):
            setattr(column, part, getattr(was, part) or getattr(column, part))
        column.censored_by = was.censored_by if was.censored_by in kept else column.censored_by
        if was.event_values and {v.value for v in column.present} <= {v.value for v in was.values}:
            column.event_values = was.event_values
        if was.labelled or was.category:
            column.values = was.values
            storage.measure(draft.tx, table, column)
    if old.key != table.key and old.key in kept and not storage.key_fault(draft.tx, table, str(old.key)):
        table.key = old.key
    if old.key == table.key and old.row != "row":
        table.row, table.row_plural, table.row_words = old.row, old.row_plural, old.row_words
