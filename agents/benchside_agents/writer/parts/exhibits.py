"""Makes numbered figures and tables of a thread's artifacts."""

from dataclasses import dataclass, field
from itertools import islice

from benchside import ArtifactCard, Context, Problem
from benchside_agents.writer.document import Block, Figure, Grid, Paragraph, counted, sentence, shortened
from benchside_agents.writer.material import Material
from benchside_agents.writer.parts.references import References, papers

MOST_COLUMNS = 8
MOST_PICTURE_BYTES = 20_000_000
_MOST_TURNED = 5
_CELL_CHARACTERS = 160


@dataclass
class Pictures:
    """Draws each once, however often a brief is laid out."""

    ctx: Context
    faults: dict[str, str] = field(default_factory=dict)
    _drawn: dict[str, tuple[bytes, str, float]] = field(default_factory=dict)

    def of(self, card: ArtifactCard, material: Material) -> tuple[bytes, str, float] | None:
        """Its bytes, extension and aspect."""
        if card.label not in self._drawn and card.label not in self.faults:
            try:
                self._drawn[card.label] = _measured(self._content(card, material))
            except Problem as problem:
                self.faults[card.label] = f"{card.label} ({card.title}) could not be drawn. {problem}"
        return self._drawn.get(card.label)

    def _content(self, card: ArtifactCard, material: Material) -> bytes:
        if card.kind == "chart":
            self.ctx.progress(f"Drawing {card.label}")
            return self.ctx.draw(material.ref(card))
        if (card.size or 0) > MOST_PICTURE_BYTES:
            raise Problem(f"A picture in a document may have {MOST_PICTURE_BYTES // 10**6} MB.")
        with self.ctx.open(material.ref(card)) as stream:
            return stream.read()


def _measured(content: bytes) -> tuple[bytes, str, float]:
    from docx.image.image import Image

    try:
        image = Image.from_blob(content)
        extension = {"image/png": "png", "image/jpeg": "jpeg"}[image.content_type]
        return content, extension, max(image.px_height, 1) / image.px_width
    except Exception as error:  # The library has no common class for what a damaged file causes.
        raise Problem("It is not a whole PNG or JPEG file.") from error


def is_picture(card: ArtifactCard) -> bool:
    return card.kind == "chart" or card.media_type in ("image/png", "image/jpeg")


@dataclass
class Exhibits:
    ctx: Context
    material: Material
    pictures: Pictures
    references: References
    figures: int = 0
    tables: int = 0

    def show(self, card: ArtifactCard, *, rows: int, height: float) -> list[Block]:
        if not is_picture(card):
            if card.kind == "file":
                return [
                    Paragraph.of(f"The file {card.file_name} ({card.title}) is {card.label} in the thread.", "note")
                ]
            return self._table(card, rows)
        if picture := self.pictures.of(card, self.material):
            self.figures += 1
            return [Figure(f"Figure {self.figures}", self._caption(card), *picture, height)]
        fault = Paragraph.of(self.pictures.faults[card.label], "warning")
        return [fault, *(self._table(card, rows) if card.columns else [])]

    def _caption(self, card: ArtifactCard) -> str:
        cited = f" Data: {card.source.name} {self.references.source(card.source)}." if card.source else ""
        return f"{card.title.rstrip('.')} ({card.label}).{cited}"

    def _table(self, card: ArtifactCard, most: int) -> list[Block]:
        ref, caption = self.material.ref(card), [self._caption(card)]
        stream = self.ctx.rows(ref)
        records = list(islice(stream, most))
        narrowed = card.label in self.material.parts
        total = len(records) + sum(1 for _ in stream) if narrowed else card.total
        if not records:
            return [Paragraph.of(f"{caption[0]} It has no rows.", "note")]
        caption += [f"Only those that are {each.says}." for each in card.subsets if each.name == ref.subset]
        caption += [f"Only the top {ref.top:,} of {card.total:,}."] if ref.top and ref.top < card.total else []
        caption += [sentence(f"Ranked {card.ranking}")] if card.ranking else []
        keys = list(records[0])
        if cited := papers(card):
            # The references have these, with room for them.
            whole = any(entity.name_column == "title" for entity in cited)
            keys = [
                key for key in keys if not whole or key not in ("authors", "venue", "doi", *card.named_id_columns())
            ]
        turned = len(keys) > MOST_COLUMNS and len(records) == total <= _MOST_TURNED and len(keys) <= 40 and not cited
        shown = keys if turned else keys[:MOST_COLUMNS]
        grid = [shown, *([_cell(record[key]) for key in shown] for record in records)]
        if cited:
            marks = [" ".join(self.references.paper(entity, record) for entity in cited) for record in records]
            grid = [[*row, mark] for row, mark in zip(grid, ["reference", *marks], strict=True)]
        if turned:
            grid = [list(row) for row in zip(*grid, strict=True)]
        cuts = [f"first {len(records):,} of {counted(total, 'row')}"] if len(records) < total else []
        cuts += [f"{len(shown)} of {len(card.columns)} columns"] if len(shown) < len(keys) else []
        if cuts:
            caption.append(f"Shown: {', '.join(cuts)}. The rest is in {card.label} of the thread, and in its export.")
        self.tables += 1
        return [Grid(grid[0], grid[1:], f"Table {self.tables}", " ".join(caption))]


def _cell(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"
    return "" if value is None else shortened(" ".join(str(value).split()), _CELL_CHARACTERS)
