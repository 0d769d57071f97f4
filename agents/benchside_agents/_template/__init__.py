"""The my_agent agent."""
