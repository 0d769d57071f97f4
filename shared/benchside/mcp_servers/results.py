"""What a server's tool returned, as text, tables and files."""

import base64
import json
import mimetypes
import re
from typing import Any

from mcp import types

from benchside.errors import Problem, TooLarge
from benchside.platform.results import Answer, Artifact, File, Table
from benchside.wording import escape

MOST_BYTES = 20_000_000
MOST_CHARACTERS = 20_000
TOO_LARGE = f"The MCP server's result is larger than {MOST_BYTES // 10**6} MB, which is the limit. Ask for less."
_MOST_COLUMNS = 1000
# Indents, columns and numbering, which a Markdown paragraph would lose or change.
_LAID_OUT = re.compile(r"^ |\S  +\S|[^\S \n]|^\d+[.)](?:\s|$)|^=|^:-", re.MULTILINE)


def answer_from(result: types.CallToolResult, tool: str, source: str) -> Answer:
    if len(result.model_dump_json().encode()) > MOST_BYTES:
        raise TooLarge(TOO_LARGE)
    texts: list[str] = []
    artifacts: list[Artifact] = []
    for block in result.content:
        part = _part(block, f"{tool}-{len(artifacts) + 1}", source)
        if isinstance(part, str):
            texts.append(part)
        else:
            artifacts.append(part)
    if result.is_error:
        raise Problem(f"{tool} failed: {' '.join(texts)[:2000] or 'the MCP server gave no reason.'}")
    if result.structured_content is not None:
        value = _unwrapped(result.structured_content)
        tables, rest = _tables(value, source)
        texts = [*_without_copies(texts, result.structured_content, value), rest]
        artifacts = [*tables, *artifacts]
    text = "\n\n".join(filter(None, texts))
    if len(text) <= MOST_CHARACTERS:
        return Answer(_as_text(text), *artifacts)
    whole = File(f"{tool}.txt", text.encode(), "text/plain", source=source)
    notice = f"These are the first {MOST_CHARACTERS:,} of {len(text):,} characters. The file has them all."
    return Answer(f"{notice}\n\n{_as_text(text[:MOST_CHARACTERS])}", whole, *artifacts)


def _part(block: types.ContentBlock, stem: str, source: str) -> str | File:
    if isinstance(block, types.TextContent):
        return block.text
    if isinstance(block, types.ResourceLink):
        return f"{block.title or block.name}: {block.uri}"
    if not isinstance(block, types.EmbeddedResource):
        return _file(stem, block.data, block.mime_type, source)
    if isinstance(block.resource, types.TextResourceContents):
        return block.resource.text
    return _file(stem, block.resource.blob, block.resource.mime_type, source)


def _file(stem: str, encoded: str, media_type: str | None, source: str) -> File:
    if not (media_type and re.fullmatch(r"[A-Za-z0-9.+-]+/[A-Za-z0-9.+-]+", media_type)):
        media_type = "application/octet-stream"
    try:
        content = base64.b64decode("".join(encoded.split()), validate=True)
    except ValueError:
        raise Problem("The MCP server sent a file that is not valid base64.") from None
    return File(stem + (mimetypes.guess_extension(media_type) or ""), content, media_type, source=source)


def _unwrapped(structured: Any) -> Any:
    """Where the protocol asks for an object, servers put any other value under `result`."""
    return structured["result"] if isinstance(structured, dict) and list(structured) == ["result"] else structured


def _tables(value: Any, source: str) -> tuple[list[Table], str]:
    """A table of each list of records, and all the rest as text: it may say that there are more records."""
    if _is_records(value):
        return [Table.from_records(value, source=source)], ""
    if value == []:
        return [], "The tool returned an empty list."
    if not isinstance(value, dict):
        return [], value if isinstance(value, str) else _as_json(value)
    lists = {key: own for key, own in value.items() if _is_records(own)}
    tables = [Table.from_records(own, title=key, source=source) for key, own in lists.items()]
    rest = {key: own for key, own in value.items() if key not in lists}
    return tables, _as_json(rest) if rest else ""


def _is_records(value: Any) -> bool:
    if not (isinstance(value, list) and all(isinstance(record, dict) for record in value)):
        return False
    return 0 < len({key for record in value for key in record}) <= _MOST_COLUMNS


def _without_copies(texts: list[str], structured: Any, value: Any) -> list[str]:
    """For older clients, servers repeat structured content as text: whole, or a block for each item."""
    if isinstance(value, list) and len(value) == len(texts) and all(map(_spells, texts, value)):
        return []
    return [text for text in texts if not (_spells(text, structured) or _spells(text, value))]


def _spells(text: str, value: Any) -> bool:
    try:
        return bool(text == value or json.loads(text) == value)
    except (ValueError, RecursionError):
        return False


def _as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def _as_text(text: str) -> str:
    """Markdown that shows the text as it is."""
    text = re.sub(r"\r\n?", "\n", text).strip("\n").rstrip()
    if _LAID_OUT.search(text):
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        return f"{fence}\n{text}\n{fence}"
    return "\n\n".join("  \n".join(map(escape, lines.split("\n"))) for lines in re.split(r"\n{2,}", text))
