"""Benchside beside its peers."""
