"""Graphs as the HTTP routes take and give them. Unlike a layout, these names are public."""

import re
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from benchside.data.graphs.layout import GraphLayout
from benchside.platform.protocol.jobs import JobState
from benchside.platform.settings import GRAPH_PASSWORD
from benchside.platform.store.sources import DataSource

NAME = re.compile(r"\w[\w.-]{0,62}")
CITATION = {"title", "version", "credit", "licence"}
MOST_MENTIONS = 200
_FIELDS = {
    "load": {"nodes", "edges", "types", "synonyms", "max_bad_rows", "database", "vocabulary", *CITATION},
    "connect": {"uri", "user", "password_env", "database", "vocabulary", *CITATION},
    "update": {"vocabulary", *CITATION},
    "remove": set(),
}
Text = Annotated[str, Field(max_length=4000, pattern=r"^[^\x00]*$")]
Files = Annotated[list[Annotated[Text, Field(min_length=1)]], Field(max_length=200)]


class NewChange(BaseModel):
    """Each file is an upload's id. A command that runs beside the server has paths in their place."""

    model_config = ConfigDict(extra="forbid")

    action: Literal["load", "connect", "update", "remove"]
    graph: Text
    nodes: Files = []
    edges: Files = []
    types: Text | None = None
    synonyms: Files = []
    vocabulary: Text | None = None
    max_bad_rows: int | None = Field(None, ge=0)
    database: Text | None = None
    uri: Text | None = None
    user: Text | None = None
    password_env: Text | None = None
    title: Text | None = None
    version: Text | None = None
    credit: Text | None = None
    licence: Text | None = None

    @model_validator(mode="after")
    def _fits_its_action(self) -> Self:
        given = self.model_dump(exclude_defaults=True, exclude={"action", "graph"}).keys()
        if extra := given - _FIELDS[self.action]:
            raise ValueError(f"{self.action} takes no {min(extra)}")
        if self.action in ("load", "connect") and not NAME.fullmatch(self.graph):
            raise ValueError("a graph's name has up to 63 letters, digits, dots, hyphens and underscores")
        if self.action == "load" and not (self.nodes and self.edges):
            raise ValueError("load needs nodes and edges")
        if self.action == "update" and not given:
            raise ValueError("update needs something to change")
        uri = self.uri or ""
        if self.action == "connect" and ("@" in uri or not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://.", uri)):
            raise ValueError("the URI must be like bolt://host:7687 or neo4j+s://host, with no user or password in it")
        if self.password_env and not GRAPH_PASSWORD.fullmatch(self.password_env):
            raise ValueError(
                "the password's variable must be of the form BENCHSIDE_SOMETHING_PASSWORD, and be neither the "
                "loader's nor an agent's secret"
            )
        return self

    def files(self) -> list[str]:
        named = [*self.nodes, *self.edges, self.types, *self.synonyms, self.vocabulary]
        return list(dict.fromkeys(filter(None, named)))

    def with_files(self, places: dict[str, str]) -> Self:
        lists = {name: [places[each] for each in getattr(self, name)] for name in ("nodes", "edges", "synonyms")}
        return self.model_copy(
            update=lists | {name: places.get(getattr(self, name)) for name in ("types", "vocabulary")}
        )


class GraphSummary(BaseModel):
    name: str
    title: str
    version: str
    credit: str
    licence: str
    nodes: int
    edges: int
    uri: str | None
    """Of a connected graph's server."""

    @classmethod
    def of(cls, source: DataSource) -> Self:
        layout = GraphLayout.model_validate(source.layout)
        return cls(
            **source.model_dump(include={"name", *CITATION}),
            nodes=layout.node_count or sum(node.count for node in layout.nodes),
            edges=layout.edge_count or sum(edge.count for edge in layout.edges),
            uri=layout.server.uri if layout.server else None,
        )


class Graphs(BaseModel):
    graphs: list[GraphSummary]


class Outcome(BaseModel):
    """A change that failed has notes and bad rows too."""

    graph: GraphSummary | None = None
    notes: list[str] = []
    bad_rows: int = 0


class Change(Outcome):
    id: str
    state: JobState
    message: str = ""
    done: int = 0
    total: int | None = None
    bad_rows_url: str | None = None


class Mentions(BaseModel):
    model_config = ConfigDict(extra="forbid")

    mentions: list[str] = Field(max_length=MOST_MENTIONS)
    types: list[Text] = Field([], max_length=200)


class Candidate(BaseModel):
    id: str
    name: str
    score: float
    type: str
    matched: str


class Link(BaseModel):
    mention: str
    sure: bool
    candidates: list[Candidate]


class Links(BaseModel):
    links: list[Link]
