"""The local runtime, the command line and bundling. Private."""
