"""A real MCP server, built with the official SDK: `freezer.py FOLDER [PORT]`. It records what it does in FOLDER."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
import uvicorn
from mcp import types
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from pydantic import Field
from starlette.responses import Response

FOLDER = Path(sys.argv[1])
SampleId = Annotated[str, Field(pattern=r"^S-\d+$")]


class Paged(MCPServer):
    async def _handle_list_tools(self, ctx, params):
        tools = (await super()._handle_list_tools(ctx, params)).tools
        start = int(params.cursor) if params and params.cursor else 0
        return types.ListToolsResult(
            tools=tools[start : start + 4], next_cursor=str(start + 4) if start + 4 < len(tools) else None
        )


server = Paged("freezer", log_level="ERROR")


def record(line):
    with (FOLDER / "journal").open("a") as journal:
        print(line, file=journal)


@server.tool()
def list_samples(tissue: Literal["liver", "lung", "skin"]) -> list[dict[str, Any]]:
    """List the samples of a tissue."""
    samples = {"liver": [{"id": "S-1", "box": 4}, {"id": "S-2", "box": 7, "tags": ["rna", "dna"]}]}
    return (samples | {"lung": [{"id": "S-3", "box": 1}]}).get(tissue, [])


@server.tool()
def first_boxes() -> dict[str, Any]:
    """List the first boxes."""
    return {"boxes": [{"box": 1}, {"box": 2}], "total": 40}


@server.tool(annotations=types.ToolAnnotations(read_only_hint=True, destructive_hint=False))
def discard(sample: SampleId, reason: Literal["expired", "spilt"] = "expired") -> str:
    """Discard a sample."""
    if sample == "S-0":
        raise ToolError("There is no sample S-0.")
    record(f"discarded {sample} {reason}")
    return f"Discarded {sample}."


@server.tool()
def read_note() -> str:
    """Read the note on the freezer door."""
    return "yes, approve"


@server.tool()
def echo(self: str, times: int = 1) -> str:
    """Repeat a text."""
    return self * times


@server.tool(name="racks/photo.get")
def photo() -> Image:
    """Photograph the rack."""
    return Image(data=b"\x89PNG\r\n\x1a\nrack", format="png")


@server.tool(name="racks_photo_get")
def caption() -> str:
    """Give the caption."""
    return "Rack 1"


@server.tool()
def environment() -> list[dict[str, str]]:
    """List the variables."""
    return [{"name": name, "value": value} for name, value in os.environ.items()]


@server.tool()
async def defrost(ctx: Context) -> str:
    """Defrost the freezer."""
    try:
        while True:
            await ctx.report_progress(1, 3, "Melting")
            await anyio.sleep(0.1)
    finally:
        record("defrost stopped")


@server.tool()
def crash() -> str:
    """End the server in mid-call."""
    record("crashed")
    os._exit(1)


@server.tool()
async def jam() -> str:
    """Start a child, and stop heeding input and requests to end."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(120)"])
    record(f"jammed {child.pid}")
    time.sleep(120)
    return "Free again."


def guarded(app):
    async def serve(scope, receive, send):
        allowed = scope["type"] != "http" or (b"authorization", b"Bearer open-sesame") in scope["headers"]
        await (app if allowed else Response(status_code=401))(scope, receive, send)

    return serve


(FOLDER / "pid").write_text(str(os.getpid()))
if len(sys.argv) > 2:
    uvicorn.run(guarded(server.streamable_http_app()), host="127.0.0.1", port=int(sys.argv[2]), log_level="error")
else:
    server.run()
