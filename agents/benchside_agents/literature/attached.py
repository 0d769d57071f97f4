"""Reads a message that comes with files of papers, and says no more than that they are to be taken in."""

from collections.abc import Iterator

from benchside import ArtifactCard, Context, Problem, Ref, thread
from benchside.reader import Clause, Proposal, grammar
from benchside_agents.literature import formats

_VERBS = ("import", "load", "add", "upload", "ingest")
_NOUNS = ("here", "here's", "attached", "file", "paper", "reference", "citation", "library", "corpus", "into")


def propose(ctx: Context, clause: Clause) -> Iterator[Proposal]:
    asked = clause.find(_VERBS)
    files = clause.files or (thread.attachments(ctx, latest=True) if asked else [])
    names = [thread.name_of(file) for file in files]
    spans = [*asked, *clause.find([*_NOUNS, *names]), *clause.find(grammar.POINTERS, exact=True)]
    arguments = {"files": [{"artifact": file.label} for file in files]}
    says, read = f"Import the papers in {', '.join(names)}", frozenset(i for span in spans for i in span.words)
    proposal = Proposal("import_papers", arguments, says, paraphrases=["import these papers"], read=read, settled=True)
    if files and not proposal.unread(clause) and all(_holds_papers(ctx, file) for file in files):
        yield proposal


def _holds_papers(ctx: Context, file: ArtifactCard) -> bool:
    try:
        with ctx.open(Ref(artifact=file.id)) as content:
            return bool(formats.recognise(file.title, content))
    except Problem:
        return False
