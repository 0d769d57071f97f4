"""Measures the literature search: python -m benchmarks.retrieval --data DIR.

A paper's title is the query, and its references within the corpus are the right answers. The paper itself is left
out, and no ranking looks at citations. The queries are split in two by a hash of their DOI: `--tune` tries weights
on one half, and the figures are the other half's. DIR holds files of papers. Embedding them takes minutes, which
`--database` saves on later runs.
"""

import argparse
import hashlib
import statistics
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.rig.server import cache, own_postgres
from benchside import Context
from benchside.platform.settings import Settings
from benchside.testing import Chat
from benchside_agents.literature.agent import agent
from benchside_agents.literature.library.search import LOOSE, Method, search
from benchside_infra.cli.papers import ENDINGS

DEPTH = 20
METHODS: tuple[Method, ...] = ("words", "meaning", "hybrid")


@dataclass
class Question:
    paper: int
    key: str
    title: str
    cited: list[int]

    @property
    def tunes(self) -> bool:
        return hashlib.sha256(self.key.encode()).digest()[0] % 2 == 0

    def recall(self, ranked: Iterable[int]) -> float:
        return len(set([paper for paper in ranked if paper != self.paper][:DEPTH]) & set(self.cited)) / len(self.cited)


def questions(ctx: Context) -> list[Question]:
    rows = ctx.sql(
        """SELECT id AS paper, key, title, array_agg(cited) AS cited FROM literature_citations(%s)
           JOIN literature_papers ON id = citing GROUP BY id ORDER BY md5(key)""",
        [ctx.user],
    )
    return [Question(**row) for row in rows]


def tune(ctx: Context, asked: list[Question]) -> None:
    recalls: dict[float, list[float]] = {tenths / 10: [] for tenths in range(11)}
    for question in asked:
        words, meaning = (
            {hit.paper: hit.score for hit in search(ctx, question.title, limit=None, method=method).hits}
            for method in METHODS[:2]
        )
        for share, found in recalls.items():
            scores = {
                paper: share * words.get(paper, 0) + (1 - share) * meaning.get(paper, 0) for paper in words | meaning
            }
            found.append(question.recall(sorted(scores, key=scores.__getitem__, reverse=True)[: DEPTH + 1]))
    for share, found in recalls.items():
        print(f"words' share {share:.1f}: recall at {DEPTH} {statistics.mean(found):.4f}")


def measure(ctx: Context, asked: list[Question]) -> None:
    recalls: dict[Method, list[float]] = {}
    for method in METHODS:
        recalls[method], seconds = [], []
        for question in asked:
            began = time.perf_counter()
            found = search(ctx, question.title, limit=DEPTH + 1, method=method)
            seconds.append(time.perf_counter() - began)
            if set(found.notes) - {LOOSE}:
                raise SystemExit(" ".join(found.notes))
            recalls[method].append(question.recall(hit.paper for hit in found.hits))
        mean, median = statistics.mean(recalls[method]), statistics.median(seconds)
        print(f"{method}: recall at {DEPTH} {mean:.4f}, median {median * 1000:.0f} ms", flush=True)
    for method in METHODS[:2]:
        gains = [ours - theirs for ours, theirs in zip(recalls["hybrid"], recalls[method], strict=True)]
        margin = 1.96 * statistics.stdev(gains) / len(gains) ** 0.5
        print(f"hybrid less {method}: {statistics.mean(gains):+.4f} ± {margin:.4f} (95%, paired)")


@contextmanager
def database(url: str | None) -> Iterator[str]:
    if url:
        yield url
        return
    with own_postgres() as postgres:
        yield postgres.url()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, metavar="DIR")
    parser.add_argument("--database", metavar="URL", help="A Postgres to import into, as the user `local`, and keep.")
    parser.add_argument("--most", type=int, help="Ask no more than this many queries.")
    parser.add_argument("--tune", action="store_true")
    options = parser.parse_args()
    files = [path for path in sorted(options.data.rglob("*")) if path.name.removesuffix(".gz").endswith(ENDINGS)]
    if not files:
        parser.error(f"{options.data} has no files of papers.")
    settings = Settings(cache=cache())
    with (
        database(options.database) as url,
        Chat(agent, database_url=url, user="local", settings=settings, timeout=7200) as chat,
    ):
        chat.say("Import these papers", files=files)
        chat.say("yes")
        print(chat.wait().text)
        ctx = Context(chat.platform, chat.user)
        asked = [question for question in questions(ctx) if question.tunes == options.tune][: options.most]
        if len(asked) < 2:
            raise SystemExit("Too few of these papers cite another of them.")
        print(f"{len(asked):,} queries, of the {'tuning' if options.tune else 'held-out'} half", flush=True)
        (tune if options.tune else measure)(ctx, asked)


if __name__ == "__main__":
    main()
