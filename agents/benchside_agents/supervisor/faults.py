"""Sorts failures into those to show the user and those to leave for the next delivery."""

import logging

import psycopg

from benchside import Problem

logger = logging.getLogger(__name__)
STOPPED = "you stopped it"


class Unexpected(Problem):
    code = "internal"


def is_lost_connection(error: BaseException) -> bool:
    return isinstance(error, psycopg.OperationalError) and (error.sqlstate or "08").startswith(
        ("08", "40", "53", "57P")
    )


def as_problem(error: Exception, who: str) -> Problem:
    """What to tell the user. A lost database connection is raised again, since the turn can go on after it."""
    if isinstance(error, Problem):
        return error
    if is_lost_connection(error):
        raise error
    logger.error("%s failed", who, exc_info=error)
    # The exception's own words may hold data or secrets.
    return Unexpected(f"{who} failed with an unexpected {type(error).__name__}. The server's log has the details.")
