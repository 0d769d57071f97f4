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
DATA = ("data set", "dataset", "data", "experiment", "study")
DESCRIBE = ("describe", "description", "explain", "details", "information", "overview")
SETTINGS = ("parameter", "option", "input", "setting", "step", "take", "how", "work")
SHEET = ("sample", "sample sheet", "metadata", "column", "how many samples")
AVAILABLE = ("available", "all", "exist", "installed")
JOB = ("run", "job", "pipeline", "workflow", "analysis")
STATE = ("status", "progress", "state", "going", "done", "finished", "complete", "ready", "still", "fail", "how far")


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    pointed = clause.reference.span.words if clause.reference else frozenset()

    def where(phrases: Iterable[str]) -> frozenset[int]:
        """No tool here takes an earlier result, so words that point to one are never read."""
        return frozenset(i for span in clause.find(phrases) for i in span.words) - pointed

    found = datasets.visible(ctx)
    named = [(data, spans) for data in found if (spans := clause.find([data.name, *data.layout.words]))]
    picked = [data for data in found if data.name.casefold() == (ctx.on or "").casefold()]
    titles: frozenset[int] = frozenset()
    for pipeline in catalogue.pipelines():
        title = where([pipeline.name, *pipeline.words])
        titles |= title
        asked = bool(where([*RUN, "do"]) and not where(DESCRIBE)) and clause.words[0].folded not in ("what", "how")
        runs = []
        for data, spans in named or [(data, []) for data in (picked or found) if title]:
            if plan.suited(pipeline, data):
                runs.append(_run(clause, pipeline, data, spans, title))
        # Without the pipeline's name, it takes a data set and a comparison of its groups to mean a run.
        runs = [run for run in runs if len(run.arguments) > 1 or (title and (named or asked))]
        yield from (run for run in runs if title or pipeline.parameter("contrast") in run.arguments)
        if title and asked and not runs:
            read = title | where([*RUN, *PIPELINE])
            yield Proposal(
                pipeline.tool,
                {},
                pipeline.title,
                paraphrases=[f"run {pipeline.title}"],
                read=read,
                yields=pipeline.yields,
            )
        if title and not asked and not runs:
            yield Proposal(
                "describe_pipeline",
                {"pipeline": pipeline.name},
                f"Describe the pipeline {pipeline.name}",
                paraphrases=[f"describe the {pipeline.title} pipeline", f"what parameters does {pipeline.title} take"],
                read=title | where([*DESCRIBE, *PIPELINE, *SETTINGS]),
            )
    for data, spans in named if not titles else ():
        yield Proposal(
            "describe_dataset",
            {"dataset": data.name},
            f"Describe the data set {data.name} and its samples",
            paraphrases=["describe this data set", "show the samples in this data set"],
            read=where([*DESCRIBE, *DATA, *SHEET]),
            masks=dict.fromkeys(spans, "this data set"),
        )
    if not titles and not named:
        if where(DATA[:2]):
            yield Proposal(
                "list_datasets",
                {},
                "List the data sets that pipelines can run on",
                paraphrases=["which data sets can pipelines run on", "list the data sets"],
                read=where([*DATA[:2], *AVAILABLE, "pipeline", "run"]),
            )
        elif where(PIPELINE[:4]) and not where(STATE) and not clause.find(["running", "runs"], exact=True):
            yield Proposal(
                "list_pipelines",
                {},
                "List the pipelines",
                paraphrases=["which pipelines can I run", "list the available workflows"],
                read=where([*PIPELINE, *AVAILABLE, *DESCRIBE, "run"]),
            )
    alone = [word.stem for word in clause.words if word.folded in ("status", "progress")] and all(
        clause.is_filler(i) or word.folded in ("status", "progress") for i, word in enumerate(clause.words)
    )
    if alone or clause.find(["runs", "jobs", "running"], exact=True) or (where(STATE) and (titles or where(JOB))):
        yield Proposal(
            "run_status",
            {},
            "The state of this thread's runs",
            paraphrases=["what is the status of my run", "is the analysis finished yet", "list my runs"],
            read=titles | where([*JOB, *STATE, "how", "yet", "along", "check", "all", "anything"]),
        )


def _run(clause: Clause, pipeline: Pipeline, data: DataSet, spans: list[Span], title: frozenset[int]) -> Proposal:
    wanted = Request(clause, set(title), {pipeline.needs[0]: data.name})
    wanted.take(*spans)
    request.read(wanted, pipeline, data.layout)
    wanted.take(*wanted.find([*RUN, *PIPELINE, *DATA, *pipeline.subjects]))
    return Proposal(
        pipeline.tool,
        wanted.arguments,
        ", ".join([f"{pipeline.title} on {data.name}", *wanted.says]),
        paraphrases=[
            f"run {pipeline.title} on this data set",
            f"run {pipeline.title} on this data set, one group vs another, adjusting for a covariate",
            *(f"{words} in this data set" for words in pipeline.words[:3]),
        ],
        read=frozenset(wanted.read) - (clause.reference.span.words if clause.reference else frozenset()),
        masks=dict.fromkeys(spans, "this data set"),
        doubt=wanted.doubt,
        yields=pipeline.yields,
    )
