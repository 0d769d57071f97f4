import pytest

from benchside.client import link
from benchside.client.address import Remote
from benchside.client.transfer import Refused


@pytest.mark.parametrize(("asked", "sent", "outcome"), [(1, 2, "done"), (3600, 1, "Busy."), (None, 1, "Busy.")])
def test_a_client_waits_out_only_a_short_refusal(monkeypatch, asked, sent, outcome):
    requests = []

    def fetch(request):
        requests.append(request)
        if len(requests) == 1:
            raise Refused("busy", "Busy.", asked)
        return b'"done"'

    monkeypatch.setattr(link, "fetch", fetch)
    try:
        answer = link.Client(lambda: Remote("http://127.0.0.1", "", "token")).get("/api/me")
    except Refused as refusal:
        answer = str(refusal)
    assert (len(requests), answer) == (sent, outcome)
