"""What a graph holds and where. It is the `layout` of a source of kind `graph`."""

from pydantic import BaseModel, Field

KIND = "graph"


class NodeType(BaseModel):
    label: str
    count: int
    namespaces: list[str] = Field([], description="The systems that its ids belong to, commonest first.")
    id_property: str = "id"
    name_property: str = "name"
    properties: list[str] = []
    description: str = ""
    words: list[str] = Field([], description="Other nouns that people use for it.")
    samples: list[str] = Field([], description="The names of a few well-connected nodes.")


class EdgeType(BaseModel):
    type: str
    source: str
    target: str
    count: int
    properties: list[str] = []
    description: str = ""
    forward: list[str] = Field([], description='Verb phrases for "SOURCE … TARGET", the plainest first.')
    backward: list[str] = Field([], description='Verb phrases for "TARGET … SOURCE", the plainest first.')


class GraphLayout(BaseModel):
    database: str
    nodes: list[NodeType]
    edges: list[EdgeType]
