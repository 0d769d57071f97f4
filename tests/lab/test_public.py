"""Serving behind a proxy. The requests go to loopback, with the headers that the proxy would pass on."""

import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from tests.stack.test_up import refusal

from benchside.errors import BadSettings
from benchside.platform.settings import Settings
from benchside_infra.local.gateway.address import Address

PUBLIC = "https://bench.lab.test"


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("issuer")
    (folder / ".well-known").mkdir()
    (folder / ".well-known/openid-configuration").write_text(json.dumps({"token_endpoint": "https://id.lab.test/t"}))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def public(start_module_stack, issuer):
    env = {
        "BENCHSIDE_PUBLIC_URL": f"{PUBLIC}/",
        "BENCHSIDE_ORIGINS": "https://Portal.lab.test:443/",
        "BENCHSIDE_OIDC_ISSUER": issuer,
        "BENCHSIDE_OIDC_AUDIENCE": "benchside",
        "BENCHSIDE_OIDC_CLIENT_ID": "the-page",
    }
    return start_module_stack(demo=False, env=env)


def test_addresses_and_signed_links_follow_the_public_url(public, operate, issuer):
    http = operate(public).http
    http.headers["Host"] = "bench.lab.test"
    config = http.get("/config.json").json()
    assert (config["socket"], config["api"]) == ("wss://bench.lab.test/ws", PUBLIC)
    assert (config["sign_in"]["issuer"], config["sign_in"]["client_id"]) == (issuer, "the-page")
    policy = http.get("/").headers["content-security-policy"]
    assert all(each in policy for each in ("wss://bench.lab.test", issuer, "https://id.lab.test"))
    link = http.post("/api/uploads", json={"name": "a.txt", "size": 1}).json()["url"]
    assert link.startswith(f"{PUBLIC}/files?")
    assert http.put(link.removeprefix(PUBLIC), content=b"a").status_code == 200


@pytest.mark.parametrize("path", ["/ws", "/api/me", "/files", "/config.json", "/metrics"])
def test_only_the_named_hosts_and_origins_are_answered(public, operate, path):
    def is_refused(headers):
        return '"forbidden"' in http.get(path, headers=headers).text

    http = operate(public).http
    for host in ("bench.lab.test", "bench.lab.test:443", f"localhost:{public.port}"):
        assert not is_refused({"Host": host, "Origin": PUBLIC})
    assert is_refused({"Host": "other.test"}) and is_refused({"Host": "bench.lab.test:8443"})
    for origin in ("http://bench.lab.test", f"{PUBLIC}.other.test", "null", ""):
        assert is_refused({"Origin": origin})
    allowed = http.options(path, headers={"Origin": "https://portal.lab.test"})
    assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (204, "https://portal.lab.test")


def test_with_oidc_the_operators_token_works_and_is_shown_nowhere(public, operate):
    http = operate(public).http
    assert http.get("/api/me").json()["user"] == "local"
    assert f"is ready: {PUBLIC}/\n" in public.output
    logs = [log.read_text() for log in (public.home / "logs").glob("*.log")]
    shown = [public.output, public.cli("status").stdout, http.get("/config.json").text, *logs]
    assert not any(public.token in text for text in shown)


def test_serving_beyond_loopback_needs_a_public_url(start_stack):
    assert "set BENCHSIDE_PUBLIC_URL" in refusal(start_stack(flags=["--host", "0.0.0.0"], wait=False))


@pytest.mark.parametrize("origins", ["*", "https://*.lab.test", "portal.lab.test", "https://lab.test:port"])
def test_an_origin_that_is_not_one_address_is_named(origins):
    with pytest.raises(BadSettings, match="BENCHSIDE_ORIGINS has"):
        Address(8642, Settings(origins=origins))
