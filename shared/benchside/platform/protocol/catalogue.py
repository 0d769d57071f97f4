"""What a user can ask about, as the HTTP routes give it."""

from pydantic import BaseModel, Field


class Connected(BaseModel):
    kind: str = Field(description="`graph`, `atlas` or `dataset`.")
    name: str
    title: str
    version: str
    credit: str
    licence: str


class Offered(BaseModel):
    name: str
    description: str
    questions: list[str] = Field(description="They can be sent as they are.")


class AgentOffers(BaseModel):
    name: str
    description: str
    trouble: str | None = Field(description="Why it cannot work now.")
    offers: list[Offered]


class Catalogue(BaseModel):
    sources: list[Connected]
    agents: list[AgentOffers] | None = Field(description="Null until a worker has asked them about these sources.")
    fresh: bool = Field(description="If not, a worker is bringing `agents` up to date: ask again in a moment.")


class NodeSchema(BaseModel):
    label: str
    count: int
    description: str
    properties: list[str]
    samples: list[str]


class EdgeSchema(BaseModel):
    type: str
    source: str
    target: str
    count: int
    description: str
    properties: list[str]


class GraphSchema(BaseModel):
    description: str
    nodes: list[NodeSchema]
    edges: list[EdgeSchema]


class Typing(BaseModel):
    q: str = Field("", max_length=200, pattern=r"^[^\x00]*$")


class Completion(BaseModel):
    text: str
    replaces: str = Field(description="The end of what was typed.")
    type: str = Field(description="A node's label, or `column`.")
    source: str
    synonym: str | None = Field(description="The other name that matched, if `text` did not.")


class Completions(BaseModel):
    completions: list[Completion]
