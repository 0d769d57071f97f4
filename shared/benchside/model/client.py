"""One call to a model: attempts with backoff, then the fallback, then a message that names the cause."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

import tenacity

from benchside.errors import ModelFailed
from benchside.model import completions, faults, responses, tracing, transport
from benchside.model.endpoints import host
from benchside.model.strict import loosen
from benchside.model.types import Endpoint, Listener, Reply, Request, Retries, ToolCall

# Several times what a token holds, so that only an endpoint that ignores the token limit goes past them.
_CHARACTERS_PER_TOKEN = 20
_EVENTS_PER_TOKEN = 4


@dataclass(frozen=True)
class Client:
    """Safe to share between threads, and cheap to make: all clients use one pool of connections."""

    endpoint: Endpoint
    retries: Retries = Retries()  # noqa: RUF009
    fallback: Endpoint | None = None

    def complete(self, request: Request, listener: Listener) -> Reply:
        call = _Call(request, listener)
        failures: list[str] = []
        for endpoint in filter(None, (self.endpoint, self.fallback)):
            retrying = tenacity.Retrying(
                retry=tenacity.retry_if_exception_type(faults.Transient),
                stop=tenacity.stop_after_attempt(self.retries.attempts),
                wait=self._delay,
                sleep=call.pause,
                reraise=True,
            )
            try:
                return retrying(call.attempt, endpoint)
            except faults.Fault as fault:
                tries = retrying.statistics["attempt_number"]
                who = f"The {'fallback ' if failures else ''}model {endpoint.model} at {host(endpoint.base_url)}"
                failures.append(f"{who} {fault}." + (f" It was tried {tries} times." if tries > 1 else ""))
                if isinstance(fault, faults.Unusable):
                    break
        raise ModelFailed(" ".join(failures))

    def _delay(self, state: tenacity.RetryCallState) -> float:
        first, longest = self.retries.first_delay, self.retries.longest_delay
        backoff = tenacity.wait_exponential(multiplier=first) + tenacity.wait_random(0, first)
        fault = state.outcome.exception() if state.outcome else None
        return min(longest, max(backoff(state), fault.retry_after if isinstance(fault, faults.Transient) else 0))


@dataclass
class _Call:
    request: Request
    listener: Listener
    streamed: int = 0
    """Characters that the listener has from the current attempt."""

    def pause(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            self.listener.check()
            time.sleep(min(left, transport.CHECK_SECONDS))

    def attempt(self, endpoint: Endpoint) -> Reply:
        self.listener.check()
        if self.streamed:
            self.streamed = 0
            self.listener.on_restart()
        with tracing.model_call(endpoint, self.request) as record:
            try:
                reply = self._finish(self._exchange(endpoint))
            except faults.Fault as fault:
                # Endpoints quote what they were sent, and this text goes to users, logs and traces.
                words = str(fault).replace(endpoint.api_key, "[key]") if endpoint.api_key else str(fault)
                fault.args = (" ".join(words.split())[:400].rstrip("."),)
                raise
            record(reply)
            return reply

    def _exchange(self, endpoint: Endpoint) -> Reply:
        api = responses if endpoint.api == "responses" else completions
        read: Callable[[Iterable[dict[str, Any]], Endpoint, Callable[[str], None]], Reply] = api.read
        body = api.body(self.request, endpoint)
        with closing(transport.stream(endpoint, api.PATH, body, self.listener.check)) as events:
            try:
                return read(self._bounded(events), endpoint, self._hear)
            except (AttributeError, KeyError, TypeError) as error:
                raise faults.Fault(f"sent a reply that could not be read ({error!r})") from error

    def _bounded(self, events: Iterable[dict[str, Any]]) -> Iterator[dict[str, Any]]:
        tokens = self.request.max_output_tokens + 100
        for count, event in enumerate(events):
            if count > tokens * _EVENTS_PER_TOKEN or self.streamed > tokens * _CHARACTERS_PER_TOKEN:
                raise faults.Unusable("kept writing far past the token limit")
            yield event

    def _hear(self, text: str) -> None:
        self.streamed += len(text)
        self.listener.on_text(text)

    def _finish(self, reply: Reply) -> Reply:
        if not reply.text.strip() and not reply.calls:
            raise faults.Unusable("sent an empty reply")
        schemas = {tool.name: tool.parameters for tool in self.request.tools}
        taken = {"", *(call.id for item in self.request.items if isinstance(item, Reply) for call in item.calls)}
        calls = []
        for call in reply.calls:
            call_id = f"call_{uuid.uuid4().hex[:24]}" if call.id in taken else call.id
            taken.add(call_id)
            arguments = loosen(call.arguments.strip() or "{}", schemas.get(call.name, {}))
            calls.append(ToolCall(call_id, call.name, arguments))
        text = loosen(reply.text, self.request.output.parameters) if self.request.output else reply.text
        return replace(reply, text=text, calls=tuple(calls))
