"""Reads requests to save an earlier result or to show it again."""

import re
from collections.abc import Iterator

from benchside import Context, thread
from benchside.reader import Clause, Proposal, Span, words
from benchside_agents.results.reader import entries, sifting

_FIGURE = frozenset(words.stems("plot chart figure graph picture"))
_SHOWING = frozenset(words.stems("again draw make"))
_HEADING = re.compile(r".*?(?=[,:(]| of |$)")
_LONGEST_HEADING = 8


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    yield from entries.propose(ctx, clause)
    yield from sifting.propose(ctx, clause)
    reference = clause.reference
    if reference is None:
        yield from _figure(ctx, clause)
        return
    table = reference.ref.model_dump(exclude_none=True)
    masks = {reference.span: "this table"}
    last = Span(len(clause.words) - 1, len(clause.words))
    if (verbs := clause.find(["save", "name", "call", "keep"], exact=True)) and not last.overlaps(reference.span):
        name = clause.quote(last)
        yield Proposal(
            "save",
            {"table": table, "name": name},
            f"Save {reference.says} as {name}",
            paraphrases=["save this table as this name"],
            read=frozenset(i for span in [verbs[0], *clause.find(["as"], exact=True)] for i in span.words),
            masks={**masks, last: "this name"},
        )
    # "What are those?" asks for the table, but "what do those do?" and "tell me about them" ask for more.
    elif not clause.find(["about", "do", "does", "did", "have", "has", "with", "in", "for", "to"], exact=True) or (
        clause.words[0].folded in ("show", "list") and reference.span.stop >= last.start
    ):
        again = frozenset(i for span in clause.find(["again", "just", "only"], exact=True) for i in span.words)
        shown = Proposal(
            "show",
            {"table": table},
            f"Show {reference.says}",
            paraphrases=["show this table", "what are this table"],
            read=again,
            masks=masks,
            yields=[reference.type] if reference.type else [],
        )
        if not shown.unread(clause):
            yield shown


def edit(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    yield from entries.edit(ctx, clause)
    yield from sifting.edit(ctx, clause)


def _figure(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    """A figure that the thread has, by the heading of its title, as "Volcano plot" is of "Volcano plot, A vs B"."""
    said = {word.stem for i, word in enumerate(clause.words) if not clause.is_filler(i)} - _FIGURE - _SHOWING
    if not said or len(clause.words) > _LONGEST_HEADING or clause.follows or clause.files:
        return
    if clause.words[0].folded in ("what", "what's"):
        return
    for card in thread.results(ctx, entries.MOST_RESULTS):
        heading = Clause(_HEADING.findall(card.title)[0])
        own = {word.stem for i, word in enumerate(heading.words) if not heading.is_filler(i)} - _FIGURE
        if own == said and (card.kind == "chart" or (card.media_type or "").startswith("image/")):
            yield Proposal(
                "show",
                {"table": {"artifact": card.label}},
                f"Show {card.label} ({card.title}) again",
                paraphrases=[heading.text, f"show the {heading.text}", f"show the {heading.text} plot"],
                read=frozenset(range(len(clause.words))),
                # What a query drew is better drawn anew, of the data that are in use now.
                fallback=card.query is not None,
            )
            return
