"""Shows how far a long command has got."""

import click
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn


class Stages:
    """A bar on a terminal, and a line for each stage and each tenth of one elsewhere."""

    def __init__(self) -> None:
        console = Console(stderr=True)
        columns = TextColumn("{task.description}", markup=False), BarColumn(24), TextColumn("{task.fields[done]}")
        self._bar = Progress(*columns, TimeElapsedColumn(), console=console, transient=True)
        self._task = self._bar.add_task("", total=None, done="")
        self._plain = not console.is_terminal
        self._done, self._total = 0, 0

    def __enter__(self) -> "Stages":
        if not self._plain:
            self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._plain:
            self._bar.stop()

    def begin(self, title: str, total: int | None) -> None:
        self._done, self._total = 0, total or 0
        self._bar.remove_task(self._task)
        self._task = self._bar.add_task(title, total=total, done="")
        if self._plain:
            click.echo(title, err=True)

    def advance(self, count: int) -> None:
        before, self._done = self._done, self._done + count
        done = f"{self._done:,} of {self._total:,}" if self._total else f"{self._done:,} rows"
        self._bar.update(self._task, completed=self._done, done=done)
        step = max(self._total // 10, 100_000)
        if self._plain and before // step != self._done // step:
            click.echo(f"  {done}", err=True)

    def say(self, text: str) -> None:
        if self._plain:
            click.echo(text)
        else:
            self._bar.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
