"""A sorted or filtered view of a table. Columns are given by position, since two may share a name."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

Column = Annotated[int, Field(ge=0, description="Counted from 0.")]
_Text = Annotated[str, Field(max_length=200, pattern=r"^[^\x00]*$")]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class ColumnFilter(_Part):
    """Text is compared whatever its case. Both bounds are included, and only a number can be within them."""

    column: Column
    contains: _Text = ""
    low: float | None = None
    high: float | None = None


class View(_Part):
    """Numbers sort before text, and missing values last either way. Ties keep the table's order."""

    search: _Text = Field("", description="Text that some cell of the row contains.")
    filters: list[ColumnFilter] = Field([], max_length=20)
    sort: Column | None = None
    descending: bool = False
