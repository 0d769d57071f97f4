"""Runs a pipeline on a GA4GH WES server: its folder and inputs go as attachments, and its outputs are fetched."""

import inspect
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ConfigDict

from benchside.data.runs import progress, versions
from benchside.data.runs.order import Order
from benchside.errors import NotFound, Problem, Unavailable
from benchside.platform.ports import Files
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent, JobState
from benchside.platform.settings import Settings
from benchside_functions.engines.wes_client import WesClient

TAG = "benchside_job"
SNAKEMAKE = "SMK"
_STATES: dict[str, JobState] = {state: state for state in get_args(JobState)} | {
    "PAUSED": "RUNNING",
    "CANCELING": "RUNNING",
    "PREEMPTED": "SYSTEM_ERROR",
}
_VERSIONS = "benchside_versions.py"
# Appended to the Snakefile: only the server knows what is installed on it.
_REPORT = """

print(
    {mark!r} + __import__("json").dumps({{
        "event": "versions",
        "versions": __import__("runpy").run_path({script!r})["installed"]({names!r}),
    }}),
    file=__import__("sys").stderr,
    flush=True,
)
"""


class Options(BaseModel):
    """A manifest's `engine_options`, under the specification's names."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    workflow_type: str = SNAKEMAKE
    workflow_type_version: str | None = None
    workflow_url: str | None = None
    workflow_engine: str | None = None
    workflow_engine_parameters: dict[str, str] = {}
    workflow_params: dict[str, Any] = {}


class Wes:
    deduplicates = False

    def __init__(self, files: Files, settings: Settings) -> None:
        token = settings.wes_token.get_secret_value() if settings.wes_token else None
        self._files, self._client = files, WesClient(settings.wes_url or "", token)
        self.address = self._client.url
        self._info: dict[str, Any] = {}

    def check(self, order: Order) -> None:
        options = order.options(Options)
        if options.workflow_type != SNAKEMAKE and not options.workflow_url:
            raise Problem(f"The engine_options of {order.pipeline} need a workflow_url: the workflow's main file.")
        try:
            self._info = self._client.service_info()
        except NotFound:
            raise Problem(f"There is no WES server at {self.address}. Most end in /ga4gh/wes/v1.") from None
        if options.workflow_type not in (types := self._info.get("workflow_type_versions") or {}):
            raise Problem(f"The WES server does not run {options.workflow_type}. It runs: {', '.join(types)}.")

    def submit(self, job: str, order: Order) -> str:
        options = order.options(Options)
        offered = self._info["workflow_type_versions"][options.workflow_type].get("workflow_type_version") or [""]
        fields = options.model_dump(exclude_none=True)
        fields["tags"] = {TAG: job, "pipeline": order.pipeline}
        fields.setdefault("workflow_type_version", offered[-1])
        with tempfile.TemporaryDirectory() as name:
            order.stage(self._files, folder := Path(name))
            if options.workflow_type == SNAKEMAKE:
                fields["workflow_url"] = _prepare(order, folder)
                fields.setdefault("workflow_engine", "snakemake")
                # Any parameter that is given displaces the server's defaults, which may be what reaches its cluster.
                own = {"--cores": str(order.resources.cores or "all"), "--show-failed-logs": ""}
                given = own | self._defaults(fields["workflow_engine"]) | options.workflow_engine_parameters
                fields["workflow_engine_parameters"] = given
            else:
                inputs = {name: f"inputs/{given.file}" for name, given in order.inputs.items()}
                fields["workflow_params"] = order.arguments(inputs) | options.workflow_params
            if not fields["workflow_engine_parameters"]:
                del fields["workflow_engine_parameters"]
            return self._client.start(fields, folder)

    def _defaults(self, engine: str) -> dict[str, str]:
        """The specification has one list. Sapporo has one for each engine."""
        listed = self._info.get("default_workflow_engine_parameters") or []
        listed = listed.get(engine, []) if isinstance(listed, dict) else listed
        return {each["name"]: each.get("default_value") or "" for each in listed if each.get("name")}

    def find(self, job: str) -> str | None:
        try:
            return self._client.tagged(TAG, job)
        except NotFound as error:
            raise Unavailable(f"Its runs could not be listed. {error}") from error

    def look(self, job: str, run: str, order: Order) -> JobEvent:
        try:
            found = self._client.run(run)
        except NotFound:
            raise Problem(f"The WES server no longer knows the run {run}.") from None
        if found.get("state") in ("DELETING", "DELETED"):
            raise Problem(f"The run {run} was deleted on the WES server.")
        if (state := _STATES.get(str(found.get("state")))) is None:
            raise Unavailable(f"The WES server gives the state of the run {run} as {found.get('state')}.")
        log = self._lines(found)
        seen = progress.Progress(order.steps)
        for each in progress.events(log):
            seen.take(each)
        event = JobEvent(job=job, state=state)
        if state == "COMPLETE":
            self._collect(event, found, order, seen)
        elif state == "EXECUTOR_ERROR" and order.options(Options).workflow_type == SNAKEMAKE:
            event.message = seen.failure(log)
        elif state == "CANCELED":
            event.message = "Cancelled on the WES server."
        elif state in FINAL_STATES:
            said = (found.get("run_log") or {}).get("system_logs") or log[-3:] or ["it gave no reason."]
            event.message = f"The WES server's run {run} ended as {found['state']}: {' '.join(map(str, said))[-1500:]}"
        else:
            event.message = seen.running()[:4000] or f"{found['state'].capitalize()} on the WES server."
        event.steps = event.steps or seen.steps()
        return event

    def _collect(self, event: JobEvent, found: dict[str, Any], order: Order, seen: progress.Progress) -> None:
        folder, urls = f"jobs/{event.job}", set(_addresses(found.get("outputs")))
        for name in order.wanted:
            if (url := _address_of(name, urls)) and self._files.size(f"{folder}/{name}") is None:
                with tempfile.NamedTemporaryFile() as draft:
                    self._client.download(url, draft.file)
                    draft.flush()
                    self._files.put(f"{folder}/{name}", Path(draft.name))
        event.steps = seen.steps()
        order.finish(event, self._files, folder, "wes", seen.versions)

    def log(self, run: str, lines: int) -> str:
        try:
            return "\n".join(line for line in self._lines(self._client.run(run)) if not progress.marked(line))
        except NotFound:
            return ""

    def _lines(self, found: dict[str, Any]) -> list[str]:
        streams = [self._client.text((found.get("run_log") or {}).get(name)) for name in ("stdout", "stderr")]
        return [line.rstrip() for text in streams for line in text.splitlines() if line.strip()]

    def cancel(self, run: str) -> None:
        with suppress(NotFound):
            if _STATES.get(self._client.state(run)) not in FINAL_STATES:
                self._client.cancel(run)

    def delete(self, run: str) -> None:
        with suppress(NotFound):
            self._client.delete(run)


def _prepare(order: Order, folder: Path) -> str:
    snakefile = order.snakefile(folder)
    (folder / _VERSIONS).write_text(inspect.getsource(versions))
    # Sapporo lists outputs with a second Snakemake that gets no parameters, and fails there on `workflow.cores`.
    if not any(folder.glob("**/profiles/default")):
        (folder / "profiles/default").mkdir(parents=True)
        (folder / "profiles/default/config.yaml").write_text(f"cores: {order.resources.cores or 'all'}\n")
    with (folder / snakefile).open("a", encoding="utf-8") as file:
        file.write(_REPORT.format(mark=progress.MARK, script=_VERSIONS, names=["snakemake", *order.packages]))
    return snakefile


def _addresses(outputs: object) -> Iterator[str]:
    """The specification leaves the shape of the outputs to the server."""
    if isinstance(outputs, str) and "://" in outputs:
        yield outputs
    elif isinstance(outputs, dict | list):
        for part in outputs.values() if isinstance(outputs, dict) else outputs:
            yield from _addresses(part)


def _address_of(name: str, urls: set[str]) -> str | None:
    """In `results/` if the server keeps folders. Of two files that could be meant, neither is taken."""
    paths = {url: unquote(urlsplit(url).path) for url in urls}
    in_results = {url: path for url, path in paths.items() if "/results/" in path}
    ending = f"/results/{name}" if in_results else f"/{name}"
    found = [url for url, path in (in_results or paths).items() if path.endswith(ending)]
    if len(found) > 1:
        raise Problem(f"The WES server lists {len(found)} outputs named {name}, so it is unclear which is the result.")
    return found[0] if found else None
