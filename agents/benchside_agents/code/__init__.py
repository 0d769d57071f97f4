"""Runs Python over earlier results, in a sandbox."""
