"""Prints Snakemake's step events as JSON, for the engine to read. Snakemake finds a plugin by its package's name."""

import json
from logging import LogRecord

from snakemake_interface_logger_plugins.base import LogHandlerBase

MARK = "@@benchside "
FIELDS = {
    "run_info": ("stats",),
    "job_info": ("jobid", "rule_name"),
    "job_finished": ("job_id",),
    "job_error": ("rule_name",),
}


class LogHandler(LogHandlerBase):
    # Claiming the stream would silence Snakemake's own log.
    writes_to_stream = False
    writes_to_file = False
    has_filter = True
    has_formatter = True
    needs_rulegraph = False

    def emit(self, record: LogRecord) -> None:
        event = str(getattr(record, "event", ""))
        if event in FIELDS:
            body = {"event": event} | {field: getattr(record, field) for field in FIELDS[event]}
            print(f"\n{MARK}{json.dumps(body, default=str)}\n", end="", flush=True)
