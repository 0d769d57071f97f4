"""Reads a clause as a request to run a pipeline."""

from collections.abc import Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import replace
from typing import Any

from benchside import Context, Problem, Ref
from benchside.files import Column, Layout
from benchside.reader import Clause, Proposal, Span
from benchside_agents.pipeline.catalogue import PIPELINE, RUN
from benchside_agents.pipeline.inputs import origins, samples
from benchside_agents.pipeline.manifest import Pipeline
from benchside_agents.pipeline.reader import sources, values
from benchside_agents.pipeline.reader.experiment import Request, read_experiment
from benchside_agents.pipeline.reader.sources import Assignment, Known

MAKE = ("do", "make", "check", "plot", "draw", "calculate", "look", "kick off", "go ahead and")
DATA_SET = ("data set", "dataset")
DATA = (*DATA_SET, "data", "experiment", "study")


def where(clause: Clause, *phrases: str) -> frozenset[int]:
    """Words that point at an earlier result are read only by taking it as an input."""
    pointing = clause.reference.span.words if clause.reference else frozenset()
    return frozenset(index for span in clause.find(phrases) if not span.words & pointing for index in span.words)


def propose(known: Known, clause: Clause, pipeline: Pipeline) -> Iterator[Proposal]:
    title, contrast = where(clause, *pipeline.names), pipeline.parameter("contrast")
    if not title and not (contrast and (clause.files or any(clause.find([data.name]) for data in known.data))):
        return
    question = any(word.folded in ("what", "what's", "how") for word in clause.words[:1]) or bool(
        where(clause, "about", "describe", "explain")
    )
    asked = bool(where(clause, *RUN, *MAKE)) and not question
    stated = _start(known, clause, pipeline, title)
    if not title:
        # Without the pipeline's name, it takes data and a comparison of their groups to mean a run.
        run = _finish(stated)
        if contrast in run.arguments:
            yield run
        elif clause.files and stated.said.keys() >= set(pipeline.needs) and where(clause, *pipeline.subjects):
            yield replace(run, form=True, settled=True)
        return
    main = next(iter(pipeline.needs), None)
    if main is None or main in stated.said:
        _complete(stated)
        run = _finish(stated)
        yield from [run] if main or asked or run.arguments else []
        return
    # The data are not named. Files that the thread has are meant, or else a data set that the other words fit.
    earlier = _start(known, clause, pipeline, title)
    _complete(earlier)
    picked = [data for data in known.data if data.name.casefold() == (known.ctx.on or "").casefold()]
    if main in earlier.said and (asked or len(earlier.request.arguments) > 1 or where(clause, *sources.FILES)):
        yield (own := _finish(earlier))
        if not (picked and own.unread(clause)) or where(clause, *sources.FILES):
            return
    # "My data" are not a data set that everyone has, however well the other words fit it.
    mine = bool(clause.find(["my", "our"], exact=True))
    possible = picked or [data for data in known.data if not mine or data.source.owner == known.ctx.user]
    guessed = []
    for data in (data for data in possible if origins.suited(pipeline, data)):
        trial = _start(known, clause, pipeline, title)
        trial.give(main, data.name, data.name)
        guessed.append(replace(_finish(trial), exact=bool(picked)))
    bare = _finish(stated)
    if fitting := [run for run in guessed if picked or len(run.read) > len(bare.read)]:
        yield from fitting
    elif asked or (not question and (bare.arguments or clause.follows)):
        yield bare


def changes(
    ctx: Context,
    pipeline: Pipeline,
    arguments: Mapping[str, Any],
    clause: Clause,
    read: frozenset[int],
    sheet: Layout | None = None,
) -> Request:
    """What a clause sets of the parameters of an earlier run, which had these arguments and this sample sheet."""
    request = Request(clause, set(read))
    values.read(request, pipeline)
    by_columns(ctx, request, pipeline, arguments, sheet)
    return request


def _start(known: Known, clause: Clause, pipeline: Pipeline, title: frozenset[int]) -> Assignment:
    found = Assignment(Request(clause, set(title), title=title), pipeline, known)
    sources.named(found)
    values.read(found.request, pipeline)
    sources.typed_genes(found)
    return found


def _complete(found: Assignment) -> None:
    """Files of earlier messages fill what is still needed, unless a data set can."""
    given = found.request.arguments.values()
    lacking = [name for name in found.pipeline.needs if name not in found.said]
    if lacking and not any(data.name in given for data in found.known.data):
        newest = {card.title: card for card in found.known.files if card.label not in given}
        sources.by_content(found, list(newest.values()))


def by_columns(
    ctx: Context, request: Request, pipeline: Pipeline, arguments: Mapping[str, Any], known: Layout | None = None
) -> None:
    sheet = pipeline.input("samples") or ""
    wanted = {
        spec.of or sheet for spec in pipeline.parameters.values() if spec.type in ("column", "design", "contrast")
    }
    layouts = {name: layout for name in wanted if (layout := layout_of(ctx, pipeline, name, arguments))}
    layouts |= {sheet: known} if known else {}
    if sheet in layouts:
        read_experiment(request, pipeline, layouts[sheet])
    values.read_columns(request, pipeline, layouts)


def layout_of(ctx: Context, pipeline: Pipeline, name: str, arguments: Mapping[str, Any]) -> Layout | None:
    """None if it cannot be read. The plan then says why."""
    spec = pipeline.inputs[name]
    given = arguments.get(name) or arguments.get(next(iter(pipeline.needs), ""))
    with suppress(Problem):
        origin = given and origins.find(ctx, name, spec, Ref(**given) if isinstance(given, dict) else given)
        if not origin or not (origin.data or arguments.get(name)):
            return None
        if spec.kind == "samples":
            return samples.read(origin).layout
        with closing(origin.rows()) as rows:
            return Layout(description="", namespace="", samples=[], columns=[Column(name=n) for n in next(rows) if n])
    return None


def _finish(found: Assignment) -> Proposal:
    request, pipeline, clause = found.request, found.pipeline, found.request.clause
    by_columns(found.known.ctx, request, pipeline, request.arguments)
    settled = sources.read_nouns(found)
    request.read |= where(clause, *PIPELINE, *DATA, *pipeline.subjects)
    request.read |= _verbs(request)
    # "On the result" points at something, so a reading without it is not whole.
    request.read -= where(clause, "the result") if clause.reference is None else frozenset()
    # An "and" between two settings adds nothing. One before an unread word is left with that word.
    set_by = {index for index in request.read - request.title if clause.words[index].folded not in (*RUN, *MAKE)}
    for joint in request.find(["and"], exact=True) if request.says else ():
        following = next((i for i in range(joint.stop, len(clause.words)) if not clause.is_filler(i)), None)
        request.take(*([joint] if following in set_by else []))
    inputs = [says for name, says in found.said.items() if name != "cohort"]
    opening = f"{pipeline.title} on {' and '.join(dict.fromkeys(inputs))}" if inputs else pipeline.title
    run = Proposal(
        pipeline.tool,
        request.arguments,
        ", ".join([opening, *filter(None, [found.said.get("cohort")]), *request.says]),
        paraphrases=[
            f"run {pipeline.title} on this data set",
            f"run {pipeline.title} on this data set, one group vs another, adjusting for a covariate",
            *(f"{words} in this data set" for words in pipeline.words[:3]),
        ],
        read=frozenset(request.read),
        masks=request.masks,
        doubt=request.doubt,
        yields=pipeline.yields,
        subsets=pipeline.subsets,
        settled=settled,
    )
    # Whatever else it says, the files are for this run.
    run.settled |= bool(clause.files and found.said and run.unread(clause))
    return run


def _verbs(request: Request) -> frozenset[int]:
    """A verb asks for the run where it opens the request. Elsewhere it may say more, as in "the test samples"."""
    clause = request.clause
    verbs = where(clause, *RUN, *MAKE)
    subject = next((i for i in range(len(clause.words)) if not (i in verbs or clause.is_filler(i))), len(clause.words))
    beside = {i + step for i in request.title for step in (-1, 1)}
    using = {span.start for span in clause.find(["using"], exact=True)}
    # "Take these files and run QC on them."
    leading = {i for i in verbs if any(request.adjoin(Span(i, i + 1), Span(j, j + 1)) for j in request.title)}
    return frozenset(i for i in verbs if i < subject or i in beside | using | leading)
