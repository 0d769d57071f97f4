"""The typed plan of a traversal, as both readers write it."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from benchside import Ref

MOST_HOPS = 3
MOST_STARTS = 5
MOST_NAMES = 200

Direction = Literal["forward", "backward", "either"]
Name = Annotated[str, Field(min_length=1, max_length=500)]


class Hop(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    relation: str = Field(description="A relationship type of the graph.")
    to: str = Field(description="The label of the nodes that this hop reaches.")
    direction: Direction | None = Field(
        None, description="forward follows the arrow. Needed only where both ends have the same label."
    )


class Start(BaseModel):
    """Some entities, and the path from them to the results."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    type: str = Field(description="The label of the entities to start from.")
    names: list[Name] = Field([], max_length=MOST_NAMES, description="Names or ids, as the user wrote them.")
    ref: Ref | None = Field(None, description="An earlier result that lists the entities, instead of names.")
    path: list[Hop] = Field(max_length=MOST_HOPS, description="Empty means that results must be among these entities.")
    match: Literal["any", "all"] = Field("any", description="Whether a result is reached from any of them or from all.")
    narrower: bool = Field(False, description="Also start from their narrower terms, where there is a hierarchy.")
    longer_names: bool = Field(
        False,
        description="Also start from every entity whose name begins with one of these, such as a disease's numbered "
        "forms. Each counts as that name.",
    )

    @property
    def end(self) -> str:
        return self.path[-1].to if self.path else self.type


class Input(BaseModel):
    """Entities whose ids a Cypher query gets as a list, as in `WHERE d.id IN $diseases`."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    parameter: str = Field(pattern=r"^[A-Za-z]\w{0,39}$", description="Its name, without the $.")
    type: str = Field(description="The label of the entities.")
    names: list[Name] = Field([], max_length=MOST_NAMES, description="Names or ids, as the user wrote them.")
    ref: Ref | None = Field(None, description="An earlier result that lists the entities, instead of names.")
