"""Lambda handlers, and the wiring that they share. Private."""
