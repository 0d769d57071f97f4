"""From a run tool's arguments to the checked plan that the user approves, and what is kept of it for a rerun."""
