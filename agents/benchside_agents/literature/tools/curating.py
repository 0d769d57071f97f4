"""The tools that change the corpus."""

from typing import Any

from benchside import Answer, Context, Job, Preview, Problem, Ref, Table, Wait
from benchside_agents.literature import formats, importing
from benchside_agents.literature.library import corpus, names, vectors
from benchside_agents.literature.request import Files, Identifier, Workspace
from benchside_agents.literature.wording import counted

_COLUMNS = ("file", "record", "outcome", "note", "title", "doi")


def _owner(ctx: Context, workspace: bool) -> str:
    if workspace and not ctx.curator:
        raise Problem(
            "Only a curator can change the workspace's papers. The operator names them in BENCHSIDE_CURATORS."
        )
    return corpus.WORKSPACE if workspace else ctx.user


def _whose(workspace: bool) -> str:
    return "the workspace's papers" if workspace else "your private papers"


def _size(ctx: Context, owner: str) -> int:
    return int(ctx.sql("SELECT count(*) FROM literature_papers WHERE owner = %s", [owner])[0]["count"])


def import_papers(ctx: Context, files: Files, workspace: Workspace = False) -> Wait:
    """Import papers from attached RIS, BibTeX, PubMed XML or JSON Lines files.

    Duplicates are merged, and a report says what became of each record.
    """
    job = ctx.launch("Import papers", importing.import_files, files=files, owner=_owner(ctx, workspace))
    return Wait(job, then="papers_imported", data={"import": ctx.key, "workspace": workspace})


def preview_import(ctx: Context, files: list[Ref], workspace: bool = False) -> Preview:
    _owner(ctx, workspace)
    listed = []
    for file in files:
        name = ctx.artifact(file).title
        with ctx.open(file) as content:
            listed.append(f"{name} ({formats.recognise(name, content)})")
    return Preview(f"Import {counted(len(files), 'file')} into {_whose(workspace)}", {"Files": ", ".join(listed)})


def papers_imported(ctx: Context, job: Job) -> Answer:
    rows = ctx.sql(
        """SELECT * FROM literature_outcomes WHERE import = %s
           ORDER BY outcome <> 'skipped', outcome <> 'merged', note = '', number""",
        [job.data["import"]],
    )
    count = {kind: sum(row["outcome"] == kind for row in rows) for kind in ("added", "merged", "unchanged", "skipped")}
    workspace = job.data["workspace"]
    size = _size(ctx, corpus.WORKSPACE if workspace else ctx.user)
    text = (
        f"Read {counted(len(rows), 'record')}: {count['added']:,} added, {count['merged']:,} merged into another, "
        f"{count['unchanged']:,} already there and {count['skipped']:,} skipped. "
        f"{_whose(workspace).capitalize()} now number {size:,}."
    )
    report = Table(_COLUMNS, ([row[name] for name in _COLUMNS] for row in rows), title="What became of each record")
    return Answer(text, report, notes=[] if vectors.has_pgvector(ctx) else [vectors.NO_PGVECTOR])


def remove_papers(
    ctx: Context,
    identifiers: list[Identifier] | None = None,
    papers: Ref | None = None,
    everything: bool = False,
    workspace: Workspace = False,
) -> str:
    """Remove papers from the library.

    They are those with these identifiers, those in an earlier table, or all.
    """
    owner = _owner(ctx, workspace)
    with ctx.transaction():
        corpus.lock(ctx, owner)
        chosen = _chosen(ctx, owner, _keys(ctx, identifiers, papers, everything))
        ctx.sql("DELETE FROM literature_papers WHERE id = ANY(%s)", [[row["id"] for row in chosen]])
    return (
        f"Removed {counted(len(chosen), 'paper')}. {_whose(workspace).capitalize()} now number {_size(ctx, owner):,}."
    )


def preview_removal(
    ctx: Context,
    identifiers: list[str] | None = None,
    papers: Ref | None = None,
    everything: bool = False,
    workspace: bool = False,
) -> Preview:
    keys = _keys(ctx, identifiers, papers, everything)
    chosen = _chosen(ctx, _owner(ctx, workspace), keys)
    titles = {row["key"]: row["title"] for row in chosen}
    absent = [key for key in keys or () if key not in titles]
    details = {"Papers": _some(list(titles.values())), f"Not among {_whose(workspace)}": _some(absent)}
    summary = f"Remove {counted(len(chosen), 'paper')} from {_whose(workspace)}"
    if not chosen:
        summary = f"Remove nothing: no such paper is among {_whose(workspace)}"
    return Preview(summary, {label: text for label, text in details.items() if text})


def _some(texts: list[str]) -> str:
    return "; ".join(text[:200] for text in texts[:5]) + (f"; and {len(texts) - 5:,} more" if len(texts) > 5 else "")


def _keys(ctx: Context, identifiers: list[str] | None, papers: Ref | None, everything: bool) -> list[str] | None:
    """None for all."""
    if everything == bool(identifiers or papers):
        raise Problem("Say which papers to remove: either some, by DOI or from an earlier result, or all.")
    listed = ctx.entities(papers.model_copy(update={"type": "Paper"})).members if papers else ()
    given = [*(identifiers or ()), *(paper.id for paper in listed)]
    return None if everything else list(dict.fromkeys(names.doi(key) or key.lower() for key in given))


def _chosen(ctx: Context, owner: str, keys: list[str] | None) -> list[dict[str, Any]]:
    return ctx.sql(
        """SELECT id, title, CASE WHEN key <> ALL(%(keys)s::text[]) THEN 'pmid:' || pmid ELSE key END AS key
           FROM literature_papers WHERE owner = %(owner)s
           AND (%(keys)s::text[] IS NULL OR key = ANY(%(keys)s) OR 'pmid:' || pmid = ANY(%(keys)s)) ORDER BY id""",
        {"owner": owner, "keys": keys},
    )


def index_papers(ctx: Context) -> Wait:
    """Index the papers again, after the embedding model has changed or an import was stopped."""
    owners = [ctx.user, *([corpus.WORKSPACE] if ctx.curator else [])]
    return Wait(ctx.launch("Index the papers", importing.index, owners=owners), then="papers_indexed")


def preview_index(ctx: Context) -> Preview:
    whose = "your private papers and the workspace's" if ctx.curator else "your private papers"
    return Preview(f"Index {whose} by meaning, where that is missing", {"Embedding model": ctx.embedding_model})


def papers_indexed(ctx: Context, job: Job) -> Answer:
    notes = [] if vectors.has_pgvector(ctx) else [vectors.NO_PGVECTOR]
    return Answer(f"Indexed {counted(job.result['papers'], 'paper')} by meaning.", notes=notes)
