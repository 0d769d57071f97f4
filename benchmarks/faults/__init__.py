"""The fault run: many conversations with a real server while its parts are killed, then a check of every promise."""
