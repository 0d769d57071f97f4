"""Tells the operator's endpoint that a run has ended, at least once, signed as Standard Webhooks specifies.

Only the sweeper sends, so no thread ever waits for the endpoint. A notice holds no title, tag, parameter or message,
since any of them could name a patient.
"""

import json
import logging
from datetime import UTC, datetime

from psycopg.rows import DictRow

from benchside.platform.services import Platform

logger = logging.getLogger(__name__)
DELAYS = [30, 300, 1800, 2 * 3600, 5 * 3600, 10 * 3600, 14 * 3600, 20 * 3600, 24 * 3600]
"""The seconds after each attempt. The first outlasts a request, so that two sweeps do not send at once."""
_TIMEOUT_SECONDS = 10
_AT_ONCE = 20


def claim(platform: Platform) -> list[DictRow]:
    """The notices to send now. Their next attempt is set first, so a crash while sending loses none."""
    if platform.settings.webhook_url is None:
        # An endpoint that is set later is not told of the past.
        platform.db.all(
            "UPDATE runs r SET notice_due = NULL FROM jobs j WHERE j.id = r.id AND ended AND notice_due IS NOT NULL"
        )
        return []
    return platform.db.all(
        """UPDATE runs r SET notice_attempts = notice_attempts + 1,
                  notice_due = now() + make_interval(secs => (%s::integer[])[notice_attempts + 1])
           FROM jobs j WHERE j.id = r.id AND r.id IN (
               SELECT id FROM runs due JOIN jobs USING (id) WHERE ended AND notice_due <= now()
               ORDER BY notice_due LIMIT %s FOR UPDATE OF due SKIP LOCKED)
           RETURNING r.id, number, owner, pipeline, thread, event ->> 'state' AS state, updated_at, notice_due""",
        [DELAYS, _AT_ONCE],
    )


def send(platform: Platform, run: DictRow) -> None:
    import httpx2
    from standardwebhooks import Webhook

    url, secret = platform.settings.webhook_url, platform.settings.webhook_secret
    if not (url and secret):
        return
    data = {"name": f"r{run['number']}"} | {key: run[key] for key in ("id", "owner", "pipeline", "thread", "state")}
    body = json.dumps({"type": "run.ended", "timestamp": run["updated_at"].astimezone(UTC).isoformat(), "data": data})
    key, now = f"msg_{run['id']}", datetime.now(UTC)
    headers = {
        "content-type": "application/json",
        "webhook-id": key,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret.get_secret_value()).sign(key, now, body),
    }
    try:
        with httpx2.stream(
            "POST", url.get_secret_value(), content=body, headers=headers, timeout=_TIMEOUT_SECONDS
        ) as response:
            fault = None if response.is_success else f"status {response.status_code}"
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        fault = type(error).__name__  # Its text may hold the address, which may hold a secret.
    if fault is None:
        platform.db.all("UPDATE runs SET notice_due = NULL WHERE id = %s", [run["id"]])
    else:
        then = "It will be sent again" if run["notice_due"] else "That was the last attempt"
        logger.warning("The webhook did not take the notice %s: %s. %s.", key, fault, then)
