"""Splits frames that are over the gateway's limit."""

import json
import uuid

from benchside.platform.protocol.frames import FRAME_BYTES, Chunk

_ROOM = FRAME_BYTES - 200


def split(frame: str) -> list[str]:
    """The frame itself if it fits, or else its chunk frames."""
    if len(frame.encode()) <= FRAME_BYTES:
        return [frame]
    pieces: list[str] = []
    start = 0
    while start < len(frame):
        length = _ROOM
        while (size := len(json.dumps(frame[start : start + length], ensure_ascii=False).encode())) > _ROOM:
            length = min(length, len(frame) - start) * _ROOM // size
        pieces.append(frame[start : start + length])
        start += length
    key = uuid.uuid4().hex
    return [Chunk(id=key, index=i, count=len(pieces), data=data).model_dump_json() for i, data in enumerate(pieces)]
