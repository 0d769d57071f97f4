"""A pipeline's run tool: one run, or a batch that varies some parameters, under one approval."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from pydantic import Field, ValidationError, create_model

from benchside import (
    Ask,
    BadArguments,
    Context,
    Job,
    NotFound,
    Preview,
    Problem,
    Tool,
    TooLarge,
    Wait,
    escape,
    runs,
    thread,
)
from benchside.reader import Clause
from benchside.runs import Details, Listing, NewRun
from benchside.wording import explain
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.inputs.gather import Inputs
from benchside_agents.pipeline.manifest import TABLE, Pipeline
from benchside_agents.pipeline.plans import plan, snapshots
from benchside_agents.pipeline.plans.plan import Plan
from benchside_agents.pipeline.request import MOST_IN_A_BATCH, Priority, Tags, Varied
from benchside_agents.pipeline.tools import report


@dataclass
class Submission:
    plans: list[Plan]
    tags: Sequence[str] = ()
    priority: int = 0
    rerun_of: str | None = None
    differing: list[str] = field(init=False)

    def __post_init__(self) -> None:
        first = self.plans[0]
        self.tags = list(dict.fromkeys(tag.casefold() for tag in self.tags))
        self.differing = [
            name
            for name in first.pipeline.parameters
            if any(each.arguments.get(name) != first.arguments.get(name) for each in self.plans)
        ]

    @property
    def title(self) -> str:
        headings = {each.heading for each in self.plans}
        what = headings.pop() if len(headings) == 1 else self.plans[0].pipeline.title
        return f"Batch of {len(self.plans)} runs: {what}" if len(self.plans) > 1 else what

    def label(self, made: Plan) -> str:
        return ", ".join(f"{name} {made.arguments.get(name)}" for name in self.differing)

    def details(self) -> dict[str, str]:
        """What all the plans say is said once."""
        shown = [each.preview().details for each in self.plans]
        common = {label: text for label, text in shown[0].items() if all(own.get(label) == text for own in shown)}
        details = {}
        for number, (made, own) in enumerate(zip(self.plans, shown, strict=True) if len(shown) > 1 else (), 1):
            rest = (f"{label}: {text.rstrip('.')}" for label, text in own.items() if label not in common)
            details[f"Run {number}"] = ". ".join([self.label(made), *rest])
        details |= common
        details |= {"Tags": ", ".join(self.tags)} if self.tags else {}
        return details | ({"Priority": f"{self.priority} (the usual is 0)"} if self.priority else {})

    def submit(self, ctx: Context) -> Wait:
        return wait(ctx, runs.submit(ctx, self.title, [self._run(ctx, made) for made in self.plans]))

    def _run(self, ctx: Context, made: Plan) -> NewRun:
        pipeline = made.pipeline
        details = Details(
            heading=made.heading,
            arguments=made.arguments,
            parameters={
                name: value
                for name, value in made.arguments.items()
                if name not in (*pipeline.inputs, "workflow") and value is not None
            },
            snapshot=snapshots.keep(ctx, made),
            report=report.remember(made),
            listings=[
                Listing(
                    file=output.file,
                    type=output.entities.type,
                    id_column=output.entities.id_column,
                    numbers=output.numbers,
                    subsets={name: list(subset.where) for name, subset in output.subsets.items()},
                )
                for output in pipeline.outputs
                if output.entities and output.media_type == TABLE
            ],
            rerun_of=self.rerun_of,
        )
        return NewRun(made.order(), details, self.label(made), list(self.tags), self.priority)


def wait(ctx: Context, job: Job) -> Wait:
    found = runs.of_job(ctx, job)
    waiting = sum(runs.ahead(ctx, record) is not None for record in found)
    if len(found) == 1:
        text, who = f"The run is submitted as **{found[0].run.name}**.", "It waits its turn"
    else:
        text = f"The runs are submitted as **{found[0].run.name}** to **{found[-1].run.name}**."
        who = "One waits its turn" if waiting == 1 else f"{waiting} wait their turn"
    if waiting:
        text += f" {who}: the limit is {runs.at_once(ctx)} at once."
    return Wait(job, "finished", text=f"{text} You can go on asking, or leave: the result will appear in this thread.")


def plans(
    ctx: Context, pipeline: Pipeline, given: Mapping[str, Any], vary: Sequence[Varied], frozen: Inputs | None = None
) -> list[Plan] | Ask:
    """One for each combination of the values. Nothing is planned unless all of them can run."""
    names = [each.name for each in vary]
    for name in names:
        if name not in pipeline.parameters:
            known = ", ".join(pipeline.parameters) or "none"
            raise BadArguments(f"{pipeline.name} has no parameter {name}. Its parameters are: {known}.")
        if names.count(name) > 1:
            raise BadArguments(f"{name} is given twice. Give all its values in one list.")
    if (size := math.prod(len(each.values) for each in vary)) > MOST_IN_A_BATCH:
        raise TooLarge(f"That would be {size:,} runs. A batch may have up to {MOST_IN_A_BATCH}.")
    made: list[Plan] = []
    model = pipeline.arguments()
    for values in product(*(each.values for each in vary)):
        own = dict(zip(names, values, strict=True))
        said = ", ".join(f"{name} {value}" for name, value in own.items())
        try:
            one = plan.make(ctx, pipeline, dict(model.model_validate({**given, **own})), frozen)
        except ValidationError as error:
            raise BadArguments(f"{pipeline.name} cannot run with {said}. {explain(error)}") from None
        except BadArguments as problem:
            raise (BadArguments(f"With {said}: {problem}") if size > 1 else problem) from None
        if isinstance(one, Ask):
            if any(name in own for name in [*one.fields, *(key for each in one.choices.values() for key in each)]):
                raise Problem(f"{said} is not enough to go on. {one.question} {'; '.join(one.choices)}".strip())
            return one
        frozen = one.inputs
        if all(one.arguments != other.arguments for other in made):
            made.append(one)
    return made


def describe_plan(ctx: Context, about: str = "") -> str:
    """State the plan that waits for approval. The parts that `about` names come first."""
    call = thread.waiting_call(ctx)
    for pipeline in catalogue.pipelines(ctx):
        if call and call.tool == pipeline.tool:
            vary = [Varied(**each) for each in call.arguments.get("vary") or []]
            if not isinstance(made := _prepare(ctx, pipeline, call.arguments | {"vary": vary}), Ask):
                parts = sorted(made.details().items(), key=lambda part: not Clause(about).find(part[0].split()))
                lines = [f"- {escape(label)}: {escape(text)}" for label, text in parts]
                return "\n".join([escape(made.title), "", *lines, "", "It still waits for your approval."])
    raise NotFound("No run waits for approval.")


def _prepare(ctx: Context, pipeline: Pipeline, arguments: dict[str, Any]) -> Submission | Ask:
    tags, priority, vary = (arguments.pop(name, None) for name in ("tags", "priority", "vary"))
    made = plans(ctx, pipeline, arguments, vary or [])
    return made if isinstance(made, Ask) else Submission(made, tags or (), priority or 0)


def tool(pipeline: Pipeline) -> Tool:
    def preview(ctx: Context, **arguments: Any) -> Preview | Ask:
        made = _prepare(ctx, pipeline, arguments)
        if isinstance(made, Ask):
            return made
        fixed = {name: value for name, value in made.plans[0].arguments.items() if name not in made.differing}
        return Preview(made.title, made.details(), fixed)

    def run(ctx: Context, **arguments: Any) -> Wait | Ask:
        made = _prepare(ctx, pipeline, arguments)
        return made if isinstance(made, Ask) else made.submit(ctx)

    vary = Field(None, max_length=10, description="For a batch: a run is made for each combination of these values.")
    arguments = create_model(
        pipeline.tool,
        __base__=pipeline.arguments(),
        vary=(list[Varied] | None, vary),
        tags=(Tags, None),
        priority=(Priority, None),
    )
    yields = tuple(pipeline.yields)
    return Tool(pipeline.tool, pipeline.description, run, arguments, effect="compute", yields=yields, previewer=preview)
