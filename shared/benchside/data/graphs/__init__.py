"""Knowledge graphs: their layout, and read-only access over Bolt."""
