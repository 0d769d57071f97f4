"""Turns a run tool's arguments into a checked plan, or into the question that must be answered first."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchside import Ask, Context, Preview, escape
from benchside.errors import BadArguments, NotFound
from benchside_agents.pipeline import datasets, design
from benchside_agents.pipeline.catalogue import Pipeline
from benchside_agents.pipeline.datasets import Column, DataSet, Layout
from benchside_agents.pipeline.design import Contrast

MOST_CHOICES = 12


@dataclass
class Plan:
    pipeline: Pipeline
    inputs: dict[str, DataSet]
    arguments: dict[str, Any] = field(default_factory=dict)
    """Complete, and spelled with the data's own names."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """As the workflow reads them, from `parameters.json`."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the manifest's templates may name."""

    @property
    def data(self) -> DataSet:
        return self.inputs[self.pipeline.needs[0]]

    @property
    def heading(self) -> str:
        return self.pipeline.heading.format_map(self.facts)

    def preview(self) -> Preview:
        details = {label: text.format_map(self.facts) for label, text in self.pipeline.plan.items()}
        return Preview(self.heading, details, self.arguments)

    def payload(self) -> dict[str, Any]:
        files = {name: data.layout.files[name].model_dump() for name, data in self.inputs.items()}
        return {"pipeline": self.pipeline.name, "inputs": files, "parameters": self.parameters, "facts": self.facts}


def make(ctx: Context, pipeline: Pipeline, given: Mapping[str, Any]) -> Plan | Ask:
    inputs = _inputs(ctx, pipeline, given)
    if isinstance(inputs, Ask):
        return inputs
    plan = Plan(pipeline, inputs, {name: inputs[name].pinned for name in pipeline.needs})
    layout = inputs.get("samples", plan.data).layout
    plan.facts = {"dataset": plan.data.name, "dataset_title": plan.data.source.title, "samples": len(layout.samples)}
    plan.facts["dataset_version"] = plan.data.source.version
    design_name, contrast_name = pipeline.parameter("design"), pipeline.parameter("contrast")
    columns = design.read_design(layout, given.get(design_name) or "") if design_name else []
    contrast = None
    if contrast_name:
        chosen = _contrast(layout, contrast_name, given.get(contrast_name), columns)
        if isinstance(chosen, Ask):
            return chosen
        contrast = chosen
        _set_contrast(plan, contrast_name, contrast)
        columns = [*(column for column in columns if column is not contrast.column), contrast.column]
    if columns:
        design.check(columns)
    if design_name:
        _set_design(plan, design_name, layout, columns, contrast)
    for name, spec in pipeline.parameters.items():
        if spec.type in ("integer", "number"):
            value = spec.default if given.get(name) is None else given[name]
            if spec.default == "smaller group" and contrast:
                value = given.get(name) or contrast.smaller_group
                if value > len(layout.samples):
                    raise BadArguments(f"{name} is {value}, but there are only {len(layout.samples)} samples.")
            if value is None:
                return Ask(f"What should {escape(name)} be? {spec.description}")
            plan.arguments[name] = plan.parameters[name] = plan.facts[name] = value
    return plan


def suited(pipeline: Pipeline, data: DataSet) -> bool:
    return all(name in data.layout.files for name in pipeline.needs)


def _inputs(ctx: Context, pipeline: Pipeline, given: Mapping[str, Any]) -> dict[str, DataSet] | Ask:
    named = {name: datasets.find(ctx, given[name]) for name in pipeline.needs if given.get(name)}
    if not named:
        choices = [data for data in datasets.visible(ctx) if suited(pipeline, data)]
        if not choices:
            raise NotFound(f"There is no data set with {' and '.join(pipeline.needs)} for {pipeline.name} to run on.")
        return Ask(
            "Which data set should it run on?",
            {f"{data.name}: {data.source.title}": {pipeline.needs[0]: data.name} for data in choices[:MOST_CHOICES]},
        )
    main = next(iter(named.values()))
    found = {}
    for name, spec in pipeline.inputs.items():
        data = named.get(name, main)
        if name in data.layout.files:
            found[name] = data
        elif not spec.optional:
            raise BadArguments(f"The data set {data.name} has no {name} file.")
        if differing := sorted(set(data.layout.samples) ^ set(main.layout.samples)):
            raise BadArguments(
                f"{main.name} and {data.name} do not have the same samples: {len(differing)} are in only one of them."
            )
    return found


def _contrast(layout: Layout, name: str, text: str | None, columns: list[Column]) -> Contrast | Ask:
    if text and text.strip():
        possible = design.read_contrast(layout, text)
        if len(possible) == 1:
            return possible[0]
    else:
        # What has a reference level was meant to be tested, and what is already in the design is likely a covariate.
        factors = sorted(layout.columns, key=lambda column: (column.reference is None, column in columns))
        possible = [contrast for factor in factors for contrast in design.contrasts(factor)]
        if not possible:
            raise BadArguments("No column of the sample sheet has two groups of two or more samples to compare.")
        # Unless there is room for all, those of a second column would crowd the first's.
        if len(possible) > MOST_CHOICES:
            possible = [contrast for contrast in possible if contrast.column is possible[0].column]
    columns_hint = design.listing(column.say() for column in layout.columns if column.comparable)
    return Ask(
        "Which groups should be compared? The second is the reference. Choose, or ask again and name two groups of: "
        f"{escape(columns_hint)}.",
        {contrast.says: {name: str(contrast)} for contrast in possible[:MOST_CHOICES]},
    )


def _set_contrast(plan: Plan, name: str, contrast: Contrast) -> None:
    factor, compared = contrast.column, (contrast.test, contrast.reference)
    groups = "; ".join(f"{factor.say(level)}: {factor.sizes[level]} samples" for level in compared)
    if others := sum(size for level, size in factor.sizes.items() if level not in compared):
        groups += f". The other {others} help to estimate variance"
    plan.arguments[name] = str(contrast)
    plan.parameters[name] = {"column": factor.name, "test": contrast.test, "reference": contrast.reference}
    plan.facts |= {
        "factor": factor.say(),
        "test": factor.say(contrast.test),
        "reference": factor.say(contrast.reference),
        "groups": groups,
    }


def _set_design(plan: Plan, name: str, layout: Layout, columns: list[Column], contrast: Contrast | None) -> None:
    covariates = [column for column in columns if contrast is None or column is not contrast.column]
    said = [column.say() + (" as a quantity" if column.numeric else "") for column in covariates]
    unused = [column.say() for column in layout.columns if column.comparable and column not in columns]
    plan.arguments[name] = plan.facts["design"] = design.spell_design(columns)
    plan.parameters[name] = [{"column": column.name, "numeric": column.numeric} for column in columns]
    plan.facts["adjustment"] = f"adjusting for {' and '.join(said)}" if said else "with no covariates"
    plan.facts["unadjusted"] = f" Not adjusted for: {design.listing(unused)}." if unused else ""
