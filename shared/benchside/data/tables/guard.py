"""Checks free SQL before it runs. The atlas's role is what keeps data safe; this gives clearer, earlier refusals."""

import sqlglot
from sqlglot import exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.optimizer.normalize_identifiers import normalize_identifiers
from sqlglot.optimizer.scope import traverse_scope

from benchside.data.tables.read import CheckedSql
from benchside.errors import BadArguments, TooLarge

MOST_CHARACTERS = 20_000
_CHANGES = (exp.DML, exp.DDL, exp.Drop, exp.Alter, exp.Command, exp.Into, exp.Lock)
# sqlglot has classes for the ordinary functions. Those it lacks include all that read settings, files or sessions.
_ALSO_ALLOWED = frozenset(
    {"age", "cardinality", "every", "gcd", "lcm", "make_date", "num_nonnulls", "num_nulls", "regexp_match", "scale"}
)


def check(sql: str) -> CheckedSql:
    """Refuse all but one SELECT, and say what it reads."""
    if len(sql) > MOST_CHARACTERS:
        raise TooLarge(f"The SQL is longer than {MOST_CHARACTERS:,} characters, which is the limit.")
    if "\x00" in sql:
        raise BadArguments("The SQL holds a NUL character.")
    try:
        return _check(sql.strip())
    except ParseError as error:
        fault = error.errors[0] if error.errors else {}
        raise BadArguments(f"The SQL cannot be parsed near “{str(fault.get('highlight', ''))[:100]}”.") from None
    except SqlglotError as error:
        raise BadArguments(f"The SQL cannot be parsed: {str(error)[:200]}") from None
    except RecursionError:
        raise TooLarge("The SQL is nested too deeply.") from None


def _check(sql: str) -> CheckedSql:
    statements = [s for s in sqlglot.parse(sql, read="postgres") if s and not isinstance(s, exp.Semicolon)]
    if len(statements) != 1 or not isinstance(statements[0], exp.Query) or statements[0].find(*_CHANGES):
        raise BadArguments("Only a single SELECT can run: atlases are read-only. Nothing was changed.")
    tree = normalize_identifiers(statements[0], dialect="postgres")
    for function in tree.find_all(exp.Anonymous):
        # sqlglot takes the keyword in `<> ALL (ARRAY[...])` for a function.
        if function.name.lower() not in {*_ALSO_ALLOWED, "all"}:
            raise BadArguments(f"The function {function.name[:100]} is not allowed in a query of an atlas.")
    tables = {
        ".".join(part.name for part in table.parts)
        for scope in traverse_scope(tree)
        for table in scope.tables
        if isinstance(table.this, exp.Identifier) and (table.db or table.name not in scope.cte_sources)
    }
    columns = frozenset(column.name for column in tree.find_all(exp.Column))
    aliases = frozenset(alias.alias for alias in tree.find_all(exp.Alias))
    return CheckedSql(sql, frozenset(tables), columns, aliases, tree)
