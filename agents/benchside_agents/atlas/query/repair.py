"""Mends slips in free SQL where only one thing can be meant. The rest of the text stays as it was typed."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence

from rapidfuzz.distance import OSA
from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from benchside.tables import Atlas, CheckedSql, Column, TableLayout, check_sql
from benchside_agents.atlas.query.expressions import quote
from benchside_agents.atlas.query.routes import routes

Spellings = Callable[[TableLayout, Column, str], Sequence[str]]
# In a shorter word one letter is a difference of meaning: dfs_months is not pfs_months.
_SHORTEST_MENDED_WORD = 5


def table_meant(atlas: Atlas, name: str) -> str | None:
    return _meant(name, {t.name: [t.file, t.plural, t.row] for t in atlas.layout.tables})


def mend(atlas: Atlas, sql: str, spellings: Spellings) -> tuple[CheckedSql, list[str], list[str]]:
    """The query to run, what was changed, and the values that it names but that do not occur."""
    changes: list[str] = []
    checked = check_sql(sql)
    checked = _rewritten(checked, list(_tables(atlas, checked, changes)))
    checked = _rewritten(checked, list(_columns(atlas, checked, changes)))
    absent: list[str] = []
    checked = _rewritten(checked, list(_literals(atlas, checked, spellings, changes, absent)))
    return checked, list(dict.fromkeys(changes)), list(dict.fromkeys(absent))


def inflation(atlas: Atlas, checked: CheckedSql) -> list[str]:
    """A warning for each count, sum or mean of rows that a join may repeat."""
    said = []
    for scope in traverse_scope(checked.tree):
        tables = list(_sources(atlas, scope).values())
        repeated = [
            t for at, t in enumerate(tables) if any(_repeats(atlas, t, u) for u in tables[:at] + tables[at + 1 :])
        ]
        for call in scope.find_all(exp.Count, exp.Sum, exp.Avg, exp.Stddev, exp.StddevSamp, exp.WithinGroup):
            if call.find(exp.Distinct):
                continue
            read = [found[0] for column in call.find_all(exp.Column) if (found := _column(atlas, scope, column))]
            if hit := [table for table in read or repeated if table in repeated]:
                said.append(
                    f"The join may repeat a {hit[0].row}, so {call.sql('postgres')[:80]} is over joined rows, "
                    f"not {hit[0].plural}. To take each once, use count(DISTINCT …) or EXISTS."
                )
    return list(dict.fromkeys(said))


def _repeats(atlas: Atlas, table: TableLayout, other: TableLayout) -> bool:
    route = routes(atlas, table).get(other.name)
    if route is None or table is other:
        return True
    children = {t.name: t for t in atlas.layout.tables}
    links = ((children[join.table], children[join.table].named(join.column)[0]) for join in route.down)
    return any(link.distinct + link.missing < child.count for child, link in links)


def _meant(name: str, known: Mapping[str, Sequence[str]]) -> str | None:
    if name in known:
        return name
    typed = _words(name)
    same = [key for key, others in known.items() if "".join(typed) in {"".join(_words(n)) for n in [key, *others] if n}]
    found = same or [key for key in known if _slip(typed, _words(key))]
    return found[0] if len(found) == 1 else None


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name.lower())


def _slip(typed: Sequence[str], real: Sequence[str]) -> bool:
    differing = [pair for pair in zip(typed, real, strict=False) if pair[0] != pair[1]]
    if len(typed) != len(real) or len(differing) != 1:
        return False
    [(a, b)] = differing
    plural = min(len(a), len(b)) > 2 and (a == f"{b}s" or b == f"{a}s")
    return plural or ((a + b).isalpha() and len(b) >= _SHORTEST_MENDED_WORD and OSA.distance(a, b) == 1)


def _rewritten(checked: CheckedSql, edits: Sequence[tuple[exp.Expr, str]]) -> CheckedSql:
    places = {(node.meta["start"], node.meta["end"] + 1): new for node, new in edits if "start" in node.meta}
    text = checked.text
    for (start, end), new in sorted(places.items(), reverse=True):
        text = text[:start] + new + text[end:]
    return check_sql(text) if places else checked


def _tables(atlas: Atlas, checked: CheckedSql, changes: list[str]) -> Iterator[tuple[exp.Expr, str]]:
    tables = list(checked.tree.find_all(exp.Table))
    for name in sorted(checked.tables):
        if (meant := table_meant(atlas, name)) and meant != name:
            changes.append(f"Read the table {name} as {meant}.")
            yield from ((table.this, quote(meant)) for table in tables if table.name == name)
            if not any(table.alias == name for table in tables):
                qualified = (column for column in checked.tree.find_all(exp.Column) if column.table == name)
                yield from ((column.args["table"], quote(meant)) for column in qualified)


def _columns(atlas: Atlas, checked: CheckedSql, changes: list[str]) -> Iterator[tuple[exp.Expr, str]]:
    tables = [table for table in atlas.layout.tables if table.name in checked.tables]
    known = {column.name: [column.header, column.title] for table in tables for column in table.columns}
    made = {name.name for alias in checked.tree.find_all(exp.TableAlias) for name in alias.find_all(exp.Identifier)}
    # A column of a table that the query does not read is no slip for one that it does.
    elsewhere = {column.name for table in atlas.layout.tables for column in table.columns}
    for column in checked.tree.find_all(exp.Column):
        name = column.name
        if name not in {*elsewhere, *made, *checked.aliases, *checked.tables, "*"} and (meant := _meant(name, known)):
            changes.append(f"Read the column {name} as {meant}.")
            yield column.this, quote(meant)


def _literals(
    atlas: Atlas, checked: CheckedSql, spellings: Spellings, changes: list[str], absent: list[str]
) -> Iterator[tuple[exp.Expr, str]]:
    for scope in traverse_scope(checked.tree):
        for test in scope.find_all(exp.EQ, exp.NEQ, exp.In):
            sides = [test.this, *(test.expressions if isinstance(test, exp.In) else [test.expression])]
            named = [side for side in sides[: 1 if isinstance(test, exp.In) else 2] if isinstance(side, exp.Column)]
            if len(named) != 1 or not (found := _column(atlas, scope, named[0])) or found[1].type != "text":
                continue
            for literal in (side for side in sides if isinstance(side, exp.Literal) and side.is_string):
                stored = [s for s in spellings(*found, literal.name) if s.lower() == literal.name.lower()]
                if not stored:
                    absent.append(f"“{literal.name[:100]}” does not occur in {found[1].name}.")
                elif stored != [literal.name] and (len(stored) == 1 or literal is not test.this):
                    new = ", ".join(exp.Literal.string(spelling).sql("postgres") for spelling in stored)
                    changes.append(f"Matched '{literal.name[:100]}' to {new} in {found[1].name}.")
                    every = "ANY" if isinstance(test, exp.EQ) else "ALL"
                    yield literal, new if len(stored) == 1 or isinstance(test, exp.In) else f"{every} (ARRAY[{new}])"


def _sources(atlas: Atlas, scope: Scope) -> dict[str, TableLayout]:
    known = {table.name: table for table in atlas.layout.tables}
    read = ((alias, source) for alias, source in scope.sources.items() if isinstance(source, exp.Table))
    return {alias: known[source.name] for alias, source in read if source.name in known}


def _column(atlas: Atlas, scope: Scope, column: exp.Column) -> tuple[TableLayout, Column] | None:
    tables = [table for alias, table in _sources(atlas, scope).items() if column.table in ("", alias)]
    found = [(table, own) for table in tables for own in table.columns if own.name == column.name]
    return found[0] if len(found) == 1 else None
