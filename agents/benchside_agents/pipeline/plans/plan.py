"""Turns a run tool's arguments into a checked plan, or into the question that must be answered first."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchside import Ask, BadSettings, Context, Preview, Problem, Source, Subset, runs
from benchside.files import StoredFile
from benchside.reader import words
from benchside.runs import Order
from benchside.wording import some
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.inputs import samples
from benchside_agents.pipeline.inputs.gather import Inputs, gather
from benchside_agents.pipeline.manifest import CONDITION, WITHOUT, Output, Pipeline
from benchside_agents.pipeline.plans import parameters

_ROWS = {"counts": "genes", "samples": "samples", "genes": "genes", "gene_sets": "sets", "table": "rows"}


@dataclass
class Plan:
    pipeline: Pipeline
    inputs: Inputs
    workflow: StoredFile
    arguments: dict[str, Any] = field(default_factory=dict)
    """Complete, spelled with the data's own names, and pinned to these versions of the inputs and the workflow."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """As the workflow reads them, from `parameters.json`."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the manifest's templates may name."""

    @property
    def source(self) -> Source:
        """The inputs' sources as one, so that a result credits them all."""
        cited = list({origin.source.name: origin.source for origin in self.inputs.origins.values()}.values())
        versions = [
            each.version if len(cited) == 1 else f"{each.name}: {each.version}" for each in cited if each.version
        ]
        return Source(
            name="; ".join(each.name for each in cited) or self.pipeline.title,
            version="; ".join(versions),
            credit=" ".join(dict.fromkeys(each.credit for each in cited if each.credit)),
            licence="; ".join(dict.fromkeys(each.licence for each in cited if each.licence)),
        )

    @property
    def namespace(self) -> str:
        """The system that the input genes' ids belong to."""
        found = (self.inputs.files[name].namespace for name in self.pipeline.inputs if name in self.inputs.files)
        return next(filter(None, found), "unknown")

    @property
    def heading(self) -> str:
        usual = f"{self.pipeline.title} on {self.facts['dataset']}" if self.inputs.origins else self.pipeline.title
        return self._filled(self.pipeline.heading) or usual

    def subsets(self, output: Output) -> list[Subset]:
        """With this run's cutoffs in them."""
        return [
            Subset(
                name=name,
                says=self._filled(subset.says),
                words=subset.words,
                where=[(column, sign, self.parameters.get(str(value), value)) for column, sign, value in subset.where],
            )
            for name, subset in output.subsets.items()
            if all(self.parameters.get(str(value), value) is not None for _, _, value in subset.where)
        ]

    def _filled(self, template: str) -> str:
        try:
            return template.format_map(self.facts)
        except (LookupError, AttributeError, TypeError, ValueError) as error:
            file = self.pipeline.folder / catalogue.MANIFEST
            raise BadSettings(f"{file}: “{template[:100]}” cannot be filled in: {error}.") from None

    def preview(self) -> Preview:
        details = {_label(name): self._input_line(name) for name in self.pipeline.inputs if name in self.inputs.files}
        details |= {"Cohort": self.inputs.cohort} if self.inputs.cohort else {}
        details |= {"Left out": ", ".join(out)} if (out := samples.split(self.arguments.get(WITHOUT))) else {}
        for label, text in self.pipeline.plan.items():
            only = CONDITION.search(label)
            if not only or str(self.parameters[only[1]]).casefold() == only[2].casefold():
                details[CONDITION.sub("", label)] = self._filled(text)
        if not self.pipeline.plan:
            details |= {_label(name): str(self.facts[name]) for name in self.pipeline.parameters}
        if ranked := next((output for output in self.pipeline.outputs if output.entities and output.ranking), None):
            details["Top N means"] = self._top_line(ranked)
        details["Workflow"] = f"{self.pipeline.name} {self.pipeline.version}, SHA-256 {self.workflow.sha256[:12]}"
        return Preview(self.heading, details, self.arguments)

    def _input_line(self, name: str) -> str:
        made, noun = self.inputs.files[name], _ROWS.get(self.pipeline.inputs[name].kind)
        says, size = self.inputs.says[name], f"{made.rows:,} {noun}, " if noun else ""
        opening = says if says.startswith(getattr(self.inputs.origins.get(name), "name", "\n")) else _label(says, False)
        return " ".join([f"{opening}: {size}SHA-256 {made.file.sha256[:12]}.", *made.notes])

    def _top_line(self, output: Output) -> str:
        line = f"The first N, ranked {output.ranking}, with no cutoff."
        if subsets := self.subsets(output):
            named = "; ".join(f"{subset.name}: {subset.says}" for subset in subsets)
            line += f" A step that names a subset takes only its rows, in the same order ({named})."
        return line

    def order(self) -> Order:
        pipeline = self.pipeline
        return Order(
            pipeline=pipeline.name,
            workflow=self.workflow,
            inputs={
                name: made.file.model_dump() | {"file": pipeline.inputs[name].file(name)}
                for name, made in self.inputs.files.items()
            },
            parameters=self.parameters,
            facts=self.facts,
            outputs=[{"file": output.file, "optional": output.optional} for output in pipeline.outputs],
            **pipeline.model_dump(include={"version", "steps", "packages", "resources", "engine", "engine_options"}),
        )


def _label(text: str, spell: bool = True) -> str:
    return re.sub(r"^.", lambda first: first[0].upper(), words.spell_out(text) if spell else text)


def make(ctx: Context, pipeline: Pipeline, given: Mapping[str, Any], frozen: Inputs | None = None) -> Plan | Ask:
    """`frozen` holds an earlier run's inputs, to use instead of those that the arguments name."""
    pipeline = catalogue.load(pipeline.folder)
    workflow = runs.pack(ctx, pipeline.name, pipeline.folder)
    if given.get("workflow") not in (None, "", workflow.sha256):
        raise Problem(
            f"The workflow of {pipeline.name} has changed since this plan was made, so nothing was run. "
            "Ask again for a plan with the new one."
        )
    inputs = frozen or gather(ctx, pipeline, given)
    if isinstance(inputs, Ask):
        return inputs
    settled = parameters.settle(pipeline, inputs, given)
    if isinstance(settled, Ask):
        return settled
    arguments = inputs.arguments | settled.arguments | {"workflow": workflow.sha256}
    return Plan(pipeline, inputs, workflow, arguments, settled.parameters, _facts(pipeline, inputs) | settled.facts)


def _facts(pipeline: Pipeline, inputs: Inputs) -> dict[str, Any]:
    first = next(iter(inputs.origins.values()), None)
    cohort = f" ({inputs.arguments['cohort'].rpartition('@')[0]})" if inputs.cohort else ""
    without = f" (without {some(out)})" if (out := samples.split(inputs.arguments.get(WITHOUT))) else ""
    facts = {
        "dataset": first.name + cohort + without if first else "",
        "dataset_title": first.source.name if first else "",
        "dataset_version": first.source.version if first else "",
        "samples": len(inputs.samples.layout.samples) if inputs.samples else 0,
    }
    for name in pipeline.inputs:
        facts[f"{name}_from"] = inputs.says.get(name, "none")
        facts[f"{name}_rows"] = inputs.files[name].rows if name in inputs.files else 0
    return facts
