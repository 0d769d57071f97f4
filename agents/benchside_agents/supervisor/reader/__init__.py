"""Reads a message with no model: splits it, finds what “those” means, and asks when unsure."""
