"""From a request to Cypher, and what must be said of its rows."""
