"""Reads requests about an earlier result without a model."""
