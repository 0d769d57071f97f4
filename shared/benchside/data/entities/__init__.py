"""Finds the entities of a source by their names, synonyms and identifiers."""
