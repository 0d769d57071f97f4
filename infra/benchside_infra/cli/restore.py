"""`benchside restore`."""

import signal
from pathlib import Path

import click

from benchside.platform.settings import Settings
from benchside_infra.local.home import Home


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def restore(file: Path) -> None:
    """Fill an empty home from a backup. It holds code, so restore only your own."""
    from benchside_infra.local.backup import restoring

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that it tidies up.
    settings = Settings.load()
    home = Home.find(settings)
    manifest = restoring.restore(home, settings, file)
    click.echo(
        f"Restored the backup of {manifest.made_at:%Y-%m-%d %H:%M %Z} into {home.path}. Start it with `benchside up`."
    )
