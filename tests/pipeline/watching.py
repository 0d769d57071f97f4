import time

from benchside.platform.protocol.jobs import FINAL_STATES


def until(check, seconds=180):
    give_up = time.monotonic() + seconds
    while not (found := check()):
        assert time.monotonic() < give_up, "It never happened."
        time.sleep(0.03)
    return found


class Heard:
    """A bus that keeps its events, after refusing the first few."""

    def __init__(self, refusals=0):
        self.events, self.refusals = [], refusals

    def publish(self, event):
        if self.refusals:
            self.refusals -= 1
            raise ConnectionError("The database is down.")
        self.events.append(event)

    def of(self, job):
        return [event for event in self.events if event.job == job]

    def ending(self, job, seconds=180):
        return until(lambda: [event for event in self.of(job) if event.state in FINAL_STATES], seconds)[0]
