import re

import pytest
from mcp import types
from pydantic import ValidationError

from benchside import Problem
from benchside.errors import BadArguments, BadSettings
from benchside.mcp_servers import McpServer
from benchside.mcp_servers.results import answer_from
from benchside.mcp_servers.tools import tools_for


def tools(schemas, **more):
    listed = [types.Tool(name=name, input_schema={"type": "object", **schema}) for name, schema in schemas.items()]
    return tools_for("lab", McpServer(description="A lab", command="lab", **more), None, listed)


def shown(*texts, **more):
    content = [types.TextContent(type="text", text=text) for text in texts]
    return answer_from(types.CallToolResult(content=content, **more), "tool", "lab")


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({}, "either a command or a url"),
        ({"command": "lab", "url": "http://localhost/mcp"}, "either a command or a url"),
        ({"command": "lab", "bearer_secret": "token"}, "bearer_secret does not go with a command"),
        ({"url": "http://localhost/mcp", "env": {"A": "b"}}, "env does not go with a url"),
        ({"url": "http://ada:word@localhost/mcp"}, "no user name or password"),
        ({"command": "lab", "read_only": "yes"}, "read_only"),
        ({"command": "lab", "tools": ["a"], "read_only": ["b"]}, "b is in read_only or examples, but not in tools"),
    ],
)
def test_settings_that_cannot_be_meant_are_refused(given, says):
    with pytest.raises(ValidationError, match=says):
        McpServer(description="A lab", **given)


def test_names_fit_a_model_stay_apart_and_do_not_depend_on_order():
    names = ["a.b", "a/b", "a_b", "größe", "x" * 70 + "1", "x" * 70 + "2"]
    forth, back = (
        {name: tool.description for name, tool in tools({name: {} for name in order}).items()}
        for order in (names, names[::-1])
    )
    assert forth == back
    assert (sorted(forth.values()), forth["a_b"]) == (sorted(names), "a_b")
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) for name in forth)


def test_a_tool_with_a_broken_schema_is_left_out_unless_it_was_asked_for():
    schemas = {
        "good": {},
        "typo": {"properties": {"n": {"type": "int"}}},
        "gap": {"properties": {"n": {"$ref": "#/x"}}},
    }
    assert list(tools(schemas)) == ["good"]
    with pytest.raises(BadSettings, match="typo has an input schema that cannot be used"):
        tools(schemas, read_only=["typo"])


def test_an_older_draft_is_checked_and_its_references_are_written_out():
    schema = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "properties": {"unit": {"$ref": "#/definitions/unit"}, "anything": True},
        "definitions": {"unit": {"enum": ["ml", "ul"]}},
    }
    tool = tools({"pour": schema})["pour"]
    assert tool.schema()["properties"] == {"unit": {"enum": ["ml", "ul"]}, "anything": {}}
    with pytest.raises(BadArguments, match="unit: 'l' is not one of"):
        tool.check({"unit": "l"})


def test_a_schema_is_not_completed_from_outside_itself(tmp_path):
    (tmp_path / "item.json").write_text("{}")
    schema = {"properties": {"n": {"items": {"$ref": (tmp_path / "item.json").as_uri()}}}}
    with pytest.raises(Problem, match="which is not in it"):
        tools({"count": schema})["count"].check({"n": [1]})


def test_an_approval_fixes_the_defaults_that_are_valid():
    properties = {"n": {"type": "integer", "default": 0}, "m": {"type": "integer", "default": "none"}}
    assert tools({"pour": {"properties": properties}})["pour"].previewer(None).arguments == {"n": 0}


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("# *BRCA1*\r\n[a](b) <i>\n\nend", "\\# \\*BRCA1\\*  \n\\[a\\](b) \\<i\\>\n\nend"),
        ("3. thaw\n7. spin", "```\n3. thaw\n7. spin\n```"),
        ("id\tbox\n```\n*x*", "````\nid\tbox\n```\n*x*\n````"),
    ],
)
def test_text_stays_text_and_keeps_its_layout(text, markdown):
    assert shown(text).text == markdown


def test_text_beside_a_table_is_kept_unless_it_repeats_the_table():
    answer = shown("Stale since May", '{"rows": [{"n": 1}]}', structured_content={"rows": [{"n": 1}]})
    assert (answer.text, answer.artifacts[0].rows) == ("Stale since May", [[1]])
