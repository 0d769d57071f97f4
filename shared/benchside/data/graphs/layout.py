"""What a graph holds and where. It is the `layout` of a source of kind `graph`."""

import os
import re
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, SecretStr

from benchside.errors import BadSettings
from benchside.platform.settings import Settings

KIND = "graph"

Scalar = bool | int | float | str
PropertyType = Literal["string", "integer", "float", "boolean", "other"]


class Property(BaseModel):
    type: PropertyType = Field(description="Of the value, or of each item of a list. `other`: dates, points, a mix.")
    is_list: bool = False
    values: list[Scalar] = Field([], description="Commonest first. Long texts are left out.")
    complete: bool = Field(False, description="Whether `values` holds every value that there is.")
    low: int | float | None = None
    high: int | float | None = None
    share: float = Field(1, description="The share of the nodes or edges that have it.")


class NodeType(BaseModel):
    label: str
    count: int
    namespaces: list[str] = Field([], description="The systems that its ids belong to, commonest first.")
    id_prefix: str = Field("", description="What every id has before that system's id, as in `Disease::DOID:14330`.")
    id_property: str = Field("id", description="Empty if the nodes have neither an id nor a name.")
    unique_ids: bool = Field(True, description="False if the name stands in for an id, so that nodes may share one.")
    elsewhere: int = Field(0, description="Nodes that the files gave this label too, but that are under another.")
    name_property: str = "name"
    properties: list[str] = []
    details: dict[str, Property] = Field({}, description="The type and values of each property.")
    description: str = ""
    words: list[str] = Field([], description="Other nouns that people use for it.")
    samples: list[str] = Field([], description="The names of a few well-connected nodes.")

    def stored_id(self, text: str) -> str | int:
        """An id from the entity index, where all are text, as a query's parameter must give it."""
        detail = self.details.get(self.id_property)
        return int(text) if detail and detail.type == "integer" and re.fullmatch(r"-?[0-9]{1,18}", text) else text


class EdgeType(BaseModel):
    type: str
    source: str
    target: str
    count: int
    properties: list[str] = []
    details: dict[str, Property] = Field({}, description="The type and values of each property.")
    description: str = ""
    forward: list[str] = Field([], description='Verb phrases for "SOURCE … TARGET", the plainest first.')
    backward: list[str] = Field([], description='Verb phrases for "TARGET … SOURCE", the plainest first.')
    aliases: list[str] = Field([], description="What the loaded files called it, such as an abbreviation.")
    mutual: bool | None = Field(None, description="Whether its stored direction means nothing. None: not stated.")
    hierarchy: bool | None = Field(None, description="Whether it leads to a wider term. None: not stated.")


class Example(BaseModel):
    model_config = ConfigDict(extra="forbid")

    question: str
    cypher: str


class Server(BaseModel):
    uri: str
    user: str = "neo4j"
    password_variable: str | None = Field(None, description="The environment variable that holds the password.")


class GraphLayout(BaseModel):
    database: str
    server: Server | None = Field(None, description="None for the server in the settings.")
    claim: str | None = Field(None, description="For a graph loaded into an existing server, its row of graph_claims.")
    nodes: list[NodeType]
    edges: list[EdgeType]
    description: str = ""
    examples: list[Example] = []
    node_count: int = Field(0, description="Where nodes have several labels, less than the sum over labels.")
    edge_count: int = 0
    left_out: int = Field(0, description="The bad rows of node and edge files that were not loaded.")

    def access(self, settings: Settings) -> Settings:
        """The settings that reach this graph's server."""
        if self.server is None:
            return settings
        variable = self.server.password_variable
        if variable and not os.environ.get(variable):
            raise BadSettings(f"Set {variable} to the password for {self.server.uri}, also where Benchside is started.")
        password = SecretStr(os.environ[variable]) if variable else None
        return settings.model_copy(
            update={"neo4j_uri": self.server.uri, "neo4j_user": self.server.user, "neo4j_password": password}
        )
