"""A document as a file."""

import io
import zipfile
from typing import Literal

from benchside import File
from benchside_agents.writer.document import Document
from benchside_agents.writer.formats import html, markdown

Format = Literal["Word", "HTML", "Markdown"]
_WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


def file(document: Document, name: str, form: Format) -> File:
    if form == "Word":
        from benchside_agents.writer.formats import word  # Its libraries would slow every worker's start.

        return File(f"{name}.docx", word.render(document), _WORD, title=document.title)
    if form == "HTML":
        return File(f"{name}.html", html.render(document).encode(), "text/html", title=document.title)
    text, figures = markdown.render(document).encode(), markdown.figures(document)
    if not figures:
        return File(f"{name}.md", text, "text/markdown", title=document.title)
    # Many viewers refuse a picture that is written into the text, so the figures go beside it.
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in {f"{name}.md": text, **figures}.items():
            archive.writestr(path, content)
    return File(f"{name}.zip", packed, "application/zip", title=document.title)
