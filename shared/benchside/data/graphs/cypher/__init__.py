"""Reads Cypher: its grammar, an outline of what a query uses, and repairs against a schema."""
