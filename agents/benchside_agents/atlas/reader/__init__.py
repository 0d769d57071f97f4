"""Reads questions about tables without a model. docs/table-questions.md gives the grammar."""
