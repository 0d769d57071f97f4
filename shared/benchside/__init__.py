"""The agent SDK. The names below, and those of `benchside.testing`, are public; every other module is private."""

from benchside.errors import Problem, Unavailable
from benchside.protocol.cards import EntityColumn, Query, Source
from benchside.protocol.jobs import JobEvent, JobStep
from benchside.sdk.agent import Agent
from benchside.sdk.context import Context
from benchside.sdk.http import Http
from benchside.sdk.markdown import escape
from benchside.sdk.results import (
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
    Ref,
    Subgraph,
    Table,
    Wait,
)

__all__ = [
    "Agent",
    "Answer",
    "Ask",
    "Chart",
    "Code",
    "Context",
    "Entity",
    "EntityColumn",
    "EntitySet",
    "File",
    "Http",
    "Job",
    "JobEvent",
    "JobStep",
    "Offer",
    "Preview",
    "Problem",
    "Query",
    "Ref",
    "Source",
    "Subgraph",
    "Table",
    "Unavailable",
    "Wait",
    "escape",
]
