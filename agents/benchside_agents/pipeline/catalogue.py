"""Finds pipelines: each is a folder with a workflow and a manifest. Folders are looked at anew on every call."""

import logging
import os
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import yaml
from pydantic import ValidationError

from benchside import BadSettings, NotFound
from benchside.platform.settings import Settings
from benchside.wording import explain
from benchside_agents.pipeline import soundness
from benchside_agents.pipeline.manifest import Output, Pipeline

__all__ = ["Catalogue", "Output", "Pipeline", "find", "load", "pipelines", "read"]

logger = logging.getLogger(__name__)
FOLDER = Path(__file__).with_name("pipelines")
MANIFEST = "pipeline.yaml"


@dataclass
class Catalogue:
    pipelines: list[Pipeline] = field(default_factory=list)
    faults: dict[Path, str] = field(default_factory=dict)
    """Why a folder gives no pipeline."""

    def find(self, name: str) -> Pipeline:
        wanted = _plain(name)
        found = [each for each in self.pipelines if _plain(each.name) == wanted] or [
            each for each in self.pipelines if wanted in map(_plain, each.names)
        ]
        if len(found) == 1:
            return found[0]
        for folder, fault in self.faults.items():
            if _plain(folder.name) == wanted:
                raise BadSettings(f"The pipeline {folder.name} cannot be used. {fault}")
        there = ", ".join(each.name for each in found or self.pipelines)
        raise NotFound(
            f"There is {'more than one' if found else 'no'} pipeline called “{name[:100]}”. There is: {there}."
        )


def _plain(name: str) -> str:
    return name.casefold().replace("_", "-")


def load(folder: Path) -> Pipeline:
    """Raises BadSettings, which names the file and the field."""
    file = folder / MANIFEST
    try:
        pipeline = _parse(file, file.read_bytes())
    except OSError as error:
        raise BadSettings(f"{file}: {error.strerror}.") from None
    if fault := next(soundness.missing_files(pipeline), None):
        raise BadSettings(f"{file}: {fault}.")
    return pipeline


@lru_cache(maxsize=256)
def _parse(file: Path, content: bytes) -> Pipeline:
    try:
        declared = yaml.safe_load(content)
        if not isinstance(declared, dict):
            raise BadSettings(f"{file}: it must hold fields, at least name, description and outputs.")
        pipeline = Pipeline.model_validate(declared)
    except ValidationError as error:
        raise BadSettings(f"{file}: {explain(error).replace('Value error, ', '')}.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise BadSettings(f"{file}{line}: {error.problem}.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadSettings(f"{file}: it is not YAML in UTF-8: {str(error).splitlines()[0]}.") from None
    if fault := next(soundness.faults(pipeline), None):
        raise BadSettings(f"{file}: {fault}.")
    pipeline._folder = file.parent
    return pipeline


def read(settings: Settings | None = None) -> Catalogue:
    """The shipped pipelines, then those of the setting, then the home's. Of two with one name, the first stays."""
    found = Catalogue()
    named = [Path(part).expanduser() for part in ((settings and settings.pipelines) or "").split(os.pathsep) if part]
    found.faults = {root: f"{root}, in BENCHSIDE_PIPELINES, is no folder." for root in named if not root.is_dir()}
    roots = [FOLDER, *named, *([settings.home / "pipelines"] if settings and settings.home else [])]
    for folder in dict.fromkeys(folder for root in roots for folder in _folders(root.absolute())):
        try:
            pipeline = load(folder)
            if taken := next((each for each in found.pipelines if each.name == pipeline.name), None):
                raise BadSettings(f"{folder / MANIFEST}: name: {pipeline.name} is taken by {taken.folder}.")
            found.pipelines.append(pipeline)
        except BadSettings as fault:
            found.faults[folder] = str(fault)
    for text in found.faults.values():
        _log_once(text)
    return found


def _folders(root: Path) -> list[Path]:
    """A folder with only a Snakefile counts, so that a forgotten manifest is reported."""
    if os.access(root / MANIFEST, os.F_OK):
        return [root]
    marked = {file.parent for name in (MANIFEST, "pipeline.yml", "Snakefile") for file in root.glob(f"*/{name}")}
    return sorted(folder for folder in marked if not folder.name.startswith("."))


@lru_cache(maxsize=256)
def _log_once(fault: str) -> None:
    logger.warning("A pipeline cannot be used. %s", fault)


def pipelines(settings: Settings | None = None) -> list[Pipeline]:
    return read(settings).pipelines


def find(name: str, settings: Settings | None = None) -> Pipeline:
    return read(settings).find(name)
