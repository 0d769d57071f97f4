"""What every request rests on: the protocol, the store, jobs, limits, settings, and the ports to AWS or a laptop."""
