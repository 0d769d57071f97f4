"""The end of a stream in CloudWatch Logs."""

from benchside_functions.aws.clients import Client

_MOST_EVENTS = 10_000
_MOST_PAGES = 5


def tail(client: Client, group: str, stream: str, lines: int) -> str:
    request = {"logGroupName": group, "logStreamName": stream, "limit": min(max(lines, 1), _MOST_EVENTS)}
    with client() as logs:
        # A page may be empty although there are events before it.
        for _ in range(_MOST_PAGES):
            try:
                page = logs.get_log_events(**request, startFromHead=False)
            except logs.exceptions.ResourceNotFoundException:
                break
            if page["events"] or page.get("nextBackwardToken") == request.get("nextToken"):
                return "\n".join(event["message"] for event in page["events"])
            request["nextToken"] = page["nextBackwardToken"]
    return ""
