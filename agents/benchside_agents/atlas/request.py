"""The types of the tools' arguments, as a model and the local reader both write them."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from benchside import Ref
from benchside.tables import Options

Operator = Literal[
    "=", "!=", "<", "<=", ">", ">=", "between", "not between", "in", "not in", "contains", "missing", "present"
]
Function = Literal["mean", "median", "min", "max", "sum", "sd", "distinct"]
Point = Literal["median", "mean", "lower quartile", "upper quartile", "lower tertile", "upper tertile"]
Quantiles = Literal["median", "tertiles", "quartiles", "quintiles", "deciles"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Filter(_Part):
    """A condition on one column. A row whose value is missing passes only `missing`."""

    column: str
    operator: Operator
    values: list[str | int | float | bool] = Field(
        [],
        max_length=1000,
        description="None for missing and present; two for between, both included; any number for in; else one. "
        "A coded value may be given by its label, and a gene or disease by an alias.",
    )
    ref: Ref | None = Field(None, description="For in and not in: the entities of an earlier result, as the values.")
    other: str | None = Field(None, description="For <, <=, > and >=: another column of the row, in place of a value.")
    point: Point | None = Field(None, description="For <, <=, > and >=: the column's own, in place of a value.")


class Criterion(_Part):
    """Filters that hold together on one row of one table.

    On a table with several rows for each unit, such as a patient's mutations, it asks whether there is such a row.
    """

    filters: list[Filter] = Field(max_length=20, description="May be empty on another table: any row will do.")
    table: str | None = Field(None, description="Null for the unit's own table.")
    negated: bool = Field(False, description="There is no such row, and it is known that there is none.")
    at_least: int = Field(1, ge=1, description="How many such rows there must be.")
    either: int | None = Field(None, description="Criteria with the same number are alternatives.")


class Selection(_Part):
    """Which patients, samples or rows a question is about. The count after each criterion is reported."""

    atlas: str | None = Field(None, description="Needed only where several could answer.")
    table: str | None = Field(None, description="The unit: the table whose rows are counted, listed or analysed.")
    where: list[Criterion] = Field([], max_length=30)
    among: Ref | None = Field(None, description="Only those of an earlier result.")
    cohort: str | None = Field(None, description="Only those of a saved cohort.")


class Variable(_Part):
    """One value for each unit. Give one of column, has and cohorts, or a table alone for its number of rows there."""

    column: str | None = None
    table: str | None = Field(None, description="The column's table, if it is not the unit's.")
    where: list[Filter] = Field([], max_length=20, description="Only these of the unit's rows in that table.")
    has: Criterion | None = Field(None, description="Yes, no or unknown, such as whether a gene is mutated.")
    also: list[Criterion] = Field([], max_length=10, description="Yes needs these too. Unknown if any is unknown.")
    cohorts: list[str] = Field([], max_length=10, description="Which of these saved cohorts the unit is in.")
    cut: list[float] | Quantiles | None = Field(
        None, description="Splits a quantity into groups. Each number starts a group; a quantile ends one."
    )
    levels: list[str | int | float | bool] = Field(
        [], max_length=50, description="Only these groups. In “A vs B” give both: the last is the reference."
    )


class Summary(_Part):
    """A statistic of one column, over the rows that have a value. `distinct` counts its different values."""

    function: Function
    column: str | None = Field(None, description="Null for the number of rows that each unit has in `table`.")
    table: str | None = None
    where: list[Filter] = Field([], max_length=20, description="Only these of the unit's rows in that table.")
    as_recorded: bool = Field(False, description="Of a censored time as it stands: follow-up, never survival.")


AtlasName = Annotated[str | None, Field(description="Null if the user did not say which; they are asked if need be.")]
Top = Annotated[int | None, Field(ge=1, le=100_000, description="Only this many, and any tied with the last.")]
CohortNames = Annotated[list[str], Field(min_length=2, max_length=10)]
Operation = Literal["and", "or", "minus"]
Time = Annotated[Variable | None, Field(description="A censored time. Null if the user named none.")]
Event = Annotated[
    Filter | None,
    Field(description="For a time that is not marked CENSORED: the column and values that the user calls the event."),
]
Times = Annotated[
    list[Annotated[float, Field(ge=0, allow_inf_nan=False)]] | None,
    Field(max_length=10, description="Times at which to give survival, in the time column's own unit."),
]
Covariates = Annotated[list[Variable], Field(min_length=1, max_length=20)]
Files = Annotated[list[Ref], Field(min_length=1, max_length=100, description="Files that the user attached.")]
FileOptions = Annotated[Options | None, Field(description="Only what the user said of how the files are written.")]
