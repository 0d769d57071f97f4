"""Stores a sheet as a table: one pass finds what every cell holds, and a second copies the rows and measures them."""

import io
import re
import tempfile
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

import psycopg
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from psycopg.sql import SQL

from benchside.data.tables import storage
from benchside.data.tables.importing import dates, headers, oddities
from benchside.data.tables.importing.forms import Form, Forms
from benchside.data.tables.importing.sheet import Batch, Sheet, data_rows
from benchside.data.tables.importing.survey import NEVER_NUMBERS, Survey
from benchside.data.tables.layout import Column, Scalar, TableLayout
from benchside.data.tables.options import Options, Type
from benchside.errors import BadArguments, TooLarge
from benchside.platform.store.database import Connection

MOST_COLUMNS = 1600
_MOST_COUNTED = 5000
_MOST_DECIMALS = 17
_MOST_RECOUNTED_CELLS = 500_000
_RANGED = {"integer": pa.int64(), "number": pa.float64(), "date": pa.string()}


def stage(
    tx: Connection, sheet: Sheet, name: str, scratch: Path, options: Options, required: Mapping[int, Type]
) -> TableLayout:
    """`required` gives the types that columns must have, by position."""
    width = len(sheet.headers)
    if width > MOST_COLUMNS:
        raise TooLarge(f"{sheet.origin} has {width:,} columns, and a table at most {MOST_COLUMNS:,}. Make it long.")
    markers = pa.array({"", *NEVER_NUMBERS, *options.missing}, pa.string())
    most = min(_MOST_COUNTED, max(2 * storage.MOST_LISTED_TEXTS, 200_000 // width))
    surveys = [Survey(most, markers) for _ in sheet.headers]
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        spool = str(Path(folder) / "rows")
        _survey(sheet, options, surveys, spool)
        kept = [n for n, survey in enumerate(surveys) if sheet.headers[n] or survey.gaps[""] < survey.rows]
        if not surveys[0].rows:
            raise NoRows(f"{sheet.origin} has a header and no rows.")
        if not kept:
            raise NoRows(f"{sheet.origin} has no header and no value.")
        deciding = Forms(sheet, surveys, options, required)
        forms = {n: deciding.of(n) for n in kept}
        columns: dict[int, Column] = {}
        for n in kept:
            own = headers.sql_name(sheet.headers[n], f"column_{n + 1}", [column.name for column in columns.values()])
            columns[n] = Column(name=own, header=sheet.headers[n], type=forms[n].type, units=["%"] * forms[n].percent)
            if forms[n].type == "number" and surveys[n].shapes.total() and not sheet.typed:
                columns[n].decimals = _MOST_DECIMALS
            if n in sheet.units:
                columns[n].units = [sheet.units[n]]
        table = TableLayout(name=name, file=sheet.stem, columns=list(columns.values()), count=surveys[0].rows)
        _copy(tx, table, sheet, _converted(spool, sheet, columns, forms))
    for n, column in columns.items():
        _profile(column, surveys[n], forms[n])
    uncounted = [column for column in table.columns if column.more]
    for column in uncounted if len(uncounted) * table.count <= _MOST_RECOUNTED_CELLS else ():
        storage.count_distinct(tx, table, column)
    oddities.report(table, sheet.notes)
    return table


class NoRows(BadArguments):
    pass


def _survey(sheet: Sheet, options: Options, surveys: list[Survey], spool: str) -> None:
    schema = pa.schema([(str(n), pa.string()) for n in range(len(surveys))])
    with pa.OSFile(spool, "wb") as file, pa.ipc.new_stream(file, schema) as writer:
        for batch in data_rows(sheet, options):
            for survey, cells in zip(surveys, batch, strict=True):
                survey.add(cells)
            writer.write_batch(pa.record_batch(batch, schema=schema))


def _converted(spool: str, sheet: Sheet, columns: dict[int, Column], forms: dict[int, Form]) -> Iterator[Batch]:
    genes = {n: Counter[str]() for n, c in columns.items() if c.type == "text" and headers.entity(c.header) == "Gene"}
    with pa.OSFile(spool) as file:
        for rows in pa.ipc.open_stream(file):
            batch = {n: forms[n].convert(rows.column(n)) for n in columns}
            for n, cells in batch.items():
                _widen_range(columns[n], cells)
                _count_decimals(columns[n], cells)
                if n in genes and len(genes[n]) < _MOST_COUNTED:
                    genes[n].update(cells.filter(pc.match_substring_regex(cells, dates.MANGLED_GENE)).to_pylist())
            yield list(batch.values())
    for n, mangled in genes.items():
        if mangled:
            sheet.notes.append(
                f"{columns[n].header} has dates where genes should be, in {mangled.total():,} of its rows: "
                f"{', '.join(list(mangled)[:5])}. A spreadsheet does that to names such as SEPT9 and MARCH1. They were "
                "kept as they are, since several genes give the same date. Correct them from the original data."
            )


def _widen_range(column: Column, cells: pa.Array) -> None:
    if column.type in _RANGED and cells.null_count < len(cells):
        ends = pc.min_max(cells.cast(_RANGED[column.type])).as_py()
        column.low = ends["min"] if column.low is None else min(column.low, ends["min"])
        column.high = ends["max"] if column.high is None else max(column.high, ends["max"])


def _count_decimals(column: Column, cells: pa.Array) -> None:
    if column.decimals is None or cells.null_count == len(cells):
        return
    written = cells.buffers()[2].to_pybytes()
    if b"e" in written or b"E" in written:
        column.decimals = None
    elif column.decimals:
        point = pc.find_substring(cells, ".")
        after = pc.min(pc.subtract(pc.binary_length(cells), point)).as_py() - 1
        column.decimals = 0 if pc.min(point).as_py() < 0 else min(column.decimals, after)


def _copy(tx: Connection, table: TableLayout, sheet: Sheet, batches: Iterator[Batch]) -> None:
    storage.create(tx, table)
    names = [column.name for column in table.columns]
    statement = SQL("COPY {} FROM STDIN (FORMAT csv)").format(storage.place(table))
    try:
        with tx.cursor() as cursor, cursor.copy(statement) as copy:
            for batch in batches:
                copy.write(_as_csv(pa.record_batch(batch, names=names)))
    except psycopg.errors.ProgramLimitExceeded:
        raise TooLarge(
            f"The rows of {sheet.origin} are too wide for Postgres. Split the table, or make it long."
        ) from None
    except (psycopg.DataError, pa.ArrowInvalid) as error:
        cause = re.sub(r"\s*CONTEXT:\s+COPY \w+, line", ", in data row", str(error))
        raise BadArguments(f"{sheet.origin} has a value that cannot be stored: {cause[:300]}") from None


def _as_csv(rows: pa.RecordBatch) -> memoryview:
    """Without quotes if no cell needs them, which Postgres reads faster."""
    for quoting in ("none", "needed") if rows.num_columns > 1 else ("needed",):
        target = io.BytesIO()
        try:
            pyarrow.csv.write_csv(rows, target, pyarrow.csv.WriteOptions(include_header=False, quoting_style=quoting))
            break
        except pa.ArrowInvalid:
            if quoting == "needed":
                raise
    return target.getbuffer()


def _profile(column: Column, survey: Survey, form: Form) -> None:
    column.missing = sum(survey.gaps[text] for text in form.missing)
    if column.low is not None and column.high is not None:
        column.low, column.high = column.parse(column.low), column.parse(column.high)
    column.category = column.numeric and headers.is_code(column.header)
    if survey.values is None:
        column.distinct, column.more = storage.MOST_LISTED_TEXTS + 1, True
        return
    counts = Counter[Scalar]()
    written = form.convert(pa.array(survey.values, pa.string())).to_pylist()
    for text, count in zip(written, survey.values.values(), strict=True):
        if text is not None:
            counts[column.parse(text)] += count
    column.distinct = len(counts)
    storage.list_values(column, counts if storage.listable(column) else {})
    if column.type == "boolean":
        column.spellings = [next((v for v in survey.values if v.lower() == word), word) for word in ("false", "true")]
