"""Reads a question on the numbers of an earlier table: "top 10 by padj", "how many have padj < 0.05?"."""

from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from typing import Any

from benchside import ArtifactCard, BadArguments, Context, Problem, Ref, thread
from benchside.reader import Blank, Clause, Form, Proposal, grammar, words
from benchside_agents.results.reader import columns
from benchside_agents.results.reader.criteria import MISSING, ORDERING, Criteria
from benchside_agents.results.reader.entries import MOST_RESULTS, SAMPLED_ROWS
from benchside_agents.results.tools import sheets
from benchside_agents.results.tools.sifting import Condition, Order, describe

_COUNTING = ("how many", "count", "number of")
_ROWS = ("row", "ones", "table", "result", "where", "filter", "keep")
_THE_FILE = ("it", "this", "file", "attached")
_BESIDES = ("on top of that", "in addition", "also")
_TESTS = {
    "is below": "<",
    "is at most": "<=",
    "is above": ">",
    "is at least": ">=",
    "equals": "=",
    "is not": "!=",
    "is missing": "is missing",
}
_WAYS = {"lowest first": False, "highest first": True}
_MOST_CONDITIONS = 3
_MOST_TABLES = 3


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    """It gives way to an agent that can put the question to the data themselves."""
    if not _is_cued(clause) or clause.follows:
        return
    pointed = _pointed(ctx, clause)
    found = [each for each in _tables(ctx, clause, pointed) if _is_whole(ctx, each, pointed=bool(pointed))]
    doubt = ""
    if not pointed:
        found, doubt = _meant(ctx, found)
    for each in found:
        orders: Sequence[Order | None] = each.orders or (None,)
        for order in orders:
            made = _proposal(each.card, each.where, order, each.top, each.read)
            open_order = "The rows can be put in either order." if len(each.orders) > 1 else ""
            made.doubt, made.fallback = doubt or each.doubt or open_order, not clause.files
            # Every word was read by this table's own names, so no wording is nearer.
            made.settled, made.paraphrases = bool(clause.files), [clause.text]
            # A lone reading is scored only against a floor, and one that yields is offered only on its score.
            made.floor = 0.5 if made.doubt else 0
            yield made


def edit(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    change = clause.edit
    if change is None or change.call.tool != "sift" or change.kind == "remove" or change.old:
        return
    before, besides = change.call.arguments, clause.find(_BESIDES, exact=True)
    if (change.kind == "set" and not besides) or clause.reference:
        return
    card = ctx.artifact(Ref(**before["table"]))
    plain = Clause(clause.text[: clause.words[besides[-1].start].start]) if besides and besides[-1].start else clause
    new = Criteria(plain, card, sheets.columns(ctx, card))
    new.take(*besides, *new.find(["and"] if len(new.where) > 1 else []))
    old = [Condition(**each) for each in before.get("where", [])]
    if before.get("top") and new.where:
        new.doubt = "The condition would come before the top rows are taken."
    others = [each for each in old if each.column not in (own.column for own in new.where)]
    joined = [each for each in old if (each.column, each.test[0]) not in ((n.column, n.test[0]) for n in new.where)]
    kept = [joined]
    if change.kind == "swap" and not besides and new.where:
        kept += [others] if others != joined else [[]] if old == joined and old else []
    orders: list[Order | None] = [*new.orders] or [Order(**before["order"]) if before.get("order") else None]
    for where, order in ((where, order) for where in kept for order in orders if new.where or new.orders):
        made = _proposal(card, [*where, *new.where], order, new.top or before.get("top"), new.read)
        made.doubt = new.doubt or ("That can be read in more than one way." if len(kept) * len(orders) > 1 else "")
        yield made


def form(ctx: Context, clause: Clause) -> Form | None:
    """For words that name a column of numbers of the table in use, or ask for a count of an attached one."""
    newest = next((card for card in thread.results(ctx, MOST_RESULTS) if card.agent != ctx.agent), None)
    if clause.follows or (not clause.files and (newest is None or _is_queried(newest))):
        return None
    for each in _tables(ctx, clause, None) if _is_cued(clause) else ():
        numeric = _numeric(ctx, each)
        named = set(each.mentions.values()) & set(numeric) or (clause.files and clause.find(_COUNTING))
        if named and not _is_queried(each.card) and each.card.agent != ctx.agent:
            # What was left unread may turn any condition round, so none is filled in.
            measures = {f"{'absolute ' * size}{name}": (name, size) for size in (False, True) for name in numeric}
            choices = [label for label, (name, size) in measures.items() if not size or not columns.is_p(name)]
            blanks = [
                blank
                for n in range(1, _MOST_CONDITIONS + 1)
                for blank in (
                    Blank(f"column_{n}", "Keep rows where" if n == 1 else "and where", choices=choices),
                    Blank(f"test_{n}", "Test", choices=list(_TESTS)),
                    Blank(f"value_{n}", "Value", number=True),
                )
            ]
            blanks += [Blank("sort", "Sort by", choices=choices), Blank("way", "Order", choices=list(_WAYS))]
            blanks.append(Blank("top", "Keep only this many", number=True))
            title = f"Count, filter or sort the rows of {each.card.label} ({each.card.title})"
            return Form(title, blanks, {"table": each.card.label, "measures": measures})
    return None


def filled(ctx: Context, kept: dict[str, Any], values: dict[str, Any]) -> Proposal:
    def measure(label: str) -> dict[str, Any]:
        return dict(zip(("column", "absolute"), kept["measures"][label], strict=True))

    where = []
    for n in range(1, _MOST_CONDITIONS + 1):
        column, test, value = (values.get(f"{part}_{n}") for part in ("column", "test", "value"))
        if column and test and (value is None) == (test == "is missing"):
            where.append(Condition.model_validate(measure(column) | {"test": _TESTS[test], "value": value or 0}))
        elif column or test or value is not None:
            raise BadArguments("A condition needs a column, a test and a value. “is missing” takes no value.")
    top = values.get("top")
    if ("sort" in values) != ("way" in values) or (top is not None and ("sort" not in values or top < 1 or top % 1)):
        raise BadArguments("Sorting needs a column and an order. To keep the first rows, add a whole number above 0.")
    order = Order(**measure(values["sort"]), descending=_WAYS[values["way"]]) if "sort" in values else None
    return _proposal(ctx.artifact(Ref(artifact=kept["table"])), where, order, top and int(top), set())


def _proposal(
    card: ArtifactCard, where: Sequence[Condition], order: Order | None, top: int | None, read: set[int]
) -> Proposal:
    arguments = {"table": {"artifact": card.label}, "where": [each.model_dump() for each in where]}
    return Proposal(
        "sift",
        arguments | {"order": order and order.model_dump(), "top": top},
        describe(card, where, order, top),
        paraphrases=["how many rows have a value below this", "the top rows by this column"],
        read=frozenset(read),
        yields=[entity.type for entity in card.entities],
    )


def _is_cued(clause: Clause) -> bool:
    return bool(clause.comparisons or clause.find([*_COUNTING, *ORDERING, *MISSING]) or "fold" in clause.text)


def _is_queried(card: ArtifactCard) -> bool:
    """Unlike a run's, a query's table may be only a part of the data that a question is about."""
    return card.query is not None and card.query.language != "pipeline"


def _pointed(ctx: Context, clause: Clause) -> ArtifactCard | None:
    """ "The top 10" and "the significant genes" do not say of which table, nor does a "those" that was supplied."""
    if (reference := clause.reference) is None or reference.artifact is None:
        return None
    if not Clause(thread.message(ctx)).find([clause.quote(reference.span)], exact=True):
        return None
    said = [clause.words[i].folded for i in reference.span.words]
    named = any(word in grammar.POINTERS or grammar.label(word) for word in said)
    whole = not (reference.ref.top or reference.ref.subset)
    return ctx.artifact(Ref(artifact=reference.artifact)) if named or whole else None


def _tables(ctx: Context, clause: Clause, pointed: ArtifactCard | None) -> Iterator[Criteria]:
    """An attached file counts if it holds the outcome of tests. Other data are for an atlas."""
    for card in [pointed] if pointed else clause.files or thread.results(ctx, MOST_RESULTS):
        if card.kind == "table" or (card.kind == "file" and card.agent == "user"):
            with suppress(Problem):
                names = sheets.columns(ctx, card)
                if card.kind == "table" or any(columns.is_p(name) or columns.is_fold(name) for name in names):
                    yield Criteria(clause, card, names)


def _numeric(ctx: Context, found: Criteria) -> list[str]:
    with closing(sheets.rows(ctx, found.card)) as rows:
        sample = list(islice(rows, SAMPLED_ROWS))
    return [name for at, name in enumerate(found.names) if any(sheets.number(row[at]) is not None for row in sample)]


def _is_whole(ctx: Context, found: Criteria, *, pointed: bool) -> bool:
    """Whether, with the words that name the table and its rows, all of the clause is read."""
    clause, card, reference = found.clause, found.card, found.clause.reference
    counting = found.find(_COUNTING)
    nouns = [entity.type for entity in card.entities[:1]] or found.names[:1]
    nouns = [*_ROWS, *(words.spell_out(noun).removesuffix(" id") for noun in nouns)]
    measured = {each.column for each in [*found.where, *found.orders]}
    found.take(*counting, *clause.find(nouns), *found.find(["and"] if len(found.where) > 1 else []))
    found.take(*found.find(_THE_FILE if clause.files else []))
    if reference:
        ref = reference.ref
        if not reference.artifact or ref.top not in (None, found.top) or ref.subset not in (None, *found.subsets):
            return False
        if card.entities and reference.type not in ("", card.entities[0].type):
            return False
        found.take(reference.span)
    if _proposal(card, [], None, None, found.read).unread(clause) or (counting and found.orders):
        return False
    if not measured:
        return bool(counting and (clause.files or (pointed and clause.find(["row"]))))
    # A subset alone is shown as it is, and a column of names is its source's to rank.
    own = counting or found.orders or not found.subsets or found.mentions or "fold" in clause.text
    ranked = {each.column for each in found.orders}
    return bool(own) and (not ranked or ranked <= set(_numeric(ctx, found)))


def _meant(ctx: Context, found: list[Criteria]) -> tuple[list[Criteria], str]:
    """Of the tables that fit, newest first, those that words with no pointer may mean."""
    whole = [each for each in found if each.card.agent != ctx.agent]
    if not whole or _is_queried(whole[0].card):
        return [], ""
    first = found[0]
    # A file's card does not say how many rows it has.
    part = first.card.agent == ctx.agent and (first.top or 1) < first.card.total != whole[0].card.total
    leans = part and not _restates(ctx, first)
    meant = [*([first] if leans else []), *(each for each in whole if not _is_queried(each.card))][:_MOST_TABLES]
    if len(meant) > 1:
        return meant, "More than one table may be meant."
    later = (card for card in thread.results(ctx, MOST_RESULTS) if card.agent != ctx.agent)
    moved_on = not first.clause.files and next(later, meant[0].card).agent != meant[0].card.agent
    return meant, f"This goes back to {meant[0].card.label}." if moved_on else ""


def _restates(ctx: Context, found: Criteria) -> bool:
    """It sets anew every column by which the last selection was made, so it does not go on from that."""
    call = thread.last_call(ctx)
    if call is None or call.tool != "sift" or call.arguments.get("top") or found.card.label not in call.results:
        return False
    return {each["column"] for each in call.arguments.get("where", [])} <= {each.column for each in found.where}
