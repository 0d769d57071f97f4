"""The calls of GA4GH's Workflow Execution Service, versions 1.0 and 1.1."""

import io
import json
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from benchside.errors import NotFound, Problem, Unavailable

if TYPE_CHECKING:
    import httpx2

_PAGE, _MOST_PAGES = 100, 100
_UPLOAD_SECONDS = 120
_MAY_PASS = (401, 403, 408, 429)
"""A token can be renewed while the run goes on."""


class WesClient:
    def __init__(self, url: str, token: str | None) -> None:
        self.url = url.rstrip("/")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def service_info(self) -> dict[str, Any]:
        return self._json("GET", "/service-info")

    def start(self, fields: Mapping[str, Any], folder: Path) -> str:
        """Every file in the folder is attached."""
        form = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
        with ExitStack() as stack:
            # Small files are read at once, since a workflow may have more of them than a process may hold open.
            attached = [
                (
                    "workflow_attachment",
                    (
                        path.relative_to(folder).as_posix(),
                        path.read_bytes() if path.stat().st_size < 1 << 20 else stack.enter_context(path.open("rb")),
                        "application/octet-stream",
                    ),
                )
                for path in sorted(folder.rglob("*"))
                if path.is_file()
            ]
            run = self._json("POST", "/runs", data=form, files=attached, timeout=_UPLOAD_SECONDS).get("run_id")
        if not isinstance(run, str) or not run:
            raise Unavailable("The WES server answered without a run id.")
        return run

    def tagged(self, tag: str, value: str) -> str | None:
        page = {"page_size": str(_PAGE)}
        for _ in range(_MOST_PAGES):
            listing = self._json("GET", "/runs", params=page)
            for run in listing.get("runs") or ():
                # Before version 1.1, a listing has no tags.
                holder = run if "tags" in run else self.run(run["run_id"]).get("request") or {}
                if (holder.get("tags") or {}).get(tag) == value:
                    return str(run["run_id"])
            if not listing.get("next_page_token"):
                break
            page["page_token"] = listing["next_page_token"]
        return None

    def run(self, run: str) -> dict[str, Any]:
        return self._json("GET", _path(run))

    def state(self, run: str) -> str:
        return str(self._json("GET", f"{_path(run)}/status").get("state"))

    def cancel(self, run: str) -> None:
        self._json("POST", f"{_path(run)}/cancel")

    def delete(self, run: str) -> None:
        """Not in the specification. Sapporo has it."""
        with self._request("DELETE", self.url + _path(run)):
            pass

    def download(self, url: str, file: IO[bytes]) -> None:
        if urlsplit(url).scheme not in ("http", "https"):
            raise Problem(f"The WES server keeps a file at {url[:200]}. Only HTTP and HTTPS addresses can be fetched.")
        with self._request("GET", url) as response:
            for chunk in response.iter_bytes():
                file.write(chunk)

    def text(self, given: object) -> str:
        """The specification gives a log as an address. Sapporo gives the text itself."""
        if not isinstance(given, str):
            return ""
        if not given.startswith(("http://", "https://")) or len(given.split()) > 1:
            return given
        try:
            self.download(given, content := io.BytesIO())
        except Problem:  # It need not exist until the run has ended.
            return ""
        return content.getvalue().decode(errors="replace")

    def _json(self, method: str, path: str, **options: Any) -> dict[str, Any]:
        with self._request(method, self.url + path, **options) as response:
            try:
                return dict(json.loads(response.read()))
            except (ValueError, TypeError):
                raise Unavailable(f"{self.url} did not answer as a WES server does.") from None

    @contextmanager
    def _request(self, method: str, url: str, timeout: float = 10, **options: Any) -> Iterator["httpx2.Response"]:
        import httpx2  # Most invocations never reach a WES server.

        if not self.url:
            raise Unavailable("BENCHSIDE_WES_URL is not set.")
        # An output may be in a store of its own, which must not get the token.
        headers = self._headers if urlsplit(url)[:2] == urlsplit(self.url)[:2] else {}
        try:
            with httpx2.stream(
                method, url, headers=headers, timeout=timeout, follow_redirects=method == "GET", **options
            ) as response:
                if not response.is_success:
                    raise _refusal(response.status_code, response.read())
                yield response
        except httpx2.HTTPError as error:
            raise Unavailable(f"The WES server at {self.url} did not answer ({type(error).__name__}).") from error


def _path(run: str) -> str:
    return f"/runs/{quote(run, safe='')}"


def _refusal(status: int, body: bytes) -> Problem:
    try:
        said = f": {str(json.loads(body)['msg'])[:500].rstrip('.')}"
    except (ValueError, KeyError, TypeError):
        said = ""
    advice = " Check BENCHSIDE_WES_TOKEN." if status in (401, 403) else ""
    kind = Unavailable if status in _MAY_PASS or status >= 500 else NotFound if status == 404 else Problem
    return kind(f"The WES server answered {status}{said}.{advice}")
