"""Holds a result's rows on disk between counting them and storing them."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import IO, Any

from benchside.errors import TooLarge
from benchside.platform.store.artifacts import MOST_ROWS

_BATCH = 2000
_IN_MEMORY = 2**20


def batches(rows: Iterable[Sequence[Any]]) -> Iterator[list[Sequence[Any]]]:
    total, source = 0, iter(rows)
    while batch := list(islice(source, _BATCH)):
        if (total := total + len(batch)) > MOST_ROWS:
            raise TooLarge(f"The result has more than {MOST_ROWS:,} rows, which is the limit. Narrow the question.")
        yield batch


def spool(rows: Iterable[Sequence[Any]]) -> tuple[int, Iterator[Sequence[Any]]]:
    """Read every row now. Give their number, and a stream of them again."""
    file = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
    total = 0
    try:
        for batch in batches(rows):
            total += len(batch)
            pickle.dump(batch, file)
    except BaseException:
        file.close()
        raise
    replay = _replay(file)
    # Once started, a generator closes its file even if nobody reads the rest.
    next(replay)
    return total, replay


def _replay(file: IO[bytes]) -> Iterator[Sequence[Any]]:
    with file:
        end = file.tell()
        file.seek(0)
        yield ()
        while file.tell() < end:
            yield from pickle.load(file)
