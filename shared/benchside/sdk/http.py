"""A client for one REST service: safe retries, paging, and errors that a user may be shown."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from benchside.errors import BadArguments, Problem, TooLarge

if TYPE_CHECKING:
    from httpx2 import Response

    from benchside.sdk.transport import Caller, Transport

Parameters = Mapping[str, Any] | None


@dataclass(eq=False, repr=False)
class Http:
    """Get one from `ctx.http`. Each `{}` in a path takes one of the values after it, escaped as a single segment."""

    _ctx: Caller
    _base_url: str
    _token: str | Callable[[], str] | None = None
    _headers: Mapping[str, str] = field(default_factory=dict)
    _timeout: float = 30
    _attempts: int = 3

    @cached_property
    def _transport(self) -> Transport:
        from benchside.sdk.transport import Transport

        return Transport(self._ctx, self._base_url, self._token, self._headers, self._timeout, self._attempts)

    def get(self, path: str, *values: object, params: Parameters = None, missing_ok: bool = False) -> Any:
        """The JSON at a path. With `missing_ok`, a 404 gives None."""
        response = self._transport.send("GET", _fill(path, values), params, missing_ok=missing_ok)
        return None if response.status_code == 404 else self._json(response)

    def post(self, path: str, *values: object, json: Any = None, key: str | None = None) -> Any:
        """Send JSON, and give the JSON of the answer. It is sent again only with a `key`, such as `ctx.key`."""
        return self._json(self.request("POST", path, *values, json=json, key=key))

    def request(
        self,
        method: str,
        path: str,
        *values: object,
        params: Parameters = None,
        json: Any = None,
        content: bytes | None = None,
        key: str | None = None,
    ) -> Response:
        """Any other call. `key` is sent as `Idempotency-Key`, so give one only to a service that honours it."""
        return self._transport.send(method.upper(), _fill(path, values), params, json=json, content=content, key=key)

    def paged(
        self,
        path: str,
        *values: object,
        params: Parameters = None,
        items: str | None = None,
        next_page: str = "next",
        cursor: str | None = None,
        max_pages: int = 1000,
    ) -> Iterator[Any]:
        """Every item of every page, or a Problem: never a part of them passed off as all.

        `items` names the field that holds a page's list, unless the page is that list. The next page is at the `Link`
        header's `next`, or in the field `next_page`: an address or, if `cursor` names a query parameter, its value.
        Either field may be nested, as in `meta.next`.
        """
        transport = self._transport
        first = url = transport.address(_fill(path, values), params)
        seen = {url}
        while True:
            response = transport.send("GET", str(url))
            body = self._json(response)
            page = _field(body, items) if items else body
            if not isinstance(page, list):
                raise Problem(f"{transport.name} sent a page with no list{f' in {items!r}' if items else ''}.")
            yield from page
            link, onward = response.links.get("next", {}).get("url"), _field(body, next_page)
            if not link and (onward is None or onward is False or onward == ""):
                return
            if link or cursor is None:
                url = transport.next_page(response, link or onward)
            else:
                url = first.copy_set_param(cursor, onward)
            if url in seen:
                raise Problem(f"{transport.name} sent pages that lead round in a circle, so the list is not complete.")
            if len(seen) >= max_pages:
                raise TooLarge(f"{transport.name} has more than {max_pages:,} pages of this. Ask for less.")
            seen.add(url)

    def _json(self, response: Response) -> Any:
        try:
            return response.json() if response.content else None
        except (ValueError, RecursionError):
            raise Problem(f"{self._transport.name} answered with something other than JSON.") from None


def _fill(path: str, values: tuple[object, ...]) -> str:
    first, *rest = path.split("{}")
    if len(rest) != len(values):
        raise TypeError(f"The path has {len(rest)} of {{}}, but {len(values)} values follow it.")
    # No escaping keeps these from naming another resource.
    if any(str(value) in ("", ".", "..") for value in values):
        raise BadArguments("An id cannot be empty, '.' or '..'.")
    return first + "".join(quote(str(value), safe="") + after for value, after in zip(values, rest, strict=True))


def _field(body: Any, name: str) -> Any:
    """A key may have a point of its own, as `@odata.nextLink` has."""
    if not isinstance(body, dict):
        return None
    outer, _, inner = name.partition(".")
    return body[name] if name in body else _field(body.get(outer), inner)
