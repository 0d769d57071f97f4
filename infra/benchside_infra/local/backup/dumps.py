"""Runs Postgres's own pg_dump and pg_restore."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from psycopg.conninfo import conninfo_to_dict, make_conninfo

from benchside.errors import Problem

# What holds only while a server runs, and a cache that fills again by itself.
_WITHOUT_ROWS = ("connections", "subscriptions", "chunks", "embeddings")
# Owners and grants name the roles of one cluster. Only an extension's owner may set its comment.
_PORTABLE = ("--no-owner", "--no-acl", "--no-comments", "--no-tablespaces")


@contextmanager
def dump(programs: Path, url: str, snapshot: str) -> Iterator[IO[bytes]]:
    """Uncompressed, since the archive compresses it."""
    left_out = [f"--exclude-table-data={table}" for table in _WITHOUT_ROWS]
    flags = ["--format=custom", "--compress=0", f"--snapshot={snapshot}", *left_out]
    with _run(programs / "bin/pg_dump", url, flags) as output:
        yield output


def load(programs: Path, url: str, file: Path) -> None:
    """All of it or none."""
    with _run(programs / "bin/pg_restore", url, ["--single-transaction", str(file)]) as output:
        output.read()


@contextmanager
def _run(program: Path, url: str, flags: list[str]) -> Iterator[IO[bytes]]:
    parts = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    # Every user of the machine can read a command's arguments.
    secret = {"PGPASSWORD": parts.pop("password")} if "password" in parts else {}
    command = [str(program), "--no-password", f"--dbname={make_conninfo(**parts)}", *_PORTABLE, *flags]
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(
            command, env=os.environ | secret, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=errors
        ) as process,
    ):
        assert process.stdout
        try:
            yield process.stdout
            status = process.wait()
        finally:
            process.kill()
        if status:
            errors.seek(0)
            raise Problem(errors.read(600).decode(errors="replace").strip() or f"{program.name} ended with {status}.")
