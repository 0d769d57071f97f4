"""langgraph-supervisor as its README has it, and the subagents pattern of LangChain's multi-agent guide."""

from contextlib import asynccontextmanager
from functools import partial

from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph_supervisor import create_supervisor

from benchmarks.peers.contenders import tools
from benchmarks.rig.work import SPECIALISTS

model = ChatOpenAI(model="scripted", streaming=True)
agents = [create_agent(model, [tools.of(each)], system_prompt=each.prompt, name=each.name) for each in SPECIALISTS]


async def _ask(graph, question):
    """Yields a specialist's tool result as soon as the graph streams it."""
    start, config = {"messages": [{"role": "user", "content": question}]}, {"configurable": {"thread_id": "1"}}
    async for _, (message, _) in graph.astream(start, config, stream_mode="messages", subgraphs=True):
        if message.type == "tool" and message.name in tools.NAMES:
            yield message.content


@asynccontextmanager
async def supervisor(database_url):
    async with AsyncPostgresSaver.from_conn_string(database_url) as saver:
        await saver.setup()
        yield partial(_ask, create_supervisor(agents, model=model, prompt=tools.SUPERVISOR).compile(checkpointer=saver))


def _as_tool(agent, specialist):
    @tool(f"ask_{specialist.name}", description=specialist.description)
    async def ask(input: str) -> str:
        result = await agent.ainvoke({"messages": [{"role": "user", "content": input}]})
        return result["messages"][-1].content

    return ask


@asynccontextmanager
async def subagents(database_url):
    async with AsyncPostgresSaver.from_conn_string(database_url) as saver:
        await saver.setup()
        team = list(map(_as_tool, agents, SPECIALISTS))
        yield partial(_ask, create_agent(model, team, system_prompt=tools.SUPERVISOR, checkpointer=saver))
