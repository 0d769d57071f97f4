"""Reads a graph from tables of nodes, edges, relationship types and synonyms."""
