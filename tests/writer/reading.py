"""Opens what the writer made, with readers that owe nothing to it."""

import io
import zipfile
from dataclasses import dataclass
from urllib.request import urlopen

import docx
from lxml import html
from markdown_it import MarkdownIt

from benchside.platform.store import artifacts


@dataclass
class Opened:
    text: str
    tables: list
    pictures: list
    links: list


def content(chat, reply):
    assert reply.artifacts, reply.text
    _, key = artifacts.owned(chat.platform.db, chat.user, reply.artifacts[-1].id)
    with chat.platform.files.open(key) as stream:
        return stream.read()


def opened(chat, reply):
    data, name = content(chat, reply), reply.artifacts[-1].file_name
    if name.endswith(".docx"):
        word = docx.Document(io.BytesIO(data))
        tables = [[[cell.text for cell in row.cells] for row in table.rows] for table in word.tables]
        pictures = [part.blob for part in word.part.package.image_parts]
        links = [link.address for paragraph in word.paragraphs for link in paragraph.hyperlinks]
        return Opened("\n".join(paragraph.text for paragraph in word.paragraphs), tables, pictures, links)
    if name.endswith(".zip"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        return _page(_rendered(archive.read(name.replace(".zip", ".md"))), archive.read)
    return _page(_rendered(data) if name.endswith(".md") else data.decode(), _inline)


def _rendered(markdown):
    return MarkdownIt("commonmark", {"html": True}).enable("table").render(markdown.decode())


def _inline(address):
    assert address.startswith("data:")
    with urlopen(address) as picture:
        return picture.read()


def _page(markup, picture_at):
    page = html.document_fromstring(markup)
    assert page.xpath("//script") == []
    tables = [[[cell.text_content() for cell in row] for row in table.iter("tr")] for table in page.iter("table")]
    return Opened(
        page.body.text_content(), tables, [picture_at(at) for at in page.xpath("//img/@src")], page.xpath("//a/@href")
    )
