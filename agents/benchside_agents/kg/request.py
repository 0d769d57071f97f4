"""The tools' arguments. A graph question, as both readers write it, is a tree whose root is the results."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from benchside import BadArguments, Ref

MOST_DEPTH = 6
MOST_PARTS = 16
MOST_FILTERS = 20
MOST_INPUTS = 5
MOST_NAMES = 10_000

Name = Annotated[str, Field(min_length=1, max_length=500)]
Direction = Literal["out", "in", "either"]
Operator = Literal["=", "!=", "<", "<=", ">", ">=", "in", "contains", "starts with", "ends with", "missing", "present"]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Filter(_Part):
    """A condition on a property. Text is compared whatever its case. A missing value passes only `missing`."""

    property: str
    operator: Operator
    values: list[str | int | float | bool] = Field(
        [], max_length=1000, description="None for missing and present; any number for in; else one."
    )


class Things(_Part):
    """Nodes of one label. With no names, ref, filters or links it means every such node."""

    label: str
    names: list[Name] = Field(
        [], max_length=MOST_NAMES, description="Only these: names or ids, as the user wrote them."
    )
    ref: Ref | None = Field(None, description="Only those of an earlier result, instead of names.")
    match: Literal["any", "all"] = Field(
        "any", description="Whether a link must reach any of them (or), or each (and)."
    )
    narrower: bool | None = Field(
        None, description="Narrower terms and a disease's numbered forms count too. False: only these very entries."
    )
    longer_names: bool = Field(False, description="So does every entity whose name begins with one of these.")
    except_names: list[Name] = Field([], max_length=MOST_NAMES, description="Leave these out.")
    except_ref: Ref | None = Field(None, description="Leave out those of an earlier result.")
    where: list[Filter] = Field([], max_length=MOST_FILTERS)
    links: list["Link"] = Field([], description="All must hold, except that one of each `either` group is enough.")
    counted: bool = Field(False, description="Count the distinct nodes here for each result. At most one part.")


class Link(_Part):
    """An edge from the things that hold this link to others."""

    relations: list[str] = Field(
        min_length=1, max_length=200, description="Relationship types. An edge of any will do."
    )
    to: Things
    direction: Direction | None = Field(
        None, description="out: the arrow points at `to`. Needed only where it could point both ways."
    )
    transitive: bool = Field(False, description="One or more such edges in a row: all descendants or ancestors.")
    where: list[Filter] = Field([], max_length=MOST_FILTERS, description="Conditions on the edge's own properties.")
    at_least: int = Field(
        1, ge=0, description="How many distinct nodes of `to` must be linked. 0 keeps counts of zero."
    )
    at_most: int | None = Field(None, ge=0, description="0, with at_least 0, means that there is no such link.")
    either: int | None = Field(None, description="Links of one part with the same number are alternatives.")


class Order(_Part):
    """Ranks the results. Whatever ties with the last one is kept."""

    property: str | None = Field(None, description="A property of the results. Null ranks by the counted part.")
    descending: bool = True
    top: int | None = Field(None, ge=1)


class Input(_Part):
    """Entities whose ids a Cypher query gets as a list, as in `WHERE d.id IN $diseases`."""

    parameter: str = Field(pattern=r"^[A-Za-z]\w{0,39}$", description="Its name, without the $.")
    type: str = Field(description="The label of the entities.")
    names: list[Name] = Field([], max_length=MOST_NAMES, description="Names or ids, as the user wrote them.")
    ref: Ref | None = Field(None, description="An earlier result that lists the entities, instead of names.")
    narrower: bool = Field(True, description="Names bring their narrower terms and numbered forms. False: no others.")


Wanted = Literal["list", "count", "yes_no", "evidence"]


def check_size(things: Any) -> Any:
    """Refuse a tree that is too deep or wide. It also takes the JSON of one, so that it can go before validation."""

    def inside(value: Any, name: str) -> Any:
        return value.get(name) if isinstance(value, dict) else getattr(value, name, None)

    level, parts = [things], 1
    for _ in range(MOST_DEPTH + 1):
        links = [link for part in level if isinstance(own := inside(part, "links"), list) for link in own]
        if (parts := parts + len(links)) > MOST_PARTS:
            raise BadArguments(f"A plan can have at most {MOST_PARTS} parts.")
        if not (level := [inside(link, "to") for link in links]):
            return things
    raise BadArguments(f"A plan can be at most {MOST_DEPTH} links deep.")


GraphName = Annotated[str | None, Field(description="The graph's name. Needed only where several could answer.")]
QueryId = Annotated[str | None, Field(pattern=r"^[qQ][0-9]{1,18}$", description="Its id, such as q12.")]
Tree = Annotated[Things, BeforeValidator(check_size)]
