"""What a user may say about files, where the files themselves do not settle it."""

import codecs
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

Type = Literal["text", "integer", "number", "boolean", "date"]
Mode = Literal["import", "replace", "append", "upsert"]
"""`import` adds tables and replaces those of the same name. `replace` drops the atlas's other tables too."""


class Options(BaseModel):
    """Each applies to every file of the import."""

    model_config = ConfigDict(extra="forbid")

    dates: Literal["dmy", "mdy"] | None = Field(None, description="Whether 01/02/2024 has the day or the month first.")
    decimal: Literal["point", "comma"] | None = Field(None, description="The decimal mark. The other groups thousands.")
    encoding: str | None = Field(None, max_length=40, description="Of text files, such as cp1251.")
    delimiter: str | None = Field(None, pattern=r"^(tab|[\t !#-/:-@|~^])$", description="One character, or tab.")
    header_row: int | None = Field(None, ge=0, le=200, description="The header's row, from 1. 0 if there is none.")
    missing: list[str] = Field([], max_length=50, description="More spellings of a missing value, such as -999.")
    keep: list[str] = Field([], max_length=50, description="Text to keep as a value, such as NA or Total.")
    text: list[str] = Field([], max_length=1600, description="Columns to store as text, whatever they hold.")
    numbers: list[str] = Field([], max_length=1600, description="Columns that must be numbers, even 007 or 1E5.")
    pad: bool = Field(False, description="Rows with too few cells lack their last ones.")

    @field_validator("encoding")
    @classmethod
    def _is_known(cls, name: str | None) -> str | None:
        try:
            "".encode(name or "utf-8")
            return name and codecs.lookup(name).name
        except LookupError:
            raise ValueError("no such encoding") from None
