"""Memory and time for 100,000 and 1,000,000 rows of Hetionet: python -m benchmarks.large_result DATA [HOME].

Each size gets a new server, whose one process holds the worker and the HTTP handlers. Its memory, and that of any
job that it starts, is sampled while the rows are fetched and stored, paged to the end, and exported.
"""

import os
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks.evaluation.bench import Bench
from benchside.client.exchange import Exchange, message
from benchside.client.link import Client, Refused
from benchside_infra.local.jobs import runner

SIZES = (100_000, 1_000_000)
CYPHER = (
    "MATCH (a:Compound)-[:CAUSES]->(s:`Side Effect`)<-[:CAUSES]-(b:Compound) "
    "RETURN a.name AS compound, a.id AS id, s.name AS effect, b.name AS other LIMIT {}"
)


@contextmanager
def watched(server: psutil.Process, stage: str, figures: dict[str, float]) -> Iterator[None]:
    ended = threading.Event()

    def peak(name: str, process: psutil.Process) -> None:
        figures[name] = max(figures.get(name, 0), process.memory_info().rss / 2**20)

    def sample() -> None:
        while not ended.wait(0.1):
            peak("server, peak MB", server)
            with suppress(psutil.Error):
                for job in (child for child in server.children() if runner.__name__ in child.cmdline()):
                    peak("job, peak MB", job)

    threading.Thread(target=sample, daemon=True).start()
    began, cpu = time.perf_counter(), sum(server.cpu_times()[:2])
    try:
        yield
    finally:
        ended.set()
    figures[f"{stage}, s"] = time.perf_counter() - began
    figures[f"{stage}, server CPU s"] = sum(server.cpu_times()[:2]) - cpu


def measure(bench: Bench, size: int) -> dict[str, float]:
    figures: dict[str, float] = {}
    with bench.serving(), Client(bench.home.server) as client:
        [server] = [child for child in psutil.Process().children() if "up" in child.cmdline()]
        bench.ask(CYPHER.format(10), "hetionet")
        figures["server, MB before"] = server.memory_info().rss / 2**20
        exchange = Exchange(client, None)
        with watched(server, "answer", figures):
            exchange.run(message(CYPHER.format(size), None, "hetionet", False), yes=False, wait=True)
        if [card.total for card in exchange.outcome.artifacts] != [size]:
            sys.exit(f"The answer does not have {size:,} rows: {exchange.outcome.text}")
        [card] = exchange.outcome.artifacts
        with watched(server, "every page", figures):
            if sum(1 for _ in client.rows(card)) != size:
                sys.exit("The pages lack rows.")
        for form in ("csv", "xlsx"):
            with watched(server, f"{form} export", figures):
                try:
                    client.get(f"/api/artifacts/{card.id}/download?format={form}")
                except Refused as refusal:
                    print(f"FAILED: the {form} export of {size:,} rows. {refusal}")
        client.call("DELETE", f"/api/threads/{client.thread}")
    return figures


def main(data: str, home: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)  # Under root, Postgres runs as another user.
        bench = Bench(Path(data).resolve(), Path(home) if home else Path(folder) / "home")
        if bench.home.server():
            sys.exit("Stop the server in this home first: each size needs a new one.")
        with bench.serving():
            bench.provide("hetionet")
        small, large = (measure(bench, size) for size in SIZES)
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}\n{'':28}{SIZES[0]:>10,}{SIZES[1]:>11,}  ratio")
    for name, value in large.items():
        before = small.get(name)
        print(f"{name:28}{before or 0:10.1f}{value:11.1f}  {f'{value / before:.2f}' if before else ''}")


if __name__ == "__main__":
    main(*sys.argv[1:])
