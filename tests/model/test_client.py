import inspect
import json
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from pydantic import BaseModel

from benchside.errors import Cancelled, ModelFailed
from benchside.model.client import Client
from benchside.model.types import Endpoint, Listener, Request, Retries, Said, ToolResult, ToolSpec
from benchside.testing.scripted import (
    ScriptedModel,
    call,
    cut,
    output,
    raw,
    refuse,
    say,
    stall,
    status,
    together,
    truncate,
)

KEY = "sk-very-secret"
QUICK = Retries(3, 0.001, 0.01)


class Find(BaseModel):
    gene: str
    limit: int = 10


FIND = ToolSpec("find", "Find a gene.", Find.model_json_schema())
ASK = Request("Be brief.", [Said("user", "Hello")])


@pytest.fixture(params=["responses", "chat"])
def api(request):
    return request.param


def at(model, api, **changes):
    return replace(Endpoint("gpt-5.5", api, model.url, KEY, reasoning_effort="low"), **changes)


def ask(model, api, request=ASK, retries=QUICK, **hooks):
    return Client(at(model, api), retries).complete(request, Listener(**hooks))


def test_text_streams_on_the_callers_thread(api):
    heard = []
    with ScriptedModel(say("TGF-β is here")) as model:
        reply = ask(model, api, on_text=lambda text: heard.append((text, threading.get_ident())))
    assert heard == [(text, threading.get_ident()) for text in ("TGF-β ", "is ", "here")]
    assert reply.text == "TGF-β is here"
    assert reply.input_tokens > 0 and reply.output_tokens > 0
    [sent] = model.requests
    assert (sent.system, sent.texts, sent.headers["authorization"]) == ("Be brief.", ["Hello"], f"Bearer {KEY}")


def test_tool_calls_make_a_round_trip(api):
    request = replace(ASK, tools=[FIND], require_tool=True)
    calls = together(say("Looking."), call("find", gene="A", limit=None), raw('{"gene": ', tool="find"))
    with ScriptedModel(calls, say("Done")) as model:
        first = ask(model, api, request)
        results = [ToolResult(each.id, f"result {n}") for n, each in enumerate(first.calls)]
        assert ask(model, api, replace(request, items=[*ASK.items, first, *results])).text == "Done"
    assert [each.arguments for each in first.calls] == ['{"gene": "A"}', '{"gene":']
    sent = model.requests[1]
    assert sent.texts == ["Hello", "Looking.", "result 0", "result 1"]
    assert (sent.tools, sent.body["tool_choice"]) == (["find"], "required")
    assert ("sealed-1" in json.dumps(sent.body)) == (api == "responses")


def test_requests_use_only_the_sdks_parameters_and_store_nothing(api):
    from openai.resources.chat import Completions
    from openai.resources.responses import Responses

    with ScriptedModel(output({"gene": "A", "limit": None})) as model:
        reply = ask(model, api, replace(ASK, tools=[FIND], output=FIND))
    [sent] = model.requests
    assert (json.loads(reply.text), sent.output) == ({"gene": "A"}, "find")
    known = inspect.signature((Responses if api == "responses" else Completions).create).parameters
    assert sent.body.keys() <= known.keys() - {"temperature", "reasoning_effort", "max_tokens"}
    assert api == "chat" or (sent.body["store"], sent.body["reasoning"]) == (False, {"effort": "low"})


@pytest.mark.parametrize(
    "fault", [status(429), status(500), status(503, 3600), cut(), cut("Half an"), stall(), stall("Half")]
)
def test_passing_faults_are_retried_and_their_text_withdrawn(api, fault):
    heard = []
    with ScriptedModel(fault, say("Whole")) as model:
        client = Client(at(model, api, stall_seconds=1), QUICK)
        assert client.complete(ASK, Listener(heard.append, heard.clear)).text == "Whole"
    assert heard == ["Whole"]


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([status(500)] * 3, "server error.*3 times"),
        ([status(429, code="insufficient_quota")], "no quota"),
        ([status(401, message=f"Bad key {KEY}")], "did not accept the API key"),
        ([status(400, message=f"Odd header {KEY}")], "rejected the request.*Odd header"),
        ([refuse("Not that")], "refused to answer: Not that"),
        ([truncate("So")], "token limit"),
        ([say("")], "empty reply"),
        ([say("again " * 2000)], "far past the token limit"),
    ],
)
def test_failures_name_the_cause_and_host_but_not_the_key(api, steps, cause):
    with ScriptedModel(*steps) as model, pytest.raises(ModelFailed, match=cause) as failure:
        ask(model, api, replace(ASK, max_output_tokens=20))
    assert "127.0.0.1" in str(failure.value) and KEY not in str(failure.value)


def test_a_refused_connection_is_retried(api):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        endpoint = Endpoint("m", api, f"http://127.0.0.1:{unheard.getsockname()[1]}/v1", stall_seconds=2)
        with pytest.raises(ModelFailed, match=r"could not be reached.*3 times"):
            Client(endpoint, QUICK).complete(ASK, Listener())


def test_the_fallback_gets_neither_the_key_nor_the_reasoning(api, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Key: {KEY}")
    with ScriptedModel(call("find", gene="A"), *[status(500)] * 3) as main, ScriptedModel(say("Spare")) as spare:
        client = Client(at(main, "responses"), QUICK, at(spare, api, api_key=None))
        first = client.complete(replace(ASK, tools=[FIND]), Listener())
        items = [*ASK.items, first, ToolResult(first.calls[0].id, "found")]
        assert client.complete(replace(ASK, items=items, tools=[FIND]), Listener()).text == "Spare"
    [sent] = spare.requests
    assert "authorization" not in sent.headers and KEY not in str(sent.headers)
    assert "sealed" not in str(sent.body)


def test_a_refusal_is_not_taken_to_the_fallback(api):
    with ScriptedModel(refuse()) as main, ScriptedModel() as spare, pytest.raises(ModelFailed):
        Client(at(main, api), QUICK, at(spare, api)).complete(ASK, Listener())
    assert not spare.requests


@pytest.mark.parametrize("step", [stall(), stall("Half"), status(429, retry_after=600)])
def test_a_call_can_be_abandoned_in_silence_or_while_it_honours_retry_after(api, step):
    seen = []

    def check():
        seen.extend(model.requests[:1])
        if len(seen) > 3:
            raise Cancelled

    with ScriptedModel(step) as model:
        with pytest.raises(Cancelled):
            ask(model, api, retries=Retries(3, 0.001, 600), check=check)
        assert step.status == 429 or model.requests[0].hung_up.wait(10)


def test_clients_and_threads_share_a_connection(api):
    with ScriptedModel(*[say("Hi")] * 6) as model:
        for _ in range(6):
            with ThreadPoolExecutor() as pool:
                pool.submit(ask, model, api).result()
        assert len(model._server.connections) < 6


def test_parallel_calls_get_their_own_replies(api):
    everyone = threading.Barrier(6)

    def echo(request):
        everyone.wait(30)
        return say(request.texts[-1])

    with ScriptedModel(*[echo] * 6) as model, ThreadPoolExecutor(6) as pool:
        replies = pool.map(lambda text: ask(model, api, Request("", [Said("user", text)])).text, "abcdef")
        assert "".join(replies) == "abcdef"


def test_importing_the_client_loads_neither_sdk():
    code = "import sys, benchside.model.client; print({'openai', 'langsmith'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
