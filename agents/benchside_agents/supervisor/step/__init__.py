"""One step of a plan: its time limit, its tool calls and what they show."""
