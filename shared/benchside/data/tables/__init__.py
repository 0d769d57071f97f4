"""Atlases: typed, described tables in Postgres, each read through a role of its own."""
