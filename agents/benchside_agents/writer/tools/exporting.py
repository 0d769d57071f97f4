"""Packs results, their records and a notebook into a zip. Rows and files pass through as streams."""

import hashlib
import json
import re
import zipfile
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import IO, Any

from benchside import ArtifactCard, Context, Exchange, Problem, Ref, Unavailable
from benchside_agents.writer.bundled import tables
from benchside_agents.writer.document import Document, Heading, Paragraph, sentence
from benchside_agents.writer.formats import markdown
from benchside_agents.writer.material import Material, gap
from benchside_agents.writer.parts import answers
from benchside_agents.writer.parts.methods import Methods
from benchside_agents.writer.parts.references import References
from benchside_agents.writer.tools import composing, notebook

MOST_FILE_BYTES = 100_000_000
_BATCH_ROWS = 5000
_EXTENSIONS = {"cypher": "cypher", "sql": "sql", "python": "py"}
_TYPES = {str: "text", int: "integer", float: "number", bool: "boolean", type(None): "missing"}
_DRIVERS = {"cypher": "neo4j", "sql": "psycopg[binary]"}


class Export:
    def __init__(self, ctx: Context, material: Material) -> None:
        self._ctx, self._material = ctx, material
        self._statements = Methods(material.lineage, References()).statements
        self._sums: dict[str, str] = {}
        self._texts: dict[str, str] = {}
        self._needs = {"ipykernel", "pandas"}
        self._software: dict[str, str] = {}
        self.results: list[dict[str, Any]] = []

    def write(self, target: IO[bytes]) -> None:
        material = self._material
        with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as self._archive:
            for answer in material.lineage:
                self.results += [self._result(answer, card) for card in answer.artifacts]
            for path in sorted(Path(__file__).parent.with_name("bundled").glob("*.py")):
                self._add(f"reproduce/{path.name}", [path.read_bytes()])
            self._text("README.md", notebook.introduction())
            self._text("methods.md", markdown.render(composing.methods_section(material)[0]))
            self._text("answers.md", markdown.render(_transcript(material)))
            pinned = (f"{name}=={number}" for name, number in self._software.items())
            self._text("requirements.txt", "\n".join(sorted([*self._needs, *pinned])) + "\n")
            manifest = {
                "format": 1,
                "benchside": version("benchside"),
                "created": datetime.now(UTC).isoformat(timespec="seconds"),
                "thread": self._ctx.thread,
                "results": self.results,
                "steps_without_result": [gap(each) for each in material.missing],
                "sha256": self._sums,
            }
            # The notebook has no checksum, since running it changes it.
            self._archive.writestr("reproduce.ipynb", notebook.render(self.results, self._texts))
            self._archive.writestr("manifest.json", _json(manifest))

    def _add(self, path: str, chunks: Iterable[bytes]) -> str:
        if path not in self._sums:
            digest = hashlib.sha256()
            with self._archive.open(path, "w", force_zip64=True) as member:
                for chunk in chunks:
                    self._ctx.check_cancelled()
                    digest.update(chunk)
                    member.write(chunk)
            self._sums[path] = digest.hexdigest()
        return path

    def _text(self, path: str, text: str) -> str:
        return self._add(path, [text.encode()])

    def _result(self, answer: Exchange, card: ArtifactCard) -> dict[str, Any]:
        self._ctx.progress(f"Packing {card.label}")
        result = card.model_dump(include={"label", "title", "kind", "agent", "source"}, exclude_none=True)
        result |= {"asked": answer.asked, "reading": answer.reading}
        if card.kind == "file":
            return result | {"media_type": card.media_type} | self._file(card)
        kinds: list[set[type]] = [set() for _ in card.columns]
        path = self._add(f"tables/{_name(f'{card.label}_{card.title}')}.csv", self._lines(card, kinds))
        result |= card.model_dump(include={"columns", "ranking", "entities", "subsets"})
        result |= {"path": path, "rows": card.total, "types": [sorted(_TYPES[t] for t in seen) for seen in kinds]}
        if card.spec:
            result["spec"] = self._text(f"charts/{card.label}.vl.json", _json(card.spec))
            self._needs.add("vl-convert-python")
        if query := card.query:
            name = next(each.name for each in self._statements if any(own.id == card.id for own in each.cards))
            path = self._text(f"queries/{name}.{_EXTENSIONS.get(query.language.lower(), 'txt')}", query.text)
            result["query"] = query.model_dump(mode="json", exclude={"text"}) | {"path": path}
            self._texts[path] = query.text
            self._needs.update(filter(None, [_DRIVERS.get(query.language.lower())]))
        if workings := self._ctx.workings(Ref(artifact=card.label)):
            result["workings"] = self._workings(card, workings)
        return result

    def _lines(self, card: ArtifactCard, kinds: list[set[type]]) -> Iterator[bytes]:
        # Without the mark of byte order, Excel misreads every letter beyond ASCII.
        yield tables.line(card.columns).encode("utf-8-sig")
        rows = (record.values() for record in self._ctx.rows(Ref(artifact=card.label)))
        while batch := list(islice(rows, _BATCH_ROWS)):
            for seen, cells in zip(kinds, zip(*batch, strict=True), strict=True):
                seen.update(map(type, cells))
            yield "".join(map(tables.line, batch)).encode()

    def _file(self, card: ArtifactCard) -> dict[str, str]:
        if (card.size or 0) > MOST_FILE_BYTES:
            return {
                "left_out": f"{card.label} is left out, being over {MOST_FILE_BYTES // 10**6} MB. Download it alone."
            }
        path = f"files/{_name(f'{card.label}_{card.file_name}')}"
        try:
            with self._ctx.open(Ref(artifact=card.label)) as stream:
                return {"path": self._add(path, iter(lambda: stream.read(1 << 20), b""))}
        except Unavailable:
            raise
        except Problem as problem:
            return {"left_out": f"{card.label} is left out. {problem}"}

    def _workings(self, card: ArtifactCard, workings: dict[str, Any]) -> dict[str, str]:
        if workings.get("kind") == "statistics":
            modules = workings.pop("modules")
            # Results of one thread may have been computed by different releases.
            package = f"statistics_{hashlib.sha256(_json(modules).encode()).hexdigest()[:8]}"
            for name, source in modules.items():
                self._text(f"reproduce/{package}/{_name(name)}.py", source)
            workings["package"] = f"reproduce.{package}"
            self._software |= workings["software"]
            self._needs.add("pydantic")
        path = self._text(f"workings/{card.label}.json", json.dumps(workings, ensure_ascii=False))
        return {"kind": str(workings.get("kind", "")), "path": path}


def _transcript(material: Material) -> Document:
    document = Document("Answers")
    for answer in material.answers if material.whole_thread else material.lineage:
        said = [f"Read as: {answer.reading}"] * bool(answer.reading)
        made = [f"{card.label}: {card.title}" for card in answer.artifacts]
        document.blocks += [
            Heading(answer.asked),
            Paragraph.of(" ".join(map(sentence, [*said, *answer.notes]))),
            *answers.blocks(answer.text),
            *map(Paragraph.of, made),
        ]
    if material.missing:
        document.blocks += [Heading("Steps with no result"), *(Paragraph.of(gap(each)) for each in material.missing)]
    return document


def _name(text: str) -> str:
    """One harmless path segment. A long name loses its middle, so that it keeps its extension."""
    name = re.sub(r"[^A-Za-z0-9.+-]+", "_", text).rstrip("._-")
    return name if len(name) <= 70 else f"{name[:54]}_{name[-15:]}"


def _json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False) + "\n"
