"""The types of the tools' arguments."""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from benchside import Prose, Ref

Results = Annotated[Sequence[Ref], Field(max_length=100, description="Empty unless the user chose some results.")]
Covering = Annotated[
    Literal["thread", "conversation"] | None,
    Field(description="Either means all of it. Null means this plan's other steps, if it has any."),
]


class Summary(BaseModel):
    """Your own words, which open the document."""

    model_config = ConfigDict(extra="forbid")

    paragraphs: list[Prose] = Field(min_length=1, max_length=8, description="Plain text.")
    audience: Prose | None = Field(None, description="Who it is for, if the user said, such as: clinicians.")
    title: Prose | None = Field(None, description="The document's title, with capitals only as in a sentence.")
