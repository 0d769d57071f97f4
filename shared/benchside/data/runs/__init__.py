"""Pipeline runs: their queue and records, and what an engine is asked to run and reports back."""
