"""Finds, checks and freezes all of a run's inputs, or asks for the one that is missing."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from benchside import Ask, BadArguments, Context, Ref, escape, files, thread
from benchside.wording import capitalised
from benchside_agents.pipeline.inputs import counts, frozen, gene_sets, genes, origins, recognise, samples
from benchside_agents.pipeline.inputs.frozen import Frozen
from benchside_agents.pipeline.inputs.origins import Origin
from benchside_agents.pipeline.inputs.samples import Samples
from benchside_agents.pipeline.manifest import WITHOUT, Input, Pipeline

MOST_CHOICES = 12
_HOW = {
    "counts": "Attach a count matrix, with a row for each gene and a column for each sample",
    "samples": "Attach a sample sheet, with a row for each sample, or name an Atlas table",
    "genes": "Paste or attach a list of genes, or name an earlier result",
    "gene_sets": "Attach a GMT file, or load a graph that has genes",
}


@dataclass
class Inputs:
    origins: dict[str, Origin] = field(default_factory=dict)
    files: dict[str, Frozen] = field(default_factory=dict)
    says: dict[str, str] = field(default_factory=dict)
    arguments: dict[str, Any] = field(default_factory=dict)
    samples: Samples | None = None
    cohort: str = ""
    """What it kept, in words."""


def gather(ctx: Context, pipeline: Pipeline, given: Mapping[str, Any]) -> Inputs | Ask:
    found = Inputs()
    for name, spec in pipeline.inputs.items():
        if value := given.get(name):
            origin = _find(ctx, name, spec, Ref.model_validate(value) if isinstance(value, Mapping) else value)
            if isinstance(origin, Ask):
                return origin
            found.origins[name], found.arguments[name] = origin, origin.argument
    # What is not given comes from the data set that is. Only what is needed enters the arguments, so that the rest
    # follows if the user changes the data.
    data = next((origin.data for origin in found.origins.values() if origin.data), None)
    for name, spec in pipeline.inputs.items():
        part = found.origins.get(spec.whole_of or "")
        if name in found.origins:
            continue
        if data and origins.file_of(data, name, spec) and (spec.kind != "gene_names" or _counts_of(pipeline, found)):
            found.origins[name] = origins.of_data(ctx, name, spec, data)
            found.arguments |= {} if spec.optional else {name: data.pinned}
        elif part and part.card and part.ref and (part.ref.top or part.ref.subset):
            found.origins[name] = origins.of_card(ctx, spec, part.card, Ref(artifact=part.card.id))
        elif not spec.optional:
            return _ask(ctx, name, spec)
    found.origins = {name: found.origins[name] for name in pipeline.inputs if name in found.origins}
    found.says = {name: origin.says for name, origin in found.origins.items()}
    _freeze_experiment(ctx, pipeline, found, given.get("cohort"), given.get(WITHOUT))
    for name, origin in found.origins.items():
        if name not in found.files:
            found.files[name] = _freeze(ctx, pipeline, found, pipeline.inputs[name], origin)
    return found


def _counts_of(pipeline: Pipeline, found: Inputs) -> bool:
    """Whether the counts are a data set's, so that its symbols are theirs."""
    origin = found.origins.get(pipeline.input("counts") or "")
    return origin is None or origin.data is not None


def _find(ctx: Context, name: str, spec: Input, given: str | Ref) -> Origin | Ask:
    # A graph and a data set may share a name, and only the graph has gene sets.
    if spec.kind == "gene_sets" and isinstance(given, str) and (fitting := gene_sets.matching(ctx, given)):
        if len(fitting) == 1:
            return gene_sets.of_graph(ctx, fitting[0])
        return Ask("Which gene sets?", {capitalised(each.says): {name: each.name} for each in fitting[:MOST_CHOICES]})
    if origin := origins.find(ctx, name, spec, given):
        return origin
    if spec.kind == "genes" and isinstance(given, str) and (names := genes.typed(given)):
        return origins.of_names(names)
    raise origins.unknown(ctx, name, given)


def _ask(ctx: Context, name: str, spec: Input) -> Ask:
    choices: dict[str, Any] = {}
    for card in reversed(thread.attachments(ctx)):
        if recognise.suits(origins.file_opener(ctx, card), card, spec):
            choices[f"{card.title} ({card.label})"] = card.label
    for card in thread.tables_of(ctx, "Gene", 5) if spec.kind == "genes" else ():
        choices[f"{card.label}: {card.title}"] = card.label
        for subset in card.subsets:
            choices[f"{card.label}, only {subset.name}: {subset.says}"] = {
                "artifact": card.label,
                "subset": subset.name,
            }
    for data in files.datasets(ctx):
        if origins.file_of(data, name, spec) and spec.kind != "samples":
            choices[f"{data.name}: {data.source.title}"] = data.name
    for each in gene_sets.collections(ctx) if spec.kind == "gene_sets" else ():
        choices[capitalised(each.says)] = each.name
    question = f"What should it use as **{escape(name)}**? {spec.description}".strip()
    how = _HOW.get(spec.kind, "Attach a file")
    return Ask(
        f"{question}\n\n{f'Choose one, or: {how[0].lower()}{how[1:]}' if choices else how}, and ask again.",
        {label: {name: value} for label, value in list(choices.items())[:MOST_CHOICES]},
    )


def _freeze_experiment(ctx: Context, pipeline: Pipeline, found: Inputs, cohort: str | None, out: str | None) -> None:
    """The counts and the sample sheet, which are checked against each other."""
    counts_name, sheet_name = pipeline.input("counts") or "", pipeline.input("samples") or ""
    counted, sheet = found.origins.get(counts_name), found.origins.get(sheet_name)
    matrix = counts.survey(counted) if counted else None
    names = list(matrix.samples) if matrix else []
    if not (sheet or matrix):
        if cohort or out:
            raise BadArguments(f"{'A cohort' if cohort else WITHOUT} selects samples, and this run has none.")
        return
    found.samples = chosen = samples.read(sheet, names) if sheet else samples.bare(names)
    if matrix and counted:
        samples.pair(chosen, matrix)
        samples.insist_on_pairs(chosen, matrix, counted, sheet or counted, narrowed=bool(cohort))
    if cohort:
        found.arguments["cohort"], found.cohort = samples.narrow(ctx, chosen, cohort)
    if dropped := samples.split(out):
        samples.leave_out(chosen, dropped)
        found.arguments[WITHOUT] = out
    layout = chosen.layout
    if sheet:
        header = ["sample", *(column.name for column in layout.columns)]
        header = genes.renamed(sheet, header, pipeline.inputs[sheet_name].columns)
        rows = zip(layout.samples, *(column.values for column in layout.columns), strict=True)
        found.files[sheet_name] = frozen.write(ctx, header, rows).model_copy(update={"notes": chosen.notes})
    if matrix and counted:
        made = counts.freeze(ctx, counted, matrix, {name: chosen.columns[name] for name in layout.samples})
        found.files[counts_name] = made
        if (name := pipeline.input("gene_names")) and name not in found.origins:
            if made.symbols:
                found.files[name], found.says[name] = Frozen(file=made.symbols), made.symbols_from
            else:
                made.notes.append(f"They will have no symbols, unless you give {name}: a table of ids and symbols.")


def _freeze(ctx: Context, pipeline: Pipeline, found: Inputs, spec: Input, origin: Origin) -> Frozen:
    counted = found.files.get(pipeline.input("counts") or "") if spec.kind == "gene_names" else None
    if origin.stored and (spec.kind == "file" or (spec.kind == "gene_names" and _counts_of(pipeline, found))):
        return Frozen(file=origin.stored)

    def make() -> Frozen:
        match spec.kind:
            case "genes":
                return genes.freeze_genes(ctx, origin, spec.columns)
            case "gene_names":
                return genes.freeze_names(ctx, origin, list(genes.first_column(ctx, counted)) if counted else [])
            case "gene_sets":
                return gene_sets.freeze(ctx, origin)
            case "file" if origin.card and origin.opener and recognise.suits(origin.opener, origin.card, spec):
                return frozen.copy(ctx, origin.opener)
            case "file":
                raise BadArguments(f"{origin.says} is not a {f'.{spec.extension} ' if spec.extension else ''}file.")
        return genes.freeze_table(ctx, origin, spec.columns)

    return frozen.once(ctx, (spec.kind, spec.columns, spec.extension, origin.identity, counted), make)
