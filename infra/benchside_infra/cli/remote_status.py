"""`benchside status` for the server at BENCHSIDE_URL."""

from urllib.parse import urldefrag

import click

from benchside.client.address import locator
from benchside.client.link import Client
from benchside.errors import Problem


def is_ready(url: str) -> bool:
    """Ready means for this token too, and on the socket as well as the routes."""
    page, client = urldefrag(url).url, Client(locator())
    try:
        client.get("/api/health")
        me = client.get("/api/me")
        with client:
            click.echo(f"Benchside is ready: {page} (you are {me['user']}{', a curator' * me['curator']})")
    except Problem as problem:
        click.echo(f"Benchside at {page} cannot answer. {problem}")
        return False
    return True
