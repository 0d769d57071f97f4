"""Streams from the OpenAI SDK that the waiting thread can abandon at any moment.

A blocking read cannot be interrupted, so requests run on one event loop for the process, where cancelling a request
closes its connection. The caller's thread takes the events from a queue, and so all callbacks run on that thread.
"""

import asyncio
import os
import queue
import threading
import time
from collections.abc import Callable, Generator, Mapping
from concurrent.futures import wait
from functools import cache
from typing import TYPE_CHECKING, Any

from benchside.model import faults
from benchside.model.endpoints import OPENAI_URL
from benchside.model.types import Endpoint
from benchside.platform.retry_after import parse_retry_after

if TYPE_CHECKING:
    from openai import AsyncOpenAI

CHECK_SECONDS = 0.1
LONGEST_CALL_IN_STALLS = 10
_CONNECT_SECONDS = 10
_BURST = 50
_starting = threading.Lock()


def stream(
    endpoint: Endpoint, path: str, body: dict[str, Any], check: Callable[[], None]
) -> Generator[dict[str, Any], None, None]:
    """The request's events. Raises a Fault. Closing the generator closes the connection."""
    inbox: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
    with _starting:
        loop = _loop()
    pending = asyncio.run_coroutine_threadsafe(_pump(endpoint, path, body, inbox.put), loop)
    pending.add_done_callback(lambda _: inbox.put(None))
    due = time.monotonic() + CHECK_SECONDS
    try:
        while True:
            if time.monotonic() >= due:
                check()
                due = time.monotonic() + CHECK_SECONDS
            try:
                event = inbox.get(timeout=max(0, due - time.monotonic()))
            except queue.Empty:
                continue
            if event is None:
                pending.result()
                return
            yield event
    except GeneratorExit:
        # A reader that has its last event leaves just before the stream ends. Cancelling at once would throw away
        # a connection that can be used again.
        wait([pending], timeout=0.05)
        raise
    finally:
        pending.cancel()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="model-requests", daemon=True).start()
    return loop


@cache
def _sdk() -> "AsyncOpenAI":
    import openai

    # The real key goes with each request, so that the SDK never takes one from the environment.
    return openai.AsyncOpenAI(api_key="unused", base_url=OPENAI_URL, max_retries=0)


@cache
def _sdk_for(base_url: str) -> "AsyncOpenAI":
    """A copy shares the original's HTTP client and its pool of connections."""
    return _sdk().with_options(base_url=base_url)


def _headers(endpoint: Endpoint) -> dict[str, Any]:
    from openai import omit

    headers: dict[str, Any] = {}
    if (endpoint.base_url or OPENAI_URL) != (os.environ.get("OPENAI_BASE_URL") or OPENAI_URL):
        # The SDK fills these from the environment, which describes another endpoint.
        custom = (line.partition(":")[0].strip() for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
        headers = dict.fromkeys(["OpenAI-Organization", "OpenAI-Project", *filter(None, custom)], omit)
    return headers | {"Authorization": f"Bearer {endpoint.api_key}" if endpoint.api_key else omit}


async def _pump(endpoint: Endpoint, path: str, body: dict[str, Any], put: Callable[[dict[str, Any]], None]) -> None:
    import httpx2
    import openai

    sdk = _sdk_for(endpoint.base_url or OPENAI_URL)
    silence = endpoint.stall_seconds
    timeout = httpx2.Timeout(silence, connect=min(silence, _CONNECT_SECONDS))
    try:
        async with asyncio.timeout(silence * LONGEST_CALL_IN_STALLS):
            # Plain dictionaries, because the SDK's event classes are slow to import and compatible servers bend them.
            events = await sdk.post(
                path,
                body=body,
                options={"headers": _headers(endpoint), "timeout": timeout},
                cast_to=object,
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
            async with events:
                kind = events.response.headers.get("content-type", "")
                if kind.startswith(("text/html", "application/json")):
                    raise faults.Fault(f"sent {kind} instead of a stream of events. Check the base URL")
                count = 0
                async for event in events:
                    if isinstance(event, dict):
                        put(event)
                    if (count := count + 1) % _BURST == 0:
                        await asyncio.sleep(0)  # A flood of events must not keep the loop from other requests.
    except TimeoutError:
        raise faults.Unusable(f"was still answering after {silence * LONGEST_CALL_IN_STALLS:g} s") from None
    except openai.APITimeoutError as error:
        if isinstance(error.__cause__, httpx2.ConnectTimeout):
            raise faults.Transient("could not be reached: connecting timed out") from None
        raise faults.Transient(f"was silent for {silence:g} s") from None
    except openai.APIConnectionError as error:
        if isinstance(error.__cause__, httpx2.RemoteProtocolError | httpx2.ReadError):
            raise faults.cut_short() from None
        raise faults.Transient(f"could not be reached: {error.__cause__ or error}") from None
    except openai.APIStatusError as error:
        raise faults.reported(error.body, error.status_code, retry_after(error.response.headers)) from None
    except openai.APIError as error:
        raise faults.reported(error.body) from None
    except ValueError:
        raise faults.Transient("sent an event that is not JSON") from None


def retry_after(headers: Mapping[str, str]) -> float:
    """The seconds that the endpoint asks us to wait, or 0."""
    if (milliseconds := parse_retry_after(headers.get("retry-after-ms", ""))) is not None:
        return milliseconds / 1000
    return parse_retry_after(headers.get("retry-after", "")) or 0
