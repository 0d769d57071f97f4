"""What a header or a file's name says: a name for SQL, a unit, an id, a kind of thing."""

import re
import unicodedata
from collections.abc import Collection

PEOPLE = ("patient", "participant", "subject", "person", "case", "donor", "individual")
_ID = {"id", "ids", "identifier", "barcode", "accession", "mrn", "uuid", "key", "subjid", "usubjid", "pid", "eid"}
_CODE = {"code", "zip", "zipcode", "postcode", "phone", "icd", "icd9", "icd10", "lot", "batch", "plate", "well"}
_THINGS = {*PEOPLE, "sample", "specimen", "mouse", "animal", "visit", "record", "biopsy", "cell", "compound"}
_TIMES = {
    "years": ("year", "years", "yr", "yrs", "y"),
    "months": ("month", "months", "mo", "mos"),
    "weeks": ("week", "weeks", "wk", "wks"),
    "days": ("day", "days", "d"),
    "hours": ("hour", "hours", "hr", "hrs", "h"),
    "minutes": ("minutes", "min", "mins"),
}
_MEASURE = (
    r"(?:[kdcmµμunpf]?(?:g|l|m|mol|s|iu|u|eq|gy|da|pa|b)|mmhg|bp|bpm|kcal|cells|copies|reads|mut|min|h|day)[23²³]?"
)
_UNIT = re.compile(rf"(?i)[%$€£]|°[cf]|(?:x? ?10\^?\d+|{_MEASURE})(?:/[\d.]* ?{_MEASURE})*")
_NOT_UNITS = ("y", "d", "h", "hr", "min", "year", "month", "week", "day", "hour")
_SUFFIXES = {"kg": "kg", "mg": "mg", "cm": "cm", "mm": "mm", "ml": "mL", "mmhg": "mmHg", "pct": "%", "percent": "%"}


def words(header: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", unicodedata.normalize("NFKD", header.replace("µ", "u")))
    return re.findall(r"[a-z0-9]+", spaced.encode("ascii", "ignore").decode().lower())


def sql_name(text: str, fallback: str, taken: Collection[str]) -> str:
    letters = "".join(c for c in unicodedata.normalize("NFKD", text.replace("µ", "u")) if not unicodedata.combining(c))
    base = "_".join(re.findall(r"[a-z0-9]+", letters.lower())) or fallback
    base = name = (base if base[0].isalpha() else f"x{base}")[:58].rstrip("_")
    number = 1
    while name in taken:
        number += 1
        name = f"{base}_{number}"
    return name


def is_id(header: str) -> bool:
    return identified(header) is not None


def identified(header: str) -> str | None:
    """What its values are the ids of, such as "patient". Empty if it does not say, and None if they are not ids."""
    said = words(header)
    if len(said) == 1 and said[0].removesuffix("id") in _THINGS:
        return said[0].removesuffix("id")
    if said and said[-1] in _ID:
        return " ".join(said[:-1])
    if len(said) == 2 and said[0] in _THINGS and said[1] in ("no", "nr", "number", "name", "code"):
        return said[0]
    return said[1] if len(said) == 2 and said[0] == "id" else None


def is_code(header: str) -> bool:
    """Its digits are a name, not an amount."""
    return is_id(header) or any(word in _CODE for word in words(header)[-1:])


def entity(header: str) -> str:
    said = [word for word in words(header) if not re.fullmatch(r"(site)?\d*", word)]
    kind = " ".join(said).rstrip("0123456789")
    if re.fullmatch(r"(\w+ )?gene( ?(name|symbol))?s?|(hugo|hgnc)( symbol)?|symbol", kind):
        return "Gene"
    if re.fullmatch(r"(primary )?(disease|diagnosis)( name)?", kind):
        return "Disease"
    return "Compound" if re.fullmatch(r"(drug|compound)( name)?", kind) else ""


def may_hold_na(header: str) -> bool:
    """NA is Namibia, North America, neuraminidase and sodium."""
    places = {"country", "iso", "iso2", "continent", "nationality", "element", "protein", "segment", "initials"}
    return entity(header) == "Gene" or bool(places & set(words(header)))


def as_unit(text: str) -> str:
    """Its usual spelling, or nothing if it is not a unit."""
    said = text.strip(" ()[]")
    time = next((usual for usual, spellings in _TIMES.items() if said.lower() in spellings), "")
    return time or (said if _UNIT.fullmatch(said) else "")


def unit(header: str) -> tuple[str, str]:
    """The header without its unit, and the unit if it names one."""
    if found := re.fullmatch(r"(.+?)\s*[(\[](?:in )?([^()\[\]]+)[)\]]", header):
        return (found[1], usual) if (usual := as_unit(found[2])) else (header, "")
    said = words(header)
    for usual, spellings in _TIMES.items():
        if said[:1] == [usual] or (len(said) > 1 and said[-1] in spellings and said[-1] not in _NOT_UNITS):
            return header, usual
    return header, _SUFFIXES.get(said[-1], "") if len(said) > 1 and said[-2] not in _SUFFIXES else ""
