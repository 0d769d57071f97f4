import pytest

from benchside.errors import Forbidden
from benchside.platform import origins
from benchside.platform.settings import Settings

SETTINGS = Settings(public_url="https://bench.test/chat/", origins="https://Portal.test:443/, https://bücher.test")


@pytest.mark.parametrize(
    ("origin", "host"),
    [
        ("https://bench.test", "api.test"),
        ("https://portal.test", "api.test"),
        ("https://xn--bcher-kva.test", "api.test"),
        ("https://api.test", "api.test"),
        ("http://localhost:8642", "127.0.0.1:8642"),
        ("http://127.0.0.1:8642", "[::1]:8642"),
    ],
)
def test_a_listed_page_and_the_servers_own_are_let_in(origin, host):
    origins.check(SETTINGS, {"Origin": origin, "Host": host})


@pytest.mark.parametrize(
    "origin",
    [
        *("", "null", "http://bench.test", "https://bench.test:8443", "https://bench.test.other.test"),
        *("https://user@bench.test", "http://localhost:9", "http://localhost.other.test:8642"),
    ],
)
def test_any_other_page_is_refused(origin):
    with pytest.raises(Forbidden):
        origins.check(SETTINGS, {"origin": origin, "host": "127.0.0.1:8642"})
