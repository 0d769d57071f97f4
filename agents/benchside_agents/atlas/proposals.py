"""Proposes the calls that each table's layout allows for a clause, with an account of the words that they read."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, product

from benchside import Context, Problem
from benchside.reader import words
from benchside.reader.clause import Clause
from benchside.reader.proposal import Proposal
from benchside.tables.layout import Atlas, TableLayout
from benchside_agents.atlas import question, resolve, vocabulary
from benchside_agents.atlas.plan import Plan
from benchside_agents.atlas.tokens import Tokens
from benchside_agents.atlas.vocabulary import Token

MOST_READINGS = 256
MOST_INDEXES = 200
DECLINED = {
    "change": "A request to change data",
    "survival": "A request for survival analysis",
    "statistics": "A request for a statistical test or a chart",
}
_SQL = re.compile(r"\s*(?:(?:run\s+)?(?:sql\s*)?:?\s*)`*(?:sql\s)?\s*((?:select|with)\b.*?)[`\s]*", re.I | re.S)
_SPECIFIC = ("statistic", "number", "group", "spread", "missing", "superlative")
_indexes: dict[tuple[str, str], tuple[TableLayout, vocabulary.Index]] = {}


def propose(ctx: Context, clause: Clause) -> list[Proposal]:
    atlases = resolve.atlases(ctx)
    if not atlases or not clause.words:
        return []
    if whole := _sql(clause) or _listing(clause):
        return [whole]
    named = [atlas for atlas in atlases if clause.find(vocabulary.names(atlas))]
    places = [(atlas, table) for atlas in named or atlases for table in atlas.layout.tables]
    anchored = bool(named or ctx.on)
    if clause.reference and (meant := _referred(ctx, clause, places)):
        places, anchored = meant, True
    elif clause.reference:
        return []
    found: list[Proposal] = []
    for atlas, layout in places:
        table, index = _index(atlas, layout)
        tokens = vocabulary.find(clause, index)
        if declined := _declined(clause, tokens, anchored, atlas.name if len(places) == 1 else None):
            return [declined]
        found += _readings(clause, tokens, atlas, table, anchored)
    return _best(clause, found)


def _index(atlas: Atlas, table: TableLayout) -> tuple[TableLayout, vocabulary.Index]:
    """With the layout that it was made from, since columns are compared by identity."""
    key = (atlas.source.id, table.name)
    if (known := _indexes.get(key)) is None:
        if len(_indexes) >= MOST_INDEXES:
            _indexes.clear()
        known = _indexes[key] = table, vocabulary.index(atlas, table)
    return known


def _everything(clause: Clause, tool: str, arguments: dict[str, str | None], says: str) -> Proposal:
    return Proposal(tool, dict(arguments), says, paraphrases=[says], read=frozenset(range(len(clause.words))))


def _sql(clause: Clause) -> Proposal | None:
    """English may also start with "select" or "with", so in lower case it must parse and read a table."""
    if not (match := _SQL.fullmatch(clause.text)):
        return None
    from benchside.tables import guard  # sqlglot is slow to import, and most turns do without it.

    try:
        meant = bool(guard.check(match[1]).tables)
    except Problem:
        meant = bool(re.search(r"[*=;]|\w\(", match[1])) and bool(clause.find(["from"]))
    if meant or match[1].startswith("SELECT"):
        return _everything(clause, "run_sql", {"sql": match[1]}, "Run this SQL")
    return None


def _listing(clause: Clause) -> Proposal | None:
    nouns = clause.find(["atlases", "tables", "studies", "trials", "datasets", "data sets", "cohorts"], exact=True)
    if not nouns:
        return None
    rest = clause.find(["available", "loaded", "all", "clinical", "how many", "exist", "query", "ask"])
    says = "The atlases that you can ask about"
    read = frozenset(i for span in [*nouns, *rest] for i in span.words)
    proposal = Proposal("list_atlases", {}, says, paraphrases=["which tables are there", "list atlases"], read=read)
    return None if proposal.unread(clause) else proposal


def _referred(ctx: Context, clause: Clause, places: list[tuple[Atlas, TableLayout]]) -> list[tuple[Atlas, TableLayout]]:
    """The tables whose rows "those" may be. The result of a step that has yet to run is known only by its type."""
    assert clause.reference
    kind = words.stems(words.spell_out(clause.reference.type))
    places = [(atlas, table) for atlas, table in places if table.key and words.stems(table.row) == kind]
    if not places or clause.reference.artifact is None:
        return places
    namespaces = {entity.namespace for entity in ctx.artifact(clause.reference.ref).entities}
    # If another atlas was named, the tool says why the rows do not carry over.
    return [(atlas, table) for atlas, table in places if atlas.namespace(table) in namespaces] or places[
        : len(places) == 1
    ]


def _declined(clause: Clause, places: list[list[Token]], anchored: bool, atlas: str | None) -> Proposal | None:
    """A refusal answers the whole clause, so the clause must plainly be about this table."""
    kinds = [{token.kind for token in place} for place in places]
    about = anchored or any("noun" in kind for kind in kinds)
    opening = next((kind for kind in kinds if not kind & {"atlas", "source"}), set())
    if about and opening == {"change"} and not clause.find(["set of", "add up", "change in"]):
        return _everything(clause, "decline", {"request": "change", "atlas": atlas}, DECLINED["change"])
    about = about or any(kind & {"column", "value"} for kind in kinds)
    for request in ("survival", "statistics"):
        if about and {request} in kinds and kinds.count({"unknown"}) * 3 <= len(kinds):
            return _everything(clause, "decline", {"request": request, "atlas": atlas}, DECLINED[request])
    return None


def _readings(
    clause: Clause, places: list[list[Token]], atlas: Atlas, table: TableLayout, anchored: bool
) -> Iterator[Proposal]:
    readings = list(islice(product(*places), MOST_READINGS + 1))
    for tokens in readings:
        t = Tokens(clause, tokens)
        call = question.read(t, Plan(atlas, table), clause.reference.says if clause.reference else "")
        if call is None or not _concerns_a_table(t, call.tool, anchored):
            continue
        for at in sorted(at for at in t.read if t[at].respelt):
            t.doubt = t.doubt or f"I took “{t.text(at)}” for “{t[at].respelt}”."
        if len(readings) > MOST_READINGS:
            t.doubt = "Too many of these words have more than one meaning here."
        arguments = {"atlas": atlas.name, "table": table.name} | {k: v for k, v in call.arguments.items() if v}
        if call.tool == "describe" and not call.arguments and not any(token.kind == "noun" for token in tokens):
            del arguments["table"]
        if clause.reference:
            arguments["among"] = clause.reference.ref.model_dump(exclude_none=True)
        yield Proposal(
            call.tool,
            arguments,
            call.says,
            paraphrases=[call.says],
            read=t.words(),
            doubt=t.doubt,
            yields=[table.row.capitalize()] if table.key and call.tool != "describe" else [],
        )


def _concerns_a_table(t: Tokens, tool: str, anchored: bool) -> bool:
    """Columns are named by everyday words, which other agents' questions also use."""
    read = [t[at] for at in t.read]
    if len(read) * 2 < len(t):
        return False
    if len(read) < len(t) and all(meaning.kind in ("atlas", "source", "link") for meaning in read):
        return False
    if anchored or any(meaning.kind == "noun" for meaning in read):
        return True
    specific = any(m.kind in _SPECIFIC or (m.value and m.which != "flag") for m in read)
    return tool != "describe" and specific and len(read) == len(t)


def _best(clause: Clause, found: list[Proposal]) -> list[Proposal]:
    """The readings that leave least unread. If several are complete, the choice is the user's, not the ranker's."""
    fewest = min((len(proposal.unread(clause)) for proposal in found), default=0)
    best: dict[str, Proposal] = {}
    for proposal in sorted(found, key=lambda proposal: bool(proposal.doubt)):
        if len(proposal.unread(clause)) == fewest:
            best.setdefault(repr((proposal.tool, proposal.arguments)), proposal)
    if len(best) == 1:
        return list(best.values())
    atlases = {proposal.arguments["atlas"] for proposal in best.values()}
    doubt = "More than one atlas fits." if len(atlases) > 1 else "This can be read in more than one way."
    return [replace(proposal, doubt=proposal.doubt or doubt) for proposal in best.values()]
