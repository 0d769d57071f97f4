"""Pipeline runs: their queue, records and data sets, what an engine is asked to run, and the Snakemake engine."""
