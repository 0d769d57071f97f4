"""A pipeline is a folder with a Snakefile and a manifest, `pipeline.yaml`."""

from functools import cache
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import BaseModel, ConfigDict, Field, create_model

from benchside.errors import NotFound

FOLDER = Path(__file__).with_name("pipelines")
Text = Annotated[str, Field(max_length=1000)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Input(_Part):
    """A data set's file of the same name. The workflow finds it at `inputs/NAME.tsv`."""

    description: str
    optional: bool = False
    """An optional input is no argument: it is taken from the first input's data set, if that has it."""


class Parameter(_Part):
    type: Literal["design", "contrast", "integer", "number"]
    description: str
    default: int | float | Literal["smaller group"] | None = None
    minimum: float | None = None
    maximum: float | None = None
    words: list[str] = []
    """What users call it, before or after its value."""
    compared: list[str] = []
    """The operators that may stand before its value, as `<` does in "FDR below 0.01"."""


class Entities(_Part):
    type: str
    id_column: str
    name_column: str | None = None


class Output(_Part):
    """A file in the workflow's `results` folder. A tab-separated one becomes a table."""

    file: str
    title: str
    media_type: str
    numbers: list[str] = []
    """The columns that hold numbers. The others stay text, however they look."""
    entities: Entities | None = None
    ranking: str | None = None


class Pipeline(_Part):
    """`heading`, `plan`, `summary` and outputs' titles are templates, filled with a plan's facts.

    `summary` may also name the values in `results/summary.json`.
    """

    name: str
    version: str
    title: str
    description: str
    words: list[str]
    """Other names for it."""
    subjects: list[str] = []
    """Words that a request for it may hold, and that ask for nothing more."""
    inputs: dict[str, Input]
    parameters: dict[str, Parameter]
    steps: dict[str, str]
    """The Snakefile's rules in order, each with the name that users see."""
    packages: list[str]
    """Those whose versions are recorded."""
    outputs: list[Output]
    heading: str
    plan: dict[str, str]
    summary: str

    @property
    def folder(self) -> Path:
        return FOLDER / self.name

    @property
    def tool(self) -> str:
        return f"run_{self.name.replace('-', '_')}"

    @property
    def needs(self) -> list[str]:
        return [name for name, spec in self.inputs.items() if not spec.optional]

    @property
    def yields(self) -> list[str]:
        return [output.entities.type for output in self.outputs if output.entities]

    def parameter(self, kind: str) -> str | None:
        """The name of its parameter of this type."""
        return next((name for name, spec in self.parameters.items() if spec.type == kind), None)

    def arguments(self) -> type[BaseModel]:
        """Any argument may be null, since the plan fills in defaults and asks for the rest."""
        fields: dict[str, Any] = {
            name: (Text | None, Field(None, description=self.inputs[name].description)) for name in self.needs
        }
        for name, spec in self.parameters.items():
            description = spec.description + ("" if spec.default is None else f" Default: {spec.default}.")
            if spec.type in ("design", "contrast"):
                fields[name] = (Text | None, Field(None, description=description))
            else:
                kind = int if spec.type == "integer" else float
                fields[name] = (kind | None, Field(None, description=description, ge=spec.minimum, le=spec.maximum))
        return create_model(self.tool, __config__=ConfigDict(extra="forbid"), **fields)


@cache
def pipelines() -> tuple[Pipeline, ...]:
    manifests = sorted(FOLDER.glob("*/pipeline.yaml"))
    return tuple(Pipeline.model_validate(yaml.safe_load(file.read_text("utf-8"))) for file in manifests)


def find(name: str) -> Pipeline:
    for pipeline in pipelines():
        if name.casefold() in (known.casefold() for known in (pipeline.name, pipeline.title, *pipeline.words)):
            return pipeline
    raise NotFound(f"There is no pipeline called “{name[:100]}”. There is: {', '.join(p.name for p in pipelines())}.")
