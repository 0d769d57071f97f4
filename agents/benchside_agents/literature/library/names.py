"""One spelling for each DOI, PMID, person and concept."""

import re
import unicodedata
from urllib.parse import unquote

_DOI = re.compile(r"(?<![\w.])10\.\d{4,9}(?:\.\d+)*/\S{1,250}")
_PAIRS = {")": "(", "]": "[", ">": "<", "}": "{"}


def doi(text: str) -> str | None:
    """The DOI in some text, such as a link or a citation, in lower case."""
    if re.search(r"https?://|doi\.org/", text, re.IGNORECASE):
        text = re.sub(r"[?#]\S*", "", text)
        text = unquote(text)
    found = _DOI.search(text.replace("\\_", "_"))
    if not found:
        return None
    name = found[0].lower()
    while name[-1] in ".,;:\"'" or (name[-1] in _PAIRS and name.count(name[-1]) > name.count(_PAIRS[name[-1]])):
        name = name[:-1]
    return None if name.endswith("/") and name.count("/") == 1 else name


def pmid(text: str) -> str | None:
    found = re.fullmatch(r"(?:pmid:?\s*|\S*pubmed[\w.]*/)?0*([1-9][0-9]{0,8})/?", text.strip(), re.IGNORECASE)
    return found[1] if found else None


def identifier(text: str) -> str | None:
    """A DOI or PMID as `literature_identifiers` holds it."""
    if found := doi(text):
        return f"doi:{found}"
    return f"pmid:{found}" if (found := pmid(text)) else None


def fold(text: str) -> str:
    """Without case, accents or punctuation. A + or # stays, since CD4+ is not CD4."""
    letters = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " ".join(re.findall(r"[^\W_]+[+#]*", letters.casefold()))


def person(name: str) -> str:
    """Given names first: "Curie, Marie" and "King, Martin L., Jr." are turned round."""
    family, *rest = (part.strip() for part in name.split(","))
    suffixes = [part for part in rest if re.fullmatch(r"[JS]r\.?|II|III", part)]
    given = [part for part in rest if part and part not in suffixes]
    return " ".join([*given, family, *suffixes]).strip() if len(given) <= 1 else name.strip()


def searchable(text: str) -> str:
    """Words alone, for Postgres would take "and/or" for a path and "<5 or >9" for a tag. A tsvector may have 1 MB."""
    return fold(text[:100_000])
