"""Makes a launcher of a workflow service that can only be asked: each poll takes its run one step further."""

import logging
import threading
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol

from benchside.data.runs.order import Order
from benchside.errors import Problem, Unavailable
from benchside.platform import tasks
from benchside.platform.ports import Files
from benchside.platform.protocol.jobs import FINAL_STATES, JobEvent
from benchside_functions.engines.record import Attempt, LaunchRecord, Request, Submission, clock

log = logging.getLogger(__name__)

TO_ARRIVE = timedelta(minutes=15)
"""How long a run may take to reach its service."""
UNHEARD = timedelta(hours=6)
"""How long a service may fail to say how a run is, before the run is given up."""
_NOTED_EVERY_MS = 60_000


class Service(Protocol):
    """Each call raises Unavailable for a failure that may pass, and any other Problem for one that ends the run."""

    address: str
    deduplicates: bool
    """Whether a job that is submitted twice runs once."""

    def check(self, order: Order) -> None:
        """Whether it is there and could take this run. Starts nothing."""

    def submit(self, job: str, order: Order) -> str:
        """Gives the run's id."""

    def find(self, job: str) -> str | None:
        """The run of a submission whose answer was lost."""

    def look(self, job: str, run: str, order: Order) -> JobEvent:
        """When it says COMPLETE, the outputs are in file storage."""

    def log(self, run: str, lines: int) -> str: ...

    def cancel(self, run: str) -> None:
        """Does nothing to a run that has ended."""

    def delete(self, run: str) -> None: ...


class RemoteLauncher:
    def __init__(
        self, files: Files, service: Service, to_arrive: timedelta = TO_ARRIVE, unheard: timedelta = UNHEARD
    ) -> None:
        self.service, self._files, self._to_arrive, self._unheard = service, files, to_arrive, unheard
        self._busy: set[str] = set()
        self._lock = threading.Lock()

    def launch(self, job: str, task: str, payload: dict[str, Any]) -> None:
        record = LaunchRecord(self._files, job)
        record.ask(Request(task=task, payload=payload))
        if not record.submission():
            self._advance(record, look=False)

    def poll(self, job: str) -> JobEvent | None:
        return self._advance(LaunchRecord(self._files, job), look=True)

    def log(self, job: str, lines: int) -> str:
        record = LaunchRecord(self._files, job)
        if (submission := record.submission()) is None:
            return ""
        self._same_server(record)
        return tasks.last_lines(self.service.log(submission.id, lines), lines)

    def stop(self, job: str) -> None:
        record = LaunchRecord(self._files, job)
        if record.request() and record.end("CANCELED", "Cancelled.").state != "COMPLETE" and (run := self._run(record)):
            try:
                self.service.cancel(run)
            except Unavailable as error:
                raise Unavailable(f"Its run {run} may still be going, and must be cancelled there. {error}") from error

    def forget(self, job: str) -> None:
        record = LaunchRecord(self._files, job)
        try:
            self.stop(job)
            if run := self._run(record):
                self.service.delete(run)
        except Problem as problem:  # A service that is gone must not keep a user from deleting a thread.
            log.warning("The engine may still hold the files of job %s: %s", job, problem)
        record.delete()

    def _advance(self, record: LaunchRecord, *, look: bool) -> JobEvent | None:
        if ending := record.ending():
            return ending
        if (request := record.request()) is None:
            return None
        if (last := record.progress()) is None:
            record.note(last := JobEvent(job=record.job, state="QUEUED", sequence=clock(), message="Submitting"))
        with self._lock:
            if record.job in self._busy:  # Moving its files may take longer than the time between two polls.
                return last
            self._busy.add(record.job)
        try:
            order, now = Order.model_validate(request.payload), max(clock(), last.sequence + 1)
            run = self._run(record) or self._submit(record, order)
            if not look:
                return last
            event = self.service.look(record.job, run, order)
            steps = tasks.halted(event.steps or last.steps) if event.state in FINAL_STATES else event.steps
            event = event.model_copy(update={"sequence": now, "steps": steps})
            if event.model_copy(update={"sequence": last.sequence}) != last or now - last.sequence > _NOTED_EVERY_MS:
                record.note(event)
            return record.ending() or event
        except Unavailable as error:
            return self._unchecked(record, last, error)
        except Problem as problem:
            return record.end("SYSTEM_ERROR", str(problem))
        finally:
            with self._lock:
                self._busy.discard(record.job)

    def _run(self, record: LaunchRecord) -> str | None:
        self._same_server(record)
        if submission := record.submission():
            return submission.id
        if record.attempt() and (run := self.service.find(record.job)):
            record.claim(Submission(id=run))
            return run
        return None

    def _same_server(self, record: LaunchRecord) -> None:
        attempt = record.attempt()
        if attempt and attempt.server != self.service.address:
            raise Unavailable(f"The run was sent to {attempt.server}, which is no longer the server that is set.")

    def _submit(self, record: LaunchRecord, order: Order) -> str:
        self.service.check(order)
        # A request whose answer was lost may yet arrive, so it is looked for and never sent again.
        if not record.begin(Attempt(server=self.service.address)) and not self.service.deduplicates:
            raise Unavailable("The run was sent, but the server has not confirmed it.")
        run = self.service.submit(record.job, order)
        # A cancellation or deletion that came meanwhile found nothing to stop.
        if record.request():
            record.claim(Submission(id=run))
        if record.ending() or not record.request():
            self.service.cancel(run)
        return run

    def _unchecked(self, record: LaunchRecord, last: JobEvent, error: Unavailable) -> JobEvent:
        """The run may be well, so it is not ended at once; but its card must not go on vouching for it."""
        submission, attempt = record.submission(), record.attempt()
        since = datetime.fromtimestamp(last.sequence / 1000, UTC)
        if attempt:
            since = max(since, attempt.at)
        if datetime.now(UTC) - since > (self._unheard if submission else self._to_arrive):
            left = f" Its run {submission.id} may still be going there." if submission else ""
            return record.end("SYSTEM_ERROR", f"Given up, with no news since {since:%Y-%m-%d %H:%M} UTC. {error}{left}")
        message = f"Its state cannot be checked just now. {error}"[:4000]
        return last.model_copy(update={"message": message, "sequence": max(clock(), last.sequence + 1)})
