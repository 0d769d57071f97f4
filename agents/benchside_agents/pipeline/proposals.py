"""What the Pipeline agent proposes to the local reader, from its manifests and its data sets' layouts."""

from collections.abc import Iterable, Iterator

from benchside import Context
from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside.reader.proposal import Proposal
from benchside_agents.pipeline import catalogue, datasets, plan, request
from benchside_agents.pipeline.catalogue import Pipeline
from benchside_agents.pipeline.datasets import DataSet
from benchside_agents.pipeline.request import Request

RUN = ("run", "start", "launch", "perform", "execute", "submit", "compute", "carry out", "identify", "test", "use")
PIPELINE = ("pipeline", "workflow", "analysis", "analyses", "analyse", "analyze")
DATA_SET = ("data set", "dataset")
DATA = (*DATA_SET, "data", "experiment", "study")
DESCRIBE = ("describe", "description", "explain", "details", "information", "overview")
SETTINGS = ("parameter", "option", "input", "setting", "step", "take", "how", "work")
SHEET = ("sample", "sample sheet", "metadata", "column", "how many samples")
AVAILABLE = ("available", "all", "exist", "installed")
JOB = ("run", "job", "pipeline", "workflow", "analysis")
STATE = ("status", "progress", "state", "going", "done", "finished", "complete", "ready", "still", "fail", "how far")
# Over this, a question about pipelines only shares a word with a clause that is another agent's.
MOST_UNREAD = 1

Named = list[tuple[DataSet, list[Span]]]


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    found = datasets.visible(ctx)
    named = [(data, spans) for data in found if (spans := clause.find([data.name, *data.layout.words]))]
    picked = [data for data in found if data.name.casefold() == (ctx.on or "").casefold()]
    runs = [run for pipeline in catalogue.pipelines() for run in _runs(clause, pipeline, named, picked or found)]
    yield from runs
    if not any(not run.unread(clause) for run in runs):
        yield from (question for question in _questions(clause, named) if len(question.unread(clause)) <= MOST_UNREAD)


def _where(clause: Clause, phrases: Iterable[str]) -> frozenset[int]:
    return _unpointed(clause, (index for span in clause.find(phrases) for index in span.words))


def _unpointed(clause: Clause, indexes: Iterable[int]) -> frozenset[int]:
    """No tool here takes an earlier result, so words that point to one are never read."""
    return frozenset(indexes) - (clause.reference.span.words if clause.reference else frozenset())


def _runs(clause: Clause, pipeline: Pipeline, named: Named, others: list[DataSet]) -> Iterator[Proposal]:
    title = _where(clause, [pipeline.name, *pipeline.words])
    candidates = named or [(data, []) for data in others if title]
    runs = [_run(clause, pipeline, data, spans, title) for data, spans in candidates if plan.suited(pipeline, data)]
    if not title:
        # Without the pipeline's name, it takes a data set and a comparison of its groups to mean a run.
        yield from (run for run in runs if pipeline.parameter("contrast") in run.arguments)
    elif settled := [run for run in runs if named or len(run.arguments) > 1]:
        yield from settled
    elif _where(clause, [*RUN, "do"]) and clause.words[0].folded not in ("what", "how"):
        yield Proposal(
            pipeline.tool,
            {},
            pipeline.title,
            paraphrases=[f"run {pipeline.title}"],
            read=title | _where(clause, [*RUN, *PIPELINE]),
            yields=pipeline.yields,
        )


def _questions(clause: Clause, named: Named) -> Iterator[Proposal]:
    def where(*phrases: str) -> frozenset[int]:
        return _where(clause, phrases)

    titles: frozenset[int] = frozenset()
    for pipeline in catalogue.pipelines():
        if title := where(pipeline.name, *pipeline.words):
            titles |= title
            yield Proposal(
                "describe_pipeline",
                {"pipeline": pipeline.name},
                f"Describe the pipeline {pipeline.name}",
                paraphrases=[f"describe the {pipeline.title} pipeline", f"what parameters does {pipeline.title} take"],
                read=title | where(*DESCRIBE, *PIPELINE, *SETTINGS),
            )
    for data, spans in named if not titles else ():
        about = where(*DESCRIBE, *DATA, *SHEET)
        describe = Proposal(
            "describe_dataset",
            {"dataset": data.name},
            f"Describe the data set {data.name} and its samples",
            paraphrases=["describe this data set", "show the samples in this data set"],
            read=about,
            masks=dict.fromkeys(spans, "this data set"),
        )
        if about or not describe.unread(clause):
            yield describe
    ongoing = clause.find(["runs", "jobs", "running"], exact=True)
    bare = all(clause.is_filler(index) or index in where("status", "progress") for index in range(len(clause.words)))
    if ongoing or (where(*STATE) and (titles or bare or where(*JOB))):
        yield Proposal(
            "run_status",
            {},
            "The state of this thread's runs",
            paraphrases=["what is the status of my run", "is the analysis finished yet", "list my runs"],
            read=titles | where(*JOB, *STATE, "how", "yet", "along", "check", "all", "anything"),
            masks={span: "this data set" for _, spans in named for span in spans},
        )
    elif where(*DATA_SET) and not named:
        yield Proposal(
            "list_datasets",
            {},
            "List the data sets that pipelines can run on",
            paraphrases=["which data sets can pipelines run on", "list the data sets"],
            read=where(*DATA_SET, *AVAILABLE, *PIPELINE, "run", "use"),
        )
    elif where(*PIPELINE) and not titles and not named:
        yield Proposal(
            "list_pipelines",
            {},
            "List the pipelines",
            paraphrases=["which pipelines can I run", "list the available workflows"],
            read=where(*PIPELINE, *AVAILABLE, *DESCRIBE, "run"),
        )


def _run(clause: Clause, pipeline: Pipeline, data: DataSet, spans: list[Span], title: frozenset[int]) -> Proposal:
    wanted = Request(clause, set(title), {pipeline.needs[0]: data.name})
    wanted.take(*spans)
    request.read(wanted, pipeline, data.layout)
    wanted.take(*wanted.find([*RUN, *PIPELINE, *DATA, *pipeline.subjects]))
    wanted.take(*(unit for unit in wanted.find(request.UNITS) if any(span.stop == unit.start for span in spans)))
    return Proposal(
        pipeline.tool,
        wanted.arguments,
        ", ".join([f"{pipeline.title} on {data.name}", *wanted.says]),
        paraphrases=[
            f"run {pipeline.title} on this data set",
            f"run {pipeline.title} on this data set, one group vs another, adjusting for a covariate",
            *(f"{words} in this data set" for words in pipeline.words[:3]),
        ],
        read=_unpointed(clause, wanted.read),
        masks=dict.fromkeys(spans, "this data set"),
        doubt=wanted.doubt,
        yields=pipeline.yields,
    )
