"""Submitting runs, and all that can be asked about them afterwards."""

from benchside_agents.pipeline.runs import proposals, submission, tools

__all__ = ["proposals", "submission", "tools"]
