"""The scientist's data: graphs, tables, the names in them, statistics, pipeline runs and files."""
