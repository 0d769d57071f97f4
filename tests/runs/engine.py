"""An engine whose runs end when the test says so."""

import threading
from collections import Counter

from benchside import JobEvent, JobStep
from benchside.data.runs import records

HEADER = "gene_id\tsymbol\tlog2FoldChange\tpadj\tpvalue\tbaseMean\tlfcSE\tstat"
GENES = {"g1": (2.0, 0.001), "g2": (-1.0, 0.02), "g3": (0.5, 0.03), "g4": (0.1, 0.9), "g5": (-0.2, None)}


class Engine:
    def __init__(self):
        self.chat = None
        self.payloads, self.asked, self.stopped, self.forgotten = {}, Counter(), set(), set()
        self.faults = {"launch": [], "stop": []}
        """Raised by the next calls, in order."""
        self.most_at_once = 0
        self._ended, self._lock = {}, threading.Lock()

    def launch(self, job, task, payload):
        with self._lock:
            if self.faults["launch"]:
                raise self.faults["launch"].pop(0)
            self.asked[job] += 1
            self.payloads.setdefault(job, payload)
            self.most_at_once = max(self.most_at_once, len(self.payloads.keys() - self._ended.keys() - self.stopped))

    def poll(self, job):
        if job not in self.payloads:
            return None
        steps = [JobStep(name="Filter", state="done"), JobStep(name="Fit", state="running")]
        return self._ended.get(job) or JobEvent(job=job, state="RUNNING", sequence=1, message="Fit", steps=steps)

    def log(self, job, lines):
        return "\n".join([f"line {number} of **the log**" for number in range(1, 101)][-lines:])

    def stop(self, job):
        if self.faults["stop"]:
            raise self.faults["stop"].pop(0)
        self.stopped.add(job)

    def forget(self, job):
        self.forgotten.add(job)

    def run(self, name):
        return records.get(self.chat.platform.db, self.chat.user, name).run

    @property
    def launched(self):
        rows = self.chat.platform.db.all("SELECT id, number FROM runs")
        names = {row["id"]: f"r{row['number']}" for row in rows}
        return [names[job] for job in self.payloads if job in names]

    def finish(self, name, genes=GENES):
        job, files = self.run(name).id, self.chat.platform.files
        rows = [
            f"{gene}\t{gene.upper()}\t{fold}\t{padj or ''}\t0.5\t10\t1\t{fold}" for gene, (fold, padj) in genes.items()
        ]
        files.put(f"jobs/{job}/genes.tsv", "\n".join([HEADER, *rows, ""]).encode())
        files.put(f"jobs/{job}/volcano.png", b"\x89PNG")
        result = {"folder": f"jobs/{job}", "summary": {}, "versions": {"pydeseq2": "0.5"}, "engine": "snakemake"}
        return self._end(JobEvent(job=job, state="COMPLETE", result=result))

    def fail(self, name, message="The step “Fit” failed: no memory."):
        return self._end(JobEvent(job=self.run(name).id, state="EXECUTOR_ERROR", message=message))

    def _end(self, event):
        assert event.job in self.payloads, "It was never launched"
        with self._lock:
            self._ended[event.job] = event
        self.chat.report(event)
        return event
