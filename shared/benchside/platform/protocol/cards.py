"""What a thread shows besides text. Each is the content of an ACTIVITY_SNAPSHOT, replaced in place by its id."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from benchside.platform.protocol.jobs import JobState, JobStep

USER = "user"
Cell = str | int | float | bool | None
StepState = Literal["pending", "approval", "waiting", "done", "asked", "failed", "skipped", "cancelled"]
ReadBy = Literal["local", "model", "user"]


class Source(BaseModel):
    """Where a result's data came from."""

    name: str
    version: str = ""
    credit: str = ""
    licence: str = ""


class Query(BaseModel):
    """The statement that made a result."""

    language: str
    text: str
    parameters: dict[str, Any] = {}
    database: str = Field("", description="The graph database or Postgres schema that it ran in.")


class EntityColumn(BaseModel):
    """Says that a table's rows name things of one type, so that a later question can mean them by "those"."""

    type: str = Field(description="A singular noun, such as Gene.")
    id_column: str
    namespace: str = Field(description="The system that the ids belong to, such as NCBIGene.")
    name_column: str | None = None


class Subset(BaseModel):
    """Rows of a table that can be asked for by name, as in "the upregulated genes". They keep the table's order."""

    name: str
    says: str = Field(description="What exactly it holds.")
    words: list[str] = []
    where: list[tuple[str, Literal["<", "<=", ">", ">=", "="], float | str]] = Field(description="All must hold.")


class ArtifactCard(BaseModel):
    """A result. `rows` holds the first rows only; `total` is the true count."""

    card: Literal["artifact"] = "artifact"
    id: str
    kind: Literal["table", "chart", "subgraph", "file"] = Field(description="All but a file have columns and rows.")
    label: str = Field(description="Its short name within the thread: a1, a2 and so on.")
    title: str
    agent: str = Field(description="`user` for a file that the user attached, or a list that they pasted.")
    source: Source | None = None
    query: Query | None = None
    method: str = Field("", description="How it was made, in plain sentences for a paper.")
    columns: list[str] = []
    rows: list[list[Cell]] = []
    total: int = 0
    entities: list[EntityColumn] = []
    ranking: str | None = Field(None, description="What the order of the rows means, if it is a ranking.")
    subsets: list[Subset] = []
    spec: dict[str, Any] | None = Field(None, description="A chart's Vega-Lite. Its data set `rows` is the rows.")
    file_name: str | None = None
    media_type: str | None = None
    size: int | None = None

    def named_id_columns(self) -> set[str]:
        """The columns of ids that have a column of names beside them."""
        return {entity.id_column for entity in self.entities if entity.name_column not in (None, entity.id_column)}


class Slot(BaseModel):
    """One value of a call."""

    path: list[str | int] = Field(description="The keys and positions that lead to it in the arguments.")
    label: str
    value: str | int | float | bool
    options: list[str | int | float | bool] = Field([], description="If it must be one of a few.")
    is_name: bool = Field(False, description="It names a thing, in the user's words.")


class Alternative(BaseModel):
    """Something else that a name may have meant, and the whole arguments that ask about it."""

    label: str
    arguments: dict[str, Any]


class Correctable(BaseModel):
    """The call that a reading came to. To correct it, send it back, changed, as a message's `call`."""

    tool: str
    arguments: dict[str, Any]
    slots: list[Slot] = []
    alternatives: list[Alternative] = []


class ReadingCard(BaseModel):
    """How a message was understood, shown before the results of that reading."""

    card: Literal["reading"] = "reading"
    id: str
    agent: str
    read_by: ReadBy
    says: str
    notes: list[str] = []
    call: Correctable | None = None


class PlanStep(BaseModel):
    name: str
    agent: str
    task: str
    needs: list[str]
    state: StepState


class PlanCard(BaseModel):
    """Shown for plans of several steps."""

    card: Literal["plan"] = "plan"
    id: str
    steps: list[PlanStep]


class ApprovalCard(BaseModel):
    """Waits for a `decide` frame that names its id. Its parameters never change: a change makes a new card."""

    card: Literal["approval"] = "approval"
    id: str
    agent: str
    summary: str
    details: dict[str, str] = {}
    parameters: dict[str, Any] = {}
    then: list[str] = Field([], description="The steps that follow.")
    state: Literal["pending", "approved", "refused", "changed", "ended"] = Field(
        "pending", description="`ended` in a fork, if it was still pending at the turn that was forked."
    )


class Option(BaseModel):
    """With a `form` (a JSON Schema of an object), choosing it needs values, for which `values` has a start."""

    label: str
    form: dict[str, Any] | None = None
    values: dict[str, Any] = {}


class QuestionCard(BaseModel):
    """Answered by a `choose` frame, by typing an option's number, or by simply asking again."""

    card: Literal["question"] = "question"
    id: str
    agent: str
    text: str
    options: list[Option] = []
    chosen: int | None = None
    closed: bool = Field(False, description="It was answered, or its plan has ended.")


class ProgressCard(BaseModel):
    """What a step is doing. Of no interest once its turn has ended."""

    card: Literal["progress"] = "progress"
    id: str
    agent: str
    text: str


class RunCard(BaseModel):
    card: Literal["run"] = "run"
    id: str
    agent: str
    title: str
    state: JobState
    message: str = ""
    steps: list[JobStep] = []


class ProblemCard(BaseModel):
    card: Literal["problem"] = "problem"
    id: str
    agent: str
    code: str
    message: str


class SuggestionsCard(BaseModel):
    """Questions that can be sent as they are."""

    card: Literal["suggestions"] = "suggestions"
    id: str
    questions: list[str]


Card = Annotated[
    ArtifactCard
    | ReadingCard
    | PlanCard
    | ApprovalCard
    | QuestionCard
    | ProgressCard
    | RunCard
    | ProblemCard
    | SuggestionsCard,
    Field(discriminator="card"),
]
