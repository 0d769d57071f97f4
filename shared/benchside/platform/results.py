"""What a tool may return."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from itertools import chain
from typing import IO, Annotated, Any, ClassVar, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo

from benchside.platform.protocol.cards import EntityColumn, Query, Source, Subset


@dataclass
class Table:
    """Rows that go straight to the user. `rows` may be a generator: it is stored as it is read, and counted."""

    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]
    _: KW_ONLY
    title: str = ""
    source: Source | str | None = None
    query: Query | None = None
    entities: Sequence[EntityColumn] = ()
    """The things that the rows name, the main ones first."""
    ranking: str | None = None
    """What the order means, such as "by p-value, smallest first". Without it, "the top 10" is refused."""
    method: str = ""
    """How it was made, in plain sentences for a paper's methods section."""
    workings: Mapping[str, Any] | None = None
    """JSON from which it can be worked out again. It is stored apart, and goes to neither the page nor a model."""
    subsets: Sequence[Subset] = ()
    """Named parts of it, so that a later message can say "the upregulated genes"."""

    @classmethod
    def from_records(cls, records: Iterable[Mapping[str, Any]], **details: Any) -> Self:
        """A column for every key of any record. Reads all the records; for a stream, give columns and rows."""
        kept = list(records)
        columns = list(dict.fromkeys(chain.from_iterable(kept)))
        return cls(columns, [[record.get(column) for column in columns] for record in kept], **details)


@dataclass
class Chart(Table):
    """Rows, and a Vega-Lite specification that draws them. It reads them as the data set named `rows`."""

    _: KW_ONLY
    spec: Mapping[str, Any]


@dataclass
class Subgraph(Table):
    """Edges that are drawn as a network. Each row is one edge: `COLUMNS`, and then its properties."""

    COLUMNS: ClassVar = ("source", "source_id", "source_type", "relationship", "target", "target_id", "target_type")

    @classmethod
    def of(cls, edges: Iterable[Sequence[Any]], properties: Sequence[str] = (), **details: Any) -> Self:
        return cls([*cls.COLUMNS, *properties], edges, **details)


@dataclass
class Stored:
    """A file that is already in file storage."""

    key: str


@dataclass
class File:
    """A download. PNG and JPEG files are also shown in the chat."""

    name: str
    content: bytes | IO[bytes] | Stored
    """A stream is read from its start, and closed."""
    media_type: str
    _: KW_ONLY
    title: str = ""
    source: Source | str | None = None


Artifact = Table | File


@dataclass(init=False)
class Answer:
    """Markdown, then artifacts, shown exactly as given. Pass names that come from data through `escape`."""

    text: str
    artifacts: tuple[Artifact, ...]
    reading: str
    """How the request was understood, in plain words. It replaces the reader's own description."""
    notes: tuple[str, ...]
    """Corrections and assumptions, shown with the reading."""

    def __init__(self, text: str, *artifacts: Artifact, reading: str = "", notes: Iterable[str] = ()) -> None:
        self.text, self.artifacts, self.reading, self.notes = text, artifacts, reading, tuple(notes)


@dataclass
class Ask:
    """A question back to the user. Each choice maps a label to the arguments to change before calling again."""

    question: str
    choices: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    fields: Sequence[str] = ()
    """Parameters of the tool for the user to fill in."""


@dataclass
class Preview:
    """What the user is shown before a tool that writes or costs compute may run."""

    summary: str
    details: Mapping[str, str] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """Defaults that were filled in, so that the approval fixes them too."""


@dataclass
class Job:
    """Long work that goes on without a worker. Its id is the same however often the step is delivered."""

    id: str
    result: dict[str, Any] = field(default_factory=dict)
    """From the job's final event."""
    data: dict[str, Any] = field(default_factory=dict)
    """From `Wait.data`."""
    callback: str | None = field(default=None, repr=False)
    """From `ctx.job`, if the server has a public URL: where to POST the job's events. It holds a secret."""


@dataclass
class Wait:
    """Parks the plan until the job ends. If it completes, the agent's continuation named `then` gives the result."""

    job: Job
    then: str
    _: KW_ONLY
    text: str = ""
    data: Mapping[str, Any] = field(default_factory=dict)
    poll: str | None = None
    """The agent's poller, for a system that sends no events or may lose them."""


Result = Answer | Table | File | Ask | Wait | str

Code = Annotated[str, Field(json_schema_extra={"contentMediaType": "text/plain"})]
"""A parameter that takes a message's fenced block as it is. The tool's examples show which languages."""


def _collect(text: str, info: ValidationInfo) -> str:
    if isinstance(info.context, list):
        info.context.append(text)
    return text


Prose = Annotated[str, Field(max_length=4000), AfterValidator(_collect)]
"""Text for readers. A model's reaches the tool only if the results that it was shown have its numbers and names."""


class Ref(BaseModel):
    """An earlier result, by reference. Its rows are never retyped."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    artifact: str = Field(description="An artifact's label (such as a3) or saved name, or an earlier step's name.")
    type: str | None = Field(None, description="Which of its entity types is meant, if not the first.")
    top: int | None = Field(None, ge=1, description="Only this many, from the top of a ranked table.")
    subset: str | None = Field(
        None, description="One of the subsets that the table lists. `top` counts within it.", exclude_if=lambda v: not v
    )


@dataclass(frozen=True)
class Entity:
    id: str
    name: str | None


@dataclass(frozen=True)
class EntitySet:
    """The distinct things that a Ref means, in their table's order."""

    type: str
    namespace: str
    members: tuple[Entity, ...]
    description: str
    """For a reading, such as 'the 12 genes in a1 (Genes linked to asthma)'."""


@dataclass
class Offer:
    """Something that an agent really has, for "what can you do?"."""

    name: str
    description: str
    examples: Sequence[str] = ()
    """Questions that work as they are."""
    credit: str = ""
