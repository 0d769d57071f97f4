"""Ids that are derived, not drawn, so that doing the same work twice names the same things."""

import json
import uuid

_NAMESPACE = uuid.UUID("0b0c9a56-6f0e-4d0b-9d53-6f7d3a5c1e42")


def derive(*parts: object) -> str:
    return str(uuid.uuid5(_NAMESPACE, json.dumps(parts)))


def parse(text: str) -> str | None:
    """The text if it is one of our ids, or else None, which matches no row."""
    try:
        return text if str(uuid.UUID(text)) == text else None
    except ValueError:
        return None
