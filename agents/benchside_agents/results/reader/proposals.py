"""What the local reader can ask of the results agent."""

from collections.abc import Iterator

from benchside import Context
from benchside.reader import Clause, Proposal, Span

_SUMMARY = ("summarise", "summarize", "summary", "overview", "sum up")
_ORIGIN = ("explain", "query", "cypher", "sql", "come from", "how did you get", "how did you find", "provenance")
_LATEST = ("last", "previous", "this", "answer", "result", "table", "above")
_RUNNING = ("use", "run", "ran", "behind", "where", "just", "mean")


def _about(clause: Clause) -> Iterator[Proposal]:
    """With no reference, these mean the latest result."""
    reference = clause.reference
    if not reference and any(word.folded in ("that", "this", "it") for word in clause.words[-1:]):
        return
    given = {"table": reference.ref.model_dump(exclude_none=True)} if reference else {}
    masks = {reference.span: "this table"} if reference else {}
    which = reference.says if reference else "the latest result"
    for tool, asking, others, says in (
        ("summarise", _SUMMARY, _LATEST, f"Summarise {which}"),
        ("explain", _ORIGIN, (*_LATEST, *_RUNNING), f"Explain how I got {which}"),
    ):
        asked = clause.find(asking)
        read = frozenset(i for span in [*asked, *clause.find(others)] for i in span.words)
        proposal = Proposal(tool, given, says, paraphrases=[f"{tool} this table"], read=read, masks=masks)
        if asked and not proposal.unread(clause):
            yield proposal


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    reference = clause.reference
    yield from _about(clause)
    if reference is None:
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
