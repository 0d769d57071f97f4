"""Finds a run's inputs in a clause: attached files by their content, and anything else by its name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchside import ArtifactCard, Context, files, tables, thread
from benchside.files import DataSet
from benchside.reader import Span, words
from benchside.tables import Atlas
from benchside_agents.pipeline.inputs import gene_sets, origins, recognise
from benchside_agents.pipeline.manifest import Input, Pipeline
from benchside_agents.pipeline.reader.experiment import UNITS, Request

FILES = ("file", "here is", "here are", "here's", "attached", "attachment", "uploaded", "upload")
_NOUNS = {
    "counts": ("counts", "count matrix", "count table", "matrix", "raw counts"),
    "samples": ("sample sheet", "samplesheet", "metadata", "sample table", "sample information"),
    "genes": ("gene list", "list of genes", "genes"),
    "gene_sets": ("gene sets", "GMT"),
    "gene_names": ("gene names", "symbols"),
}
_SYMBOL = re.compile(r"(?=.*[A-Z])[A-Z\d][A-Z\d.:-]+|C\d+orf\d+|[A-Z][a-z]+\d\w*")
_FEWEST_TYPED = 3


@dataclass
class Known:
    """What the user can name. Each list is fetched only if a clause gets as far as needing it."""

    ctx: Context

    @cached_property
    def data(self) -> list[DataSet]:
        return files.datasets(self.ctx)

    @cached_property
    def files(self) -> list[ArtifactCard]:
        return thread.attachments(self.ctx)

    @cached_property
    def atlases(self) -> list[Atlas]:
        return tables.atlases(self.ctx, every=True)

    @cached_property
    def cohorts(self) -> list[str]:
        return [cohort.name for cohort in tables.cohorts(self.ctx)]

    def suits(self, card: ArtifactCard, spec: Input) -> bool:
        return recognise.suits(origins.file_opener(self.ctx, card), card, spec)


@dataclass
class Assignment:
    request: Request
    pipeline: Pipeline
    known: Known
    said: dict[str, str] = field(default_factory=dict)
    """Each input that has a value, in words."""

    def free(self, *kinds: str) -> list[str]:
        inputs = self.pipeline.inputs
        fitting = [name for name, spec in inputs.items() if spec.kind in kinds and name not in self.said]
        return sorted(fitting, key=lambda name: inputs[name].optional)

    def give(self, name: str, value: Any, says: str, *spans: Span, stand_in: str = "this data set") -> None:
        self.request.arguments[name], self.said[name] = value, says
        self.request.take(*spans)
        self.request.masks |= dict.fromkeys(spans, stand_in)

    def role(self, span: Span, names: Sequence[str]) -> str | None:
        """The input that the words around a value name: "X as the background", "background X"."""
        request = self.request
        for name in names:
            for cue in request.find([name, words.spell_out(name), *self.pipeline.inputs[name].words]):
                after = request.adjoin(span, cue, "as") and "as" in request.between(span, cue)
                if after or (self.pipeline.inputs[name].optional and request.adjoin(cue, span, "=")):
                    request.take(Span(min(span, cue).start, max(span, cue).stop))
                    return name
        return None


def named(found: Assignment, *, guess: bool = True) -> None:
    """Take whatever the clause itself names, points at or has attached. With `guess`, even an unfit file."""
    _reference(found)
    _files(found, guess)
    _data_sets(found)
    _cohort(found)
    _atlases(found)
    _graph_sets(found)


def _reference(found: Assignment) -> None:
    reference = found.request.clause.reference
    if reference is None:
        return
    if reference.artifact and (card := found.known.ctx.artifact(reference.ref)).kind == "file":
        names = [name for name, spec in found.pipeline.inputs.items() if found.known.suits(card, spec)]
    elif words.stems(words.spell_out(reference.type)) == ("gene",):
        names = found.free("genes") or found.free("table")
    else:
        names = found.free("table")
    if names:
        name = found.role(reference.span, names) or names[0]
        found.give(name, reference.ref.model_dump(exclude_none=True), reference.says, reference.span)


def _files(found: Assignment, guess: bool) -> None:
    request, inputs = found.request, found.pipeline.inputs
    newest = {card.title: card for card in found.known.files}
    mentioned = {title: spans for title in newest if (spans := request.find([title], exact=True))}
    cards = {card.id: card for card in (*(newest[title] for title in mentioned), *request.clause.files)}
    rest = []
    for card in cards.values():
        spans = mentioned.get(card.title, [])
        if name := spans and found.role(spans[0], [name for name in inputs if name not in found.said]):
            found.give(name, card.label, card.title, *spans)
        else:
            rest.append(card)
    used = by_content(found, rest)
    # What looks like nothing that is wanted may be a faulty copy of the one thing missing. The plan then says why.
    spare, lacking = (
        [card for card in rest if card not in used],
        [n for n in found.pipeline.needs if n not in found.said],
    )
    if guess and len(spare) == 1 and lacking and (len(lacking) == 1 or not used) and not _names_data(found):
        found.give(lacking[0], spare[0].label, spare[0].title)
        used.append(spare.pop())
    for span in (span for card in used for span in mentioned.get(card.title, [])):
        request.take(span)
        request.masks[span] = "this data set"
    if spare:
        request.doubt = f"This would not use {', '.join(card.title for card in spare)}."


def _names_data(found: Assignment) -> bool:
    return any(found.request.find([data.name, *data.layout.words]) for data in found.known.data)


def by_content(found: Assignment, cards: Sequence[ArtifactCard]) -> list[ArtifactCard]:
    """Give each input the one file that looks like it. Where two do, the plan asks."""
    inputs, used, contested = found.pipeline.inputs, list[ArtifactCard](), list[ArtifactCard]()
    for name in sorted(inputs, key=lambda name: (inputs[name].optional, inputs[name].kind in ("table", "file"))):
        spec = inputs[name]
        fitting = [card for card in cards if name not in found.said and found.known.suits(card, spec)]
        # One workbook may hold the counts and the samples.
        fitting = [card for card in fitting if card not in used or spec.kind in ("counts", "samples")]
        called = [words.stems(each) for each in (words.spell_out(name), *spec.words)]
        by_name = [c for c in fitting if any(set(each) <= set(words.stems(_spaced(c.title))) for each in called)]
        chosen = by_name or ([] if spec.whole_of else fitting)
        if len(chosen) == 1:
            found.give(name, chosen[0].label, chosen[0].title)
            used += chosen
        elif chosen and not spec.optional:
            contested += chosen
            found.said[name] = "the file that you choose"
    return used + contested


def _spaced(file: str) -> str:
    return re.sub(r"[\W_]+", " ", file)


def _data_sets(found: Assignment) -> None:
    request, inputs = found.request, found.pipeline.inputs
    for data in found.known.data:
        names = [name for name, spec in inputs.items() if name not in found.said and origins.file_of(data, name, spec)]
        first = next(iter(found.pipeline.needs), None)
        spans = request.find([data.name, *data.layout.words])
        # Two data sets in one clause ask for more than one run can do, so the second stays unread.
        if spans and (role := found.role(spans[0], names) or (first if first in names else None)):
            found.give(role, data.name, data.name, *spans)
            request.take(*(unit for unit in request.find(UNITS) if any(s.stop == unit.start for s in spans)))


def _cohort(found: Assignment) -> None:
    request = found.request
    for name in found.known.cohorts if found.pipeline.input("samples") or found.pipeline.input("counts") else ():
        if (spans := request.find([name], exact=True)) and "cohort" not in request.arguments:
            cues = request.find(["cohort", "only", "within", "restricted", "limited", "among", "just"])
            # A cohort may share its name with a group that is being compared.
            if not cues and not {request.clause.words[spans[0].start - 1].folded} & {"in", "on", "for"}:
                continue
            found.give("cohort", name, f"only the cohort {name}", spans[0], stand_in="this cohort")
            request.take(*cues)


def _atlases(found: Assignment) -> None:
    request = found.request
    for atlas in found.known.atlases if found.free("counts", "samples", "table") else ():
        if not (spans := request.find([atlas.name, *atlas.layout.words], exact=True)):
            continue
        tables = [table for table in atlas.layout.tables if not table.auxiliary]
        mentioned = {table.name: request.find([table.name], exact=True) for table in tables}
        for table in [table for table in tables if mentioned[table.name]] or tables:
            wide = table.matrix or (len(table.columns) > 4 and sum(not c.numeric for c in table.columns) <= 2)
            counted = wide and (table.matrix or recognise.names_genes(table.columns[0].header))
            kinds = ["counts"] if counted else ["samples", "table"]
            rivals = [other for other in tables if other.key and not other.matrix and not mentioned[table.name]]
            if (names := found.free(*kinds)) and (counted or len(rivals) <= 1 or table.row == "sample"):
                name = found.role(spans[0], names) or names[0]
                value = f"{atlas.name}/{table.name}"
                found.give(name, value, value, *spans, *mentioned[table.name])
                request.take(*request.find(["atlas", "table"]))


def _graph_sets(found: Assignment) -> None:
    request = found.request
    if not (names := found.free("gene_sets")):
        return
    every = gene_sets.collections(found.known.ctx)
    graphs = {each.graph.source.name: request.find(_owning(each.graph.source.name), exact=True) for each in every}
    every = [each for each in every if graphs[each.graph.source.name]] or every
    # In "pathway analysis" the noun is part of the pipeline's name, and says which sets all the same.
    fitting = [each for each in every if request.find(each.nouns)] or [
        each for each in every if any(span.words <= request.title for span in request.clause.find(each.nouns))
    ]
    fitting = [each for each in fitting if len(each.path) == len(fitting[0].path)]
    labels, owners = {each.node.label for each in fitting}, {each.graph.source.name for each in fitting or every}
    graph = owners.pop() if len(owners) == 1 and (fitting or any(graphs.values())) else None
    if len(labels) > 1 or not (graph or labels):
        return
    value = fitting[0].name if len(fitting) == 1 else "/".join(filter(None, [graph, *labels]))
    spans = [*graphs.get(graph or "", []), *(request.find(fitting[0].nouns) if fitting else [])]
    found.give(names[0], value, f"the sets of {value}", *spans, stand_in="these sets")
    request.take(*request.find(["graph", "knowledge graph", "against"]))


def _owning(name: str) -> list[str]:
    return [name, f"{name}'s"]


def typed_genes(found: Assignment) -> None:
    """A short list of symbols. A long one has become a table before any agent sees the message."""
    request = found.request
    runs = [run for run in _symbol_runs(request) if len(run) >= _FEWEST_TYPED]
    if len(runs) == 1 and (names := [name for name in found.free("genes") if name in found.pipeline.needs]):
        listed = ", ".join(request.clause.words[index].text for index in runs[0])
        found.give(names[0], listed, listed, Span(runs[0][0], runs[0][-1] + 1), stand_in="these genes")
        request.take(*request.find(["following"]))


def _symbol_runs(request: Request) -> Iterator[list[int]]:
    run: list[int] = []
    for index, word in enumerate(request.clause.words):
        if index not in request.read and _SYMBOL.fullmatch(word.text):
            run.append(index)
        elif word.text != "and":
            yield run
            run = []
    yield run


def read_nouns(found: Assignment) -> bool:
    """Read the words that only stand for the inputs. Returns whether "these" or "this" was one of them."""
    request, inputs = found.request, found.pipeline.inputs
    labels = {card.label for card in found.known.files}
    own = [name for name in found.said if name in inputs]
    nouns = [n for name in inputs for n in (words.spell_out(name), *_NOUNS.get(inputs[name].kind, ())) if name in own]
    at_hand = any(str(request.arguments.get(name)) in labels or name not in request.arguments for name in own)
    request.take(*request.find([*nouns, *(FILES if at_hand else ())]))
    for joint in request.find(["and", "plus"], exact=True) if len(own) > 1 else ():
        if any(request.adjoin(joint, span) for span in [*request.masks, *request.clause.find(nouns)]):
            request.take(joint)
    typed = "these genes" in request.masks.values()
    pointers = request.find(["these", "this", "them", "it", "those"], exact=True)
    if request.clause.reference is None and (typed or (at_hand and request.clause.files)) and pointers:
        request.take(*pointers)
        return True
    before_noun = [p for p in pointers if any(noun.start == p.stop for noun in request.clause.find([*FILES, "counts"]))]
    request.take(*(before_noun if at_hand else ()))
    return at_hand and bool(before_noun)
