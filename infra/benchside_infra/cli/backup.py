"""`benchside backup`."""

import signal
from pathlib import Path

import click

from benchside.platform.settings import Settings
from benchside_infra.local.home import Home


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Write this machine's home to a new FILE. The server may be running."""
    from benchside_infra.local.backup.backing_up import back_up

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it tidies up.
    settings = Settings.load()
    home = Home.find(settings)
    unfinished = back_up(home, settings, file)
    click.echo(f"Backed up {home.path} to {file} ({file.stat().st_size / 1e6:,.1f} MB).")
    if unfinished:
        click.echo(f"Jobs that had not ended: {unfinished}. They go on here, and their work so far is not in it.")
    if settings.pipelines:
        click.echo("The folders in BENCHSIDE_PIPELINES are outside the home, and are not in it.")
