"""Whether a turn costs more when ten times as many threads are stored."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

import psycopg

from benchmarks.rig import server, sockets, work
from benchside_infra.local.postgres import Postgres

WORDINGS = ("plain", "evident", "vague")
# Enough for the planner to search the thread's older turns.
_WARM_TURNS = 18
_TABLES = ("threads", "turns", "events", "plans", "steps", "artifacts", "artifact_pages")


@dataclass
class Side:
    threads: int
    seconds: list[float] = field(default_factory=list)
    rows_read: float = 0
    """By Postgres for each turn, with the sweeps in between. Unlike a time, a busy machine hardly changes it."""


async def compare(postgres: Postgres, model_url: str, threads: int, turns: int) -> list[Side]:
    """Two servers take turns, so that both meet the same machine."""
    sides = [Side(threads), Side(10 * threads)]
    urls = [postgres.create_database(f"growth_{side.threads}") for side in sides]
    async with AsyncExitStack() as stack:
        talks = []
        for side, url in zip(sides, urls, strict=True):
            started = await stack.enter_async_context(server.up(url, model_url))
            socket = await (await stack.enter_async_context(sockets.client(started.running))).connect()
            thread = None
            for number in range(_WARM_TURNS):
                thread = (await socket.ask(_question(number), thread)).thread
                if number + 1 == len(WORDINGS):
                    await asyncio.to_thread(_multiply, url, side.threads)
            talks.append((socket, thread))
        before = list(map(_rows_read, urls))
        for number in range(_WARM_TURNS, _WARM_TURNS + turns):
            for side, (socket, thread) in zip(sides, talks, strict=True):
                turn = await socket.ask(_question(number), thread)
                side.seconds.append(turn.ended - turn.sent)
    for side, url, earlier in zip(sides, urls, before, strict=True):
        side.rows_read = (_rows_read(url) - earlier) / turns
    return sides


def _question(number: int) -> str:
    return work.question(WORDINGS[number % len(WORDINGS)], number)


def _multiply(database_url: str, threads: int) -> None:
    """Copy the one thread under new ids. The copies have its owner and its words, which is the worst case."""
    with psycopg.connect(database_url) as connection:
        for table in _TABLES:
            columns = connection.execute(
                """SELECT column_name, data_type FROM information_schema.columns
                   WHERE table_schema = 'public' AND table_name = %s AND is_generated = 'NEVER'""",
                [table],
            ).fetchall()
            names = ", ".join(name for name, _ in columns)
            values = ", ".join(f"md5({name}::text || n)::uuid" if kind == "uuid" else name for name, kind in columns)
            connection.execute(
                f"INSERT INTO {table} ({names}) SELECT {values} FROM {table}, generate_series(2, {threads}) AS n"
            )
        connection.commit()
        connection.autocommit = True
        connection.execute("VACUUM ANALYZE")


def _rows_read(database_url: str) -> int:
    """A connection reports its counts within a second or so, and all of them as it closes."""
    query = """SELECT (SELECT sum(seq_tup_read) FROM pg_stat_user_tables)
                      + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes)"""
    with psycopg.connect(database_url) as connection:
        [(rows,)] = connection.execute(query)
    return int(rows)
