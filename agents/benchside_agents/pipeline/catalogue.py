"""Finds pipelines: each is a folder with a workflow and a manifest, `pipeline.yaml`."""

from functools import cache
from pathlib import Path

import yaml

from benchside.errors import NotFound
from benchside_agents.pipeline.manifest import Output, Pipeline

__all__ = ["Output", "Pipeline", "find", "load", "pipelines"]

FOLDER = Path(__file__).with_name("pipelines")


def load(folder: Path) -> Pipeline:
    pipeline = Pipeline.model_validate(yaml.safe_load((folder / "pipeline.yaml").read_text("utf-8")))
    pipeline._folder = folder
    return pipeline


@cache
def pipelines() -> tuple[Pipeline, ...]:
    return tuple(load(file.parent) for file in sorted(FOLDER.glob("*/pipeline.yaml")))


def find(name: str) -> Pipeline:
    for pipeline in pipelines():
        if name.casefold() in map(str.casefold, pipeline.names):
            return pipeline
    raise NotFound(f"There is no pipeline called “{name[:100]}”. There is: {', '.join(p.name for p in pipelines())}.")
