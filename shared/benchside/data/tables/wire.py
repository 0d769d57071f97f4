"""Atlases as the HTTP routes and `--json` give them. Unlike a layout, these names are public."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from benchside.data.tables.annotate import Annotation, Short
from benchside.data.tables.layout import Atlas, Column, Join, Scalar, TableLayout
from benchside.data.tables.options import Mode, Options, Type
from benchside.data.tables.search import Match
from benchside.platform.protocol.jobs import JobState

MOST_UPLOADS = 200


class ValueCount(BaseModel):
    value: Scalar
    label: str
    count: int


class ColumnDetail(BaseModel):
    name: str
    header: str
    type: Type
    title: str
    description: str
    words: list[str]
    unit: str
    entity: str
    category: bool
    censored_by: str | None
    events: list[Scalar]
    missing: int
    distinct: int | None
    """None in a large table, if there are hundreds or more."""
    distinct_over: int | None
    """Then, how many were counted."""
    low: Scalar | None
    high: Scalar | None
    values: list[ValueCount]

    @classmethod
    def of(cls, column: Column) -> Self:
        own = {"unit": "".join(column.units[:1]), "events": column.event_values}
        counts = (None, column.distinct - 1) if column.more else (column.distinct, None)
        return cls.model_validate(column.model_dump() | own | {"distinct": counts[0], "distinct_over": counts[1]})


class TableSummary(BaseModel):
    name: str
    row: str
    rows: int


class TableDetail(TableSummary):
    row_plural: str
    description: str
    key: str | None
    coverage: Literal["known", "inferred"] | None
    """Of gene panels."""
    columns: list[ColumnDetail]

    @classmethod
    def of(cls, table: TableLayout) -> Self:
        own = {
            "rows": table.count,
            "row_plural": table.plural,
            "coverage": table.coverage and ("inferred" if table.coverage.inferred else "known"),
            "columns": [ColumnDetail.of(column) for column in table.columns],
        }
        return cls.model_validate(table.model_dump(include={"name", "row", "description", "key"}) | own)


class _About(BaseModel):
    name: str
    version: str
    title: str
    description: str
    credit: str
    licence: str
    visibility: Literal["private", "workspace"]
    mine: bool


def _about(atlas: Atlas, user: str) -> dict[str, object]:
    return dict(atlas.source) | {"description": atlas.layout.description, "mine": atlas.source.owner == user}


class AtlasSummary(_About):
    tables: list[TableSummary]

    @classmethod
    def of(cls, atlas: Atlas, user: str) -> Self:
        tables = [TableSummary(name=t.name, row=t.row, rows=t.count) for t in atlas.layout.tables if not t.auxiliary]
        return cls.model_validate(_about(atlas, user) | {"tables": tables})


class AtlasDetail(_About):
    tables: list[TableDetail]
    joins: list[Join]
    notes: list[str]

    @classmethod
    def of(cls, atlas: Atlas, user: str) -> Self:
        layout = atlas.layout
        tables = [TableDetail.of(table) for table in layout.tables if not table.auxiliary]
        return cls.model_validate(
            _about(atlas, user) | {"tables": tables, "joins": layout.joins, "notes": layout.notes}
        )


class Atlases(BaseModel):
    atlases: list[AtlasSummary]


class Search(BaseModel):
    q: str


class TableSearch(BaseModel):
    q: str | None = None


class Version(BaseModel):
    version: Short | None = None


class Matches(BaseModel):
    matches: list[Match]
    complete: bool


class Changes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    changes: list[Annotation] = Field(min_length=1, max_length=2000)


class NewImport(BaseModel):
    model_config = ConfigDict(extra="forbid")

    atlas: Short
    uploads: list[Short] = Field(min_length=1, max_length=MOST_UPLOADS)
    mode: Mode = "import"
    table: Short | None = None
    share: bool = False
    options: Options = Options()


class Import(BaseModel):
    id: str
    state: JobState
    message: str = ""
    atlas: AtlasDetail | None = None
