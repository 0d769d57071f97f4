"""Tells sockets and workers what has been stored. That may fail and nothing is lost, so nothing here raises."""

import logging
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from benchside.platform.protocol import chunks
from benchside.platform.services import Platform
from benchside.platform.store import connections

logger = logging.getLogger(__name__)


def send(platform: Platform, targets: Iterable[str], frames: Sequence[BaseModel]) -> None:
    pieces = [piece for frame in frames for piece in chunks.split(frame.model_dump_json())]
    for connection in targets:
        try:
            if not all(platform.sockets.post(connection, piece) for piece in pieces):
                connections.disconnect(platform.db, connection)
        except Exception:
            logger.warning("Could not push to connection %s", connection, exc_info=True)


def to_thread(platform: Platform, thread: str, frames: Sequence[BaseModel]) -> None:
    try:
        send(platform, connections.subscribers(platform.db, thread) if frames else [], frames)
    except Exception:
        logger.warning("Could not push to the thread %s", thread, exc_info=True)


def to_watchers(platform: Platform, user: str, frames: Sequence[BaseModel]) -> None:
    try:
        send(platform, connections.watchers(platform.db, user), frames)
    except Exception:
        logger.warning("Could not push to a user's watchers", exc_info=True)


def close(platform: Platform, targets: Iterable[str]) -> None:
    for connection in targets:
        try:
            platform.sockets.close(connection)
        except Exception:
            logger.warning("Could not close connection %s", connection, exc_info=True)


def wake(platform: Platform, thread: str) -> None:
    try:
        platform.queue.wake(thread)
    except Exception:
        logger.warning("Could not wake a worker; the sweeper will", exc_info=True)
