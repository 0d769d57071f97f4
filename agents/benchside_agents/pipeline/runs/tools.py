"""Gives the Pipeline agent its tools about runs."""

from benchside import Agent
from benchside_agents.pipeline.runs import following, outputs, repeating


def register(agent: Agent) -> None:
    for function in (
        following.list_runs,
        following.run_status,
        following.describe_run,
        following.show_log,
        # It needs no approval: a run that is stopped by mistake can be resumed.
        following.cancel_runs,
        outputs.show_results,
        outputs.compare_runs,
    ):
        agent.tool()(function)
    agent.tool(effect="compute")(repeating.resume_run).preview(repeating.preview_resume)
    agent.tool(effect="compute")(repeating.rerun).preview(repeating.preview_rerun)
    agent.tool(effect="write")(outputs.delete_outputs).preview(outputs.preview_deletion)
    agent.continuation(outputs.finished)
