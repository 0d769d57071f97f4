"""Folds Snakemake's events into the steps that users see, and finds in its log why a rule failed."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from benchside.platform.protocol.jobs import JobStep

MARK = "@@benchside "
"""Starts each event that is printed among Snakemake's other output."""
MOST_STEPS = 200
_SILENT = "it ended without a message, as happens when it is killed or runs out of memory."
_STARTED = re.compile(r"(?:local)?(?:rule|checkpoint) (\w+):$")
_UNMADE = re.compile(r"^MissingOutputException in rule (\w+).*\n.*\n(.+?) \(missing", re.MULTILINE)
_STAMP = re.compile(r"\[\w{3} \w{3} +\d+ [\d:]+ \d{4}]$")
_NARRATION = re.compile(
    r"Select jobs to|Execute \d+ jobs|Finished job|\d+ of \d+ steps|Shell command:|Waiting at most|Submitted "
)


class Progress:
    """A rule may have many jobs. With no names from a manifest, the steps are the rules as they start."""

    def __init__(self, names: dict[str, str]) -> None:
        self._names = names
        self._rules: dict[int, str] = {}
        self._planned: Counter[str] | None = None
        self._finished: Counter[str] = Counter()
        self.failed: str | None = None
        """The first rule to fail."""
        self.versions: dict[str, str] = {}

    def take(self, event: dict[str, Any]) -> None:
        match event.get("event"):
            case "run_info":
                self._planned = Counter({rule: n for rule, n in event["stats"].items() if rule != "total"})
            case "job_info":
                self._rules[event["jobid"]] = event["rule_name"]
            case "job_finished":
                self._finished[self._rules.get(event["job_id"], "")] += 1
            case "job_error":
                self.failed = self.failed or event["rule_name"]
            case "versions":
                self.versions = event["versions"]

    def steps(self) -> list[JobStep]:
        started = Counter(self._rules.values())
        names = self._names or {rule: rule for rule in [*started, *(self._planned or ())] if rule != "all"}
        steps = []
        for rule, name in list(names.items())[:MOST_STEPS]:
            step = JobStep(name=name[:200], state="running" if rule in started else "waiting")
            if self.failed == rule:
                step.state = "failed"
            elif self._planned is not None and self._finished[rule] >= max(self._planned[rule], started[rule]):
                step.state = "done"
            steps.append(step)
        return steps

    def running(self) -> str:
        return ", ".join(step.name for step in self.steps() if step.state == "running")

    def failure(self, log: Sequence[str]) -> str:
        """`log` is what Snakemake printed with `--show-failed-logs`."""
        cause = _cause(log)
        # Snakemake does not count this as a job's error.
        if (found := _UNMADE.search("\n".join(log))) and self.failed in (None, found[1]):
            self.failed, cause = found[1], f"it did not make {found[2]}."
        if self.failed:
            return f"The step “{self._names.get(self.failed, self.failed)}” failed: {cause[:1500]}"
        start = next(
            (i for i, line in enumerate(log) if re.match(r"\w*(Error|Exception)\b", line)), max(len(log) - 8, 0)
        )
        words = " ".join(line.strip() for line in log[start : start + 8] if line.strip())
        return f"Snakemake could not run the workflow: {words[:1500] or _SILENT}"


def marked(line: str) -> dict[str, Any] | None:
    if line.startswith(MARK):
        with suppress(ValueError):
            return dict(json.loads(line.removeprefix(MARK)))
    return None


def events(log: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Those that the logger plugin would give, from the text of a Snakemake that does not have it."""
    rule, stats, counting = "", dict[str, int](), False
    for line in log:
        if event := marked(line):
            yield event
        elif line == "Job stats:":
            stats, counting = {}, True
        elif counting and (found := re.match(r"(\w+) +(\d+)$", line)):
            stats[found[1]] = int(found[2])
            if found[1] == "total":
                counting = False
                yield {"event": "run_info", "stats": stats}
        elif found := _STARTED.match(line):
            rule = found[1]
        elif rule and (found := re.match(r" +jobid: (\d+)$", line)):
            yield {"event": "job_info", "jobid": int(found[1]), "rule_name": rule}
            rule = ""
        elif found := re.match(r"Finished job(?:id:)? (\d+)", line):
            yield {"event": "job_finished", "job_id": int(found[1])}
        elif found := re.match(r"Error in rule (\w+):", line):
            yield {"event": "job_error", "rule_name": found[1]}


def _cause(log: Sequence[str]) -> str:
    """A script's last words are its reason, whether it refused its input or crashed."""
    error = next((i for i, line in enumerate(log) if line.startswith("Error in rule ")), len(log))
    shown = re.search(r"^Logfile [^\n]*:\n(={3,})\n(.*?)\n\1$", "\n".join(log[error:]), re.DOTALL | re.MULTILINE)
    if shown and (lines := shown[2].rstrip().splitlines()):
        # An indented line is only the source that a warning quotes.
        return _SILENT if lines[-1].startswith(" ") else lines[-1]
    # The rule keeps no log, so what it printed follows the description of its job.
    start = max((i for i, line in enumerate(log[:error]) if _STARTED.match(line)), default=0)
    said = [
        line
        for line in log[start + 1 : error]
        if line.strip() and not (line.startswith(" ") or _STAMP.match(line) or _NARRATION.match(line))
    ]
    crash = said.index("RuleException:") if "RuleException:" in said else len(said)
    kind, *words = said[crash + 1 :] or [""]
    if kind and not kind.startswith("CalledProcessError"):
        return f"{kind.partition(' in file ')[0]}: {''.join(words[:1])}"
    if crash:
        return said[crash - 1]
    status = re.search(r"non-zero exit status (\d+)", " ".join(words))
    return f"it exited with status {status[1]} and no message." if status else _SILENT
