"""Reads a clause as a question about one pipeline or data set. Their lists are asked for by examples."""

from collections.abc import Iterator, Sequence

from benchside import Context, thread
from benchside.reader import Clause, Proposal
from benchside_agents.pipeline import catalogue
from benchside_agents.pipeline.catalogue import PIPELINE
from benchside_agents.pipeline.manifest import Pipeline
from benchside_agents.pipeline.reader import values
from benchside_agents.pipeline.reader.new_runs import DATA, where
from benchside_agents.pipeline.reader.sources import Known

DESCRIBE = ("describe", "description", "explain", "details", "information", "overview")
SETTINGS = ("parameter", "option", "input", "output", "setting", "step", "take", "how", "work", "produce", "require")
MEANING = ("mean", "meaning", "default", "value", "control", "by", *DESCRIBE, *SETTINGS)
SHEET = ("sample", "sample sheet", "metadata", "column", "how many samples", "design", "experimental design", "group")
PLAN = ("plan", "run", "use", "level", "setting", "parameter", "again")


def propose(known: Known, clause: Clause, pipelines: Sequence[Pipeline]) -> Iterator[Proposal]:
    titled = [(pipeline, title) for pipeline in pipelines if (title := where(clause, *pipeline.names))]
    # "Anything for X" may as well be about drugs, so X must name a pipeline.
    if (asked := where(clause, "anything", "something", "tool")) and titled:
        about = " ".join(clause.words[index].text for index in sorted(titled[0][1]))
        paraphrases, read = ["is there anything for this"], asked | titled[0][1]
        yield Proposal("list_pipelines", {"about": about}, f"Pipelines for {about}", paraphrases=paraphrases, read=read)
        return
    yield from _parameters(clause, titled or [(pipeline, frozenset()) for pipeline in pipelines])
    for pipeline, title in titled:
        yield Proposal(
            "describe_pipeline",
            {"pipeline": pipeline.name},
            f"Describe the pipeline {pipeline.name}",
            paraphrases=[f"describe the {pipeline.title} pipeline", f"what parameters does {pipeline.title} take"],
            read=title | where(clause, *DESCRIBE, *PIPELINE, *SETTINGS),
        )
    if not titled:
        yield from _data(known, clause)


def about_the_plan(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    """A question that names only parts of the plan that waits. All of it is stated, whichever they are."""
    call = thread.waiting_call(ctx)
    if call is None or not clause.words or clause.words[0].folded not in ("what", "what's", "whats", "which", "show"):
        return
    for pipeline in (each for each in catalogue.pipelines(ctx) if each.tool == call.tool):
        parts = [
            "plan",
            *pipeline.plan,
            *(n for name, spec in pipeline.parameters.items() for n in values.names(name, spec)),
        ]
        parts += ["reference", "baseline", "covariate"] if pipeline.parameter("contrast") else []
        if own := where(clause, *parts):
            read = own | where(clause, *PLAN)
            asked = Proposal(
                "describe_plan",
                {"about": clause.text},
                "The plan that waits",
                paraphrases=["what is the plan"],
                read=read,
            )
            asked.fallback = True
            yield from [] if asked.unread(clause) else [asked]


def _parameters(clause: Clause, among: Sequence[tuple[Pipeline, frozenset[int]]]) -> Iterator[Proposal]:
    """Without a pipeline's name, "what does alpha mean?" must spell the parameter as the manifest does."""
    for pipeline, title in among:
        names = {name: values.names(name, spec) if title else [name] for name, spec in pipeline.parameters.items()}
        names |= {name: [name, name.replace("_", " ")] for name in pipeline.inputs if title}
        for name, phrases in names.items():
            own = where(clause, *(phrase for phrase in phrases if phrase not in MEANING)) - title
            if own and (title or where(clause, "parameter", "option", "setting", "default") or "_" in name):
                yield Proposal(
                    "describe_pipeline",
                    {"pipeline": pipeline.name, "parameter": name},
                    f"What {name} means in {pipeline.name}",
                    paraphrases=[f"what does {name} mean in {pipeline.title}", f"what is the default {name}"],
                    read=title | own | where(clause, *MEANING, *PIPELINE),
                )


def _data(known: Known, clause: Clause) -> Iterator[Proposal]:
    named = [(data, spans) for data in known.data if (spans := clause.find([data.name, *data.layout.words]))]
    for data, spans in named:
        about = where(clause, *DESCRIBE, *DATA, *SHEET)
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
