"""The Pipeline agent, and all that it registers. Each pipeline's manifest gives it a run tool with typed parameters."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from benchside import Agent, Context, NotFound, Tool
from benchside.reader import Clause, Proposal
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.briefing import briefing
from benchside_agents.pipeline.manifest import Pipeline
from benchside_agents.pipeline.reader import edits, forms, proposals
from benchside_agents.pipeline.tools import describing, following, outputs, repeating, submitting

_LISTING = ("List the {}", "List all {}", "Which {} are available?", "Which {} can I run?", "Which {} can I use?")
_SEARCHING = ("Is there a {} for {}?", "Is there a {} to {}?", "Which {} does {}?", "Which {} can do {}?")
_PURPOSE = "variant calling"
_PIPELINES: dict[str, dict[str, str]] = {
    **{each.format(noun): {} for noun in ("pipelines", "workflows") for each in (*_LISTING, "Describe the {}")},
    **{each.format(noun, _PURPOSE): {"about": _PURPOSE} for noun in ("pipeline", "workflow") for each in _SEARCHING},
    f"Which pipeline should I use for {_PURPOSE}?": {"about": _PURPOSE},
    f"Do you have a {_PURPOSE} pipeline?": {"about": _PURPOSE},
    "Which analyses can I run?": {},
}
_DATA_SETS = [
    each.format(noun)
    for noun in ("data sets", "datasets")
    for each in (
        "List all {} available to use in pipelines",
        "Which {} can pipelines run on?",
        "Which {} can I analyse?",
    )
]

agent = Agent(
    "pipeline",
    "Runs pipelines (count QC, differential expression, gene set enrichment, a lab's own) on data sets, attached "
    "files and earlier results, and reports on the runs",
    prompt=Path(__file__).with_name("prompt.md"),
)
_offered: dict[Path, tuple[Pipeline, Tool]] = {}


def _refresh(found: Sequence[Pipeline]) -> None:
    """Give each pipeline its tool. The mapping is replaced whole, since other threads may be going through it."""
    for each in found:
        if _offered.get(each.folder, (None,))[0] is not each:
            _offered[each.folder] = each, submitting.tool(each)
    fixed = {name: tool for name, tool in agent.tools.items() if not (name.startswith("run_") and tool.previewer)}
    agent.tools = fixed | {each.tool: _offered[each.folder][1] for each in found}


agent.tool()(following.list_runs)
agent.tool()(following.run_status)
agent.tool()(following.describe_run)
agent.tool()(following.show_log)
# It needs no approval: a run that is stopped by mistake can be resumed.
agent.tool()(following.cancel_runs)
agent.tool()(outputs.show_results)
agent.tool()(outputs.compare_runs)
agent.tool(effect="compute")(repeating.resume_run).preview(repeating.preview_resume)
agent.tool(effect="compute")(repeating.rerun).preview(repeating.preview_rerun)
agent.tool(effect="write")(outputs.delete_outputs).preview(outputs.preview_deletion)
_refresh(catalogue.read().pipelines)
agent.tool(examples=_PIPELINES)(describing.list_pipelines)
agent.tool()(describing.describe_pipeline)
agent.tool(examples=_DATA_SETS)(describing.list_datasets)
agent.tool()(describing.describe_dataset)
agent.tool(offered=False)(submitting.describe_plan)

agent.continuation(outputs.finished)
agent.edits(edits.propose)
agent.form(forms.form)
agent.filled(forms.filled)
agent.briefing(briefing)
agent.offers(describing.offers)


@agent.health
def _look_again(ctx: Context) -> None:
    """A folder that a lab adds or edits takes effect with the next message."""
    _refresh(catalogue.pipelines(ctx))


@agent.proposes
def _propose(ctx: Context, clause: Clause) -> Iterable[Proposal]:
    _look_again(ctx)
    return proposals.propose(ctx, clause)


@agent.refresh
def _learn(ctx: Context, tool: str) -> None:
    _look_again(ctx)
    if tool.startswith("run_") and tool not in agent.tools:
        meant = catalogue.find(ctx, tool.removeprefix("run_").replace("_", "-"))
        raise NotFound(f"That pipeline's name is {meant.name}.")
