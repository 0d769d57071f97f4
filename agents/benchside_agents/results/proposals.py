"""What the local reader can ask of the results agent."""

from collections.abc import Iterator

from benchside.reader.clause import Clause
from benchside.reader.grammar import Span
from benchside.reader.proposal import Proposal


def propose(clause: Clause) -> Iterator[Proposal]:
    reference = clause.reference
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
