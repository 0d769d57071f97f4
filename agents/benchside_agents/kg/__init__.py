"""Answers questions from knowledge graphs, whatever their schema."""
