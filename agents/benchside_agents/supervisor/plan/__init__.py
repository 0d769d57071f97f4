"""A plan's life: made from a message, approved, answered, carried forward and concluded."""
