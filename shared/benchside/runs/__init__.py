"""Runs of pipelines: their records, their queue, and what can be done with them from the chat or the API."""
