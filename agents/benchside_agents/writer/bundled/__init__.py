"""Reads, checks and recomputes an export. Each export has a copy, so nothing here imports Benchside."""
