"""Finds papers by their words, by their meaning, or by both."""

import json
from dataclasses import dataclass
from typing import Any, Literal, LiteralString

from benchside import Context, Problem
from benchside_agents.literature import names, vectors

Method = Literal["hybrid", "words", "meaning"]
MOST_CHARACTERS = 5_000


@dataclass(frozen=True)
class Weights:
    words: float = 0.5
    """The share of the score that is the words'. The rest is the meaning's."""
    floor: float = 0.35
    """The least score of a match, unless it has every word."""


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
    searched: int
    """How many papers the user has in those years."""
    notes: list[str]
    """What the user must be told, such as that only words were searched."""


WEIGHTS = Weights()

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
        FROM literature_papers, unnest(ts_filter(setweight(words, 'A', (SELECT terms FROM asked)), '{a}'))
        WHERE words @@ (SELECT any_term FROM asked) AND id IN (SELECT id FROM visible)),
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
_RANKING: LiteralString = """
    scored AS MATERIALIZED (
        SELECT id, complete, by_meaning.score IS NULL AS unindexed,
               CASE WHEN by_meaning.score IS NULL THEN coalesce(by_words.score, 0)
                    ELSE %(words)s * coalesce(by_words.score, 0) + (1 - %(words)s) * by_meaning.score END AS score
        FROM visible LEFT JOIN by_words USING (id) LEFT JOIN by_meaning USING (id)
        WHERE id <> %(without)s
          AND (%(since)s::integer IS NULL OR year >= %(since)s) AND (%(until)s::integer IS NULL OR year <= %(until)s)),
    matching AS (SELECT id, score FROM scored WHERE score > %(floor)s OR complete)
    SELECT count(*) AS searched, count(*) FILTER (WHERE unindexed) AS unindexed,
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
    weights: Weights = WEIGHTS,
) -> Found:
    """The papers on a topic. Both years count, and no `limit` gives all that match.

    The methods other than `hybrid` are for comparison, and have no floor.
    """
    if len(text) > MOST_CHARACTERS:
        raise Problem(f"A search may have up to {MOST_CHARACTERS:,} characters.")
    chosen = {"hybrid": weights, "words": Weights(1, 0), "meaning": Weights(0, 0)}[method]
    words = "" if method == "meaning" else text
    meaning = None if method == "words" or not names.fold(text) else text
    return _rank(ctx, words, meaning, chosen, {"since": since, "until": until, "limit": limit, "without": 0})


def similar(
    ctx: Context, paper: int, *, since: int | None = None, until: int | None = None, limit: int | None = 20
) -> Found:
    """The papers most like one, which is itself left out: by its title's words and its abstract's meaning."""
    rows = ctx.sql("SELECT title, abstract FROM literature_visible(%s) WHERE id = %s", [ctx.user, paper])
    if not rows:
        raise Problem("There is no such paper.")
    within = {"since": since, "until": until, "limit": limit, "without": paper}
    return _rank(ctx, rows[0]["title"], vectors.text_of(rows[0]), WEIGHTS, within)


def _rank(ctx: Context, words: str, meaning: str | None, weights: Weights, within: dict[str, Any]) -> Found:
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
    if found["undated"] and (within["since"], within["until"]) != (None, None):
        notes.append(f"Papers with no year were left out: {found['undated']:,}.")
    return Found([Hit(*hit) for hit in found["hits"]], found["total"], found["searched"], notes)
