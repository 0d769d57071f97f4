"""A query from its start to its rows: the job that runs a slow one, and the record of each."""
