"""A file's bytes or lines, within the limits of size."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import IO, Any

from benchside import Problem

MOST_BYTES = 2 * 1024**3
MOST_RECORD_BYTES = 16 * 1024**2
_HEAD_BYTES = 64 * 1024
_UNDECODED = re.compile("[\udc80-\udcff]")


class Stream(io.RawIOBase):
    """Shows its start without seeking, which a download cannot do."""

    def __init__(self, source: IO[bytes] | io.BufferedIOBase) -> None:
        self._source, self.head = source, b""
        while len(self.head) < _HEAD_BYTES and (more := source.read(_HEAD_BYTES - len(self.head))):
            self.head += more
        wide = self.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
        self.encoding = "utf-16" if wide else "utf-8-sig"
        self._position = self._record = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.head[self._position : self._position + len(buffer)] or self._source.read(len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        if self._position > MOST_BYTES:
            raise Problem(f"It has more than {MOST_BYTES // 1024**3} GiB. Split it.")
        if self._record >= 0 and self._position - self._record > MOST_RECORD_BYTES:
            raise Problem(f"A record has more than {MOST_RECORD_BYTES // 1024**2} MiB.")
        return len(data)

    def next_record(self) -> None:
        self._record = self._position

    def without_records(self) -> "Stream":
        """For packed bytes, whose records are counted once unpacked."""
        self._record = -1
        return self

    def lines(self) -> Iterator[str]:
        text = io.TextIOWrapper(io.BufferedReader(self), self.encoding, "surrogateescape")
        try:
            for number, line in enumerate(text, 1):
                if _UNDECODED.search(line):
                    raise Problem(f"Line {number:,} is not UTF-8. Save or export the file as UTF-8.")
                # Files that were joined have a byte order mark at each seam.
                yield line.lstrip("\ufeff")
        except UnicodeError:
            raise Problem("It begins as UTF-16, but is damaged. Save or export it as UTF-8.") from None
