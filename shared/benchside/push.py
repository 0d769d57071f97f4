"""Sends frames to sockets. A push may fail and nothing is lost, because the log is written first."""

import logging
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from benchside.platform import Platform
from benchside.protocol import chunks
from benchside.store import connections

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
    if frames:
        send(platform, connections.subscribers(platform.db, thread), frames)
