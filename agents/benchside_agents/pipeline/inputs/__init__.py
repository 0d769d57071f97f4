"""From what a user points at to checked, frozen files in the one form that workflows read."""
