"""Each paper's vector, and which model made it."""

import json
from collections.abc import Mapping, Sequence

from benchside import Context

NO_PGVECTOR = (
    "Papers are searched by their words alone, since the database lacks the pgvector extension. "
    "Its operator can install it and run CREATE EXTENSION vector."
)
_PROBE = "Mice that lack the receptor were imaged for six weeks, and the network of their 48 genes was drawn."
# One model's vectors differ a little between processors.
_SAME = 0.9995
_BATCH = 64


def embed(ctx: Context, texts: Sequence[str] = ()) -> tuple[int | None, list[list[float]]]:
    """The row in `literature_models` of the model that is in use now, if it has one, and its vectors for the texts."""
    probe, *vectors = ctx.embed([_PROBE, *texts])
    return _known(ctx, probe), vectors


def _known(ctx: Context, probe: list[float]) -> int | None:
    for row in ctx.sql(
        "SELECT id, probe FROM literature_models WHERE cardinality(probe) = %s ORDER BY id", [len(probe)]
    ):
        if sum(ours * theirs for ours, theirs in zip(probe, row["probe"], strict=True)) > _SAME:
            return int(row["id"])
    return None


def text_of(paper: Mapping[str, str]) -> str:
    return f"{paper['title']}. {paper['abstract']}"


def has_pgvector(ctx: Context) -> bool:
    return bool(ctx.sql("SELECT to_regtype('vector') IS NOT NULL AS there")[0]["there"])


def _model(ctx: Context) -> int:
    [probe] = ctx.embed([_PROBE])
    with ctx.transaction():
        ctx.sql("SELECT pg_advisory_xact_lock(hashtextextended('literature_models', 0))")
        adding = "INSERT INTO literature_models (name, probe) VALUES (%s, %s) RETURNING id"
        return _known(ctx, probe) or int(ctx.sql(adding, [ctx.embedding_model, probe])[0]["id"])


def fill(ctx: Context, owner: str) -> int:
    """Embed the owner's papers that have no vector from the model in use, and say how many those were."""
    model = _model(ctx)
    # Texts of like length share a batch, so that little of it is padding.
    lacking = ctx.sql(
        """SELECT id FROM literature_papers WHERE owner = %s
           AND NOT EXISTS (SELECT FROM literature_vectors WHERE paper = id AND model = %s) ORDER BY length""",
        [owner, model],
    )
    for start in range(0, len(lacking), _BATCH):
        ctx.progress(f"Indexing by meaning: {start:,} of {len(lacking):,} papers")
        ids = [row["id"] for row in lacking[start : start + _BATCH]]
        papers = ctx.sql("SELECT id, title, abstract FROM literature_papers WHERE id = ANY(%s)", [ids])
        made = ctx.embed([text_of(paper) for paper in papers])
        # A paper that was changed or removed meanwhile gets none: whoever changed it embeds it.
        ctx.sql(
            """INSERT INTO literature_vectors
               SELECT id, %s, vector FROM literature_papers stored
               JOIN jsonb_to_recordset(%s::jsonb) AS given (id bigint, title text, abstract text, vector real[])
                 USING (id, title, abstract)
               ORDER BY id FOR SHARE OF stored
               ON CONFLICT (paper) DO UPDATE SET model = excluded.model, vector = excluded.vector""",
            [model, json.dumps([paper | {"vector": vector} for paper, vector in zip(papers, made, strict=True)])],
        )
    return len(lacking)
