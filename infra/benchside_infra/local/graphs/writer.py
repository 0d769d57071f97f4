"""Writes one ArcadeDB database from batches on standard input. A program of its own, since a JVM cannot be unloaded."""

import json
import sys
from collections.abc import Iterable
from typing import Any


def write(folder: str, batches: Iterable[dict[str, Any]]) -> None:
    """The first batch names the labels and types. Nodes follow, then edges."""
    import arcadedb_embedded  # type: ignore[import-untyped]

    jvm = {"heap_size": "2g", "jvm_args": ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]}
    batches = iter(batches)
    schema = next(batches)
    with arcadedb_embedded.create_database(folder, jvm_kwargs=jvm) as database:
        for label in schema["labels"]:
            database.schema.create_vertex_type(label)
            database.schema.create_property(label, "id", "STRING")
            database.schema.create_property(label, "name", "STRING")
        for kind in schema["types"]:
            database.schema.create_edge_type(kind)
        records: dict[str, str] = {}
        # Light edges load faster, but have no identity, so Cypher cannot count them apart.
        with database.graph_batch(use_wal=False, light_edges=False) as writer:
            for batch in batches:
                if "nodes" in batch:
                    made = writer.create_vertices(batch["label"], batch["nodes"])
                    records.update(zip((node["id"] for node in batch["nodes"]), made, strict=True))
                else:
                    sources, targets, properties = zip(*batch["edges"], strict=True)
                    writer.new_edges(
                        [records[each] for each in sources],
                        batch["type"],
                        [records[each] for each in targets],
                        properties if any(properties) else None,
                    )
        for label in schema["labels"]:
            database.schema.create_index(label, ["id"], unique=True)


if __name__ == "__main__":
    try:
        write(sys.argv[1], map(json.loads, sys.stdin))
    except Exception as error:
        print(" ".join(str(error).split()), file=sys.stderr, flush=True)
        sys.exit(1)
