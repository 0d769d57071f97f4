"""Statistics on plain lists of numbers. Only `results` may be imported outside the compute port."""
