"""The literature agent."""
