"""A pipeline's form, for a request to run it that could be read only in part."""

from typing import Any

from benchside import Context
from benchside.files import Layout
from benchside.reader import Blank, Clause, Form, Proposal, grammar, words
from benchside.wording import capitalised
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.inputs import samples
from benchside_agents.pipeline.manifest import WITHOUT, Parameter
from benchside_agents.pipeline.plans import design
from benchside_agents.pipeline.reader import new_runs
from benchside_agents.pipeline.reader.sources import Known

_MOST_CHOICES = 200


def form(ctx: Context, clause: Clause) -> Form | None:
    """Inputs that the clause does not give are asked for by the plan, which lists those that would do."""
    known = Known(ctx)
    read = [(each, run) for each in catalogue.pipelines(ctx) for run in new_runs.propose(known, clause, each)]
    if not read:
        return None
    pipeline, run = min(read, key=lambda pair: len(pair[1].unread(clause)))
    given = run.arguments
    # A question about an attached file may name the program that made it.
    asks = "?" in clause.text or clause.find(grammar.ASKING, exact=True)
    if clause.files and asks and not (run.form or given.keys() - pipeline.inputs.keys() or clause.find(catalogue.RUN)):
        return None
    sheet = new_runs.layout_of(ctx, pipeline, name, given) if (name := pipeline.input("samples")) else None
    blanks, meanings = [], {}
    for name, spec in pipeline.parameters.items():
        choices = _choices(spec, sheet)
        if choices or spec.type in ("integer", "number", "string"):
            blanks.append(_blank(name, spec, choices, given.get(name), sheet))
            meanings[name] = choices
    if sheet and len(sheet.samples) <= _MOST_CHOICES:
        out = samples.split(given.get(WITHOUT))
        blanks.append(Blank(WITHOUT, "Samples to leave out", choices=sheet.samples, many=True, value=out))
    if not blanks:
        return None
    fixed = {name: value for name, value in given.items() if name not in (blank.name for blank in blanks)}
    title = run.says.partition(", ")[0]
    return Form(title, blanks, {"pipeline": pipeline.name, "fixed": fixed, "meanings": meanings, "title": title})


def filled(ctx: Context, kept: dict[str, Any], values: dict[str, Any]) -> Proposal:
    pipeline = catalogue.find(ctx, kept["pipeline"])
    arguments, says = dict(kept["fixed"]), [kept["title"]]
    for name, value in values.items():
        meanings = kept["meanings"].get(name)
        if name == WITHOUT:
            arguments[name] = design.spell_contrast(*value)
        elif isinstance(value, list):
            arguments[name] = "~ " + " + ".join(meanings[each] for each in value)
        else:
            arguments[name] = meanings[value] if meanings else value
        says.append(f"{words.spell_out(name)} {', '.join(value) if isinstance(value, list) else value}")
    return Proposal(pipeline.tool, arguments, ", ".join(says), paraphrases=[], yields=pipeline.yields)


def _choices(spec: Parameter, sheet: Layout | None) -> dict[str, Any]:
    """Each as the user knows it, with the value that it means."""
    columns = sorted(sheet.columns, key=lambda column: len(column.sizes)) if sheet and not spec.of else []
    match spec.type:
        case "contrast":
            contrasts = [each for column in columns for each in design.contrasts(column)]
            return {each.says: str(each) for each in contrasts[:_MOST_CHOICES]}
        case "design":
            return {each.say(): design.spell_design([each])[2:] for each in columns if design.fits([each])}
        case "column":
            return {each.say(): each.name for each in columns}
        case "boolean":
            return {"Yes": True, "No": False}
    return {choice: choice for choice in spec.choices}


def _blank(name: str, spec: Parameter, choices: dict[str, Any], read: Any, sheet: Layout | None) -> Blank:
    if spec.type == "design":
        named = [each.say() for each in design.read_design(sheet, read or "")] if sheet else []
        return Blank(name, "Adjust for", choices=list(choices), many=True, value=[n for n in named if n in choices])
    value = next((label for label, meant in choices.items() if meant == read), None) if choices else read
    if spec.type == "contrast":
        return Blank(name, "Compare (the second is the reference)", choices=list(choices), required=True, value=value)
    label = spec.description.partition(". ")[0].rstrip(".") or capitalised(words.spell_out(name))
    label += "" if spec.default is None else f" (default: {spec.default})"
    number, required = spec.type in ("integer", "number"), spec.default is None and not spec.optional
    return Blank(name, label, choices=list(choices), number=number, required=required, value=value)
