"""`benchside new-agent`."""

import keyword
import pkgutil
import re
import shlex
import shutil
import sys
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path

import click

import benchside_agents
from benchside.errors import Problem
from benchside.platform.settings import Settings
from benchside.reader import grammar, words
from benchside_agents.supervisor.config import Config
from benchside_agents.supervisor.roster import ENTRY_POINT_GROUP

TEMPLATE = Path(benchside_agents.__file__).with_name("_template")
_PLACEHOLDER = "my_agent"
_AGENTS = Path("agents/benchside_agents")
_PYPROJECT = """\
[build-system]
requires = ["hatchling>=1.27,<2"]
build-backend = "hatchling.build"

[project]
name = "{distribution}"
version = "0.1.0"
readme = "README.md"
requires-python = ">=3.11"
# Benchside is left out: install this into the environment that already has it.
dependencies = []

[project.optional-dependencies]
test = ["pytest"]

[project.entry-points."{group}"]
{name} = "{package}.agent:agent"
"""


@click.command("new-agent")
@click.argument("name")
def new_agent(name: str) -> None:
    """Write a working agent: into a checkout's agents, or elsewhere as a package."""
    here = Path.cwd()
    checkout = next((folder for folder in (here, *here.parents) if (folder / _AGENTS / TEMPLATE.name).is_dir()), None)
    _check_name(name, checkout)
    files = {
        path.name: path.read_text(encoding="utf-8").replace(_PLACEHOLDER, name)
        for path in TEMPLATE.iterdir()
        if path.suffix in (".py", ".md", ".csv")
    }
    commands = f"./test {_AGENTS / name}"
    if checkout:
        folder = checkout / _AGENTS / name
    else:
        folder, package = here / name, f"benchside_agent_{name}"
        readme = files.pop("README.md").replace(commands, 'pip install -e ".[test]"\npytest')
        pyproject = _PYPROJECT.format(
            name=name, package=package, distribution=package.replace("_", "-"), group=ENTRY_POINT_GROUP
        )
        files = {f"{package}/{path}": text for path, text in files.items()}
        files |= {"README.md": readme.replace("| file |", f"| file in `{package}/` |"), "pyproject.toml": pyproject}
        python = shlex.quote(sys.executable)
        install = f"{python} -m pip install" if find_spec("pip") else f"uv pip install --python {python}"
        commands = f'{install} -e "./{name}[test]"\n  {python} -m pytest {name}'
    _write(folder, files)
    click.echo(f"Wrote {folder}. {'Test it, from the top of the checkout' if checkout else 'Install and test it'}:")
    click.echo(f'  {commands}\nThen restart Benchside and ask "Look up R-101 in {name}".')


def _check_name(name: str, checkout: Path | None) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name) or len(name) > 40:
        raise Problem(
            f"{name[:60]!r} cannot name an agent. Use up to 40 lower-case letters and digits, starting with a letter, "
            "and join words with _, as in plate_reader."
        )
    if keyword.iskeyword(name):
        raise Problem(f"{name} is a Python keyword, so it cannot name a package. Choose another name.")
    folders = [*benchside_agents.__path__, *([str(checkout / _AGENTS)] if checkout else [])]
    taken = {module.name for module in pkgutil.iter_modules(folders)}
    taken |= entry_points(group=ENTRY_POINT_GROUP).names
    taken |= {other for other, own in Config.load(Settings.load().config).agents.items() if own.mcp}
    if name in taken:
        raise Problem(f"There is already an agent named {name}. Choose another name.")
    # The new agent's examples tell it from others by its name alone, and the reader ignores endings.
    if alike := [other for other in taken if words.stem(other) == words.stem(name)]:
        raise Problem(f"In a question, {name} could not be told from the agent {min(alike)}. Choose another name.")
    if _is_grammar(name):
        raise Problem(
            f'"{name}" already has a meaning in questions, so it cannot single out an agent. Try {name}_list.'
        )


def _is_grammar(name: str) -> bool:
    listed = {*grammar.FILLER, *grammar.NEGATION, *grammar.OTHER, *grammar.POINTERS, *grammar.EARLIER}
    joining = {"and", "or", "but", "only", "then", "afterwards"}
    in_examples = words.stems("look up where search item mention text id agarose tris")
    return name in listed | joining or words.stem(name) in in_examples


def _write(folder: Path, files: dict[str, str]) -> None:
    """All of the files or none, and only into a folder that was not there."""
    try:
        folder.mkdir()
    except FileExistsError:
        raise Problem(f"{folder} already exists, and was left as it is. Choose another name, or move it.") from None
    except OSError as error:
        raise Problem(f"Cannot create {folder}: {error.strerror}.") from None
    try:
        for path, text in files.items():
            (folder / path).parent.mkdir(exist_ok=True)
            (folder / path).write_text(text, encoding="utf-8")
    except OSError as error:
        shutil.rmtree(folder, ignore_errors=True)
        raise Problem(f"Cannot write in {folder}: {error.strerror}.") from None
