"""Times an import against a bare COPY of the same file: python -m benchmarks.importing [ROWS...].

The import includes finding types and the key, the key's index, profiling and publishing. Each runs in a process of
its own, whose peak memory is shown. Times leave out starting Python, and are the best of three.
"""

import multiprocessing
import os
import platform
import random
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import psycopg

from benchside.platform.settings import Settings
from benchside.platform.store.database import Database
from benchside.platform.store.migrate import migrate
from benchside_infra.local.children import Children
from benchside_infra.local.home import Home
from benchside_infra.local.postgres import Postgres

SIZES = (1_000_000, 3_000_000)
TRIES = 3
COLUMNS = {
    "sample_id": "text",
    "site": "text",
    "gene": "text",
    "age": "bigint",
    "reads": "bigint",
    "expression": "double precision",
    "purity": "double precision",
    "collected": "date",
}


def write_sample(path: Path, rows: int) -> None:
    draw = random.Random(1)
    days = [str(date(2015, 1, 1) + timedelta(n)) for n in range(3000)]
    with path.open("w") as file:
        print(*COLUMNS, sep=",", file=file)
        for n in range(rows):
            purity = "" if n % 10 == 0 else f"{draw.random():.2f}"
            file.write(
                f"S{n:08},site {draw.randrange(12)},G{draw.randrange(20_000)},{draw.randrange(18, 95)},"
                f"{draw.randrange(10**7)},{draw.gauss(5, 2):.4f},{purity},{draw.choice(days)}\n"
            )


def bare_copy(url: str, path: Path) -> float:
    with psycopg.connect(url, autocommit=True) as connection, path.open("rb") as file:
        began = time.monotonic()
        connection.execute(f"CREATE TABLE bare ({', '.join(map(' '.join, COLUMNS.items()))})".encode())
        with connection.cursor().copy("COPY bare FROM STDIN (FORMAT csv, HEADER)") as copy:
            while chunk := file.read(1 << 20):
                copy.write(chunk)
        seconds = time.monotonic() - began
        connection.execute("DROP TABLE bare")
    return seconds


def full_import(url: str, path: Path) -> tuple[float, float]:
    from benchside.data.tables.importing.run import import_files

    with closing(Database(url)) as db:
        began = time.monotonic()
        import_files(db, "benchmark", "samples", [path])
        seconds = time.monotonic() - began
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    print(f"{platform.platform()}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}")
    with tempfile.TemporaryDirectory() as name, closing(Children(Path(name) / "logs")) as children:
        server = Postgres(Path(name) / "postgres", Home.find(Settings()).cache, children)
        server.start()
        url, path = server.url(), Path(name) / "samples.csv"
        with closing(Database(url)) as db:
            migrate(db)
        print("     rows   COPY  import  ratio (aim: at most 3)  peak memory")
        for rows in [int(size) for size in sys.argv[1:]] or SIZES:
            write_sample(path, rows)
            copies, imports = [], []
            for _ in range(TRIES):
                copies.append(bare_copy(url, path))
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                    imports.append(process.submit(full_import, url, path).result())
            copy, (whole, peak) = min(copies), min(imports)
            print(f"{rows:9,} {copy:5.1f} s {whole:5.1f} s {whole / copy:5.1f} {peak:27.0f} MB")


if __name__ == "__main__":
    main()
