"""The agent SDK. The names below are public, and so are those of the modules that docs/sdk.md lists."""

from benchside.errors import BadArguments, BadSettings, Cancelled, NotFound, Problem, TimedOut, TooLarge, Unavailable
from benchside.platform.protocol.cards import ArtifactCard, Cell, EntityColumn, Query, Source, Subset
from benchside.platform.protocol.jobs import JobEvent, JobStep
from benchside.platform.results import (
    Answer,
    Ask,
    Chart,
    Code,
    Entity,
    EntitySet,
    File,
    Job,
    Offer,
    Preview,
    Prose,
    Ref,
    Subgraph,
    Table,
    Wait,
)
from benchside.sdk.agent import Agent
from benchside.sdk.context import Context
from benchside.sdk.history import Exchange
from benchside.sdk.http import Http
from benchside.sdk.tool import Tool
from benchside.wording import escape

__all__ = [
    "Agent",
    "Answer",
    "ArtifactCard",
    "Ask",
    "BadArguments",
    "BadSettings",
    "Cancelled",
    "Cell",
    "Chart",
    "Code",
    "Context",
    "Entity",
    "EntityColumn",
    "EntitySet",
    "Exchange",
    "File",
    "Http",
    "Job",
    "JobEvent",
    "JobStep",
    "NotFound",
    "Offer",
    "Preview",
    "Problem",
    "Prose",
    "Query",
    "Ref",
    "Source",
    "Subgraph",
    "Subset",
    "Table",
    "TimedOut",
    "TooLarge",
    "Tool",
    "Unavailable",
    "Wait",
    "escape",
]
