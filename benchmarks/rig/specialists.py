"""The work's specialists as Benchside agents. The server finds them through entry points."""

from benchmarks.rig import work
from benchside import Agent, Context, Table


def _agent(specialist: work.Specialist) -> Agent:
    def tool(ctx: Context, number: int) -> Table:
        return Table(work.COLUMNS, work.rows(number), title=f"{specialist.tool.capitalize()} {number}")

    tool.__name__, tool.__doc__ = specialist.tool, specialist.does
    agent = Agent(specialist.name, specialist.description, prompt=specialist.prompt)
    agent.tool(examples=[specialist.plain.format(7)])(tool)
    return agent


samples, screens, assays = map(_agent, work.SPECIALISTS)
