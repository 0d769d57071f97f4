"""An author's papers and collaborators. The corpus knows people only by their names."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from rapidfuzz import fuzz

from benchside import Answer, Ask, EntityColumn, Problem, Subgraph, Table, escape
from benchside_agents.literature.library import names
from benchside_agents.literature.library.lookup import MOST_CHOICES
from benchside_agents.literature.library.shelf import Row, Shelf, paper_table
from benchside_agents.literature.wording import Years, counted, quoted

_NEAR = 82
_EXACT = re.compile(r"“([^”]+)”")
_COURTESY = re.compile(r"^(?:(?:dr|prof|professor)\b\.?\s+)+|['’]s$", re.IGNORECASE)
# Some indexes number namesakes, as in "Wei Chen 0002".
_SUFFIX = re.compile(r"(?: (?:jr|sr|iii|\d+))+$")
_BY_NAME = "Authors were matched by name, so namesakes are not told apart."


@dataclass
class Person:
    keys: list[str]
    name: str
    notes: list[str]


def find(shelf: Shelf, name: str) -> Person | Ask:
    """Names in “curly quotes” are exact spellings, which is how a choice comes back."""
    everyone = shelf.sql(
        """SELECT a.key, min(a.name) AS name, count(DISTINCT paper) AS papers
           FROM literature_authors a JOIN literature_visible(%(user)s) ON id = paper
           GROUP BY a.key ORDER BY papers DESC, a.key"""
    )
    spelt = {names.fold(each) for each in _EXACT.findall(name)}
    if spelt and len(given := [row for row in everyone if row["key"] in spelt]) == len(spelt):
        return _person(given, [])
    name = _COURTESY.sub("", name.strip('“”" '))
    forms = list(_forms(name))
    exact = [row for row in everyone if row["key"].split() in forms]
    fuller = [row for row in everyone if row not in exact and any(_abbreviates(f, _parts(row)) for f in forms)]
    vaguer = [row for row in everyone if row not in exact and any(_abbreviates(_parts(row), f) for f in forms)]
    others = [*fuller, *(row for row in vaguer if row not in fuller)]
    in_full = len(exact) == 1 and len(_parts(exact[0])) > 1 and len(_parts(exact[0])[0]) > 1
    if name[-1:].isdigit() and (numbered := [row for row in exact if row["key"] == names.fold(name)]):
        return _person(numbered, [])
    if len(exact) + len(fuller) == 1 and others == fuller:
        [row] = exact or fuller
        return _person([row], [] if exact else [f"Read {quoted(name)} as {row['name']}, the only author it fits."])
    if fitting := [*exact, *others]:
        opening = f"The corpus has {quoted(name)} under other spellings too." if in_full else ""
        return _ask(opening or f"{quoted(name)} may be {counted(len(fitting), 'name')} in the corpus.", fitting, True)
    scores = ((max((fuzz.ratio(" ".join(f), _alike(row, f)) for f in forms), default=0), row) for row in everyone)
    near = [row for score, row in sorted(scores, key=lambda pair: -pair[0]) if score >= _NEAR]
    if not near:
        raise Problem(f"No author in the corpus has a name like {quoted(name)}. Try the family name alone.")
    return _ask(f"No author is called exactly {quoted(name)}.", near, False)


def papers(shelf: Shelf, person: Person, years: Years) -> Answer:
    rows = shelf.sql(
        """SELECT id FROM literature_visible(%(user)s)
           WHERE id IN (SELECT paper FROM literature_authors WHERE key = ANY(%(keys)s))
             AND (%(since)s::int IS NULL OR year >= %(since)s) AND (%(until)s::int IS NULL OR year <= %(until)s)
           ORDER BY year DESC NULLS LAST, title""",
        keys=person.keys,
        since=years.since,
        until=years.until,
    )
    reading = f"Papers by {person.name}{years.says}"
    summary = f"The corpus has {counted(len(rows), 'paper')} by {escape(person.name)}{years.says}."
    if not rows:
        return Answer(summary, reading=reading, notes=person.notes)
    method = f"{reading} were listed. {_BY_NAME}"
    provenance = shelf.provenance(
        reading, method, "author_papers", author=person.name, since=years.since, until=years.until
    )
    table = paper_table(shelf.papers(row["id"] for row in rows), [], "by year, newest first", provenance)
    return Answer(summary, table, reading=reading, notes=person.notes)


def collaborators(shelf: Shelf, person: Person) -> Answer:
    rows = shelf.sql(
        """SELECT min(a.name) AS author, count(DISTINCT paper) AS shared_papers,
                  min(year) AS first_year, max(year) AS last_year, a.key AS id
           FROM literature_authors a JOIN literature_visible(%(user)s) p ON p.id = paper
           WHERE a.key <> ALL(%(keys)s) AND paper IN (SELECT paper FROM literature_authors WHERE key = ANY(%(keys)s))
           GROUP BY a.key ORDER BY shared_papers DESC, a.key""",
        keys=person.keys,
    )
    reading = f"Co-authors of {person.name}"
    summary = f"{escape(person.name)} has {counted(len(rows), 'co-author')} in the corpus."
    if not rows:
        return Answer(summary, reading=reading, notes=person.notes)
    method = f"{reading} were ranked by the number of the corpus's papers that they share. {_BY_NAME}"
    provenance = shelf.provenance(reading, method, "collaborators", author=person.name)
    authors = EntityColumn(type="Author", id_column="id", namespace="author name", name_column="author")
    table = Table.from_records(rows, entities=[authors], ranking="by shared papers, most first", **provenance)
    own = (person.name, person.keys[0], "Author")
    edges = [(*own, "wrote with", row["author"], row["id"], "Author", row["shared_papers"]) for row in rows]
    graph = Subgraph.of(edges, ["shared_papers"], **provenance)
    return Answer(f"{summary} {_BY_NAME}", table, graph, reading=reading, notes=person.notes)


def _person(rows: list[Row], notes: list[str]) -> Person:
    return Person([row["key"] for row in rows], " or ".join(row["name"] for row in rows), notes)


def _ask(opening: str, rows: list[Row], may_be_one: bool) -> Ask:
    shown = rows[:MOST_CHOICES]
    choices = {f"{row['name']} ({counted(row['papers'], 'paper')})": {"author": quoted(row["name"])} for row in shown}
    if may_be_one and 1 < len(rows) <= MOST_CHOICES:
        choices["All of these together"] = {"author": ", ".join(quoted(row["name"]) for row in rows)}
    more = f" Here are the first {MOST_CHOICES}." * (len(rows) > MOST_CHOICES)
    return Ask(f"{opening}{more} Whom do you mean?", choices, ["author"])


def _parts(row: Row) -> list[str]:
    return _SUFFIX.sub("", row["key"]).split()


def _alike(row: Row, form: list[str]) -> str:
    return " ".join(_parts(row)[-1:] if len(form) == 1 else _parts(row))


def _forms(name: str) -> Iterator[list[str]]:
    """The name's words with the family name last. "Curie MS" and "MS Curie" have two initials."""
    turned = names.person(name)
    if not (whole := names.fold(turned).split()):
        return
    yield whole
    packed = r"\b[A-Z]{2,3}\b"
    parts = _SUFFIX.sub("", names.fold(turned if name.isupper() else re.sub(packed, lambda m: " ".join(m[0]), turned)))
    words = parts.split()
    yield words
    initials = len(words) - max((place + 1 for place, word in enumerate(words) if len(word) > 1), default=0)
    if "," not in name and len(words) > 1:
        yield [*words[-initials:], *words[:-initials]] if initials else [*words[1:], words[0]]


def _abbreviates(short: list[str], long: list[str]) -> bool:
    """The same family name, and given names that are the same, initials of them, or (after the first) left out."""
    if not short or not long or short[-1] != long[-1]:
        return False
    if short == long[-len(short) :] and (len(short) == 1 or len(short[0]) > 1):
        return True
    given = iter(long[:-1])
    first = next(given, "")
    return short[0] in (first, first[:1]) and all(any(own in (n, n[0]) for n in given) for own in short[1:-1])
