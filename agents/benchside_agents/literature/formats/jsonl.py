"""JSON Lines: an object on each line. A record's number is its line's, among those that are not blank."""

import json
from collections.abc import Iterator
from typing import Any

from benchside_agents.literature.formats.records import Record, build, split_terms
from benchside_agents.literature.formats.stream import Stream
from benchside_agents.literature.library import names


class _Misshapen(Exception):
    pass


def read(stream: Stream) -> Iterator[Record]:
    for line in stream.lines():
        if line.strip():
            stream.next_record()
            try:
                yield _record(json.loads(line))
            except (ValueError, RecursionError) as error:
                yield Record(fault=f"The line is not JSON: {getattr(error, 'msg', 'it is too deep or too long')}.")
            except _Misshapen as error:
                yield Record(fault=str(error))


def _record(given: Any) -> Record:
    if not isinstance(given, dict):
        raise _Misshapen("The line is not a JSON object.")
    fields = {key.strip().lower(): value for key, value in given.items()}

    def text(name: str) -> str:
        return _text(name, fields.get(name))

    def terms(name: str) -> list[str]:
        value = fields.get(name)
        return [_text(name, each) for each in value] if isinstance(value, list) else split_terms(text(name))

    def items(name: str) -> list[Any]:
        value = fields.get(name)
        return value if isinstance(value, list) else [each for each in text(name).split(";") if each.strip()]

    return build(
        title=text("title"),
        abstract=text("abstract"),
        date=text("year"),
        venue=text("venue") or text("journal"),
        doi=text("doi"),
        pmid=text("pmid"),
        authors=map(_author, items("authors")),
        topics=terms("topics"),
        keywords=terms("keywords"),
        references=[
            _text("references", each.get("doi") or each.get("pmid") if isinstance(each, dict) else each)
            for each in items("references")
        ],
        citation_count=text("citation_count"),
    )


def _author(given: Any) -> tuple[str, str]:
    if not isinstance(given, dict):
        return names.person(_text("authors", given)), ""
    if "name" not in given:
        raise _Misshapen("One of its authors has no “name”.")
    places = given.get("affiliation")
    listed = places if isinstance(places, list) else [places]
    return names.person(_text("authors", given["name"])), "; ".join(_text("affiliation", each) for each in listed)


def _text(name: str, value: Any) -> str:
    if isinstance(value, dict | list | bool):
        raise _Misshapen(f"Its “{name}” has {json.dumps(value)[:50]} where text or a number belongs.")
    if value is None or value != value:  # pandas writes NaN for a gap.
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)
