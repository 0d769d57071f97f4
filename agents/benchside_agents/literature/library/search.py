"""Finds papers by their words, by their meaning, or by both."""

import json
from dataclasses import dataclass
from typing import Any, Literal, LiteralString

from benchside import Context, Problem
from benchside_agents.literature.library import names, vectors

Method = Literal["hybrid", "words", "meaning"]
MOST_CHARACTERS = 5_000


LOOSE = "No paper has all of these words or is clearly on this topic. These are only loosely related, if at all."


@dataclass(frozen=True)
class _Weights:
    """Set with the default embedding model, on the tuning half of `benchmarks/retrieval.py`."""

    words: float = 0.4
    """The share of the score that is the words'. The rest is the meaning's."""
    floor: float = 0.3
    """The least score of a match, unless it has every word."""
    clear: float = 0.4
    """If no paper reaches this or has every word, the user is told so, and the floor is `loose`."""
    loose: float = 0.25
    """Low enough for a paper that says the same in other words."""


@dataclass(frozen=True)
class Hit:
    paper: int
    """Its `id` in `literature_papers`."""
    score: float


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    """The best of those that match, best first. Empty if nothing is close."""
    total: int
    """How many match."""
    complete: int
    """How many of those have every word."""
    searched: int
    """How many papers the user has in those years."""
    notes: list[str]
    """What the user must be told, such as that only words were searched."""


# BM25 with its usual k1 = 1.2 and b = 0.75, as a share of the most that these words could score. A word that no
# paper has counts in that most, so a text is not close to a paper for its common words alone.
_WORDS: LiteralString = """
    WITH visible AS MATERIALIZED (SELECT id, year, length FROM literature_visible(%(user)s)),
    whole AS (SELECT count(*)::float8 AS size, greatest(avg(length), 1)::float8 AS length FROM visible),
    asked AS MATERIALIZED (
        SELECT array_agg(lexeme) AS terms, string_agg(quote_literal(lexeme), ' | ')::tsquery AS any_term
        FROM unnest(to_tsvector('english', %(text)s))),
    postings AS MATERIALIZED (
        SELECT id, length, lexeme, cardinality(positions) AS times
        FROM literature_visible(%(user)s), unnest(ts_filter(setweight(words, 'A', (SELECT terms FROM asked)), '{a}'))
        WHERE words @@ (SELECT any_term FROM asked)),
    rarities AS MATERIALIZED (
        SELECT lexeme, ln(1 + (size - coalesce(papers, 0) + 0.5) / (coalesce(papers, 0) + 0.5)) AS rarity
        FROM whole, unnest((SELECT terms FROM asked)) lexeme
        LEFT JOIN (SELECT lexeme, count(*)::float8 AS papers FROM postings GROUP BY lexeme) counted USING (lexeme)),
    by_words AS (
        SELECT id, count(*) = (SELECT count(*) FROM rarities) AS complete,
               sum(rarity * times / (times + 1.2 * (0.25 + 0.75 * postings.length / whole.length)))
                 / (SELECT sum(rarity) FROM rarities) AS score
        FROM postings JOIN rarities USING (lexeme), whole GROUP BY id),
"""
# Exact, with no approximate index: the count of all that match needs every paper's score anyway.
_MEANING: LiteralString = """
    by_meaning AS (
        SELECT paper AS id, -(vector::vector <#> (SELECT %(vector)s::vector)) AS score
        FROM literature_vectors WHERE model = %(model)s),
"""
_NO_MEANING: LiteralString = "by_meaning AS (SELECT 0::bigint AS id, 0::float8 AS score WHERE false),"
# Grouped rather than joined: the planner cannot tell how many papers have a word, and would loop over them for each.
_RANKING: LiteralString = """
    parts (id, wanted, complete, words, meaning) AS (
        SELECT id, true, false, 0::float8, NULL::float8 FROM visible WHERE id <> %(without)s
          AND (%(since)s::integer IS NULL OR year >= %(since)s) AND (%(until)s::integer IS NULL OR year <= %(until)s)
        UNION ALL SELECT id, false, complete, score, NULL FROM by_words
        UNION ALL SELECT id, false, false, 0, score FROM by_meaning),
    scored AS MATERIALIZED (
        SELECT id, bool_or(complete) AS complete, max(meaning) IS NULL AS unindexed,
               coalesce(%(words)s * max(words) + (1 - %(words)s) * max(meaning), max(words)) AS score
        FROM parts GROUP BY id HAVING bool_or(wanted)),
    best AS (SELECT EXISTS (SELECT FROM scored WHERE score > %(clear)s OR complete) AS clear),
    matching AS (
        SELECT id, score FROM scored, best WHERE complete OR score > CASE WHEN clear THEN %(floor)s ELSE %(loose)s END)
    SELECT (SELECT clear FROM best), count(*) AS searched, count(*) FILTER (WHERE unindexed) AS unindexed,
           count(*) FILTER (WHERE complete) AS complete,
           (SELECT count(*) FROM visible WHERE year IS NULL) AS undated, (SELECT count(*) FROM matching) AS total,
           ARRAY(SELECT json_build_array(id, score) FROM matching ORDER BY score DESC, id LIMIT %(limit)s) AS hits
    FROM scored
"""


def search(
    ctx: Context,
    text: str,
    *,
    since: int | None = None,
    until: int | None = None,
    limit: int | None = 20,
    method: Method = "hybrid",
) -> Found:
    """The papers on a topic. Both years count, and no `limit` gives all that match.

    The methods other than `hybrid` are for comparison, and have no floor.
    """
    if len(text) > MOST_CHARACTERS:
        raise Problem(f"A search may have up to {MOST_CHARACTERS:,} characters.")
    chosen = {"hybrid": _Weights(), "words": _Weights(1, 0, 0, 0), "meaning": _Weights(0, 0, 0, 0)}[method]
    words = "" if method == "meaning" else text
    meaning = None if method == "words" or not names.fold(text) else text
    return _rank(ctx, words, meaning, chosen, {"since": since, "until": until, "limit": limit, "without": 0})


def similar(ctx: Context, paper: int, *, limit: int | None = 20) -> Found:
    """The papers most like one, which is itself left out: by its title's words and its abstract's meaning."""
    rows = ctx.sql("SELECT title, abstract FROM literature_visible(%s) WHERE id = %s", [ctx.user, paper])
    if not rows:
        raise Problem("There is no such paper.")
    within = {"since": None, "until": None, "limit": limit, "without": paper}
    return _rank(ctx, rows[0]["title"], vectors.text_of(rows[0]), _Weights(), within)


def _rank(ctx: Context, words: str, meaning: str | None, weights: _Weights, within: dict[str, Any]) -> Found:
    model, vector, notes = None, None, []
    if meaning is not None:
        if vectors.has_pgvector(ctx):
            model, [vector] = vectors.embed(ctx, [meaning])
        else:
            notes.append(vectors.NO_PGVECTOR)
    given = {"user": ctx.user, "text": names.searchable(words), "model": model, "vector": json.dumps(vector)}
    [found] = ctx.sql(_WORDS + (_MEANING if model else _NO_MEANING) + _RANKING, given | within | vars(weights))
    if vector and found["unindexed"]:
        notes.append(
            f"{found['unindexed']:,} of {found['searched']:,} papers were searched by their words alone, since the "
            f"embedding model in use ({ctx.embedding_model}) has not indexed them. Unless an import is going on, say "
            "“Index the papers again”. For the workspace's papers, a curator must."
        )
    if found["total"] and not found["clear"]:
        notes.append(LOOSE)
    if found["undated"] and (within["since"], within["until"]) != (None, None):
        notes.append(f"Papers with no year were left out: {found['undated']:,}.")
    return Found([Hit(*hit) for hit in found["hits"]], found["total"], found["complete"], found["searched"], notes)
