"""Works with the results that a thread already has."""
