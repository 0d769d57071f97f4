from queue import SimpleQueue
from types import SimpleNamespace

from benchside_functions import feedback
from benchside_infra.local.gateway.bus import LocalBus


def test_an_event_that_keeps_failing_is_tried_three_times_and_the_next_still_arrives(monkeypatch):
    heard = SimpleQueue()

    def handler(event, context):
        heard.put(name := event["detail"]["name"])
        if name == "bad":
            raise RuntimeError

    monkeypatch.setattr(feedback, "handler", handler)
    bus = LocalBus()
    bus.start()
    for name in ("bad", "good"):
        bus.publish(SimpleNamespace(model_dump=lambda mode, name=name: {"name": name}))
    try:
        assert [heard.get(timeout=60) for _ in range(4)] == ["bad", "bad", "bad", "good"]
    finally:
        bus.stop()
