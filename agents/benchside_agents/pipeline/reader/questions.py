"""Reads a clause as a question about the pipelines or the data sets."""

import re
from collections.abc import Iterator, Sequence

from benchside.reader import Clause, Proposal, Span
from benchside_agents.pipeline.catalogue import PIPELINE
from benchside_agents.pipeline.manifest import Pipeline
from benchside_agents.pipeline.reader import values
from benchside_agents.pipeline.reader.new_runs import DATA, DATA_SET, where
from benchside_agents.pipeline.reader.sources import Known

DESCRIBE = ("describe", "description", "explain", "details", "information", "overview")
SETTINGS = ("parameter", "option", "input", "output", "setting", "step", "take", "how", "work", "produce", "require")
MEANING = ("mean", "meaning", "default", "value", "control", "by", *DESCRIBE, *SETTINGS)
SHEET = ("sample", "sample sheet", "metadata", "column", "how many samples")
AVAILABLE = ("available", "all", "exist", "installed")
_THING = r"(?:pipelines?|workflows?)"
_SEARCH = re.compile(
    rf"(?i)\s*(?:(?:is|are) there|do (?:you|we) have|have (?:you|we) got|which|what|find|search|list|show|any|I need)"
    rf"(?: me| for)?(?: an?| any| the)? (?:(?P<sure>{_THING})|anything|something|tools?|way)(?: available| is there)?"
    r" (?:for|to|about|that(?: can)?(?: do(?:es)?)?|can(?: do)?|does|(?:can|should|do) I use (?:for|to)) (?P<topic>.+)"
    rf"|\s*(?:is there|do (?:you|we) have) an? (?P<kind>.+) {_THING}\W*"
)


def propose(known: Known, clause: Clause, pipelines: Sequence[Pipeline]) -> Iterator[Proposal]:
    titled = [(pipeline, title) for pipeline in pipelines if (title := where(clause, *pipeline.names))]
    if search := _search(clause, bool(titled)):
        yield search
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


def _search(clause: Clause, titled: bool) -> Proposal | None:
    """ "Anything for X" may as well be about drugs, so X must then name a pipeline or an analysis."""
    match = _SEARCH.fullmatch(clause.text) if clause.reference is None else None
    if match is None or not (match["sure"] or match["kind"] or titled or where(clause, *PIPELINE)):
        return None
    start, end = match.span("kind" if match["kind"] else "topic")
    inside = [index for index, word in enumerate(clause.words) if start <= word.start < end]
    if all(index in where(clause, "run", "use", *AVAILABLE) or clause.is_filler(index) for index in inside):
        return None
    topic = Span(inside[0], inside[-1] + 1)
    return Proposal(
        "list_pipelines",
        {"about": clause.quote(topic)},
        f"Pipelines for {clause.quote(topic)}",
        paraphrases=["is there a pipeline for this", "is there anything for this"],
        read=frozenset(range(len(clause.words))),
        masks={topic: "this"},
    )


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
    if named:
        return
    if where(clause, *DATA_SET):
        yield Proposal(
            "list_datasets",
            {},
            "List the data sets that pipelines can run on",
            paraphrases=["which data sets can pipelines run on", "list the data sets"],
            read=where(clause, *DATA_SET, *AVAILABLE, *PIPELINE, "run", "use"),
        )
    elif where(clause, *PIPELINE):
        yield Proposal(
            "list_pipelines",
            {},
            "List the pipelines",
            paraphrases=["which pipelines can I run", "list the available workflows"],
            read=where(clause, *PIPELINE, *AVAILABLE, *DESCRIBE, "run", "use"),
        )
