import os
import stat

import psutil
import psycopg
import pytest

from benchside_infra.local.children import Children
from benchside_infra.local.postgres import Postgres


def one(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        return connection.execute(query).fetchone()[0]


def test_it_has_the_extensions_and_knows_unicode(database_url):
    with psycopg.connect(database_url) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector; CREATE EXTENSION IF NOT EXISTS pg_trgm")
    assert one(database_url, "SELECT '[0,3]'::vector <-> '[4,0]'") == 5
    assert one(database_url, "SELECT lower('SJÖGREN')") == "sjögren"
    assert one(database_url, "SELECT similarity('Öl', 'öl')") == 1


def test_it_takes_only_its_password_and_only_on_loopback(database_url):
    assert one(database_url, "SHOW listen_addresses") == "127.0.0.1"
    with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
        psycopg.connect(database_url, password="wrong")


def test_it_recovers_from_a_half_made_cluster_and_a_crash_in_a_long_private_path(tmp_path, cache):
    private = tmp_path / "my lab's $data" / ("x" * 200)
    (private / "postgres/draft/base").mkdir(parents=True)
    private.chmod(0o700)
    children = Children(private / "logs")
    server = Postgres(private / "postgres", cache, children, durable=False)
    try:
        server.start()
        with psycopg.connect(server.url()) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 7 AS n")
        lock = private / "postgres/data/postmaster.pid"
        pid, rest = lock.read_text().split("\n", 1)
        postmaster = psutil.Process(int(pid))
        assert postmaster.uids().effective != 0
        postmaster.kill()
        lock.write_text(f"{os.getpid()}\n{rest}")

        server.start()

        assert one(server.url(), "SELECT n FROM kept") == 7
        assert stat.S_IMODE(private.stat().st_mode) == 0o700
    finally:
        children.close()
