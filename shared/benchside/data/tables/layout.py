"""What an atlas holds and where. It is the `layout` of a source of kind `atlas`."""

import math
import re
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from benchside.errors import BadArguments, NotFound
from benchside.platform.store.sources import DataSource

KIND = "atlas"

Scalar = bool | int | float | str
# Postgres cuts a longer name short, and a name in this form needs no thought about case in SQL.
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]{0,62}$")]
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def plain(text: object) -> str:
    """The form in which names and values are compared."""
    return " ".join(str(text).casefold().split())


def stem(file: str) -> str:
    """A file's name without the endings that say its format."""
    return re.sub(r"(?i)(\.(csv|tsv|tab|txt|maf|seg|xls[xm]|parquet|pq|zip|tar|tgz))?(\.(gz|bz2|xz))?$", "", file)


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Value(_Part):
    value: Scalar
    label: str = ""
    words: list[str] = []
    near: list[str] = Field([], description="Words for something like it, which are offered but never assumed.")
    count: int = 0

    @property
    def shown(self) -> str:
        return self.label or str(self.value)


class Column(_Part):
    name: Name
    type: Literal["text", "integer", "number", "boolean", "date"]
    header: str = Field("", description="Its header in the imported file, which an export gives back.")
    title: str = ""
    description: str = ""
    words: list[str] = []
    entity: str = Field("", description="Its values are names of such things, such as Gene or Disease.")
    units: list[str] = Field([], description="Spellings of its one unit, the usual one first.")
    category: bool = Field(False, description="Its numbers are only names. Implied by labels.")
    censored_by: str | None = Field(None, description="For a time to an event, the column that says if it happened.")
    event_values: list[Scalar] = Field([], description="For a status, the values that mean that the event happened.")
    implied: bool = Field(False, description='A number said of the row itself, as in "patients over 60", means this.')
    above: list[str] = Field([], description='Such as "older".')
    below: list[str] = []
    highest: list[str] = Field([], description='Such as "oldest".')
    lowest: list[str] = []
    values: list[Value] = Field([], description="Those declared and, after loading, all that occur if they are few.")
    decimals: int | None = Field(None, description="The fewest that its file wrote. None if it used exponents.")
    spellings: list[str] = Field([], description="How its file wrote false and true.")

    # Measured while loading.
    missing: int = 0
    distinct: int = 0
    more: bool = Field(False, description="Counting stopped in a large table, so `distinct` is only a lower bound.")
    low: Scalar | None = None
    high: Scalar | None = None

    @property
    def shown(self) -> str:
        return self.title or self.name

    @property
    def numeric(self) -> bool:
        return self.type in ("integer", "number")

    @property
    def labelled(self) -> bool:
        return any(value.label for value in self.values)

    @property
    def quantity(self) -> bool:
        return self.numeric and not self.category and not self.labelled

    @property
    def present(self) -> list[Value]:
        return [value for value in self.values if value.count]

    @property
    def listed(self) -> bool:
        """Whether `present` has every value that occurs."""
        return len(self.present) == self.distinct

    def parse(self, given: Scalar) -> Scalar:
        """The value in this column's type, a date as ISO text. Raises ValueError."""
        text = str(given).strip()
        if self.type == "text":
            return text
        if self.type == "date":
            return date.fromisoformat(text).isoformat()
        if self.type == "boolean":
            if text.lower() not in _TRUTH:
                raise ValueError(text)
            return _TRUTH[text.lower()]
        if text.lstrip("-").isdecimal():
            return int(text)
        if not math.isfinite(number := float(text)):
            raise ValueError(text)
        return int(number) if number.is_integer() else number

    def matching(self, given: Scalar) -> list[Value]:
        """The known values that this spells in any case or, if there are none, that it is a label or word for."""
        try:
            wanted = plain(self.parse(given))
        except ValueError:
            wanted = None
        return [value for value in self.values if plain(value.value) == wanted] or [
            value for value in self.values if plain(given) in map(plain, filter(None, [value.label, *value.words]))
        ]


class Coverage(_Part):
    """Which genes were looked at in which sample. A gene that was not is unknown, not wild type."""

    column: str = Field(description="The gene column of the table of findings.")
    panels: str = Field(description="The table that says which panel each sample had.")
    panel_owner: str = Field(description="In `panels`, the key of the findings' parent.")
    panel: str = Field(description="In `panels`, the panel. NULL, or no row: not profiled.")
    members: str = Field(description="The table that lists what each panel covers.")
    member_panel: str
    member: str = Field(description="In `members`, a gene. NULL: the panel covers everything.")
    inferred: bool = Field(False, description="A panel's list was not given, and holds only what was seen on it.")


class Join(_Part):
    """Each row of `table` belongs to the one row of `parent` whose key equals `column`."""

    table: str
    column: str
    parent: str


class Matrix(_Part):
    """What it takes to write a wide file again that is stored long, as its labels, then a sample and a value."""

    samples: list[str]
    blank: dict[int, list[str | None]] = Field({}, description="The labels of lines without a value, by position.")


class TableLayout(_Part):
    name: Name
    file: str = Field("", description="The stem of the file that it came from, by which it is found too.")
    description: str = ""
    row: str = Field("row", description="What one row is, such as patient.")
    row_plural: str = ""
    row_words: list[str] = Field([], description="Other nouns that are true of every row.")
    key: str | None = Field(None, description='The column that names each row. Without it there is no "those".')
    columns: list[Column] = Field(min_length=1)
    coverage: Coverage | None = None
    auxiliary: bool = Field(False, description="It serves another table's coverage, and is not what people ask about.")
    matrix: Matrix | None = None
    storage: str = Field("", description="Where its rows are. Versions in which this is equal have the same rows.")
    count: int = 0

    @model_validator(mode="after")
    def _names_its_own_columns(self) -> Self:
        names = [column.name for column in self.columns]
        if len(set(names)) != len(names):
            raise ValueError(f"{self.name} has two columns of one name")
        for name in (self.key, *(column.censored_by for column in self.columns)):
            if name is not None and name not in names:
                raise ValueError(f"{self.name} has no column {name}")
        return self

    @property
    def plural(self) -> str:
        return self.row_plural or f"{self.row}s"

    def column(self, name: str) -> Column:
        """By its name, its header in the file or, if that is clear, its title."""
        found = [column for column in self.columns if name in (column.name, column.header)] or [
            column for column in self.columns if plain(name) in map(plain, [column.name, column.header, column.shown])
        ]
        if len(found) != 1:
            have = ", ".join(column.name for column in (found or self.columns)[:60])
            raise NotFound(f"{self.name} has {'more than one' if found else 'no'} column “{name[:100]}”: {have}.")
        return found[0]

    def counted(self, count: int) -> str:
        return f"{count:,} {self.row if count == 1 else self.plural}"

    def named(self, name: str) -> list[Column]:
        """The column of this name, or else those that have it as a title or word."""
        return [column for column in self.columns if column.name == plain(name)] or [
            column for column in self.columns if plain(name) in map(plain, [column.shown, *column.words])
        ]


class AtlasLayout(_Part):
    schema_name: str = ""
    description: str = ""
    words: list[str] = Field([], description="Other names for the atlas.")
    tables: list[TableLayout] = Field(min_length=1)
    joins: list[Join] = []
    notes: list[str] = Field([], description="What the change that made this version did and assumed.")

    def table(self, name: str | None) -> TableLayout:
        """By its name, its file's name or, if that is clear, what its rows are. None means the only one."""
        main = [table for table in self.tables if not table.auxiliary]
        if name is None and len(main) == 1:
            return main[0]
        wanted = plain(name or "")
        for found in (
            [table for table in self.tables if table.name == wanted],
            [table for table in main if table.file and plain(table.file) in (wanted, plain(stem(wanted)))],
            [table for table in main if wanted in (table.row, table.plural)],
        ):
            if len(found) == 1:
                return found[0]
        fault = "Say which table." if name is None else f"There is no table “{name[:100]}”."
        raise NotFound(f"{fault} The tables are {', '.join(table.name for table in main)}.")


@dataclass(frozen=True)
class Atlas:
    source: DataSource

    @cached_property
    def layout(self) -> AtlasLayout:
        """Parsed on first use: the local reader lists the atlases for every message, and seldom needs it."""
        return AtlasLayout.model_validate(self.source.layout)

    @property
    def name(self) -> str:
        return self.source.name

    def namespace(self, table: TableLayout) -> str:
        """Has the version, since a key may name another row in the next one."""
        return f"{self.name}.{table.name}@{self.source.version}"

    def place(self, table: TableLayout) -> str:
        return self.name if len(self.layout.tables) == 1 else f"{self.name} ({table.name})"

    def check_removable(self, table: TableLayout) -> None:
        if table.auxiliary and not table.file:
            raise BadArguments(f"{table.name} says which genes another table covers, and goes only with that table.")
        if all(each.auxiliary for each in self.layout.tables if each.name != table.name):
            raise BadArguments(f"{table.name} is the only table of {self.name}. Delete the atlas instead.")
