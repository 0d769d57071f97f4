from contextlib import suppress

import openai
import pytest
from openai.types.chat import ChatCompletionChunk
from openai.types.responses import ResponseStreamEvent
from pydantic import TypeAdapter

from benchside.testing import streams
from benchside.testing.scripted import ScriptedModel, call, refuse, say, together, truncate

HI = {"role": "user", "content": "Hi"}


def sdk(model):
    return openai.OpenAI(base_url=model.url, api_key="none", max_retries=0)


@pytest.mark.parametrize(
    ("stream", "kind"), [(streams.chat, ChatCompletionChunk), (streams.responses, ResponseStreamEvent)]
)
def test_every_event_is_valid_by_the_sdks_types(stream, kind):
    body = {"model": "m", "include": ["reasoning.encrypted_content"], "stream_options": {"include_usage": True}}
    adapter = TypeAdapter(kind)
    for step in (together(say("a b"), call("f", x=1), call("g")), refuse(), truncate("a")):
        assert [adapter.validate_python(event) for event in stream(step, body, 1)]


def test_the_sdks_own_readers_follow_the_streams():
    with ScriptedModel(*[together(say("a b"), call("f", x=1)).after(0.01)] * 2) as model, sdk(model) as client:
        with client.responses.stream(model="m", input="Hi") as stream:
            assert stream.get_final_response().output_text == "a b"
        with client.chat.completions.stream(model="m", messages=[HI]) as stream:
            assert stream.get_final_completion().choices[0].message.tool_calls[0].function.arguments == '{"x": 1}'


@pytest.mark.parametrize(
    ("sent", "objection"),
    [
        ({"input": [{"type": "function_call_output", "call_id": "c", "output": ""}]}, "has no call"),
        ({"input": [{"type": "function_call", "call_id": "c", "name": "f", "arguments": ""}]}, "has no result"),
        ({"messages": [{"role": "tool", "tool_call_id": "c", "content": ""}]}, "has no call"),
        ({"messages": [{"role": "assistant", "tool_calls": [{"id": "c"}]}, HI]}, "has no result"),
        ({"input": "Hi", "tools": [{"name": "f", "strict": True, "parameters": {"type": "object"}}]}, "not strict"),
        ({"input": "Hi", "tools": [{"name": "kg.find"}]}, "not a valid name"),
        ({"input": "Hi"}, "no step for request 1"),
    ],
)
def test_a_bad_or_unexpected_request_fails_the_test_even_if_its_error_is_swallowed(sent, objection):
    with pytest.raises(AssertionError, match=objection), ScriptedModel() as model, suppress(openai.BadRequestError):
        client = sdk(model)
        (client.responses if "input" in sent else client.chat.completions).create(model="m", stream=True, **sent)


def test_an_unused_step_fails_the_test():
    with pytest.raises(AssertionError, match="not used up"), ScriptedModel() as model:
        model.add(say("Hi"))
