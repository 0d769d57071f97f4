"""Everything that is public, read from the code. `python -m tests.surface.listing` adds what is new to released.txt."""

import dataclasses
import importlib
import inspect
import pkgutil
import re
from pathlib import Path

import click
from pydantic import BaseModel
from tests.aws.stack import ROOT, TEMPLATE

from benchside import errors
from benchside.platform import protocol
from benchside.platform.settings import Settings
from benchside_agents.pipeline.manifest import Pipeline
from benchside_agents.supervisor.config import Config
from benchside_functions import api
from benchside_functions.routes.index import ROUTES
from benchside_infra.cli import main

RELEASED = Path(__file__).with_name("released.txt")
PACKAGES = (
    "benchside",
    "benchside.testing",
    "benchside.client",
    "benchside.entities",
    "benchside.files",
    "benchside.grids",
    "benchside.graphs",
    "benchside.reader",
    "benchside.reader.pieces",
    "benchside.runs",
    "benchside.statistics",
    "benchside.tables",
    "benchside.thread",
    "benchside.wording",
)
_MANUAL = "".join(page.read_text() for page in (*ROOT.glob("docs/sdk*.md"), ROOT / "docs/notebooks.md"))
DOCUMENTED = {word for code in re.findall(r"`([^`\n]+)`", _MANUAL) for word in re.findall(r"\w+", code)}
# The manual has these words, but in another sense.
UNPROMISED = {
    "benchside.client.Conversation()": ["thread"],
    "benchside.client.Response()": ["client"],
    "benchside.testing.Chat()": ["settings", "files", "timeout"],
    "benchside.testing.Reply": ["items"],
}
WIRE = (
    *(f"benchside.platform.protocol.{module.name}" for module in pkgutil.iter_modules(protocol.__path__)),
    "benchside.data.graphs.wire",
    "benchside.data.tables.wire",
)


def public(names):
    return [name for name in dict.fromkeys(names) if not name.startswith("_")]


def parameters(function):
    return public(name for name in inspect.signature(function).parameters if name not in ("self", "cls"))


def members(where, kind):
    """Those that the manual names, and not what pydantic or Exception adds."""
    ours = [each for each in reversed(kind.__mro__) if each.__module__.startswith("benchside")]
    names = [name for each in ours for name in (*inspect.get_annotations(each), *vars(each))]
    if not (dataclasses.is_dataclass(kind) or issubclass(kind, BaseModel)) and inspect.isfunction(kind.__init__):
        yield f"{where}()", [name for name in parameters(kind.__init__) if name in DOCUMENTED]
        names += re.findall(r"\bself\.(\w+)", inspect.getsource(kind.__init__))
    names = [name for name in public(names) if name in DOCUMENTED]
    yield where, names
    for name in names:
        if callable(method := getattr(kind, name, None)) and inspect.isroutine(method):
            yield f"{where}.{name}()", parameters(method)


def python():
    for package in map(importlib.import_module, PACKAGES):
        yield package.__name__, package.__all__
        for name in package.__all__:
            value, where = getattr(package, name), f"{package.__name__}.{name}"
            if inspect.isclass(value):
                for owner, names in members(where, value):
                    if promised := [each for each in names if each not in UNPROMISED.get(owner, ())]:
                        yield owner, promised
            elif inspect.isfunction(value):
                yield f"{where}()", parameters(value)


def choices(schema):
    inner = [*schema.get("anyOf", []), *filter(None, [schema.get("items")])]
    own = schema.get("enum", [schema["const"]] if "const" in schema else [])
    return [*own, *(choice for each in inner for choice in choices(each))]


def fields(where, schema):
    for name, field in schema.get("properties", {}).items():
        yield where, [name, *(f"{name}={choice}" for choice in choices(field))]


def wire():
    for module in map(importlib.import_module, WIRE):
        for name in public(vars(module)):
            model = getattr(module, name)
            if inspect.isclass(model) and issubclass(model, BaseModel) and model.__module__ == module.__name__:
                where = module.__name__.removesuffix(".wire").rpartition(".")[2]
                schema = model.model_json_schema()
                yield from fields(f"wire {where}.{name}", schema.get("$defs", {}).get(name, schema))
    problems = [each for each in vars(errors).values() if inspect.isclass(each) and issubclass(each, errors.Problem)]
    yield "error codes", [problem.code for problem in problems]
    for method, path in [*ROUTES, *re.findall(r'app\.(get|post)\("([^"]+)"', inspect.getsource(api))]:
        yield f"route {path}", [method.upper()]


def nested():
    """The files that people write, and the parts of requests that are defined outside the wire's modules."""
    tables = importlib.import_module("benchside.data.tables.wire")
    for where, model in {
        "yaml": Config,
        "manifest": Pipeline,
        "import": tables.NewImport,
        "patch": tables.Changes,
    }.items():
        schema = model.model_json_schema()
        for name, part in {model.__name__: schema, **schema["$defs"]}.items():
            yield from fields(f"{where} {name}", part)


def commands(command=main, where="benchside"):
    options = [each for each in command.params if isinstance(each, click.Option)]
    yield f"$ {where}", [spelling for each in options for spelling in (*each.opts, *each.secondary_opts)]
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{where} {name}")


def settings():
    for name, field in Settings.model_fields.items():
        yield "settings", [field.validation_alias or f"BENCHSIDE_{name.upper()}"]
    for section in ("Parameters", "Outputs"):
        yield f"template {section}", [str(name) for name in TEMPLATE[section]]


def merged(*listings):
    found = {}
    for owner, names in (line for listing in listings for line in listing):
        found[owner] = list(dict.fromkeys([*found.get(owner, []), *(name.replace(" ", "+") for name in names)]))
    return found


def current():
    return merged(python(), wire(), nested(), commands(), settings())


def released():
    return {
        owner: names.split() for owner, _, names in (line.partition(":") for line in RELEASED.read_text().splitlines())
    }


if __name__ == "__main__":
    lines = merged(released().items(), current().items())
    RELEASED.write_text("".join(" ".join([f"{owner}:", *names]) + "\n" for owner, names in lines.items()))
