import gzip
import logging
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import jwt
import pytest
from tests.sdk.service import Service, hang_up, reply, stall

from benchside import Context, Problem, Unavailable
from benchside.errors import Cancelled
from benchside.sdk.transport import MOST_BYTES

KEY = "k" * 32


class Sleepless(Context):
    def sleep(self, seconds):
        self.pauses.append(seconds)
        self.check_cancelled()


@pytest.fixture
def ctx():
    ctx = Sleepless(None, "ada", "lims")
    ctx.pauses = []
    return ctx


@pytest.fixture
def serve():
    started = []

    def start(*steps):
        started.append(Service(*steps))
        return started[-1]

    yield start
    for service in started:
        service.close()


def test_importing_the_sdk_does_not_import_the_http_library():
    code = "import sys, benchside; sys.exit('httpx2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_values_stay_within_their_segment_and_parameters_within_the_query(ctx, serve):
    service = serve(reply({"ok": 1}))
    api = ctx.http(f"{service.url}/v1/", token="t0ken")
    assert api.get("/samples/{}/notes", "../a b?c#{}", params={"q": "x&y=1", "none": None}) == {"ok": 1}
    assert service.paths == ["/v1/samples/..%2Fa%20b%3Fc%23%7B%7D/notes?q=x%26y%3D1"]
    assert service.seen[0].headers["authorization"] == "Bearer t0ken"
    with pytest.raises(Problem, match="An id cannot be"):
        api.get("samples/{}", "..")


@pytest.mark.parametrize("fault", [reply(status=503), reply(status=429), hang_up])
def test_a_read_is_retried_with_growing_random_pauses(ctx, serve, fault):
    service = serve(fault, fault, fault, reply([1]))
    assert ctx.http(service.url, attempts=4).get("x") == [1]
    assert [pause <= most for pause, most in zip(ctx.pauses, [0.5, 1, 2], strict=True)] == [True] * 3
    assert len(set(ctx.pauses)) == 3


def test_a_service_that_stays_down_is_unavailable(ctx, serve):
    service = serve(reply({"message": "Back soon"}, 503))
    with pytest.raises(Unavailable, match="503 Service Unavailable: Back soon"):
        ctx.http(service.url).get("x")
    assert len(service.seen) == 3


def test_retry_after_is_obeyed_as_seconds_or_as_a_date(ctx, serve):
    date = format_datetime(datetime.now(UTC) + timedelta(seconds=29), usegmt=True)
    service = serve(reply(status=503, Retry_After=date), reply(status=429, Retry_After=7), reply(1))
    assert ctx.http(service.url).get("x") == 1
    assert 2 < ctx.pauses[0] < 30
    assert 7 <= ctx.pauses[1] <= 7.5


def test_a_long_retry_after_is_passed_on_and_not_tried_again(ctx, serve):
    service = serve(reply(status=429, Retry_After=3600))
    with pytest.raises(Problem, match="wait of 3,600 seconds") as raised:
        ctx.http(service.url).get("x")
    assert not isinstance(raised.value, Unavailable)
    assert len(service.seen) == 1


@pytest.mark.parametrize("fault", [reply(status=502), hang_up])
def test_a_post_without_a_key_is_sent_once(ctx, serve, fault):
    service = serve(fault, reply({}))
    with pytest.raises(Problem, match="may or may not have been carried out") as raised:
        ctx.http(service.url).post("orders", json={})
    assert not isinstance(raised.value, Unavailable)
    assert len(service.seen) == 1


def test_a_post_with_a_key_is_repeated_under_that_key(ctx, serve):
    service = serve(hang_up, reply({"id": 1}, 201))
    assert ctx.http(service.url).post("orders", json={"n": 2}, key=ctx.key) == {"id": 1}
    assert [(seen.headers["idempotency-key"], seen.body) for seen in service.seen] == [(ctx.key, b'{"n":2}')] * 2


def test_a_post_that_never_left_is_retried(ctx, serve):
    service = serve(reply())
    service.close()
    with pytest.raises(Unavailable, match="cannot be reached"):
        ctx.http(service.url).post("orders")
    assert len(ctx.pauses) == 2


def test_a_refusal_is_not_retried_and_a_404_may_be_expected(ctx, serve):
    service = serve(reply({"error": {"message": "No such sample"}}, 404))
    with pytest.raises(Problem, match="404 Not Found: No such sample"):
        ctx.http(service.url).get("x")
    assert ctx.http(service.url).get("x", missing_ok=True) is None
    assert len(service.seen) == 2


def test_a_silent_service_times_out(ctx, serve):
    with pytest.raises(Unavailable, match=r"did not answer within 0\.1 seconds"):
        ctx.http(serve(stall).url, timeout=0.1).get("x")


def test_cancelling_stops_a_request_that_is_under_way(ctx, serve):
    service = serve(lambda handler: (ctx._stop.set(), stall(handler)))
    with pytest.raises(Cancelled):
        ctx.http(service.url, timeout=3600).get("x")


def test_errors_and_the_log_show_no_secret(ctx, serve, monkeypatch, caplog):
    monkeypatch.setenv("BENCHSIDE_SECRET_LIMS_KEY", "query/secret")
    service = serve(reply({"detail": "Bad bearer-secret, header-secret or query%2Fsecret"}, 403))
    api = ctx.http(service.url, token="bearer-secret", headers={"X-Key": "Key header-secret"})
    with caplog.at_level(logging.INFO), pytest.raises(Problem) as raised:
        api.get("x", params={"key": ctx.secret("key")})
    assert str(raised.value).endswith("403 Forbidden: Bad [hidden], [hidden] or [hidden].")
    assert "secret" not in caplog.text + repr(api)


@pytest.mark.parametrize("scheme", ["ftp://", "http://ada:secret@", ""])
def test_a_bad_base_url_is_refused_without_being_shown(ctx, serve, scheme):
    service = serve(reply())
    with pytest.raises(Problem, match="must start with http") as raised:
        ctx.http(service.url.replace("http://", scheme)).get("x")
    assert "secret" not in str(raised.value)
    assert not service.seen


def test_a_token_with_a_line_break_is_refused_without_being_shown(ctx, serve):
    with pytest.raises(Problem, match="character that HTTP forbids") as raised:
        ctx.http(serve(reply()).url, token="secret\n").get("x")
    assert "secret" not in str(raised.value)


def test_credentials_follow_a_redirect_only_within_the_origin(ctx, serve):
    store = serve(reply(b"bytes"))
    service = serve(reply(status=302, Location="/b", Set_Cookie="s=1"), reply(status=307, Location=f"{store.url}/c"))
    api = ctx.http(service.url, token="t0ken", headers={"X-Key": "k3y"})
    assert api.request("GET", "a").content == b"bytes"
    assert api.request("GET", f"{store.url}/d").content == b"bytes"
    assert service.seen[1].headers["x-key"] == "k3y"
    assert [{"authorization", "x-key", "cookie"} & seen.headers.keys() for seen in store.seen] == [set(), set()]


def test_a_body_never_goes_to_another_origin(ctx, serve):
    other = serve(reply())
    with pytest.raises(Problem, match="another origin"):
        ctx.http(serve(reply(status=307, Location=other.url)).url).post("x", json={"callback": "secret"})
    assert not other.seen


def test_see_other_is_followed_with_a_get_and_endless_redirects_are_not(ctx, serve):
    service = serve(reply(status=303, Location="/orders/1"), reply({"id": 1}), reply(status=302, Location="/x"))
    assert ctx.http(service.url).post("orders", json={}) == {"id": 1}
    assert [(seen.method, seen.body) for seen in service.seen] == [("POST", b"{}"), ("GET", b"")]
    with pytest.raises(Problem, match="redirected more than 5 times"):
        ctx.http(service.url).get("x")


def test_answers_are_unpacked_within_a_limit_and_must_be_json(ctx, serve):
    packed = [reply(gzip.compress(body, 1), Content_Encoding="gzip") for body in (b"[1]", bytes(MOST_BYTES + 1))]
    api = ctx.http(serve(*packed, reply(b"<html>")).url)
    assert api.get("x") == [1]
    with pytest.raises(Problem, match="100 MiB"):
        api.get("x")
    with pytest.raises(Problem, match="other than JSON"):
        api.get("x")


def test_pages_follow_the_link_header_through_a_failure(ctx, serve):
    link = '</first>; rel="first", </v1/x?page=2>; rel="next"'
    service = serve(reply([1, 2], Link=link), reply(status=503), reply([3]))
    assert list(ctx.http(f"{service.url}/v1").paged("x", params={"size": 2})) == [1, 2, 3]
    assert service.paths == ["/v1/x?size=2", "/v1/x?page=2", "/v1/x?page=2"]


def test_pages_follow_a_next_field_past_an_empty_page(ctx, serve):
    service = serve(reply({"rows": [], "next": "?page=2"}), reply({"rows": [1], "next": None}))
    assert list(ctx.http(service.url).paged("x", items="rows")) == [1]


def test_pages_follow_a_cursor_and_keep_the_filter(ctx, serve):
    pages = [{"data": {"rows": [n]}, "meta": {"after": after}} for n, after in enumerate([0, "a&b", ""])]
    service = serve(*map(reply, pages))
    found = ctx.http(service.url).paged("x", params={"q": 1}, items="data.rows", next_page="meta.after", cursor="c")
    assert list(found) == [0, 1, 2]
    assert service.paths == ["/x?q=1", "/x?q=1&c=0", "/x?q=1&c=a%26b"]


@pytest.mark.parametrize(
    ("pages", "fault"),
    [
        ([{"rows": [1], "next": "?p=2"}, {"rows": [2], "next": "/x"}], "in a circle"),
        ([{"rows": [n], "next": f"?p={n}"} for n in range(5)], "more than 3 pages"),
        ([{"rows": [1], "next": "opaque"}], "If it is a cursor"),
        ([{"results": [1]}], "no list in 'rows'"),
    ],
)
def test_a_list_that_cannot_be_completed_is_an_error(ctx, serve, pages, fault):
    with pytest.raises(Problem, match=fault):
        list(ctx.http(serve(*map(reply, pages)).url).paged("x", items="rows", max_pages=3))


def test_a_next_page_at_another_origin_is_not_fetched(ctx, serve):
    other = serve(reply([2]))
    with pytest.raises(Problem, match="another origin"):
        list(ctx.http(serve(reply([1], Link=f"<{other.url}/x>; rel=next")).url, token="t0ken").paged("x"))
    assert not other.seen


def test_polling_gives_the_first_result_even_a_false_one(ctx):
    results = iter([None, None, 0])
    assert ctx.poll(lambda: next(results), every=2) == 0
    assert ctx.pauses == [2, 2]


def test_polling_ends_at_its_limit_or_when_cancelled():
    ctx = Context(None, "ada", "lims", _stop=threading.Event())
    with pytest.raises(Problem, match="no result after"):
        ctx.poll(lambda: None, timeout=0.01)
    with pytest.raises(Cancelled):
        ctx.poll(ctx._stop.set, every=3600, timeout=3600)


def test_a_user_token_names_the_user_and_is_for_one_service_and_five_minutes(ctx, monkeypatch):
    monkeypatch.setenv("BENCHSIDE_SECRET_LIMS_SIGNING_KEY", KEY)
    claims = jwt.decode(ctx.user_token("lims"), KEY, ["HS256"], audience="lims", issuer="benchside")
    assert (claims["sub"], claims["exp"] - claims["iat"]) == ("ada", 300)


def test_a_user_token_needs_a_user_and_a_long_key(ctx, monkeypatch):
    with pytest.raises(Problem, match="BENCHSIDE_SECRET_LIMS_SIGNING_KEY"):
        ctx.user_token("lims")
    monkeypatch.setenv("BENCHSIDE_SECRET_LIMS_SIGNING_KEY", "short")
    with pytest.raises(Problem, match="at least 32 bytes"):
        ctx.user_token("lims")
    with pytest.raises(Problem, match="health check"):
        Context(None, "system", "lims").user_token("lims")
