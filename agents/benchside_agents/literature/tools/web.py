"""Live search of the web, through a SearXNG server's JSON API (https://docs.searxng.org/dev/search_api.html)."""

import re
from datetime import UTC, datetime

from benchside import Answer, Context, Problem, Query, Source, Table, Unavailable, escape
from benchside_agents.literature.wording import counted, link, quoted

MOST_PAGES = 5
_PAUSE = 0.2
_LISTED = 5
_OFF = (
    "Web search is off, so nothing was sent. To turn it on, set agents.literature.settings.searxng to the address "
    "of a SearXNG server that allows the json format, in the YAML file, and restart Benchside."
)
# At the start of a word these choose an engine, a language or a timeout, or redirect to another site.
_COMMAND = re.compile(r"(?<!\S)(?:[!:]+|<(?=\d+(?!\S)))")


def is_on(ctx: Context) -> bool:
    return bool(ctx.settings.get("searxng"))


def search(ctx: Context, text: str, count: int) -> Answer:
    if not is_on(ctx):
        raise Problem(_OFF)
    query = " ".join(_COMMAND.sub(lambda mark: "< " if mark[0] == "<" else "", text).split())
    if not any(map(str.isalnum, query)):
        raise Problem("Give at least one word to search for.")
    ctx.progress("Searching the web")
    rows, failed = _fetch(ctx, query, count)
    trouble = f"These engines did not answer: {', '.join(sorted(failed))[:300]}."
    if not rows:
        if failed:
            raise Unavailable(f"The web search found nothing, but it was not complete. {trouble}")
        return Answer(f"The web search found no page for {escape(quoted(text))}.")
    table = Table(
        ["title", "url", "excerpt"],
        rows,
        title=f"Web pages: {text}",
        source=Source(name="Web search through SearXNG", version=f"searched {datetime.now(UTC):%Y-%m-%d}"),
        query=Query(language="SearXNG", text=query, parameters={"count": count}),
        ranking="by SearXNG's relevance, best first",
    )
    opening = f"The first {counted(len(rows), 'web page')} for {escape(quoted(text))}. There may be more."
    listed = "\n".join(f"- {link(title, url)}" for title, url, _ in rows[:_LISTED])
    return Answer("\n\n".join([opening, listed, *([escape(trouble)] if failed else [])]), table)


def _fetch(ctx: Context, query: str, count: int) -> tuple[list[tuple[str, str, str]], set[str]]:
    """The API has neither a page size nor a total, and pages overlap."""
    api = ctx.http(str(ctx.setting("searxng")))
    found: dict[str, tuple[str, str, str]] = {}
    failed: set[str] = set()
    for number in range(1, MOST_PAGES + 1):
        try:
            body = api.get("search", params={"q": query, "format": "json", "pageno": number})
        except Problem as problem:
            if "answered 403" in str(problem):
                raise Problem(f"{problem} SearXNG does so unless json is among its search.formats.") from None
            raise
        if not isinstance(body, dict) or not isinstance(body.get("results"), list):
            raise Problem("The web search's server sent no list of results. Is it a SearXNG server?")
        failed |= {str(pair[0]) for pair in body.get("unresponsive_engines") or () if isinstance(pair, list) and pair}
        before = len(found)
        for page in body["results"]:
            url = page.get("url") if isinstance(page, dict) else None
            if isinstance(url, str) and url.lower().startswith(("http://", "https://")):
                found.setdefault(url, (str(page.get("title") or url)[:300], url, str(page.get("content") or "")[:1000]))
        if len(found) >= count or len(found) == before:
            break
        ctx.sleep(_PAUSE)
    return list(found.values())[:count], failed
