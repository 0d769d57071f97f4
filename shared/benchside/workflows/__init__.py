"""What every engine needs to know of a workflow, wherever it runs."""
