"""The supervisor and the specialist agents."""
