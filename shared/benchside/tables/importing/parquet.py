"""Reads a Parquet file, whose types are kept."""

import json
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from benchside.errors import BadArguments
from benchside.tables.importing.gather import Found
from benchside.tables.importing.sheet import Batch, Sheet
from benchside.tables.options import Type

_BATCH_CELLS = 400_000


def read(file: Found) -> Sheet:
    try:
        content = pyarrow.parquet.ParquetFile(file.path, buffer_size=1 << 16, pre_buffer=False)
    except (pa.ArrowException, OSError) as error:
        raise _damaged(file, error) from None
    schema = content.schema_arrow
    declared = {n: kind for n, each in enumerate(schema.types) if (kind := _type(each))}
    headers = ["" if name.startswith("__index_level_") else name for name in schema.names]
    return Sheet(file.stem, file.name, headers, _batches(file, content), [], declared, "certain", typed=True)


def _damaged(file: Found, error: Exception) -> BadArguments:
    return BadArguments(f"{file.name} is not a Parquet file that can be read: {str(error)[:200]}")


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
            size = max(100, _BATCH_CELLS // max(len(content.schema_arrow), 1))
            for batch in content.iter_batches(size, use_threads=False):
                yield [_text(cells).fill_null("") for cells in batch.columns]
    except (pa.ArrowException, OSError) as error:
        raise _damaged(file, error) from None


def _text(cells: pa.Array) -> pa.Array:
    if pa.types.is_nested(cells.type):
        values = cells.to_pylist()
        return pa.array([None if value is None else json.dumps(value, default=str) for value in values], pa.string())
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), None, cells)
    return cells.cast(pa.string())
