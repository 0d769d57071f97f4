"""openai-agents in both of the patterns that its docs give, each with a SQLAlchemy session."""

import asyncio
from contextlib import asynccontextmanager

from agents import Agent, Runner, function_tool
from agents.extensions.memory import SQLAlchemySession

from benchmarks.peers.contenders import tools
from benchmarks.rig.work import SPECIALISTS

agents = [
    Agent(
        name=each.name,
        handoff_description=each.description,
        instructions=each.prompt,
        tools=[function_tool(tools.of(each))],
        model="scripted",
    )
    for each in SPECIALISTS
]
# A nested agent's events come through a callback, so all events meet here.
_events = asyncio.Queue()


@asynccontextmanager
async def _running(database_url, **team):
    url = database_url.replace("postgresql:", "postgresql+asyncpg:").partition("?")[0]
    session = SQLAlchemySession.from_url("1", url=url, create_tables=True)
    supervisor = Agent(name="supervisor", instructions=tools.SUPERVISOR, model="scripted", **team)
    await session.get_items()

    async def run(question):
        try:
            async for event in Runner.run_streamed(supervisor, question, session=session).stream_events():
                _keep_result(event)
        finally:
            _events.put_nowait(None)

    async def ask(question):
        running = asyncio.create_task(run(question))
        while result := await _events.get():
            yield result
        await running

    yield ask
    await session.engine.dispose()


def _keep_result(event):
    if event.type == "run_item_stream_event" and event.name == "tool_output" and event.item.agent in agents:
        _events.put_nowait(event.item.output)


def handoffs(database_url):
    return _running(database_url, handoffs=agents)


def as_tools(database_url):
    async def hear(nested):
        _keep_result(nested["event"])

    team = [agent.as_tool(f"ask_{agent.name}", agent.handoff_description, on_stream=hear) for agent in agents]
    return _running(database_url, tools=team)
