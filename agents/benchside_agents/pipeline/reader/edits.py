"""Reads a follow-up as a change to a run that waits, has asked something or has ended."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from benchside import Context, Problem, runs, thread
from benchside.files import Column, Layout
from benchside.reader import Clause, Edit, Proposal, follow_up, grammar
from benchside.runs import Record
from benchside.wording import some
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.inputs import samples
from benchside_agents.pipeline.manifest import SMALLER_GROUP, WITHOUT, Pipeline
from benchside_agents.pipeline.plans import design
from benchside_agents.pipeline.reader import batches, experiment, new_runs, sources, values
from benchside_agents.pipeline.reader.experiment import Request
from benchside_agents.pipeline.reader.sources import Assignment, Known
from benchside_agents.pipeline.tools import finding

_ABOUT_A_RUN = ("rerun", "resume_run", "show_results", "run_status", "describe_run", "show_log")
_TURNING = (
    *(
        f"{verb} {what}"
        for verb in ("swap", "switch", "flip", "reverse", "invert")
        for what in (
            "them",
            "it",
            *(f"the {n}" for n in ("groups", "contrast", "comparison", "direction", "reference")),
        )
    ),
    "other way round",
    "other way around",
)
_REASON = re.compile(r",? (?:because|since|so) |[,.:]\s+|\s[-–—]\s", re.IGNORECASE)
_Arguments = dict[str, Any]


def propose(ctx: Context, clause: Clause) -> list[Proposal]:
    edit = clause.edit
    if edit is None or (last := _last(ctx, edit.call)) is None:
        return []
    pipeline, before = last
    known = Known(ctx)

    def whole(said: Clause, change: Edit) -> list[Proposal]:
        found = batches.read(said, lambda part: _readings(known, part, change, pipeline, before), "vary")
        return [each for each in found if each.arguments != before and not each.unread(said)]

    found = whole(clause, edit)
    if found or edit.call.outcome == "answered" or len(parts := _REASON.split(edit.said.strip(" .!"))) != 2:
        return found
    # A reason may stand beside the change. It is never passed over unasked, or if it may be a second change.
    for part, reason in (parts, parts[::-1]):
        said, aside = follow_up(part), Clause(reason)
        if not (follow_up(reason).explicit or aside.comparisons or aside.find(grammar.NEGATION, exact=True)):
            doubt, read = f"This takes “{reason}” as your reason, which changes nothing.", range(len(clause.words))
            changes = whole(Clause(said.rest), Edit(said.kind, edit.call, said.old, part))
            if changes and not whole(aside, Edit("set", edit.call, said=reason)):
                found += [replace(each, read=frozenset(read), doubt=doubt, exact=False) for each in changes]
    return found


def arguments_of(record: Record) -> _Arguments:
    """Those that would start it anew, on the same versions of its inputs."""
    return _stated(record.details.arguments | {"tags": record.run.tags, "priority": record.run.priority or None})


def _stated(arguments: Mapping[str, Any]) -> _Arguments:
    return {name: value for name, value in arguments.items() if value not in (None, "", []) and name != "workflow"}


def _last(ctx: Context, call: thread.LastCall) -> tuple[Pipeline, _Arguments] | None:
    known = catalogue.pipelines(ctx)
    if pipeline := next((each for each in known if each.tool == call.tool), None):
        return pipeline, _stated(call.arguments)
    if call.tool not in _ABOUT_A_RUN:
        return None
    with suppress(Problem):
        name = call.arguments.get("run")
        found, here = ([runs.get(ctx, name)], True) if name else finding.fitting(ctx)
        for pipeline in (each for each in known if here and len(found) == 1 and each.name == found[0].run.pipeline):
            changes = call.arguments.get("changes") or []
            single = {each["name"]: each["values"][0] for each in changes if len(each["values"]) == 1}
            vary = [each for each in changes if each["name"] not in single]
            return pipeline, _stated(arguments_of(found[0]) | single | {"vary": vary})
    return None


def _readings(known: Known, clause: Clause, edit: Edit, pipeline: Pipeline, before: _Arguments) -> Iterator[Proposal]:
    ctx, request = known.ctx, Request(clause, set())
    # Once a run has ended, these words ask for the tool that repeats it.
    again = request.find(["rerun it", "re-run it"], exact=True) if edit.call.outcome != "answered" else []
    request.take(*(span for span in again if not span.start))
    given = Assignment(request, pipeline, known)
    sources.named(given, guess=False)
    sources.read_nouns(given)
    values.read(request, pipeline)
    _by_old_name(request, edit, pipeline, before)
    after = _with_inputs(pipeline, before, request.arguments)
    sheet = new_runs.layout_of(ctx, pipeline, name, after) if (name := pipeline.input("samples")) else None
    new_runs.by_columns(ctx, request, pipeline, after, sheet)
    if sheet:
        _turn_round(request, pipeline, before)
        _samples(request, edit, sheet, before)
    design_name = pipeline.parameter("design")
    request.arguments.pop(design_name or "", None)
    designs = _designs(request, edit, pipeline, sheet, before) if sheet and design_name else [None]
    if edit.kind == "remove" and request.arguments.keys() - {WITHOUT}:
        return
    if edit.old and designs == [None] and not _replaces(request, edit, pipeline, before):
        return
    # "Use X and Y": the words on both sides are read, or the proposal is dropped.
    request.take(*request.find(["and", "using", "use"], exact=True))
    contrast = pipeline.parameter("contrast")
    if edit.kind == "add" and edit.call.outcome == "waiting" and contrast in request.arguments.keys() & before.keys():
        request.doubt = "A run has one comparison, so this would take the place of the other."
    for columns in designs:
        arguments = after | request.arguments
        says = [*given.said.values(), *(each for each in request.says if not each.startswith("adjusting for"))]
        if design_name and columns is not None:
            arguments[design_name] = design.spell_design(columns) if columns else None
            says.append(f"adjusting for {' and '.join(each.say() for each in columns) or 'nothing'}")
        arguments["vary"] = [each for each in before.get("vary", []) if each["name"] not in request.arguments]
        yield Proposal(
            pipeline.tool,
            with_defaults_anew(ctx, pipeline, before, _stated(arguments)),
            ", ".join([f"{pipeline.title} as before", *says]),
            paraphrases=[clause.text],
            read=frozenset(request.read),
            doubt=request.doubt or ("That may join the design, or take its place." if len(designs) > 1 else ""),
            yields=pipeline.yields,
            subsets=pipeline.subsets,
        )


def _with_inputs(pipeline: Pipeline, before: _Arguments, given: _Arguments) -> _Arguments:
    """A data set brings its own sample sheet, so the old one's goes with it."""
    main = next(iter(pipeline.needs), "")
    is_data = main in given and isinstance(given[main], str) and not grammar.label(given[main])
    kept = {name: value for name, value in before.items() if not (is_data and value == before.get(main))}
    return kept | {name: value for name, value in given.items() if name in pipeline.inputs}


def _old_parameters(edit: Edit, pipeline: Pipeline, before: _Arguments) -> list[str]:
    """Those that "instead of X" names, or whose value X is."""
    old = Clause(edit.old)
    said = {i for i in range(len(old.words)) if not old.is_filler(i)}

    def is_meant(name: str, names: list[str]) -> bool:
        value = str(before.get(name, "")).partition("@")[0]
        spec = pipeline.parameters.get(name)
        others = spec.choices.get(value, []) if spec else []
        return said <= {i for span in old.find([*names, value, *others]) for i in span.words}

    names = {name: values.names(name, spec) for name, spec in pipeline.parameters.items()}
    names |= {name: [name, *spec.words] for name, spec in pipeline.inputs.items()}
    return [name for name, own in names.items() if said and is_meant(name, own)]


def _replaces(request: Request, edit: Edit, pipeline: Pipeline, before: _Arguments) -> bool:
    return any(name in request.arguments for name in _old_parameters(edit, pipeline, before))


def _by_old_name(request: Request, edit: Edit, pipeline: Pipeline, before: _Arguments) -> None:
    """In "change the FDR to 0.01", only the number is left to read."""
    numeric = [name for name, spec in pipeline.parameters.items() if spec.type in ("integer", "number")]
    meant = [name for name in _old_parameters(edit, pipeline, before) if name in numeric]
    for number in request.clause.comparisons[:1] if len(meant) == 1 and not request.arguments else ():
        percent = [sign for sign in request.find(["%"]) if sign.start == number.span.stop]
        if number.operator is None:
            request.put(meant[0], number.values[0] / 100 if percent else number.values[0], number.span, *percent)


def _turn_round(request: Request, pipeline: Pipeline, before: _Arguments) -> None:
    name = pipeline.parameter("contrast") or ""
    parts = samples.split(before.get(name))
    if len(parts) == 3 and name not in request.arguments and (spans := request.find(_TURNING, exact=True)):
        request.arguments[name] = design.spell_contrast(parts[0], parts[2], parts[1])
        request.says.append(f"{parts[2]} vs {parts[1]}")
        request.take(spans[0])


def _samples(request: Request, edit: Edit, sheet: Layout, before: _Arguments) -> None:
    """Those that were left out stay out, until they are added again."""
    out, more = samples.split(before.get(WITHOUT)), samples.split(request.arguments.get(WITHOUT))
    named = experiment.listed_samples(request, sheet, 0) if edit.kind in ("remove", "add") else []
    if named:
        request.says.append(f"{'without' if edit.kind == 'remove' else 'with'} {some(named)}")
        request.take(*request.find(["back", "again"] if edit.kind == "add" else []))
    if named or more:
        out = [name for name in out if name not in named] + more + (named if edit.kind == "remove" else [])
        request.arguments[WITHOUT] = design.spell_contrast(*dict.fromkeys(out)) if out else None


def _designs(
    request: Request, edit: Edit, pipeline: Pipeline, sheet: Layout, before: _Arguments
) -> list[list[Column] | None]:
    """The covariates that the run may have now. None leaves its design as it is."""
    contrast = pipeline.parameter("contrast") or ""
    was, now = (samples.split(each.get(contrast))[:1] for each in (before, before | request.arguments))
    try:
        whole = design.read_design(sheet, before.get(pipeline.parameter("design") or "", ""))
    except Problem:
        whole = []  # It is what the plan refused, or another sheet's.
        if not request.adjusted:
            return [None]
    old = [column for column in whole if column.name not in was]
    said, dropped = request.adjusted, [column.name for column in request.unadjusted]
    if edit.kind in ("add", "remove") or edit.old:
        bare = [(span, column) for span, column in experiment.mentions_of(request, sheet) if column.name not in now]
        request.take(*(span for span, _ in bare))
        said = [*said, *(column for _, column in bare)]
    if edit.old:
        named = Request(Clause(edit.old), set())
        replaced = experiment.mentions_of(named, sheet)
        if not said or len(replaced) != 1 or replaced[0][0].stop < len(named.clause.words) or replaced[0][0].start > 1:
            return [None] if not said else []
        dropped.append(replaced[0][1].name)
    elif edit.kind == "remove":
        said, dropped = [], [*dropped, *(column.name for column in said)]
    if not set(dropped) <= {column.name for column in old}:
        return []
    if said:
        request.take(*request.find(["it's paired", "it is paired", "they are paired", "paired"], exact=True))
    said = [column for column in said if column.name not in now]
    kept = [column for column in old if column.name not in (*dropped, *now)]
    joined = kept + [column for column in said if column.name not in (each.name for each in kept)]
    if not (said or dropped):
        return [kept if was != now and whole else None]
    stated = bool(request.clause.find(["~", "design"])) and not request.clause.find(["in the design"])
    instead = not edit.old and bool(Clause(edit.said).find(["instead"]))
    if edit.kind == "narrow" or instead or (stated and edit.kind in ("set", "swap")):
        return [said]
    return [joined, said] if edit.kind == "swap" and not edit.old and joined != said else [joined]


def with_defaults_anew(ctx: Context, pipeline: Pipeline, before: _Arguments, after: _Arguments) -> _Arguments:
    """A default that the plan took from the size of the groups is worked out again when they change."""
    contrast, sheet_name = pipeline.parameter("contrast"), pipeline.input("samples")
    sized = [name for name, spec in pipeline.parameters.items() if spec.default == SMALLER_GROUP and name in before]
    regrouped = any(
        before.get(name) != after.get(name) for name in (contrast or "", "cohort", WITHOUT, *pipeline.needs)
    )
    if not (sized and regrouped and contrast in before and sheet_name):
        return after
    with suppress(Problem):
        if layout := new_runs.layout_of(ctx, pipeline, sheet_name, before):
            used = samples.Samples(layout)
            if "cohort" in before:
                samples.narrow(ctx, used, before["cohort"])
            samples.leave_out(used, samples.split(before.get(WITHOUT)))
            size = design.read_contrast(used.layout, before[contrast])[0].smaller_group
            return {
                name: value for name, value in after.items() if not (name in sized and value == before[name] == size)
            }
    return after
