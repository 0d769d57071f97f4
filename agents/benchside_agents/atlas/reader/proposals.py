"""Proposes the calls that the atlases allow for a clause, with an account of the words that they read."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from pydantic import ValidationError

from benchside import Context, tables, thread
from benchside.reader import Clause, Proposal, Span, grammar
from benchside.reader.pieces import Piece, cut, roots, squashed
from benchside.tables import Atlas, Cohort
from benchside_agents.atlas import focus
from benchside_agents.atlas.reader import changes, commands, english, likeness, question, readings, tagging
from benchside_agents.atlas.reader.draft import Draft
from benchside_agents.atlas.reader.fields import Field
from benchside_agents.atlas.reader.lexicon import Lexicon, Meaning
from benchside_agents.atlas.reader.question import REQUESTS
from benchside_agents.atlas.reader.readings import MARGIN, Reading
from benchside_agents.atlas.reader.rules import leaning
from benchside_agents.atlas.reader.rules.thread import Thread
from benchside_agents.atlas.reader.sentence import DATA, Sentence

MOST_LEXICONS = 50
MOST_WORDS = 80
MOST_VALUES = 30_000
"""Of one text column. The values of a column with more are read only in the form “column = value”."""
MANAGING = re.compile(
    r"\W*(?:please )?(?:rename|annotate|import|(?:delete|drop|remove) (?:the )?(?:atlas|table))\b", re.I
)
OF_THE_THREAD = re.compile(
    r"\b(?:last|latest|previous|earlier|above|your|that|this) (?:answer|reply|response|run|report)s?\b", re.I
)
_TELLING = (
    "share",
    "statistic",
    "plot",
    "spread",
    "survival",
    "endpoint",
    "curve",
    "noun",
    "value",
    "number",
    "group",
    "missing",
)
_OWN_REQUEST = ("count", "share", "statistic", "common", "extreme", "top", "plot", "spread", "describe")
_lexicons: dict[str, Lexicon] = {}


def propose(ctx: Context, clause: Clause) -> list[Proposal]:
    if block := clause.block:
        typed = Proposal("run_sql", {"sql": block.code}, "Run this SQL", paraphrases=["run sql"])
        return [replace(typed, read=block.asking(clause.words))] if block.language == "sql" else []
    if (part := clause.reference) and part.ref.top:
        asks_more = any(not clause.is_filler(i) for i in range(len(clause.words)) if i not in part.span.words)
        if not asks_more:
            return []  # The top of a table is shown as it stands, with its ranking, by the results agent.
    changing = list(changes.propose(ctx, clause))
    if any(not change.doubt for change in changing):
        return changing
    # Beside a new table, a question may be about that table, so no other atlas answers it unasked.
    doubt = changing[0].doubt if changing else ""
    return [*(replace(each, doubt=each.doubt or doubt) for each in _other_requests(ctx, clause)), *changing]


def _other_requests(ctx: Context, clause: Clause) -> list[Proposal]:
    atlases = tables.atlases(ctx)
    if not atlases or not clause.words or clause.files:
        return []
    saved = tables.cohorts(ctx)
    if command := commands.sql(clause) or commands.catalogue(clause, saved) or commands.about_cohorts(clause, saved):
        return [command]
    if len(clause.words) > MOST_WORDS or MANAGING.match(clause.text) or OF_THE_THREAD.search(clause.text):
        return []
    past = thread_of(ctx, clause, saved)
    if ctx.on or all(atlas.name != past.atlas for atlas in atlases):
        past.atlas = None
    lexicons = [lexicon_of(ctx, atlas) for atlas in atlases]
    if not clause.reference and (saving := commands.saving(clause.text)):
        return _save(ctx, clause, *saving, lexicons, replace(past, saving=True))
    return _questions(ctx, clause, lexicons, past)


def thread_of(ctx: Context, clause: Clause, saved: Sequence[Cohort]) -> Thread:
    """A clause that follows others in one message cannot use what the thread was about before them."""
    call = None if clause.follows else thread.last_call(ctx)
    if call is None:
        return Thread(atlas=thread.source(ctx), cohorts=saved)
    whom, grouped = focus.of(call), call.tool == "summarise" and bool(call.arguments.get("by"))
    past = Thread(whom, call.tool, grouped, call.on or (whom.atlas if whom else None), saved)
    with suppress(ValidationError):
        last = Draft.of(call.tool, call.arguments)
        compared = [each for each in last.under("covariates")[:1] if each.levels or each.has or each.cut]
        past.groups = [] if call.arguments.get("top") else last.under("by", "rows") or compared
        if whom and (shared := last.arguments.get("share_of")):
            past.out_of = shared.model_copy(update={"atlas": whom.atlas, "table": whom.table})
    return past


def lexicon_of(ctx: Context, atlas: Atlas) -> Lexicon:
    known = _lexicons.get(atlas.source.id)
    if known is None or known.atlas != atlas:
        if len(_lexicons) >= MOST_LEXICONS:
            _lexicons.clear()
        known = _lexicons[atlas.source.id] = Lexicon(atlas, partial(_unlisted, ctx, atlas))
    return known


def _unlisted(ctx: Context, atlas: Atlas, field: Field) -> Iterable[str]:
    if field.column.type != "text" or (field.column.distinct > MOST_VALUES and not field.column.entity):
        return ()
    # Table and column names are plain identifiers, by the layout's own rule.
    sql = f'SELECT DISTINCT "{field.name}" FROM "{field.table.name}" WHERE length("{field.name}") <= 60 LIMIT 100000'
    return [value for (value,) in tables.read(ctx, atlas, sql).rows]


def _save(
    ctx: Context, clause: Clause, rest: str, name: str, lexicons: Sequence[Lexicon], past: Thread
) -> list[Proposal]:
    if not rest.strip():
        # After a ranking of genes or another agent's answer, "save as" names that table instead.
        if not past.focus or (past.grouped and not clause.find(["cohort", "patients", "samples"])):
            return []
        return [
            commands.whole(
                clause, "save_cohort", {"name": name, "of": readings.plain(past.focus)}, f"Save them as {name}"
            )
        ]
    own = Clause(rest)
    return saved_as(clause, own, name, _questions(ctx, own, lexicons, past))


def saved_as(clause: Clause, own: Clause, name: str, found: Sequence[Proposal]) -> list[Proposal]:
    """`own` is the part of the clause that says whom to save, and `found` its readings."""
    return [
        replace(
            commands.whole(clause, "save_cohort", {"name": name, "of": of}, f"{each.says}, saved as {name}"),
            doubt=each.doubt,
            notes=each.notes,
            yields=each.yields,
            exact=each.exact,
        )
        for each in found
        if (of := each.arguments.get("of")) and not each.unread(own) and not each.arguments.keys() & {"top", "share_of"}
    ]


def _questions(ctx: Context, clause: Clause, lexicons: Sequence[Lexicon], past: Thread) -> list[Proposal]:
    pieces = cut(clause.text)
    found: list[Reading] = []
    for lexicon in lexicons:
        if (given := pointed(ctx, clause, pieces, lexicon)) is None:
            continue
        among = clause.reference.ref if clause.reference else None
        names = names_in(lexicon.atlas, [other.atlas for other in lexicons], past)
        meant = ctx.on or past.atlas == lexicon.atlas.name or clause.find([lexicon.atlas.name])
        near = partial(likeness.columns, ctx, lexicon) if meant else None
        own, places = readings.of(pieces, lexicon, partial(read, replace(past, among=among)), given, names, near)
        if _asks_for_change(ctx, pieces, places, past):
            return [commands.whole(clause, "decline", {"request": "change"}, "A request to change data")]
        if meant and any(reading.data for reading in own):
            # Whatever else the words mean, no tool here does what they ask.
            own = [replace(each, unread=frozenset()) if each.tool == "lacking" else each for each in own]
        if meant:
            clause.unknown.append(unknown(clause, pieces, places))
        found += [reading for reading in own if _concerns_a_table(ctx, clause, reading, past)]
    made = [(reading, proposal(clause, pieces, reading)) for reading in best(found, past)]
    return [replace(each, fallback=each.fallback or _is_fragment(reading, past)) for reading, each in made]


def _is_fragment(reading: Reading, past: Thread) -> bool:
    """Words such as "G12C?" ask nothing themselves, so they are a count only if they change no earlier call."""
    asks = reading.has(*REQUESTS, "atlas", "afresh", "cohort", "earlier")
    return bool(past.focus) and reading.tool == "summarise" and not asks and not past.saving


def read(past: Thread, s: Sentence, atlas: Atlas) -> list[question.Call]:
    call = question.read(s, atlas, past)
    if kept := leaning.on_last(s, past, Draft(call.tool, call.arguments)):
        s.wonder("This may go on from the last answer, or be about everyone.")
    return [*(replace(call, arguments=each.arguments) for each in kept), call]


def unknown(clause: Clause, pieces: Sequence[Piece], places: Sequence[tagging.Place]) -> list[str]:
    strange = [at for at, _, found in places if at < len(pieces) and all(m.kind == "unknown" for m in found)]
    return list(dict.fromkeys(clause.words[pieces[at].word].text[:40] for at in strange))


def names_in(own: Atlas, atlases: Sequence[Atlas], past: Thread) -> dict[str, Meaning]:
    names = {squashed(other.name): Meaning("elsewhere", score=1.2) for other in atlases if other.name != own.name}
    for cohort in past.cohorts:
        kind = "cohort" if cohort.atlas == own.name else "elsewhere"
        names[cohort.name.casefold().replace("-", "_")] = Meaning(kind, score=1.2, values=(cohort.name,))
    return names


def pointed(ctx: Context, clause: Clause, pieces: Sequence[Piece], lexicon: Lexicon) -> tagging.Spans | None:
    """The meaning of the words that the supervisor took for a reference. None if this atlas has no such things."""
    if (reference := clause.reference) is None:
        return {}
    own = [at for at, piece in enumerate(pieces) if piece.word in reference.span.words]
    span, atlas = (own[0], own[-1] + 1), lexicon.atlas
    if reference.type == "Gene" and lexicon.family.findings:
        return {span: [Meaning("gene", "earlier", values=(reference.ref.model_dump_json(),))]}
    keyed = [table for table in lexicon.family.tables if table.key and roots(table.row) == roots(reference.type)]
    if reference.artifact is not None:
        spaces = {entity.namespace for entity in ctx.artifact(reference.ref).entities}
        keyed = [table for table in keyed if atlas.namespace(table) in spaces]
    ranks_anew = reference.ref.top and pieces[span[1] : span[1] + 1] and pieces[span[1]].folded == "by"
    return {span: [Meaning("earlier", keyed[0].name)]} if keyed and not ranks_anew else None


def _asks_for_change(ctx: Context, pieces: Sequence[Piece], places: Sequence[tagging.Place], past: Thread) -> bool:
    """A refusal answers the whole clause, so the clause must open with the bare verb and plainly be about a table."""
    kinds = [{meaning.kind for meaning in meanings} for _, _, meanings in places]
    first = next((at for at, kind in enumerate(kinds) if not kind & {"atlas", "source", "filler", "link"}), None)
    if first is None or places[first][1] - places[first][0] > 1 or places[first][0] >= len(pieces):
        return False
    word = pieces[places[first][0]]
    verb = "change" in english.kinds(word.folded, word.root) and not word.folded.endswith(("s", "ed", "ion", "ing"))
    about = any(kind & {"noun", "atlas"} or (kind & {*DATA} and (ctx.on or past.tool)) for kind in kinds[first + 1 :])
    asks = any(kind & {"count", "share"} for kind in kinds) or pieces[0].folded in ("what", "which", "how")
    return verb and about and not asks


def _concerns_a_table(ctx: Context, clause: Clause, reading: Reading, past: Thread) -> bool:
    """Columns are named by everyday words, which other agents' questions also use."""
    meant = [meaning for _, _, meaning in reading.meanings if meaning.kind not in ("filler", "link", "verb")]
    if len(reading.unread) * 2 > len(meant):
        return False
    if past.atlas not in (None, reading.atlas) and not reading.has(*REQUESTS, "atlas", "cohort", "earlier", "noun"):
        # A stray word that another study happens to hold is no request about that study.
        return False
    rows = any(m.kind == "noun" and m.table and m.table.row != "mutation" for m in meant)
    if reading.unread:
        return bool(reading.data and (rows or ctx.on or reading.has("atlas"))) or (rows and len(reading.unread) == 1)
    if ctx.on or rows or past.tool or reading.has("atlas", "cohort", "earlier", "pointer", "source"):
        return True
    if reading.tool == "describe" or not (reading.data or reading.has("survival", "endpoint", "curve")):
        return False
    return (len(reading.data) > 1 and reading.has("test", "compare", "correlate", "crosstab", "count")) or reading.has(
        *_TELLING
    )


def best(found: Sequence[Reading], past: Thread) -> list[Reading]:
    """The readings that leave least unread. If several are as good, the choice is the user's."""
    fewest = min((len(reading.unread) for reading in found), default=0)
    pool = [reading for reading in found if len(reading.unread) == fewest]
    named = [(reading, m.which) for reading in pool for _, _, m in reading.meanings if m.kind == "atlas"]
    pool = [reading for reading, titled in named if not titled] or [reading for reading, _ in named] or pool
    pool = [reading for reading in pool if reading.atlas == past.atlas] or pool
    pool = [reading for reading in pool if not reading.refused] or pool
    pool = [_staying(reading, past) for reading in pool]
    pool = [reading for reading in pool if not reading.stretched] or pool
    sure = {reading.atlas for reading in pool if not reading.doubt}
    kept: dict[str, Reading] = {}
    for reading in sorted(pool, key=lambda reading: (-round(reading.score, 3), bool(reading.doubt))):
        top = max(other.score for other in pool if other.atlas == reading.atlas)
        if reading.score >= top - MARGIN and (not sure or reading.atlas in sure):
            kept.setdefault(repr((reading.tool, reading.arguments)), reading)
    if len(kept) == 1:
        return list(kept.values())
    several = len({reading.atlas for reading in kept.values()}) > 1
    doubt = "More than one atlas fits." if several else "This can be read in more than one way."
    return [replace(reading, doubt=reading.doubt or doubt) for reading in kept.values()]


def _staying(reading: Reading, past: Thread) -> Reading:
    """A thread leaves its atlas only if the user names another, or something that is in another."""
    if past.atlas in (None, reading.atlas) or reading.has("atlas", "cohort", "earlier", "afresh"):
        return reading
    return replace(reading, doubt=f"I cannot read this in {past.atlas}, which this thread is about.")


def proposal(clause: Clause, pieces: Sequence[Piece], reading: Reading) -> Proposal:
    words = frozenset(range(len(clause.words)))
    doubt = reading.doubt
    if reading.unread and all(map(clause.is_filler, reading.unread)):
        doubt = doubt or "I could not place every word."
    one = not reading.unread and _is_one_request(clause, pieces, reading)
    return Proposal(
        reading.tool,
        reading.arguments,
        reading.says,
        paraphrases=[reading.says],
        read=words - reading.unread,
        masks={Span(0, len(words)): reading.says} if one else {},
        notes=reading.notes,
        exact=reading.exact,
        fallback=reading.tool == "lacking" and reading.has("unknown"),
        doubt=doubt,
        yields=reading.yields,
        settled=one and not clause.reference and reading.has("noun", "pointer", "value", "cohort"),
    )


def _is_one_request(clause: Clause, pieces: Sequence[Piece], reading: Reading) -> bool:
    """A later sentence may say how to answer, as "Log-rank, please" does. It is a request of its own if it asks."""
    breaks = [match.end() for pattern in (grammar.AND_ALSO, grammar.THEN) for match in pattern.finditer(clause.text)]
    parts: dict[int, set[str]] = {}
    for start, _, meaning in reading.meanings:
        offset = clause.words[pieces[min(start, len(pieces) - 1)].word].start
        parts.setdefault(sum(at <= offset for at in breaks), set()).add(meaning.kind)
    own = [kinds for kinds in parts.values() if kinds & {*DATA, "pointer", "number"}]
    asking = [kinds for kinds in parts.values() if kinds & {*_OWN_REQUEST}]
    if len(own) > 1:
        return not any(kinds & {*REQUESTS, "pointer"} for kinds in own[1:]) and not re.search(
            r"\b(which|who|list|show)\b", clause.text[min(breaks) :], re.I
        )
    return len(asking) <= 1
