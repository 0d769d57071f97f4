"""boto3 clients, each made on first use, and what their failures mean to users."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore.exceptions import ClientError, ConnectionError, HTTPClientError

from benchside.errors import Unavailable

_making = threading.Lock()  # boto3's clients are safe to share between threads, but making one is not.


class Client:
    """With the defaults, three attempts that each time out still end within API Gateway's 29 seconds."""

    def __init__(self, service: str, endpoint: str | None = None, read_seconds: float = 5) -> None:
        self._service, self._endpoint, self._read_seconds = service, endpoint, read_seconds
        self._made: Any = None

    @contextmanager
    def __call__(self) -> Iterator[Any]:
        """A failure that may pass becomes Unavailable. Any other is the operator's to read, and is left as it is."""
        try:
            yield self._get()
        except (ConnectionError, HTTPClientError, ClientError) as error:
            if isinstance(error, ClientError) and not _may_pass(error):
                raise
            raise Unavailable(f"AWS ({self._service}) is busy or not answering. Try again shortly.") from error

    def _get(self) -> Any:
        with _making:
            if self._made is None:
                import boto3
                from botocore.config import Config

                config = Config(
                    connect_timeout=2,
                    read_timeout=self._read_seconds,
                    retries={"mode": "standard", "total_max_attempts": 3},
                    tcp_keepalive=True,
                    # Older signatures leave out the size, and the global address redirects, which fails CORS.
                    signature_version="s3v4" if self._service == "s3" else None,
                    s3={"addressing_style": "virtual"},
                )
                self._made = boto3.client(self._service, endpoint_url=self._endpoint, config=config)
            return self._made


def status(error: ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


def _may_pass(error: ClientError) -> bool:
    code = error.response.get("Error", {}).get("Code", "")
    return status(error) == 429 or status(error) >= 500 or "Throttl" in code or code == "ConditionalRequestConflict"
