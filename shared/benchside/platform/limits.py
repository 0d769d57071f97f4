"""What one signed-in user may use, so that nobody can crowd out the rest. The operator, `local`, has no such limits.

An allowance refills evenly over its period. All that is stored is when it will be full again.
"""

import math
from dataclasses import dataclass

from benchside.errors import Busy, TooLarge
from benchside.platform.services import Platform
from benchside.platform.settings import LOCAL_USER, Settings
from benchside.platform.store.database import Connection, Database

_MINUTE, _DAY = 60, 86_400
_GB = 10**9
# Nobody can say when a turn or a run will end, so these are only when it is worth asking again.
TURN_SECONDS, RUN_SECONDS = 10, 60


@dataclass(frozen=True)
class _Allowance:
    kind: str
    size: float
    period: int

    def spend(self, db: Database, user: str, amount: float, *, overdraw: bool = False) -> float:
        """Take the amount and return 0, or take nothing and return the seconds until it can be had."""
        values = {"user": user, "kind": self.kind, "cost": amount / self.size * self.period, "period": self.period}
        taken = db.one(
            """INSERT INTO allowances AS a VALUES (%(user)s, %(kind)s, now() + make_interval(secs => %(cost)s))
               ON CONFLICT (owner, kind) DO UPDATE
               SET full_at = greatest(a.full_at, now()) + make_interval(secs => %(cost)s)
               WHERE %(overdraw)s OR a.full_at <= now() + make_interval(secs => %(period)s - %(cost)s)
               RETURNING owner""",
            values | {"overdraw": overdraw},
        )
        return 0 if taken else max(self.wait(db, user, amount), 1)

    def wait(self, db: Database, user: str, amount: float = 0) -> float:
        query = "SELECT extract(epoch FROM full_at - now()) AS owed FROM allowances WHERE owner = %s AND kind = %s"
        row = db.one(query, [user, self.kind])
        return max(float(row["owed"]) - self.period * (1 - amount / self.size), 0) if row else 0


def _busy(what: str, seconds: float) -> Busy:
    whole = math.ceil(seconds)
    count, unit = (whole, "second") if whole < 2 * _MINUTE else (math.ceil(whole / _MINUTE), "minute")
    return Busy(f"{what} Try again in {count:,} {unit}{'s' * (count != 1)}.", retry_after=whole)


def _tokens(settings: Settings) -> _Allowance:
    return _Allowance("tokens", settings.user_tokens_per_day, _DAY)


def admit_request(platform: Platform, user: str) -> None:
    """Each connection, frame and call of a route is one."""
    most = platform.settings.user_requests_per_minute
    if user != LOCAL_USER and (wait := _Allowance("requests", most, _MINUTE).spend(platform.db, user, 1)):
        raise _busy(f"You have reached the limit of {most:,} requests a minute.", wait)


def admit_upload(platform: Platform, user: str, size: int) -> None:
    if user == LOCAL_USER:
        return
    most = platform.settings.user_upload_gb_per_day
    if size > most * _GB:
        raise TooLarge(f"The file has {size:,} bytes, and you may upload {most:g} GB a day.")
    if wait := _Allowance("uploads", most * _GB, _DAY).spend(platform.db, user, size):
        raise _busy(f"With this file you would pass the limit of {most:g} GB of uploads a day.", wait)


def admit_fork(platform: Platform, user: str, size: int) -> None:
    """What a fork copies takes up storage as an upload does."""
    most = platform.settings.user_upload_gb_per_day
    if user != LOCAL_USER and (wait := _Allowance("uploads", most * _GB, _DAY).spend(platform.db, user, size)):
        raise _busy(f"With this fork you would pass the limit of {most:g} GB of uploads and forks a day.", wait)


def admit_model_call(platform: Platform, user: str) -> None:
    """A call's cost is known only afterwards, so the last one may overdraw."""
    allowance = _tokens(platform.settings)
    if user != LOCAL_USER and (wait := allowance.wait(platform.db, user)):
        raise _busy(f"You have used the limit of {allowance.size:,} model tokens a day.", wait)


def charge_tokens(platform: Platform, user: str, tokens: int) -> None:
    if user != LOCAL_USER:
        _tokens(platform.settings).spend(platform.db, user, tokens, overdraw=True)


def admit_turn(tx: Connection, settings: Settings, user: str) -> None:
    query = "SELECT count(*) FROM turns JOIN threads t ON t.id = thread WHERE ending IS NULL AND owner = %s"
    if user != LOCAL_USER and _count(tx, query, user) >= (most := settings.user_open_turns):
        raise _busy(f"You have {most:,} messages waiting for an answer, which is the limit.", TURN_SECONDS)


def admit_runs(tx: Connection, settings: Settings, user: str, job: str, runs: int = 1) -> None:
    """Imports, slow queries and outside jobs count too. A job that is already there is let through again."""
    if user == LOCAL_USER or tx.execute("SELECT FROM jobs WHERE id = %s", [job]).rowcount:
        return
    if runs > (most := settings.user_open_runs):
        raise TooLarge(f"This would start {runs:,} runs, and you may have {most:,} at once.")
    query = """SELECT count(*) FROM jobs j JOIN threads t ON t.id = thread
               WHERE NOT ended AND owner = %s AND NOT EXISTS (SELECT FROM jobs WHERE batch = j.id)"""
    if (going := _count(tx, query, user)) + runs > most:
        raise _busy(f"You have {going:,} runs going or waiting, and the limit is {most:,}.", RUN_SECONDS)


def _count(tx: Connection, query: str, user: str) -> int:
    # The lock makes one user's requests in different threads count each other.
    tx.execute("SELECT pg_advisory_xact_lock(hashtext('benchside.limits'), hashtext(%s))", [user])
    [row] = tx.execute(query.encode(), [user])
    return int(row["count"])
