"""The agent SDK. The names below, and those of `benchside.testing`, are public; every other module is private."""

from benchside.errors import Problem, Unavailable
from benchside.platform.protocol.cards import ArtifactCard, EntityColumn, Query, Source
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
from benchside.wording import escape

__all__ = [
    "Agent",
    "Answer",
    "ArtifactCard",
    "Ask",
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
    "Offer",
    "Preview",
    "Problem",
    "Prose",
    "Query",
    "Ref",
    "Source",
    "Subgraph",
    "Table",
    "Unavailable",
    "Wait",
    "escape",
]
