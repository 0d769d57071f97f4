"""Plans and runs pipelines on data sets, and brings their results back into the thread."""
