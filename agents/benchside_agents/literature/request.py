"""The types of the tools' arguments."""

from typing import Annotated, Literal

from pydantic import Field, WithJsonSchema

from benchside import Ref

Text = Annotated[str, Field(min_length=1, max_length=1000)]
# A model is sent every tool's schema with every request, so the bounds of a year are checked but not spelt out.
Year = Annotated[int | None, Field(ge=1000, le=2999), WithJsonSchema({"type": "integer"})]
Count = Annotated[int, Field(ge=1, le=1000)]
Measure = Annotated[
    Literal["corpus", "worldwide"], Field(description="Citations by imported papers, or from anywhere.")
]
Files = Annotated[list[Ref], Field(min_length=1, max_length=100, description="Files that the user attached.")]
Workspace = Annotated[bool, Field(description="The papers that everyone sees, not the user's own. For curators.")]
Identifier = Annotated[
    str, Field(pattern=r"^(10\.\d{4,9}(\.\d+)*/\S+|(pmid|paper):\d+)$", description="A DOI, or as in pmid:123.")
]
