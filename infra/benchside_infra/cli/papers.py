"""`benchside papers`: changes the literature corpus by typed calls, here or in a deployment."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from benchside.platform.protocol.frames import FILES_PER_MESSAGE, ToolCall
from benchside_agents.literature.library import names
from benchside_infra.cli.ask import converse

ENDINGS = (".ris", ".bib", ".bibtex", ".xml", ".jsonl", ".ndjson")
_share = click.option("--share", is_flag=True, help="The workspace's papers, which everyone sees, and not your own.")
_json = click.option("--json", "as_json", is_flag=True, help="Print a JSON object, with every row of each table.")


@click.group()
def papers() -> None:
    """Import and remove papers."""


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    shown = (each for each in path.rglob("*") if not any(part.startswith(".") for part in each.relative_to(path).parts))
    files = sorted(each for each in shown if each.is_file())
    taken = [each for each in files if each.name.lower().removesuffix(".gz").endswith(ENDINGS)]
    if not taken:
        raise click.ClickException(f"{path} has no file that ends in {', '.join(ENDINGS)}, with or without .gz.")
    if left := sorted(set(files) - set(taken)):
        more = f" and {len(left) - 5:,} more" if len(left) > 5 else ""
        click.echo(f"Passed over, for their endings: {', '.join(each.name for each in left[:5])}{more}.", err=True)
    return taken


@papers.command("import")
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=click.Path(exists=True, path_type=Path))
@_share
@_json
def import_(paths: Sequence[Path], share: bool, as_json: bool) -> None:
    """Add the papers in RIS, BibTeX, PubMed XML and JSON Lines files, or in folders of them."""
    files = list(dict.fromkeys(file for path in paths for file in _files(path)))

    def call(uploads: Sequence[str]) -> ToolCall:
        # In a new thread, the attached files are the first artifacts.
        attached = [{"artifact": f"a{number}"} for number in range(1, len(uploads) + 1)]
        return ToolCall(agent="literature", tool="import_papers", arguments={"files": attached, "workspace": share})

    for start in range(0, len(files), FILES_PER_MESSAGE):
        part = files[start : start + FILES_PER_MESSAGE]
        if converse("Import these papers", yes=True, wait=True, files=part, call=call, as_json=as_json):
            if len(files) > FILES_PER_MESSAGE:
                click.echo(f"The first {start:,} of the {len(files):,} files were imported.", err=True)
            sys.exit(1)


def _key(text: str) -> str:
    if doi := names.doi(text):
        return doi
    if pmid := names.pmid(text):
        return f"pmid:{pmid}"
    if text.startswith("paper:"):
        return text
    raise click.BadParameter(f"{text!r} is not a DOI or a PMID.", param_hint="ID")


@papers.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--all", "everything", is_flag=True, help="Remove every paper.")
@_share
@_json
def remove(ids: Sequence[str], everything: bool, share: bool, as_json: bool) -> None:
    """Remove papers by DOI or PMID."""
    if everything == bool(ids):
        raise click.UsageError("Give either DOIs or PMIDs, or --all.")
    arguments = {"identifiers": list(map(_key, ids)), "everything": everything, "workspace": share}
    call = ToolCall(agent="literature", tool="remove_papers", arguments=arguments)
    sys.exit(converse("Remove papers", yes=True, call=lambda _: call, as_json=as_json))
