"""CPU and storage, counted in the same way for every contender."""

from contextlib import suppress

import psutil
import psycopg


def cpu_seconds(root: psutil.Process) -> float:
    """User and system time of a process and all below it, with those that have ended."""
    total = 0.0
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            total += times.user + times.system + times.children_user + times.children_system
    return total


def postmaster(database_url: str) -> psutil.Process:
    with psycopg.connect(database_url) as connection:
        return psutil.Process(psutil.Process(connection.info.backend_pid).ppid())


def stored_bytes(database_url: str) -> int:
    """Every table on disk, with its indexes, and with whatever dead rows it holds."""
    query = """SELECT coalesce(sum(pg_total_relation_size(oid)), 0) FROM pg_class WHERE relkind = 'r'
               AND relnamespace NOT IN ('pg_catalog'::regnamespace, 'information_schema'::regnamespace)"""
    with psycopg.connect(database_url) as connection:
        [(size,)] = connection.execute(query)
    return int(size)
