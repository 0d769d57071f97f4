"""Reads a request for the values that an earlier table has for some things: "the fold change of CRISPLD2"."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from typing import Any

from benchside import ArtifactCard, Context, Ref, thread
from benchside.reader import Clause, Proposal, Span
from benchside_agents.results.reader.columns import mentioned, usual_names
from benchside_agents.results.tools import entries

MOST_RESULTS = 12
_LONGEST_NAME = 6
SAMPLED_ROWS = 100
_ROW = ("row", "result", "value", "look up", "statistics")
_IDENTIFIER = re.compile(r"(?=.*[A-Za-z])\S*\d\S*|[A-Z][A-Z-]+")


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    """Without a reference, it takes a measure or a subset of a result, and gives way to any other reading."""
    if pointed := clause.reference:
        # "TP53 in those" is a row of theirs, but "those with TP53" is a question for their source.
        within = pointed.span.start and clause.words[pointed.span.start - 1].folded in ("in", "from")
        whole = pointed.artifact and not (pointed.ref.top or pointed.ref.subset)
        cards = [ctx.artifact(pointed.ref)] if within and whole else []
    elif clause.follows or not any(_IDENTIFIER.fullmatch(word.text) for word in clause.words):
        return
    else:
        cards = [card for card in thread.results(ctx, MOST_RESULTS) if card.agent != ctx.agent]
    for card in (card for card in cards if card.kind == "table" and card.entities):
        columns = _columns(ctx, clause, card)
        subsets = clause.find(word for subset in card.subsets for word in subset.words)
        if columns or subsets or pointed:
            taken = [*columns, *subsets, *clause.find(_ROW), *([pointed.span] if pointed else [])]
            statistic = bool(subsets) or any(map(usual_names, columns.values()))
            if names := _names(ctx, clause, card, taken, or_absent=statistic):
                yield _proposal(clause, card, list(names.values()), list(columns.values()), [*taken, *names])
            return


def edit(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    change = clause.edit
    if change is None or change.call.tool != "look_up" or change.kind not in ("swap", "add", "set") or change.old:
        return
    before = change.call.arguments
    card = ctx.artifact(Ref(**before["table"]))
    columns = _columns(ctx, clause, card)
    names = _names(ctx, clause, card, list(columns), or_absent=change.kind != "set")

    def changed(key: str, given: dict[Span, str]) -> list[str]:
        old = before.get(key) or []
        return [*old, *given.values()] if change.kind == "add" else list(given.values()) or old

    if names or columns:
        yield _proposal(clause, card, changed("names", names), changed("columns", columns), [*columns, *names])


def _proposal(clause: Clause, card: ArtifactCard, names: list[str], columns: list[str], read: list[Span]) -> Proposal:
    columns, names = list(dict.fromkeys(columns)), list(dict.fromkeys(names))
    arguments: dict[str, Any] = {"table": {"artifact": card.label}, "names": names, "columns": columns}
    return Proposal(
        "look_up",
        arguments,
        f"Look up {', '.join(names)} in {card.label} ({card.title})",
        paraphrases=[f"what is the {' and '.join(columns) or 'row'} of {' and '.join(names)}"],
        read=frozenset(i for span in [*read, *clause.find(["and"], exact=True)] for i in span.words),
        fallback=not (clause.reference or clause.edit),
        yields=[entity.type for entity in card.entities],
    )


def _columns(ctx: Context, clause: Clause, card: ArtifactCard) -> dict[Span, str]:
    """Those of numbers. A column of names says what is linked to what, which is a question for its source."""
    if not (found := mentioned(clause, card.columns)):
        return {}
    rows = islice(thread.cells(ctx, card, Ref(artifact=card.id)), SAMPLED_ROWS)
    numeric = {card.columns[at] for row in rows for at, cell in enumerate(row) if type(cell) in (int, float)}
    return {span: column for span, column in found.items() if column in numeric}


def _names(
    ctx: Context, clause: Clause, card: ArtifactCard, taken: Sequence[Span], *, or_absent: bool
) -> dict[Span, str]:
    """Empty unless the other words are one list of names. With `or_absent`, the table may have none of them."""
    free = [span for span in clause.spans(_LONGEST_NAME) if not any(map(span.overlaps, taken))]
    left = {span.start for span in free if clause.words[span.start].folded != "and"}
    if not left:
        return {}
    there = entries.names_in(ctx, card)
    found: list[Span] = []
    for span in sorted(free, key=lambda span: -len(span.words)):
        if clause.quote(span).casefold() in there and not any(map(span.overlaps, found)):
            found.append(span)
    rest = [Span(i, i + 1) for i in left.difference(*(span.words for span in found))]
    if not (found or or_absent) or not all(_IDENTIFIER.fullmatch(clause.quote(span)) for span in rest):
        return {}
    spans = sorted([*found, *rest])
    joints = (word.folded for one, other in pairwise(spans) for word in clause.words[one.stop : other.start])
    return {span: clause.quote(span) for span in spans} if set(joints) <= {"and"} else {}
