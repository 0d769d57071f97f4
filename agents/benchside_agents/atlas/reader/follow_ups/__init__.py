"""Reads a message as a change to the last call."""
