"""Takes one contender through a thread, with a database to itself and nothing else running."""

import uuid
from dataclasses import dataclass
from statistics import median

import psycopg

from benchmarks.peers import entrants, meters
from benchmarks.rig.model import FIRST_TOKEN_SECONDS, Model
from benchside_infra.local.postgres import Postgres

TIMED_TURNS = 15


@dataclass(frozen=True)
class Figures:
    """Of the thread's last turns: the median of times, the mean of CPU, and the most of calls and prompts."""

    calls_before_rows: int
    calls: int
    first_rows_ms: float
    turn_ms: float
    prompt_bytes: int
    early_prompt_bytes: int
    """A tenth of the way through the thread."""
    stored_bytes: int
    own_cpu_ms: float
    postgres_cpu_ms: float

    @property
    def cpu_ms(self) -> float:
        return self.own_cpu_ms + self.postgres_cpu_ms


async def run(name: str, postgres: Postgres, model: Model, turns: int, timed: int = TIMED_TURNS) -> Figures:
    """The model answers at once until the last `timed` turns, which changes nothing that a thread holds by then."""
    database, timed = f"race_{uuid.uuid4().hex}", min(timed, turns - 1)
    url = postgres.create_database(database)
    start = entrants.ours if name in entrants.OURS else entrants.peer
    moments, heard, model.delay = [], [], 0
    async with start(name, url, model.url) as entrant:
        empty, processes = meters.stored_bytes(url), (entrant.process, meters.postmaster(url))
        for number in range(1, turns + 1):
            if number == turns - timed + 1:
                model.delay, before = FIRST_TOKEN_SECONDS, list(map(meters.cpu_seconds, processes))
            model.heard = []
            moments.append(await entrant.turn(number))
            heard.append(model.heard)
        own, shared = (meters.cpu_seconds(each) - spent for each, spent in zip(processes, before, strict=True))
        stored = meters.stored_bytes(url) - empty
    # Or its vacuuming would be counted against the next contender.
    with psycopg.connect(postgres.url("postgres"), autocommit=True) as admin:
        admin.execute(f"DROP DATABASE {database} WITH (FORCE)")
    prompts = [sum(call.bytes for call in calls) for calls in heard]
    # The next call may set out before the rows have crossed the socket, but they do not wait for its answer.
    early = [sum(c.answered < turn.first_rows for c in calls) for turn, calls in zip(moments, heard, strict=True)]
    return Figures(
        calls_before_rows=max(early[-timed:]),
        calls=max(map(len, heard[-timed:])),
        first_rows_ms=1000 * median(turn.first_rows - turn.sent for turn in moments[-timed:]),
        turn_ms=1000 * median(turn.ended - turn.sent for turn in moments[-timed:]),
        prompt_bytes=max(prompts[-timed:]),
        early_prompt_bytes=prompts[max(turns // 10, 1) - 1],
        stored_bytes=stored,
        own_cpu_ms=1000 * own / timed,
        postgres_cpu_ms=1000 * shared / timed,
    )
