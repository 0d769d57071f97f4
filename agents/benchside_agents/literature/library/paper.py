"""A paper as any format gives it, and how two records of one paper become one."""

from typing import Self

from pydantic import BaseModel

from benchside_agents.literature.library import names

# Postgres cannot index a longer value.
_LONGEST_KEY = 400


class Author(BaseModel):
    name: str
    """Given names first."""
    affiliation: str = ""

    @property
    def family(self) -> str:
        return names.fold(self.name).rpartition(" ")[2]


class Paper(BaseModel):
    title: str = ""
    abstract: str = ""
    year: int | None = None
    venue: str = ""
    doi: str | None = None
    pmid: str | None = None
    authors: list[Author] = []
    topics: list[str] = []
    keywords: list[str] = []
    references: list[str] = []
    """As `names.identifier` spells them."""
    citation_count: int | None = None
    aliases: list[str] = []
    """The identifiers of the records that were merged into this one."""
    variants: dict[str, list[str]] = {}
    """By field, what those records said instead."""

    @property
    def certain(self) -> set[str]:
        """The identifiers that no other paper has."""
        return {each for each in self.identifiers if not each.startswith("title:")}

    @property
    def identifiers(self) -> set[str]:
        first = self.authors[0].family[:50] if self.authors else ""
        title = (names.fold(self.title) or self.title)[:_LONGEST_KEY]
        own = {"doi": self.doi, "pmid": self.pmid, "title": title and f"{title}|{self.year or ''}|{first}"}
        return {f"{kind}:{value}" for kind, value in own.items() if value} | set(self.aliases)

    def may_be(self, other: Self) -> bool:
        """Two DOIs are two papers. So are two PMIDs, unless they share a DOI."""
        if self.doi and other.doi:
            return self.doi == other.doi
        return not (self.pmid and other.pmid) or bool(self.certain & other.certain)

    def merge(self, other: Self) -> Self:
        """Gaps are filled and lists joined. Where the two differ this one stands, and the other's becomes a variant."""
        merged = self.model_copy(deep=True)
        for field in ("title", "abstract", "year", "venue", "doi", "pmid"):
            kept, given = getattr(self, field), getattr(other, field)
            if not kept or (field == "abstract" and _continues(given, kept)):
                setattr(merged, field, given)
            elif given and not (field == "abstract" and _continues(kept, given)):
                merged._vary(field, str(kept), str(given))
        merged.authors = _authors(self.authors, other.authors)
        for authors in (self.authors, other.authors):
            if [each.family for each in authors] != [each.family for each in merged.authors[: len(authors)]]:
                merged._vary("authors", "", "; ".join(author.name for author in authors))
        for field, values in other.variants.items():
            for value in values:
                merged._vary(field, str(getattr(merged, field)), value)
        merged.topics, merged.keywords = _joined(self.topics, other.topics), _joined(self.keywords, other.keywords)
        merged.references = list(dict.fromkeys([*self.references, *other.references]))
        counts = [count for count in (self.citation_count, other.citation_count) if count is not None]
        merged.citation_count = max(counts, default=None)
        merged.aliases += sorted((self.identifiers | other.identifiers) - merged.identifiers)
        return merged

    def _vary(self, field: str, kept: str, given: str) -> None:
        if names.fold(given) not in map(names.fold, [kept, *self.variants.get(field, [])]):
            self.variants.setdefault(field, []).append(given)


def _continues(whole: str, start: str) -> bool:
    """Some services cut an abstract short."""
    whole, start = names.fold(whole), names.fold(start)
    return len(whole) > len(start) and whole.startswith(start)


def _joined(kept: list[str], given: list[str]) -> list[str]:
    known = set(map(names.fold, kept))
    return [*kept, *(term for term in given if names.fold(term) not in known)]


def _authors(kept: list[Author], given: list[Author]) -> list[Author]:
    """The longer list, with the fuller name and any affiliation of each person who is in both."""
    merged = [author.model_copy() for author in max(kept, given, key=len)]
    for author, twin in zip(merged, given if len(kept) >= len(given) else kept, strict=False):
        if author.family == twin.family:
            author.name = max(author.name, twin.name, key=lambda name: len(names.fold(name)))
            author.affiliation = author.affiliation or twin.affiliation
    return merged
