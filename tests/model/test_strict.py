import json
from enum import Enum
from typing import Annotated, Any, Literal

import pytest
from pydantic import BaseModel, Field, create_model

from benchside.model.strict import declare, loosen, tighten
from benchside.model.types import ToolSpec
from benchside.testing.received import Received


class Order(Enum):
    UP = "up"
    DOWN = "down"


class Equals(BaseModel):
    kind: Literal["equals"]
    value: str | None


class Group(BaseModel):
    kind: Literal["group"]
    value: str = "all"
    parts: list[Annotated["Equals | Group", Field(discriminator="kind")]] = []


class Plan(BaseModel):
    default: str = Field(min_length=1)
    where: Group = Field(description="The filter.")
    order: Order = Order.UP
    limit: int | None = 50
    note: str | None = None


@pytest.mark.parametrize("model", [Plan, Group, create_model("Nothing")])
def test_pydantic_schemas_become_strict(model):
    schema = model.model_json_schema()
    tool = declare(ToolSpec("plan", "", schema), "parameters")
    body = {"model": "m", "input": "Hi", "stream": True, "tools": [tool]}
    assert tool["strict"]
    assert list(Received("responses", body, 0, {}).objections()) == []
    assert schema == model.model_json_schema()


def test_an_optional_field_becomes_nullable_and_tells_its_default():
    assert tighten(Plan.model_json_schema())["properties"]["order"] == {
        "anyOf": [{"$ref": "#/$defs/Order"}, {"type": "null"}],
        "description": '(default: "up")',
    }


@pytest.mark.parametrize("kind", [dict[str, int], dict, Any, list[Any], tuple[int, str], Literal[*range(1001)]])
def test_what_cannot_be_strict_is_sent_as_it_is(kind):
    schema = create_model("Open", value=(kind, ...)).model_json_schema()
    tool = declare(ToolSpec("open", "", schema), "parameters")
    assert (tool["strict"], tool["parameters"]) == (False, schema)


def test_only_nulls_that_mean_left_out_are_removed():
    parts = [{"kind": "equals", "value": None}, {"kind": "group", "value": None, "parts": None}]
    where = {"kind": "group", "value": None, "parts": parts}
    sent = {"default": "x", "where": where, "order": None, "limit": None, "note": None}
    assert json.loads(loosen(json.dumps(sent), Plan.model_json_schema())) == {
        "default": "x",
        "where": {"kind": "group", "parts": [{"kind": "equals", "value": None}, {"kind": "group"}]},
        "limit": None,
    }


@pytest.mark.parametrize("text", ['{"a": ', "[" * 100_000, "null"], ids=["cut", "deep", "null"])
def test_broken_json_is_left_for_the_caller(text):
    assert loosen(text, Plan.model_json_schema()) == text
