"""Prints the JSON Schema of everything that the page sends and receives, and the limits that it must keep."""

import json
from typing import Any

from ag_ui import core
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode

from benchside.data.tables.wire import AtlasDetail
from benchside.platform.protocol import cards, catalogue, events, feedback, frames, routes, runs, views

RECEIVED: dict[str, Any] = {
    "ServerFrame": frames.ServerFrame,
    "Card": cards.Card,
    "Ending": events.Ending,
    **{body.__name__: body for body in (routes.Me, routes.Threads, routes.Rows, routes.Link)},
    **{body.__name__: body for body in (runs.Runs, runs.Log)},
    **{body.__name__: body for body in (catalogue.Catalogue, catalogue.GraphSchema, catalogue.Completions)},
    **{body.__name__: body for body in (feedback.ThreadFeedback, routes.UploadTicket, AtlasDetail)},
    "LogEvent": core.TextMessageChunkEvent | core.ActivitySnapshotEvent | core.RunStartedEvent | core.RunFinishedEvent,
}
SENT: dict[str, Any] = {
    "ClientFrame": frames.ClientFrame,
    **{body.__name__: body for body in (routes.ThreadChange, routes.NewFork, views.View)},
}
# The other fields of these events would bring in most of AG-UI.
READ_FIELDS = {
    "TextMessageChunkEvent": ["type", "messageId", "role", "name", "delta", "metadata"],
    "ActivitySnapshotEvent": ["type", "content"],
    "RunStartedEvent": ["type"],
    "RunFinishedEvent": ["type", "result"],
}


class AsOnTheWire(GenerateJsonSchema):
    def field_is_required(self, field: Any, total: bool) -> bool:
        """The server writes out its defaults, and a client must write the tag of a union."""
        inner = field["schema"].get("schema", {})
        is_tag = inner.get("type") == "literal" and len(inner["expected"]) == 1
        return self.mode == "serialization" or is_tag or super().field_is_required(field, total)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def main() -> None:
    groups: list[tuple[JsonSchemaMode, dict[str, Any]]] = [("serialization", RECEIVED), ("validation", SENT)]
    inputs = [(name, mode, TypeAdapter(kind)) for mode, group in groups for name, kind in group.items()]
    roots, shared = TypeAdapter.json_schemas(inputs, schema_generator=AsOnTheWire)
    for name, fields in READ_FIELDS.items():
        known = shared["$defs"][name]["properties"]
        shared["$defs"][name] = {"type": "object", "properties": {f: known[f] for f in fields}, "required": fields}
    properties = {name: root if "$ref" in root else {"title": name, **root} for (name, _), root in roots.items()}
    limits = {name: getattr(frames, name) for name in ("FRAME_BYTES", "MESSAGE_CHARACTERS")}
    limits["COMMENT_CHARACTERS"] = feedback.COMMENT_CHARACTERS
    print(json.dumps({"schema": {"type": "object", "properties": properties, **shared}, "limits": limits}))


if __name__ == "__main__":
    main()
