"""Ends the queries of clients that have gone, such as a cancelled job. Neo4j does so itself; ArcadeDB runs them on."""

import logging
import subprocess
import threading

import psutil

from benchside.data.graphs import bolt, stopping
from benchside.platform.settings import Settings

logger = logging.getLogger(__name__)
_TICK_SECONDS = 0.5
# An idle server is asked nothing.
_BUSY_CPU_SECONDS = 0.03


def watch(server: subprocess.Popen[bytes], settings: Settings, closing: threading.Event) -> None:
    """Returns when the server has exited, or is about to."""
    from neo4j import exceptions

    spent = 0.0
    while not closing.wait(_TICK_SECONDS) and server.poll() is None:
        try:
            process = psutil.Process(server.pid)
            before, spent = spent, sum(process.cpu_times()[:2])
            if spent - before >= _BUSY_CPU_SECONDS:
                _end_orphans(process, settings)
        except (psutil.Error, exceptions.Neo4jError, exceptions.DriverError, OSError) as error:
            logger.debug("Could not look for abandoned graph queries: %s", error)


def _end_orphans(server: psutil.Process, settings: Settings) -> None:
    with bolt.driver(settings).session(database=settings.neo4j_database) as session:
        running = session.run("SHOW TRANSACTIONS YIELD transactionId, clientAddress").values()
        # Read second, so that a client which has only just connected is not taken for gone.
        ports = {
            str(each.raddr.port)
            for each in server.net_connections("tcp4")
            if each.raddr and each.status == psutil.CONN_ESTABLISHED
        }
        stopping.terminate(session, [key for key, at in running if at and at.rpartition(":")[2] not in ports])
