"""Sends the requests of an `Http`. It is imported on first use, since httpx2 is slow to import."""

import logging
import random
import ssl
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Protocol
from urllib.parse import quote, quote_plus

import httpx2
import tenacity
from httpx2 import URL, Request, Response

from benchside.errors import BadSettings, Busy, Problem, TooLarge, Unavailable
from benchside.platform import origins
from benchside.platform.retry_after import parse_retry_after

MOST_BYTES = 100 * 1024 * 1024
MOST_REDIRECTS = 5
LONGEST_PAUSE = 30
_FIRST_PAUSE = 0.5
_BACKOFF = tenacity.wait_random_exponential(multiplier=_FIRST_PAUSE, max=LONGEST_PAUSE)
_IDEMPOTENT = frozenset({"GET", "HEAD", "OPTIONS", "PUT", "DELETE"})
_PASSING = frozenset({408, 429, 500, 502, 503, 504})
_REDIRECTS = frozenset({301, 302, 303, 307, 308})
_UNSENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.PoolTimeout, httpx2.ProxyError)
_THREAD = "agent-http"

# httpx2 logs each address with its query, which may hold a key.
logging.getLogger("httpx2").addFilter(lambda record: record.threadName != _THREAD)


@cache
def _trust() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


class Caller(Protocol):
    """What a request needs of the Context that made it."""

    agent: str
    _secrets: set[str]

    def check_cancelled(self) -> None: ...

    def sleep(self, seconds: float) -> None: ...


@dataclass(frozen=True)
class _Failure:
    """Of one attempt."""

    words: str
    repeatable: bool
    doubtful: bool = False
    """The request may have been carried out."""
    asked: float | None = None
    """The seconds that the service asks us to wait."""


class Transport:
    """Only the origin of the base URL is ever sent the token, the headers or a body."""

    def __init__(
        self,
        ctx: Caller,
        base_url: str,
        token: str | Callable[[], str] | None,
        headers: Mapping[str, str],
        timeout: float,
        attempts: int,
    ) -> None:
        self._ctx, self._token, self._headers = ctx, token, dict(headers)
        self._timeout, self._attempts = timeout, attempts
        base = _parse(base_url)
        if base is None or base.userinfo or base.query:
            raise BadSettings(
                f"The address of the {ctx.agent} agent's service must start with http:// or https://, "
                "and have no password or query in it."
            )
        self._base = base
        self.name = f"The service at {base.netloc.decode()}"
        ctx._secrets.update(self._headers.values())
        self._client = httpx2.Client(verify=_trust(), timeout=timeout)
        weakref.finalize(self, self._client.close)

    def address(self, path: str, params: Mapping[str, Any] | None = None) -> URL:
        whole = path.lower().startswith(("http://", "https://"))
        url = _parse(path if whole else f"{str(self._base).rstrip('/')}/{path.lstrip('/')}")
        if url is None:
            raise Problem(f"{self.name} cannot be asked for this: the address is not valid.")
        given = {name: value for name, value in (params or {}).items() if value is not None}
        return url.copy_merge_params(given) if given else url

    def next_page(self, response: Response, link: object) -> URL:
        url = _parse(link, response.url) if isinstance(link, str) and {"/", "?"} & set(link) else None
        if url is None:
            raise Problem(f"{self.name} gave a next page that is no address. If it is a cursor, name its parameter.")
        if not self._is_own(url):
            raise Problem(f"{self.name} gave a next page at another origin, which was not followed.")
        return url

    def send(
        self,
        method: str,
        path: str,
        params: Mapping[str, Any] | None = None,
        *,
        json: Any = None,
        content: bytes | None = None,
        key: str | None = None,
        missing_ok: bool = False,
    ) -> Response:
        url = self.address(path, params)
        for _ in range(MOST_REDIRECTS + 1):
            if not self._is_own(url) and (method not in ("GET", "HEAD") or self._is_downgrade(url)):
                raise Problem(f"{self.name} led to another origin, which may only be read, and as securely as itself.")
            response = self._persist(method, url, json, content, key)
            status = response.status_code
            if response.is_success or (missing_ok and status == 404):
                return response
            onward = _parse(response.headers["location"], url) if "location" in response.headers else None
            # After a 301 or 302, nobody can say whether a write was carried out.
            if status not in _REDIRECTS or onward is None or (status < 303 and method not in ("GET", "HEAD")):
                raise Problem(self._refusal(response))
            url = onward
            if status == 303:
                method, json, content, key = "GET", None, None, None
        raise Problem(f"{self.name} redirected more than {MOST_REDIRECTS} times.")

    def _is_own(self, url: URL) -> bool:
        return origins.same(str(url), str(self._base))

    def _is_downgrade(self, url: URL) -> bool:
        return (self._base.scheme, url.scheme) == ("https", "http")

    def _credentials(self, key: str | None) -> dict[str, str]:
        headers = {**self._headers, **({"Idempotency-Key": key} if key else {})}
        if token := self._token() if callable(self._token) else self._token:
            self._ctx._secrets.add(token)
            headers["Authorization"] = f"Bearer {token}"
        if not all(value.isascii() and value.isprintable() and value == value.strip() for value in headers.values()):
            raise BadSettings(f"A token or header of the {self._ctx.agent} agent has a character that HTTP forbids.")
        return headers

    def _persist(self, method: str, url: URL, json: Any, content: bytes | None, key: str | None) -> Response:
        """The first answer that is not a passing failure."""
        failures: list[_Failure] = []

        def attempt() -> Response | None:
            headers = {"User-Agent": "Benchside", **(self._credentials(key) if self._is_own(url) else {})}
            build = partial(Request, method, url, headers=headers, json=json, content=content)
            outcome = self._attempt(build, repeatable=method in _IDEMPOTENT or bool(key))
            if isinstance(outcome, Response):
                return outcome
            failures.append(outcome)
            return None

        def worth_repeating(response: Response | None) -> bool:
            return response is None and failures[-1].repeatable and (failures[-1].asked or 0) <= LONGEST_PAUSE

        def pause(state: tenacity.RetryCallState) -> float:
            asked = failures[-1].asked
            return _BACKOFF(state) if asked is None else asked + random.uniform(0, _FIRST_PAUSE)

        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_result(worth_repeating),
            stop=tenacity.stop_after_attempt(self._attempts),
            wait=pause,
            sleep=self._ctx.sleep,
            retry_error_callback=lambda _: None,
        )
        if (response := retrying(attempt)) is not None:
            return response
        last = failures[-1]
        # Unavailable has a read-only tool called again at once, so it is kept for when that does no harm.
        if method not in _IDEMPOTENT and any(failure.doubtful for failure in failures):
            raise Problem(f"{last.words} The request may or may not have been carried out: check before you ask again.")
        if last.asked:
            raise Busy(f"{last.words} It asks for a wait of {last.asked:,.0f} seconds.")
        raise Unavailable(last.words)

    def _attempt(self, build: Callable[[], Request], *, repeatable: bool) -> Response | _Failure:
        try:
            # Built apart from the client, so that no cookie is sent.
            response = self._exchange(build())
        except _UNSENT as error:
            untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
            what = "has a certificate that is not trusted" if untrusted else "cannot be reached"
            return _Failure(f"{self.name} {what}.", repeatable=not untrusted)
        except (httpx2.RequestError, httpx2.InvalidURL, TimeoutError) as error:
            late = isinstance(error, httpx2.TimeoutException | TimeoutError)
            what = f"did not answer within {self._timeout:g} seconds" if late else "sent a broken answer"
            return _Failure(f"{self.name} {what}.", repeatable, doubtful=True)
        if response.status_code not in _PASSING:
            return response
        asked = parse_retry_after(response.headers.get("retry-after", ""))
        return _Failure(self._refusal(response), repeatable, doubtful=response.status_code != 429, asked=asked)

    def _exchange(self, request: Request) -> Response:
        """A blocked socket cannot be interrupted, so a thread waits on it and may be left to its own timeout."""
        future: Future[Response] = Future()
        left = threading.Event()

        def run() -> None:
            try:
                future.set_result(self._read(request, left))
            except BaseException as error:
                future.set_exception(error)

        self._ctx.check_cancelled()
        deadline = time.monotonic() + self._timeout
        threading.Thread(target=run, name=_THREAD, daemon=True).start()
        try:
            while not wait([future], 0.05).done:
                self._ctx.check_cancelled()
                if time.monotonic() > deadline:
                    raise TimeoutError
        finally:
            left.set()
        return future.result()

    def _read(self, request: Request, left: threading.Event) -> Response:
        with closing(self._client.send(request, stream=True)) as response:
            body = bytearray()
            for chunk in response.iter_bytes():
                body += chunk
                if left.is_set():
                    break
                if len(body) > MOST_BYTES:
                    raise TooLarge(f"{self.name} sent more than the {MOST_BYTES // 2**20} MiB that an answer may have.")
        headers = [pair for pair in response.headers.raw if pair[0].lower() != b"content-encoding"]
        return Response(response.status_code, headers=headers, content=bytes(body), request=request)

    def _refusal(self, response: Response) -> str:
        """The status, and the service's own words if they are in a usual field. The address is left out."""
        words: Any = None
        with suppress(ValueError, RecursionError):
            words = response.json()
        for _ in range(2):
            if isinstance(words, dict):
                words = next((words[name] for name in ("message", "detail", "error", "title") if name in words), None)
        status = f"{response.status_code} {httpx2.codes.get_reason_phrase(response.status_code)}".strip()
        if not isinstance(words, str) or not words.strip():
            return f"{self.name} answered {status}."
        # The last word too, since a header's value may be a scheme and then the credential.
        known = {part for secret in self._ctx._secrets for part in (secret, *secret.split()[-1:]) if len(part) > 3}
        for secret in sorted(known, key=len, reverse=True):
            for spelling in (secret, quote(secret, safe=""), quote_plus(secret)):
                words = words.replace(spelling, "[hidden]")
        return f"{self.name} answered {status}: {' '.join(words.split())[:300].rstrip('.')}."


def _parse(address: str, within: URL | None = None) -> URL | None:
    try:
        url = within.join(address) if within else URL(address)
    except (httpx2.InvalidURL, ValueError, TypeError):
        return None
    return url if url.scheme in ("http", "https") and url.host else None
