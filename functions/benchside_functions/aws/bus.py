"""Jobs' events on an EventBridge bus."""

from benchside.errors import Unavailable
from benchside.platform.protocol.jobs import EVENT_DETAIL_TYPE, EVENT_SOURCE, JobEvent
from benchside_functions.aws.clients import Client


class EventBridgeBus:
    def __init__(self, name: str) -> None:
        self._name = name
        self.client = Client("events")

    def publish(self, event: JobEvent) -> None:
        entry = {"EventBusName": self._name, "Source": EVENT_SOURCE, "DetailType": EVENT_DETAIL_TYPE}
        with self.client() as events:
            answer = events.put_events(Entries=[{**entry, "Detail": event.model_dump_json()}])
        # A refused entry comes back with status 200.
        if answer["FailedEntryCount"]:
            raise Unavailable(f"EventBridge refused a job's event: {answer['Entries'][0].get('ErrorCode')}.")
