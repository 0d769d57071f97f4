"""S3's part: streams bytes between signed addresses and the disk, with no handler in between."""

import asyncio
import os
import re

from aiohttp import web

from benchside.data.files.exports import attachment
from benchside.errors import NotFound, Unauthorized
from benchside_infra.local.gateway.apis import failure
from benchside_infra.local.gateway.files import LocalFiles

_BLOCK = 1024 * 1024


async def upload(files: LocalFiles, request: web.Request) -> web.Response:
    try:
        grant = files.verify("PUT", request.query.get("signature", ""))
    except Unauthorized as error:
        return failure(403, error.code, str(error))
    if request.content_length != grant["size"]:
        return failure(400, "bad_request", f"This address takes a Content-Length of exactly {grant['size']:,} bytes.")
    try:
        with files.staged(grant["key"]) as draft, draft.open("wb") as target:
            async for block in request.content.iter_chunked(_BLOCK):
                await asyncio.to_thread(target.write, block)
            if target.tell() != grant["size"]:
                raise ConnectionResetError
            target.flush()
            await asyncio.to_thread(os.fsync, target.fileno())
    except ConnectionError:
        return failure(400, "bad_request", "The upload was cut short, and nothing was kept.")
    except OSError as error:
        return failure(507, "unavailable", f"The file could not be stored: {error.strerror}.")
    return web.Response()


async def download(files: LocalFiles, request: web.Request) -> web.StreamResponse:
    try:
        grant = files.verify("GET", request.query.get("signature", ""))
        content = files.open(grant["key"])
    except (Unauthorized, NotFound) as error:
        return failure(404 if isinstance(error, NotFound) else 403, error.code, str(error))
    plain = re.fullmatch(r"[\w.+-]+/[\w.+-]+(; ?charset=[\w-]+)?", grant["media_type"], re.ASCII)
    response = web.StreamResponse(
        headers={
            "Content-Type": grant["media_type"] if plain else "application/octet-stream",
            "Content-Disposition": attachment(grant["name"]),
            "Content-Security-Policy": "sandbox; default-src 'none'",
            "Cache-Control": "private, no-store",
        }
    )
    with content:
        response.content_length = os.fstat(content.fileno()).st_size
        await response.prepare(request)
        try:
            while block := await asyncio.to_thread(content.read, _BLOCK):
                await response.write(block)
        except ConnectionError:
            response.force_close()
    return response
