"""Reads a Parquet file, whose types are kept."""

import json
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from benchside.data.tables.importing.gather import Found
from benchside.data.tables.importing.sheet import HEAD_ROWS, Batch, Sheet
from benchside.data.tables.options import Type
from benchside.errors import BadArguments
from benchside.platform.store.database import storable

_BATCH_CELLS = 400_000
_BATCH_BYTES = 16 * 1024**2
_DAMAGE = (pa.ArrowException, OSError, ValueError, OverflowError)


def read(file: Found) -> Sheet:
    try:
        content = pyarrow.parquet.ParquetFile(file.path, buffer_size=1 << 16, pre_buffer=False)
        schema = content.schema_arrow
        headers = ["" if name.startswith("__index_level_") else name for name in schema.names]
    except _DAMAGE as error:
        raise _damaged(file, error) from None
    if not headers:
        raise BadArguments(f"{file.name} has no columns.")
    declared = {n: kind for n, each in enumerate(schema.types) if (kind := _type(each))}
    return Sheet(file.stem, file.name, headers, _batches(file, content), [], declared, "certain", typed=True)


def _damaged(file: Found, error: Exception) -> BadArguments:
    return BadArguments(f"{file.name} is not a Parquet file that can be read: {storable(str(error)[:200])}")


def _type(kind: pa.DataType) -> Type | None:
    if pa.types.is_dictionary(kind):
        return _type(kind.value_type)
    if pa.types.is_integer(kind):
        return None if kind == pa.uint64() else "integer"
    if pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        return "number"
    return None if pa.types.is_boolean(kind) or pa.types.is_temporal(kind) else "text"


def _batches(file: Found, content: pyarrow.parquet.ParquetFile) -> Iterator[Batch]:
    try:
        with content:
            for batch in content.iter_batches(_batch_rows(content), use_threads=False):
                batch.validate(full=True)  # Reading does not check that text is UTF-8.
                yield [_text(cells).fill_null("") for cells in batch.columns]
    except _DAMAGE as error:
        raise _damaged(file, error) from None


def _batch_rows(content: pyarrow.parquet.ParquetFile) -> int:
    """By the first rows, since a long text that repeats is stored once and the file's size says nothing of it."""
    first = next(content.iter_batches(HEAD_ROWS, use_threads=False), None)
    row_bytes = sum(_text(cells).nbytes for cells in first.columns) // len(first) if first else 0
    return max(HEAD_ROWS, min(_BATCH_CELLS // len(content.schema_arrow), _BATCH_BYTES // (row_bytes + 1)))


def _text(cells: pa.Array) -> pa.Array:
    if pa.types.is_nested(cells.type):
        values = cells.to_pylist()
        return pa.array([None if value is None else json.dumps(value, default=str) for value in values], pa.string())
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(pa.string())
