"""Reads a graph question with no language model. docs/graph-questions.md gives its grammar."""
