"""Benchside under load."""
