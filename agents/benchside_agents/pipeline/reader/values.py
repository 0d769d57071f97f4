"""Reads a manifest's plain parameters out of a clause: numbers, choices, switches, columns and strings."""

import re
from collections.abc import Mapping

from benchside.files import Layout
from benchside.reader import Span, grammar, words
from benchside_agents.pipeline.manifest import Parameter, Pipeline
from benchside_agents.pipeline.reader.experiment import Request, mentions_of

_LINKS = ("=", "set", "as")
_SWITCH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def names(name: str, spec: Parameter) -> list[str]:
    return [name, words.spell_out(name), *spec.words]


def read(request: Request, pipeline: Pipeline) -> None:
    """The longest name first, so that "gene FDR" is not taken for "FDR"."""
    cues = [(span, name) for name, spec in pipeline.parameters.items() for span in request.find(names(name, spec))]
    for span, name in sorted(cues, key=lambda cue: -len(cue[0].words)):
        spec = pipeline.parameters[name]
        if span.words & request.read or name in request.arguments:
            continue
        if spec.type in ("integer", "number"):
            _number(request, name, spec, span)
        elif spec.type == "boolean":
            _switch(request, name, span)
        elif spec.type == "string":
            _word(request, name, span)
    for name, spec in pipeline.parameters.items():
        if spec.type == "choice":
            _choice(request, name, spec)


def read_columns(request: Request, pipeline: Pipeline, layouts: Mapping[str, Layout]) -> None:
    for name, spec in pipeline.parameters.items():
        layout = layouts.get(spec.of or pipeline.input("samples") or "")
        for cue in request.find(names(name, spec)) if spec.type == "column" and layout else ():
            for span, column in mentions_of(request, layout) if layout else ():
                named = request.adjoin(cue, span, *_LINKS) or request.between(span, cue)[:1] == ["as"]
                if named and name not in request.arguments and len(request.between(*sorted([span, cue]))) <= 2:
                    request.put(name, column.name, Span(min(span, cue).start, max(span, cue).stop))


def _number(request: Request, name: str, spec: Parameter, span: Span) -> None:
    def joined(number: grammar.Comparison, sign: int) -> bool:
        return number.span.stop + sign == span.start or request.adjoin(span, number.span, "cutoff", "threshold", "set")

    # After the name, by preference: in "min_count 5 min_samples 3" each name has a number on both sides.
    for number in sorted(request.clause.comparisons, key=lambda each: each.span.start < span.start):
        percent = [sign for sign in request.find(["%"]) if sign.start == number.span.stop]
        free = not number.span.words & request.read
        if joined(number, len(percent)) and free and number.operator in (None, "=", *spec.compared):
            value, whole = number.values[0], Span(min(span, number.span).start, max(span, number.span).stop)
            tail = [word for word in request.find(["cutoff", "threshold"]) if word.start == whole.stop]
            request.put(name, value / 100 if percent else value, whole, *percent, *tail)
            return


def _switch(request: Request, name: str, span: Span) -> None:
    following = [word.folded for word in request.clause.words[span.stop : span.stop + 2]]
    signed = following[:1] == ["="]
    stated = following[signed] if len(following) > signed else ""
    # "On" is a value only at the end or after a sign: "log scale on airway".
    if stated in _SWITCH and (stated != "on" or signed or len(following) == 1):
        request.put(name, _SWITCH[stated], Span(span.start, span.stop + signed + 1))
        return
    negations = [each for each in request.find(grammar.NEGATION, exact=True) if request.adjoin(each, span)]
    request.put(name, not negations, span, *negations[-1:])


def _word(request: Request, name: str, span: Span) -> None:
    """The next word, or what follows in quotes."""
    clause = request.clause
    start = clause.words[span.stop - 1].end
    given = re.match(r"""\s*(?:[=:]\s*)?(?:"([^"]+)"|“([^”]+)”|'([^']+)'|([^\s,;]*[^\s,;.?!]))""", clause.text[start:])
    if given:
        taken = [i for i, word in enumerate(clause.words) if start <= word.start < start + given.end()]
        if taken and not request.read & set(taken) and not (given[4] and all(map(clause.is_filler, taken))):
            request.put(name, next(filter(None, given.groups())), Span(span.start, taken[-1] + 1))


def _choice(request: Request, name: str, spec: Parameter) -> None:
    """A choice may also be one of the pipeline's names, as GSEA is. Two choices at once are read as neither."""
    spans = request.clause.find(phrase for choice, others in spec.choices.items() for phrase in (choice, *others))
    spans = [span for span in spans if not span.words & (request.read - request.title)]
    meaning = {words.stems(phrase): choice for choice, others in spec.choices.items() for phrase in (choice, *others)}
    chosen = {meaning[words.stems(request.clause.quote(span))] for span in spans}
    if len(chosen) == 1:
        cues = [
            c for c in request.find(names(name, spec)) if any(request.adjoin(min(c, s), max(c, s), "=") for s in spans)
        ]
        signs = [sign for sign in request.find(["="]) if any(cue.stop == sign.start for cue in cues)]
        request.put(name, chosen.pop(), *spans, *cues, *signs)
    elif chosen:
        request.doubt = f"{name} can be only one of {' and '.join(sorted(chosen))} in a run."
