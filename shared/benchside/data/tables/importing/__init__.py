"""From files to tables. It needs the `compute` extra, so a worker runs it only as a job."""
