"""What every agent must do, whoever wrote it."""

import inspect
import json
import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import PydanticUserError

from benchside import Agent, Problem
from benchside.platform.protocol.cards import ApprovalCard, RunCard
from benchside.reader.learning import learn
from benchside.sdk.tool import Tool, settle
from benchside.testing.chat import Chat

_LONGEST_DESCRIPTION = 1024
# The supervisor gives a model these beside the agent's own.
_RESERVED = ("ask_user", "cannot_do", "read_rows")
_TYPED = {"type", "enum", "const", "$ref", "anyOf", "oneOf"}


def check_contract(chat: Chat, agent: Agent, *questions: str) -> None:
    """Fail with every way in which an agent of this chat breaks the contract. `questions` are further examples.

    The examples are asked in order in the chat's thread, so one may refer to an earlier one's table. Tools that read
    really run. Plans that need approval are refused.
    """
    __tracebackhide__ = True
    roster = chat._supervisor.desk.roster
    if roster.agents.get(agent.name) is not agent:
        raise AssertionError(f"The {agent.name} agent is not in this chat.")
    trouble = roster.trouble(agent.name)
    faults = [*_declared(agent), *([f"It is not healthy. {trouble}"] if trouble else [])]
    if not faults:
        ctx = roster.context(agent.name, chat.user)
        examples: dict[str, str | None] = {text: tool.name for tool in agent.tools.values() for text in tool.examples}
        try:
            offered = [text for offer in roster.offers(agent, ctx) for text in offer.examples]
            if agent._briefing and not isinstance(settle(agent._briefing(ctx)), str):
                faults.append("Its briefing is not text.")
        except Problem as problem:
            offered, faults = [], [f"Its offers or briefing failed. {problem}"]
        examples |= {text: None for text in [*offered, *questions] if text not in examples}
        faults += [] if examples else ["It has no example questions."]
        # Only the agent's own tests have files that it can read.
        taking = [tool for tool in agent.tools.values() if any(own.takes_attachments for own in learn(tool).parameters)]
        examples = {text: name for text, name in examples.items() if not any(text in tool.examples for tool in taking)}
        faults += [f"“{text}” {fault}" for text, tool in examples.items() if (fault := _ask(chat, agent, text, tool))]
    if faults:
        raise AssertionError("\n- ".join([f"The {agent.name} agent breaks the contract:", *faults]))


def _declared(agent: Agent) -> Iterator[str]:
    if not 3 <= len(agent.description.split()) <= 100:
        yield "Its description, which a model routes by, needs 3 to 100 words."
    prompt = agent.prompt
    if isinstance(prompt, Path):
        prompt = prompt.read_text(encoding="utf-8") if prompt.is_file() else ""
    if not prompt.strip():
        yield "Its prompt is missing or empty."
    if not agent.tools:
        yield "It has no tools."
    for tool in agent.tools.values():
        yield from (f"The tool {tool.name} {fault}" for fault in _tool(tool))
        if not tool.examples and not agent._proposer:
            yield f"The tool {tool.name} has no examples for the local reader to learn from."


def _tool(tool: Tool) -> Iterator[str]:
    if not re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", tool.name) or tool.name in _RESERVED:
        yield f"needs a name of up to 64 ASCII letters, digits and _, other than {', '.join(_RESERVED)}."
    if len(tool.description) > _LONGEST_DESCRIPTION:
        yield f"has a description of over {_LONGEST_DESCRIPTION} characters. Move the rest to the prompt."
    try:
        schema = json.loads(json.dumps(tool.schema(), allow_nan=False))
    except (PydanticUserError, ValueError):
        yield "has a parameter that JSON cannot express."
        return
    for name, own in schema.get("properties", {}).items():
        if not _TYPED & own.keys():
            yield f"gives a model no type for {name}."
    if tool.previewer and tool.effect == "read":
        yield "has a preview, but its effect is read, so it would run without approval."
    elif tool.previewer:
        try:
            inspect.signature(tool.previewer).bind(None, **dict.fromkeys(tool.parameters.model_fields))
        except TypeError:
            yield "has a preview that does not take the same parameters."


def _ask(chat: Chat, agent: Agent, text: str, meant: str | None) -> str | None:
    turn = chat.send(text)
    reply = chat.reply(turn)
    rows = chat.platform.db.all("SELECT body FROM steps JOIN turns USING (plan) WHERE turns.id = %s", [turn])
    calls = [row["body"]["call"] for row in rows if row["body"]["agent"] == agent.name and "call" in row["body"]]
    approvals = [card for card in reply.cards(ApprovalCard) if card.state == "pending"]
    refusals = [chat.decide("refuse", card) for card in approvals]
    if not calls or reply.model_calls:
        return f"was not read by the local reader as this agent's. The reply: {reply.text}"
    tool = agent.tools[calls[0]["tool"]]
    if meant and tool.name != meant:
        return f"is an example of {meant}, but was read as {tool.name}."
    if tool.effect == "read":
        return None if reply.status == "answered" else f"was not answered. The reply: {reply.text}"
    if any(each.cards(RunCard) or each.artifacts for each in [reply, *refusals]):
        return "started a job or gave a result without approval."
    return None if approvals else f"did not lead to a plan to approve. The reply: {reply.text}"
