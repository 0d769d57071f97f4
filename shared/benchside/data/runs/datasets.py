"""A data set is a few files in storage and a sample sheet, which its layout repeats so that plans need no file."""

import csv
import hashlib
import io
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from pydantic import BaseModel, ConfigDict, Field

from benchside.data.runs.order import StoredFile
from benchside.platform.services import Platform
from benchside.platform.store import sources
from benchside.platform.store.sources import DataSource

KIND = "dataset"


class Column(BaseModel):
    """A column of the sample sheet."""

    model_config = ConfigDict(extra="forbid")

    name: str
    description: str = ""
    words: list[str] = []
    numeric: bool = False
    """A quantity. Any other column names groups, even if it does so with digits."""
    cast: bool = Field(False, exclude=True)
    """A design said which of the two it is."""
    levels: dict[str, list[str]] = {}
    """Other words for its values."""
    reference: str | None = None
    """The level that others are compared with, unless the user says otherwise."""
    values: list[str] = []
    """One for each sample; empty where unknown."""

    @property
    def sizes(self) -> Counter[str]:
        return Counter(value for value in self.values if value)

    @property
    def comparable(self) -> list[str]:
        """The levels that have replicates, if there are two or more."""
        levels = [level for level, size in self.sizes.items() if size > 1]
        return levels if len(levels) > 1 and not self.numeric else []

    def say(self, level: str | None = None) -> str:
        """The column, or one of its levels, with its plain name: "ko (knockout)"."""
        name, words = (self.name, self.words) if level is None else (level, self.levels.get(level, []))
        return f"{name} ({words[0]})" if words else name


class Layout(BaseModel):
    model_config = ConfigDict(extra="forbid")

    description: str
    words: list[str] = []
    namespace: str
    """The system that the ids of its genes, or other features, belong to."""
    samples: list[str]
    columns: list[Column]
    files: dict[str, StoredFile] = {}


@dataclass
class DataSet:
    source: DataSource

    @property
    def name(self) -> str:
        return self.source.name

    @property
    def pinned(self) -> str:
        """A name for this very version. The id stands for it, since a version's label can be used twice."""
        return f"{self.name}@{self.source.id[:8]}"

    @cached_property
    def layout(self) -> Layout:
        return Layout.model_validate(self.source.layout)


def publish(platform: Platform, source: DataSource, layout: Layout, files: Mapping[str, bytes]) -> None:
    """Store the files and the sample sheet, then list the data set: it is there whole or not at all."""
    sheet = io.StringIO()
    writer = csv.writer(sheet, delimiter="\t", lineterminator="\n")
    writer.writerow(["sample", *(column.name for column in layout.columns)])
    writer.writerows(zip(layout.samples, *(column.values for column in layout.columns), strict=True))
    stored = {}
    for name, content in {**files, "samples": sheet.getvalue().encode()}.items():
        stored[name] = StoredFile(key=f"datasets/{source.id}/{name}.tsv", sha256=hashlib.sha256(content).hexdigest())
        platform.files.put(stored[name].key, content)
    body = layout.model_copy(update={"files": stored}).model_dump()
    with platform.db.transaction() as tx:
        sources.publish(tx, source.model_copy(update={"layout": body}))
