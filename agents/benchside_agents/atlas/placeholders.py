"""Writes a query's parameters into its text, so that it can be checked like any SQL that a user wrote."""

import re
from collections.abc import Mapping
from typing import Any

import psycopg
from psycopg.sql import Literal

from benchside import BadArguments


def filled(sql: str, parameters: Mapping[str, Any]) -> str:
    def literal(found: re.Match[str]) -> str:
        if found[1] is None:
            # As in psycopg, a doubled sign is an escape only in a query that has parameters.
            return "%" if parameters else "%%"
        if found[1] not in parameters:
            raise BadArguments(f"The query uses the parameter {found[1]}, which was not given.")
        try:
            return Literal(parameters[found[1]]).as_string()
        except psycopg.Error:
            raise BadArguments(f"The parameter {found[1]} must be a value, or a list of values of one type.") from None

    return re.sub(r"%\(([^()\n]{1,100})\)s|%%", literal, sql)
