"""Checks on the services that the settings name, made before anything is fetched."""

import socket
from urllib.parse import urlsplit

import psycopg
from psycopg.conninfo import conninfo_to_dict

from benchside.errors import BadSettings, Problem, Unavailable
from benchside.model import endpoints
from benchside.platform.settings import Settings

_SPARE_CONNECTIONS = 20


def check_postgres(url: str) -> None:
    try:
        conninfo_to_dict(url)
    except psycopg.Error:
        # The parser's own message would repeat the password.
        raise BadSettings("BENCHSIDE_DATABASE_URL must look like postgresql://user:password@host:5432/name.") from None
    try:
        psycopg.connect(url, connect_timeout=10).close()
    except psycopg.Error as error:
        raise Unavailable(f"Cannot use the Postgres in BENCHSIDE_DATABASE_URL: {error}") from None


def check_room(url: str, processes: int, pool: int) -> None:
    with psycopg.connect(url, connect_timeout=10) as connection:
        [(room,)] = connection.execute(
            """SELECT least(
                 current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int,
                 (SELECT nullif(rolconnlimit, -1) FROM pg_roles WHERE rolname = current_user),
                 (SELECT nullif(datconnlimit, -1) FROM pg_database WHERE datname = current_database()))"""
        )
    if (needed := processes * pool + _SPARE_CONNECTIONS) > room:
        raise BadSettings(
            f"The gateway and its workers need {needed} connections ({processes} pools of {pool}, and "
            f"{_SPARE_CONNECTIONS} for atlases and jobs), and that Postgres allows {room}. "
            "Lower --workers or BENCHSIDE_DATABASE_POOL, or raise its max_connections."
        )


def check_neo4j(settings: Settings) -> None:
    from benchside.data.graphs import bolt

    try:
        bolt.check(settings)
    except (Problem, ValueError) as error:
        raise Unavailable(f"Cannot use the Neo4j in BENCHSIDE_NEO4J_URI: {error}") from error


def model_fault(settings: Settings) -> str | None:
    """Why the model's server cannot be reached now. It may come up later, so only bad settings are raised."""
    endpoints.from_settings(settings)
    url = settings.model_base_url
    if not url or endpoints.is_openai(url):
        return None
    parts = urlsplit(url)
    try:
        socket.create_connection((parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)), 3).close()
    except OSError as error:
        return (
            f"Cannot reach {endpoints.host(url)}, which OPENAI_BASE_URL names: {error.strerror or error}. "
            "Questions that need the model will fail until it is up."
        )
    return None
