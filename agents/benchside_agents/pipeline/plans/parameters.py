"""Checks a run's parameters against its inputs, fills in defaults, and asks for the rest."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchside import Ask, BadArguments, escape
from benchside.files import Column, Layout
from benchside.grids import is_number
from benchside.wording import some
from benchside_agents.pipeline.inputs.gather import MOST_CHOICES, Inputs
from benchside_agents.pipeline.manifest import SMALLER_GROUP, Parameter, Pipeline
from benchside_agents.pipeline.plans import design
from benchside_agents.pipeline.plans.design import Contrast


@dataclass
class Settled:
    arguments: dict[str, Any] = field(default_factory=dict)
    parameters: dict[str, Any] = field(default_factory=dict)
    facts: dict[str, Any] = field(default_factory=dict)


def settle(pipeline: Pipeline, inputs: Inputs, given: Mapping[str, Any]) -> Settled | Ask:
    found = Settled()
    values: dict[str, Any] = {
        name: spec.default if given.get(name) is None else given[name] for name, spec in pipeline.parameters.items()
    }
    contrast = _experiment(pipeline, inputs.samples.layout, values, found) if inputs.samples else None
    if isinstance(contrast, Ask):
        return contrast
    for name, spec in pipeline.parameters.items():
        value = values[name]
        if spec.type in ("design", "contrast"):
            continue
        if spec.default == SMALLER_GROUP and spec.type == "integer" and contrast:
            value, size = contrast.smaller_group if value == SMALLER_GROUP else value, len(contrast.column.values)
            if value > size:
                raise BadArguments(f"{name} is {value}, but there are only {size} samples.")
        if value is None and not spec.optional:
            lacking = [n for n, s in pipeline.parameters.items() if values[n] is None and not s.optional]
            return _ask(pipeline, inputs, name, [n for n in lacking if n not in found.arguments])
        if spec.type == "column" and value is not None:
            value = design.match(
                value, _columns(pipeline, inputs, spec), f"a column of {spec.of or 'the sample sheet'}"
            )
        for needed in spec.requires.get(value, []) if spec.type == "choice" else ():
            _require(inputs, needed, f"With {name} {value}, it")
        found.arguments[name] = found.parameters[name] = value
        found.facts[name] = "not set" if value is None else value
    return found


def _columns(pipeline: Pipeline, inputs: Inputs, spec: Parameter) -> dict[str, list[str]]:
    """Each with the other words for it."""
    owner = spec.of or pipeline.input("samples") or ""
    if owner not in inputs.files:
        raise BadArguments(f"A column was named, but there is no {owner} input for it to be in.")
    if inputs.samples and pipeline.inputs[owner].kind == "samples":
        return {column.name: column.words for column in inputs.samples.layout.columns}
    return {name: [] for name in inputs.files[owner].columns}


def _require(inputs: Inputs, needed: str, opening: str) -> None:
    name, _, columns = needed.partition(".")
    if name not in inputs.files:
        raise BadArguments(f"{opening} needs the input {name}.")
    has = inputs.files[name].columns
    if columns and not set(columns.split("|")) & set(has):
        raise BadArguments(
            f"{opening} needs a column {' or '.join(columns.split('|'))} in {name}, which has: {some(has)}."
        )


def _ask(pipeline: Pipeline, inputs: Inputs, name: str, lacking: list[str]) -> Ask:
    spec = pipeline.parameters[name]
    options: dict[str, Any] = {"Yes": True, "No": False} if spec.type == "boolean" else {c: c for c in spec.choices}
    if spec.type == "column":
        options = {column: column for column in _columns(pipeline, inputs, spec)}
    choices = {label: {name: value} for label, value in list(options.items())[:MOST_CHOICES]}
    question = f"What should **{escape(name)}** be? {spec.description}".strip()
    return Ask(question, choices, () if 0 < len(options) <= MOST_CHOICES else lacking)


def _experiment(pipeline: Pipeline, layout: Layout, values: Mapping[str, Any], found: Settled) -> Contrast | Ask | None:
    design_name, contrast_name = pipeline.parameter("design"), pipeline.parameter("contrast")
    columns = design.read_design(layout, values[design_name] or "") if design_name else []
    layout = layout.model_copy(
        update={"columns": [next((c for c in columns if c.name == each.name), each) for each in layout.columns]}
    )
    contrast = None
    if contrast_name:
        chosen = _contrast(layout, contrast_name, values[contrast_name], columns)
        if isinstance(chosen, Ask):
            return chosen
        contrast = chosen
        _set_contrast(found, contrast_name, contrast)
        columns = [*(column for column in columns if column is not contrast.column), contrast.column]
    if columns:
        design.check(columns, layout.samples)
    if design_name:
        _set_design(found, design_name, layout, columns, contrast)
    return contrast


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
            for lonely in (each for each in factors if not each.numeric and 1 < len(each.sizes) < len(each.values)):
                design.refuse_lone(lonely, lonely.sizes)
            raise BadArguments("No column of the sample sheet has two groups of two or more samples to compare.")
        # Unless there is room for all, those of a second column would crowd the first's.
        if len(possible) > MOST_CHOICES:
            possible = [contrast for contrast in possible if contrast.column is possible[0].column]
    columns_hint = some(column.say() for column in layout.columns if column.comparable)
    return Ask(
        "Which groups should be compared? The second is the reference. Choose, or ask again and name two groups of: "
        f"{escape(columns_hint)}.",
        {contrast.says: {name: str(contrast)} for contrast in possible[:MOST_CHOICES]},
    )


def _set_contrast(found: Settled, name: str, contrast: Contrast) -> None:
    factor, compared = contrast.column, (contrast.test, contrast.reference)
    groups = "; ".join(f"{factor.say(level)}: {factor.sizes[level]} samples" for level in compared)
    if others := sum(size for level, size in factor.sizes.items() if level not in compared):
        groups += f". The other {others} help to estimate variance"
    found.arguments[name] = str(contrast)
    found.parameters[name] = {"column": factor.name, "test": contrast.test, "reference": contrast.reference}
    found.facts |= {
        "factor": factor.say(),
        "test": factor.say(contrast.test),
        "reference": factor.say(contrast.reference),
        "groups": groups,
    }


def _set_design(found: Settled, name: str, layout: Layout, columns: list[Column], contrast: Contrast | None) -> None:
    covariates = [column for column in columns if contrast is None or column is not contrast.column]
    said = [column.say() + _taken_as(column) for column in covariates]
    unused = [column.say() for column in layout.columns if column.comparable and column not in columns]
    found.arguments[name] = found.facts["design"] = design.spell_design(columns)
    found.parameters[name] = [{"column": column.name, "numeric": column.numeric} for column in columns]
    found.facts["adjustment"] = f"adjusting for {' and '.join(said)}" if said else "with no covariates"
    found.facts["unadjusted"] = f" Not adjusted for: {some(unused)}." if unused else ""


def _taken_as(column: Column) -> str:
    """Numbers could be either, so the plan says which."""
    if column.numeric:
        return " as a quantity"
    return f" as {len(column.sizes)} groups" if len(column.sizes) > 2 and all(map(is_number, column.sizes)) else ""
