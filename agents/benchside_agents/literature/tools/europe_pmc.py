"""Live search of Europe PMC's REST service (https://europepmc.org/RestfulWebService)."""

import html
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from benchside import Answer, Context, Http, Problem, Query, Source, Table, Unavailable, escape
from benchside_agents.literature.library import names
from benchside_agents.literature.library.shelf import PAPERS
from benchside_agents.literature.wording import Years, counted, listed, quoted, titled

ADDRESS = "https://www.ebi.ac.uk/europepmc/webservices/rest"
PAGE = 100
# The service publishes no rate, and asks for fair use. So pages are fetched one at a time, with a pause.
_PAUSE = 0.2
_OFF = (
    "Live search of Europe PMC is off, so nothing was sent. To turn it on, set "
    "agents.literature.settings.europe_pmc to true in the YAML file, and restart Benchside."
)
_TERM = re.compile(r'"([^"]*)"|“([^”]*)”|(\S+)')
_MARKUP = re.compile(r"</?(?:i|b|u|em|strong|sub|sup|sc|italic|bold)>", re.IGNORECASE)
_COLUMNS = ("title", "year", "authors", "venue", "doi", "europe_pmc_citations", "id")


def is_on(ctx: Context) -> bool:
    return bool(ctx.settings.get("europe_pmc"))


def search(ctx: Context, text: str, years: Years, count: int) -> Answer:
    setting = ctx.settings.get("europe_pmc")
    if not setting:
        raise Problem(_OFF)
    query = _query(text, years)
    ctx.progress("Searching Europe PMC")
    total, records = _fetch(ctx, ctx.http(ADDRESS if setting is True else str(setting)), query, count)
    asked = f"every word of {quoted(text)}{years.says}"
    if not records:
        return Answer(f"Europe PMC has no record with {escape(asked)}.")
    table = Table(
        _COLUMNS,
        [_row(record) for record in records],
        title=titled(f"Europe PMC: {text}{years.says}", len(records), total),
        source=Source(name="Europe PMC", version=f"searched {datetime.now(UTC):%Y-%m-%d}", credit="EMBL-EBI"),
        query=Query(language="Europe PMC", text=query, parameters={"count": count}),
        entities=[PAPERS],
        ranking="by Europe PMC's relevance, best first",
        method=f"Europe PMC was searched for records with {asked}; the best {len(records):,} of {total:,} were kept.",
    )
    part = listed(len(records), total)
    short = f" It sent no more, though {count:,} were asked for." if len(records) < min(total, count) else ""
    return Answer(f"Europe PMC has {counted(total, 'record')} with {escape(asked)}.{part}{short}", table)


def _query(text: str, years: Years) -> str:
    """Each word or quoted phrase goes in quotes, where fields, brackets and operators are plain text."""
    terms = [" ".join(re.sub(r'["\\*?]', " ", "".join(groups)).split()) for groups in _TERM.findall(text)]
    kept = [f'"{term}"' for term in terms if any(map(str.isalnum, term))]
    if not kept:
        raise Problem("Give at least one word to search for.")
    if years.since or years.until:
        kept.append(f"PUB_YEAR:[{years.since or 1000} TO {years.until or 3000}]")
    return " AND ".join(kept)


def _fetch(ctx: Context, api: Http, query: str, count: int) -> tuple[int, list[Mapping[str, Any]]]:
    """The last page has no cursor, or repeats the one that was sent, so `Http.paged` would see a circle."""
    found: dict[str, Mapping[str, Any]] = {}
    asked = {"query": query, "format": "json", "resultType": "lite", "pageSize": min(count, PAGE), "cursorMark": "*"}
    while True:
        body = api.get("search", params=asked)
        total, page = _page(body)
        before = len(found)
        found |= {_id(record): record for record in page}
        cursor = body.get("nextCursorMark")
        if len(found) >= min(count, total) or len(found) == before or cursor in (None, "", asked["cursorMark"]):
            if total and not found:
                raise Unavailable(f"Europe PMC counted {counted(total, 'record')}, but sent none.")
            return max(total, len(found)), list(found.values())[:count]
        asked["cursorMark"] = cursor
        ctx.sleep(_PAUSE)


def _page(body: Any) -> tuple[int, list[Mapping[str, Any]]]:
    """Errors come with the status 200, so a reply without a count is never taken for "nothing found"."""
    match body:
        case {"errMsg": message}:
            raise Problem(f"Europe PMC refused the search: {str(message)[:300]}")
        case {"hitCount": 0}:
            return 0, []
        case {"hitCount": int(total), "resultList": {"result": list(page)}}:
            return total, [record for record in page if isinstance(record, dict) and record.get("id")]
    raise Unavailable("Europe PMC sent a reply with no results and no count of them.")


def _id(record: Mapping[str, Any]) -> str:
    return f"{record.get('source')}/{record['id']}"


def _row(record: Mapping[str, Any]) -> list[object]:
    def text(field: str) -> str | None:
        return " ".join(_MARKUP.sub("", html.unescape(str(record.get(field) or ""))).split()) or None

    year, cited = text("pubYear") or "", record.get("citedByCount")
    authors = (text("authorString") or "").rstrip(".").replace(", ", "; ")
    doi, pmid = names.doi(str(record.get("doi") or "")), text("pmid")
    return [
        text("title") or "Untitled",
        int(year) if year.isdecimal() else None,
        authors or None,
        text("journalTitle") or ("Preprint" if record.get("source") == "PPR" else None),
        doi,
        cited if isinstance(cited, int) else None,
        doi or (f"pmid:{pmid}" if pmid else _id(record)),
    ]
