"""Dates as people write them."""

import re
from datetime import UTC, date, datetime
from typing import Literal

Order = Literal["dmy", "mdy"]

_MONTHS = "january february march april may june july august september october november december"
_NUMBER = {name[:size]: n for n, name in enumerate(_MONTHS.split(), 1) for size in (3, 4, 9)}
_MONTH = f"({'|'.join(_NUMBER)})"
_DAY, _YEAR = r"(\d\d?)(?:st|nd|rd|th)?", r"(\d{4}|\d\d)"
_FORMS = {
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)": "ymd",
    r"(\d\d?)\.(\d\d?)\.(\d{4})": "dmy",
    r"(\d\d)\.(\d\d)\.(\d\d)": "dmy",
    rf"(\d\d?)/(\d\d?)/{_YEAR}": "",
    rf"(\d\d?)-(\d\d?)-{_YEAR}": "",
    rf"{_DAY}[-/. ]*{_MONTH}[-/., ]*{_YEAR}": "dmy",
    rf"{_MONTH}[-. ]+{_DAY}[-, ]+{_YEAR}": "mdy",
    rf"(\d{{4}})[- ]{_MONTH}[- ](\d\d?)": "ymd",
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_MIDNIGHT = r"(?:[ t](?:00?:00(?::00(?:\.0+)?)?(?:z|\+00:?00)?|12:00(?::00)? am))?"
_COMPILED = [(re.compile(f"{_WEEKDAY}{form}{_MIDNIGHT}", re.I | re.A), order) for form, order in _FORMS.items()]

PATTERN = f"(?i:{_WEEKDAY}(?:{'|'.join(_FORMS)}){_MIDNIGHT})"
MANGLED_GENE = r"(?i)^(\d\d?-(mar|sep|oct|dec|nov|feb|apr)(-\d+)?|(mar|sep|oct|dec)-\d\d|\d{4}-\d\d-\d\d|\d+/\d+/\d+)$"
"""What a spreadsheet makes of MARCH1 or SEPT9."""


def parse(text: str, order: Order) -> date | None:
    """`order` settles only the forms that leave it open. A two-digit year is the latest that is not after next year."""
    for form, own in _COMPILED:
        if found := form.fullmatch(text):
            parts = dict(zip(own or order, found.groups(), strict=True))
            year = int(parts["y"])
            if len(parts["y"]) == 2:
                latest = datetime.now(UTC).year + 1
                year = latest - (latest - year) % 100
            try:
                return date(year, _NUMBER.get(parts["m"].lower()) or int(parts["m"]), int(parts["d"]))
            except ValueError:
                return None
    return None


def is_open(text: str) -> bool:
    """Whether its form leaves the order of day and month open."""
    return any(form.fullmatch(text) for form, own in _COMPILED if not own)


def has_short_year(text: str) -> bool:
    return not re.search(r"\d{4}", text)
