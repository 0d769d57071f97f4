"""Benchside from a script or a notebook. The names below are public. It needs the `client` extra."""

from benchside.client.conversation import Conversation, Response, connect

__all__ = ["Conversation", "Response", "connect"]
