"""Which papers a request means. What is only near, or fits several, is put back to the user."""

import re
from dataclasses import dataclass, field

from rapidfuzz import fuzz

from benchside import Ask, Problem, Ref
from benchside_agents.literature.library import names
from benchside_agents.literature.library.shelf import Row, Shelf
from benchside_agents.literature.wording import Years, counted, named, quoted

MOST_CHOICES = 8
_NEAR = 75
_ARTICLE = re.compile(r"^(?:an?|the) ")
_NOUN = re.compile(r" (?:paper|article|study|review)$")
_AUTHOR_AND_YEAR = re.compile(r"(.+?)(?: et al)? (\d{4})")


@dataclass
class Selection:
    ids: list[int]
    says: str
    notes: list[str] = field(default_factory=list)
    paper: Row | None = None
    """Set if there is just one."""


def papers(shelf: Shelf, name: str | None, ref: Ref | None, parameter: str = "paper") -> Selection | Ask:
    if name and ref:
        raise Problem("Name a paper or an earlier result, not both.")
    if ref:
        return _earlier(shelf, ref)
    if not name:
        return Ask("Which paper? Give its DOI or title.", fields=[parameter])
    found = one(shelf, name, parameter)
    return found if isinstance(found, Ask) else Selection([found["id"]], named(found), paper=found)


def one(shelf: Shelf, name: str, parameter: str) -> Row | Ask:
    """By DOI, PMID, the `id` that a table shows, or title."""
    name = name.strip()
    if found := _identified(shelf, [name]).get(name):
        return shelf.papers([found])[0]
    if identifier := names.identifier(name):
        kind, _, value = identifier.partition(":")
        if kind == "doi" or not name.isdecimal():
            raise Problem(f"The corpus has no paper with the {kind.upper()} {value}, so I can say nothing of it.")
    wanted = _title(name)
    titles = shelf.sql("SELECT id, title, year, split_part(authors, ';', 1) AS first FROM literature_visible(%(user)s)")
    exact = [row["id"] for row in titles if wanted and _title(row["title"]) == wanted]
    if len(exact) == 1:
        return shelf.papers(exact)[0]
    near = exact or _near(wanted, titles) or _near(_NOUN.sub("", wanted), titles)
    if not near:
        raise Problem(f"No title in the corpus is like {quoted(name)}. Give a DOI, or search for papers on it.")
    choices = {
        f"{named(paper)}, {paper['authors'].partition(';')[0] or 'no author'}, {paper['key']}": {
            parameter: paper["key"]
        }
        for paper in shelf.papers(near[:MOST_CHOICES])
    }
    opening = f"{len(exact)} papers have" if exact else "No paper has exactly"
    more = f" These are {MOST_CHOICES} of {len(near):,} like it." if len(near) > MOST_CHOICES else ""
    return Ask(f"{opening} the title {quoted(name)}.{more} Which do you mean?", choices, [parameter])


def scope(shelf: Shelf, text: str | None, ref: Ref | None, years: Years) -> Selection:
    """The papers that meet every condition given. Words are matched exactly, so that a count can be repeated."""
    earlier = _earlier(shelf, ref) if ref else None
    words = names.searchable(text) if text else None
    if text and not shelf.sql("SELECT numnode(plainto_tsquery('english', %(text)s)) AS n", text=words)[0]["n"]:
        raise Problem(f"{quoted(text)} has only common words, which are not indexed.")
    rows = shelf.sql(
        """SELECT id FROM literature_visible(%(user)s)
           WHERE (%(ids)s::bigint[] IS NULL OR id = ANY(%(ids)s))
             AND (%(text)s::text IS NULL OR words @@ plainto_tsquery('english', %(text)s))
             AND (%(since)s::int IS NULL OR year >= %(since)s) AND (%(until)s::int IS NULL OR year <= %(until)s)""",
        ids=earlier and earlier.ids,
        text=words,
        since=years.since,
        until=years.until,
    )
    says = counted(len(rows), "paper") + (f" of {earlier.says}" if earlier else " in the corpus")
    if text:
        says += f" with every word of {quoted(text)} in the title, abstract or keywords"
    whole = earlier and not text and not years.says
    return Selection(
        [row["id"] for row in rows],
        earlier.says if earlier and whole else f"the {says}{years.says}",
        earlier.notes if earlier else [],
    )


def _earlier(shelf: Shelf, ref: Ref) -> Selection:
    listed = shelf.ctx.entities(ref.model_copy(update={"type": "Paper"}))
    ids = _identified(shelf, [member.id for member in listed.members])
    missing = [member.name or member.id for member in listed.members if member.id not in ids]
    if not ids:
        raise Problem(f"The corpus has none of {listed.description}. Import them first.")
    some = "; ".join(missing[:3]) + "; …" * (len(missing) > 3)
    notes = [f"Left out {counted(len(missing), 'paper')} that the corpus lacks: {some}"] if missing else []
    kept = list(dict.fromkeys(ids[member.id] for member in listed.members if member.id in ids))
    paper = shelf.papers(kept)[0] if len(kept) == 1 else None
    return Selection(kept, named(paper) if paper else listed.description, notes, paper)


def _identified(shelf: Shelf, keys: list[str]) -> dict[str, int]:
    rows = shelf.sql(
        """WITH wanted (key, identifier) AS (SELECT * FROM unnest(%(keys)s::text[], %(identifiers)s::text[]))
           SELECT key, id FROM wanted JOIN literature_visible(%(user)s) USING (key)
           UNION SELECT wanted.key, id FROM wanted JOIN literature_identifiers USING (identifier)
                 JOIN literature_visible(%(user)s) ON id = paper""",
        keys=keys,
        identifiers=[names.identifier(key) for key in keys],
    )
    return {row["key"]: row["id"] for row in rows}


def _title(text: str) -> str:
    return _ARTICLE.sub("", names.fold(text))


def _near(wanted: str, titles: list[Row]) -> list[int]:
    """Titles that are misspelt or given in part, and the papers that "Smith et al. 2010" may mean."""
    cited = _AUTHOR_AND_YEAR.fullmatch(wanted)
    words, scored = set(wanted.split()), []
    for row in titles:
        title = _title(row["title"])
        score = fuzz.ratio(wanted, title)
        if cited and row["year"] == int(cited[2]) and f" {cited[1]} " in f" {names.fold(row['first'])} ":
            score = 300
        elif words and f"{title} ".startswith(f"{wanted} "):
            score += 200
        elif words and words <= set(title.split()):
            score += 100
        elif 15 <= len(wanted) < len(title) and fuzz.partial_ratio(wanted, title, score_cutoff=88):
            score += _NEAR
        if score >= _NEAR:
            scored.append((-score, row["id"]))
    return [paper for _, paper in sorted(scored)]
