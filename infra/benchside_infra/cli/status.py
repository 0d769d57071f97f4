"""`benchside status`."""

import json
import sys
import urllib.request

import click

from benchside.platform.settings import Settings
from benchside_infra.cli import remote_status
from benchside_infra.local.home import Home


@click.command()
def status() -> None:
    """Exit with 0 if the server is ready for questions."""
    if url := Settings.load().url:
        sys.exit(0 if remote_status.is_ready(url) else 1)
    home = Home.find(Settings.load())
    server = home.process()
    if server is None:
        click.echo(f"Benchside is not running in {home.path}. Start it with `benchside up`.")
    elif not server.ready:
        click.echo(f"Benchside is starting at {server.url}.")
    elif not _healthy(server.url):
        click.echo(f"Benchside is running at {server.url} but cannot answer. See {home.log}.")
    else:
        click.echo(f"Benchside is ready: {server.link}")
        return
    sys.exit(1)


def _healthy(url: str) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"{url}/api/health", timeout=5) as response:
            return bool(json.load(response)["ready"])
    except (OSError, ValueError, KeyError):
        return False
