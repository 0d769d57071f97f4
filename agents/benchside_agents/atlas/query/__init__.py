"""From a request to SQL and its rows: checking, then grounding, then compile."""
