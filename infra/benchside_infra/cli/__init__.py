"""The `benchside` command. Each subcommand is imported only when it is run."""

from importlib import import_module
from typing import Any

import click

COMMANDS = ("up", "status", "backup", "restore", "ask", "chat", "run", "kg", "atlas", "papers", "new-agent")
"""Each is a click command in the module of the same name."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        name = cmd_name.replace("-", "_")
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        return command

    def invoke(self, ctx: click.Context) -> Any:
        from benchside.errors import Problem

        try:
            return super().invoke(ctx)
        except Problem as problem:
            raise click.ClickException(" ".join(str(problem).splitlines())) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="benchside")
def main() -> None:
    """One chat for knowledge graphs, curated tables and pipelines."""
