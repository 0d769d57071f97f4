"""Plans each turn, runs its steps, and ends it exactly once. Start at `worker.py`, then `graph.py`."""
