"""`pipeline.yaml`: what a workflow takes, what it makes, and how to speak of it."""

import mimetypes
import re
from pathlib import Path, PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PrivateAttr, create_model, model_validator

from benchside import Ref

TABLE = "text/tab-separated-values"
SMALLER_GROUP = "smaller group"
WITHOUT = "without_samples"
RESERVED = ("cohort", WITHOUT, "tags", "priority", "vary", "workflow", "labels")
"""Names that no input or parameter may have."""
CONDITION = re.compile(r"\s*\[(\w+)=([^\]]*)\]$")
"""Ends the label of a line of the plan that is shown only for one value of a parameter."""
Kind = Literal["counts", "samples", "genes", "gene_names", "gene_sets", "table", "file"]
Text = Annotated[str, Field(max_length=1000)]
Origin = Ref | Annotated[str, Field(max_length=20_000)] | None
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,39}$")]


def _inside(path: str) -> str:
    if not re.fullmatch(r"[\w.-]+(/[\w.-]+)*", path) or ".." in PurePosixPath(path).parts:
        raise ValueError("it must be a relative path of letters, digits, dots, - and _, without `..`")
    return path


Relative = Annotated[str, AfterValidator(_inside)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)


class Input(_Part):
    """The workflow finds it at `inputs/NAME.EXTENSION`, in the form that its kind gives it."""

    kind: Kind = "file"
    description: str = ""
    optional: bool = False
    columns: list[str] = []
    """Those that a `table` or `genes` input must have."""
    extension: Annotated[str, Field(pattern=r"^[A-Za-z0-9]+(\.[A-Za-z0-9]+)*$")] | None = None
    """Of a `file`, which must then have it."""
    whole_of: str | None = None
    """Unless it is given, this is the whole table from which that input's genes were selected."""
    words: list[str] = []
    """What users call it, besides its name."""

    def file(self, name: str) -> str:
        return f"{name}.{self.extension or {'gene_sets': 'gmt', 'file': 'dat'}.get(self.kind, 'tsv')}"


class Parameter(_Part):
    type: Literal["design", "contrast", "column", "integer", "number", "string", "boolean", "choice"]
    description: str = ""
    default: bool | int | float | str | None = None
    optional: bool = False
    """With no default, the workflow gets null and the user is not asked."""
    minimum: float | None = None
    maximum: float | None = None
    choices: dict[str, list[str]] = {}
    """Each with other words for it. A plain list will do."""
    requires: dict[str, list[str]] = {}
    """For a choice, the `INPUT` or `INPUT.COLUMN` that it cannot do without. `INPUT.A|B` takes either column."""
    of: str | None = None
    """The input whose column a `column` names, if not the sample sheet."""
    words: list[str] = []
    """What users call it, before or after its value."""
    compared: list[str] = []
    """The operators that may stand before its value, as `<` does in "FDR below 0.01"."""

    @model_validator(mode="before")
    @classmethod
    def _listed_choices(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("choices"), list):
            return given | {"choices": {str(choice): [] for choice in given["choices"]}}
        return given

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("the type `choice` and the field `choices` go together")
        if unknown := set(self.requires) - set(self.choices):
            raise ValueError(f"`requires` names {', '.join(sorted(unknown))}, which is not among its choices")
        if self.default is not None and (self.type, self.default) != ("integer", SMALLER_GROUP):
            kind, limits = self.field()
            try:
                create_model("default", value=(kind, Field(**limits))).model_validate(
                    {"value": self.default}, strict=True
                )
            except ValueError:
                raise ValueError(f"its default, {self.default!r}, is not a value that it may take") from None
        return self

    def field(self) -> tuple[Any, dict[str, Any]]:
        """The type and the limits of its argument."""
        if self.type in ("integer", "number"):
            limits: dict[str, Any] = {"ge": self.minimum, "le": self.maximum}
            return (int, limits) if self.type == "integer" else (float, limits | {"allow_inf_nan": False})
        if self.type == "choice":
            return Literal[tuple(self.choices)], {}
        return (bool if self.type == "boolean" else Text), {}


class Entities(_Part):
    type: str
    id_column: str
    name_column: str | None = None
    namespace: str | None = None
    """Unless it is given, that of the input genes."""


class Subset(_Part):
    """Rows that a later step can ask for by name, in the table's own order."""

    says: str
    """What exactly it holds."""
    words: list[str] = []
    where: list[tuple[str, Literal["<", "<=", ">", ">=", "="], float | str]] = Field(min_length=1)
    """A column, an operator, and a number or the name of a parameter. All must hold."""


class Output(_Part):
    """A file in the workflow's `results` folder. A tab-separated one becomes a table, or with `spec` a chart."""

    file: Relative
    title: str = ""
    media_type: str = ""
    optional: bool = False
    """The workflow may leave it out."""
    numbers: list[str] = []
    """The columns that hold numbers. The others stay text, however they look."""
    entities: Entities | None = None
    ranking: str | None = None
    subsets: dict[Name, Subset] = {}
    spec: Relative | None = None
    """A Vega-Lite file in the pipeline's folder, which reads the table as the data set named `rows`."""

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, given: Any) -> Any:
        given = {"file": given} if isinstance(given, str) else given
        if not isinstance(given, dict) or not isinstance(file := given.get("file"), str):
            return given
        guessed, packed = mimetypes.guess_type(file)
        media_type = guessed if guessed and not packed else "application/octet-stream"
        return {"title": file, "media_type": media_type} | given


class Resources(_Part):
    cores: int | None = Field(None, ge=1)
    """The most that it can use."""
    memory_mb: int | None = Field(None, ge=1)


class Pipeline(_Part):
    """`heading`, `plan`, `summary`, `method` and outputs' titles are templates, filled with a plan's facts.

    `summary` and `method` may also name the values in `results/summary.json`.
    """

    name: Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=50)]
    description: str = Field(min_length=1)
    outputs: list[Output] = Field(min_length=1)
    version: str = "1"
    title: str = ""
    words: list[str] = []
    """Other names for it."""
    subjects: list[str] = []
    """Words that a request for it may hold, and that ask for nothing more."""
    inputs: dict[Name, Input] = {}
    parameters: dict[Name, Parameter] = {}
    steps: dict[str, str] = {}
    """The Snakefile's rules in order, each with the name that users see."""
    packages: list[str] = []
    """Those whose versions are recorded."""
    resources: Resources = Resources()
    engine: str | None = None
    """Where it runs, if not on the default engine."""
    engine_options: dict[str, Any] = {}
    """What that engine needs to know of this workflow."""
    heading: str = ""
    plan: dict[str, str] = {}
    summary: str = ""
    method: str = ""

    _folder: Path = PrivateAttr(Path())

    @model_validator(mode="before")
    @classmethod
    def _defaults(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(name := given.get("name"), str):
            return {"title": name.replace("-", " ").capitalize()} | given
        return given

    def model_post_init(self, folder: Path | None) -> None:
        """The folder comes as the context of validation, since a manifest must not set it."""
        self._folder = folder or self._folder

    @property
    def folder(self) -> Path:
        return self._folder

    @property
    def tool(self) -> str:
        return f"run_{self.name.replace('-', '_')}"

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys([self.name, self.name.replace("-", " "), self.title, *self.words]))

    @property
    def needs(self) -> list[str]:
        return [name for name, spec in self.inputs.items() if not spec.optional]

    @property
    def yields(self) -> list[str]:
        return list(dict.fromkeys(output.entities.type for output in self.outputs if output.entities))

    @property
    def subsets(self) -> dict[str, list[str]]:
        """Those of its main table, each with the words for it."""
        main = next((output for output in self.outputs if output.entities), None)
        return {name: subset.words for name, subset in main.subsets.items()} if main else {}

    def input(self, kind: Kind) -> str | None:
        """The name of its first input of this kind."""
        return next((name for name, spec in self.inputs.items() if spec.kind == kind), None)

    def parameter(self, kind: str) -> str | None:
        """The name of its first parameter of this type."""
        return next((name for name, spec in self.parameters.items() if spec.type == kind), None)

    def arguments(self) -> type[BaseModel]:
        """Any argument may be null, since the plan fills in defaults and asks for the rest."""
        fields: dict[str, Any] = {
            name: (Origin, Field(None, description=spec.description or None)) for name, spec in self.inputs.items()
        }
        for name, spec in self.parameters.items():
            kind, limits = spec.field()
            description = spec.description + ("" if spec.default is None else f" Default: {spec.default}.")
            fields[name] = (kind | None, Field(None, description=description.strip() or None, **limits))
        if self.input("samples") or self.input("counts"):
            fields["cohort"] = (Text | None, Field(None, description="A saved cohort, to use only its samples."))
            fields[WITHOUT] = (Text | None, Field(None, description="Samples to leave out, with commas between."))
        fields["workflow"] = (Text | None, Field(None, description="Leave null: the plan sets the workflow's hash."))
        return create_model(self.tool, __config__=ConfigDict(extra="forbid", protected_namespaces=()), **fields)
