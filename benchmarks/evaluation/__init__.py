"""Scores the product on question sets, entity mentions and Cypher corpora."""
