"""An OpenID Connect issuer that holds the page to the code flow with PKCE."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

CLIENT = "the-page"


class Refusal(Exception):
    pass


def need(condition, error):
    if not condition:
        raise Refusal(error)


class Issuer:
    """As at Cognito, its endpoints are on a second origin. A refresh token works once."""

    def __init__(self, url, endpoints):
        self.url, self.endpoints = url, endpoints
        self.key = rsa.generate_private_key(65537, 2048)
        self.page = None
        self.reset()

    def reset(self):
        self.user, self.seconds, self.signer = secrets.token_hex(4), 3600, self.key
        self.denies = self.changes_state = self.is_cognito = False
        self.codes, self.refresh_tokens = {}, {}
        self.asked, self.refused, self.issued = [], [], []

    def answer(self, path, given):
        """A document, or an address to go to."""
        self.asked.append(path)
        return getattr(self, f"_{path.rpartition('/')[2].replace('-', '_')}")(given)

    def _openid_configuration(self, _):
        paths = {"authorization": "authorize", "token": "token", "revocation": "revoke", "end_session": "logout"}
        named = {f"{name}_endpoint": f"{self.endpoints}/{path}" for name, path in paths.items()}
        return {"issuer": self.url, "jwks_uri": f"{self.url}/keys", **named}

    def _keys(self, _):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
        return {"keys": [{**public, "kid": "one", "use": "sig", "alg": "RS256"}]}

    def _authorize(self, given):
        need((given["client_id"], given["redirect_uri"]) == (CLIENT, self.page), "unauthorized_client")
        need((given["response_type"], given["code_challenge_method"]) == ("code", "S256"), "invalid_request")
        need(len(given["state"]) >= 16 and "openid" in given["scope"].split(), "invalid_request")
        code = secrets.token_urlsafe()
        self.codes[code] = {**given, "user": self.user}
        outcome = {"error": "access_denied", "error_description": "Not in this lab."} if self.denies else {"code": code}
        return f"{self.page}?{urlencode({**outcome, 'state': 'another' if self.changes_state else given['state']})}"

    def _token(self, given):
        need(given["client_id"] == CLIENT, "invalid_client")
        if given["grant_type"] == "refresh_token":
            need(request := self.refresh_tokens.pop(given["refresh_token"], None), "invalid_grant")
        else:
            need(request := self.codes.pop(given["code"], None), "invalid_grant")
            proof = base64.urlsafe_b64encode(hashlib.sha256(given["code_verifier"].encode()).digest()).rstrip(b"=")
            need((proof.decode(), given["redirect_uri"]) == (request["code_challenge"], self.page), "invalid_grant")
        self.refresh_tokens[refresh := secrets.token_urlsafe()] = request
        user, audience = request["user"], request.get("audience")
        self.issued.append(self._signed(sub=user, aud=CLIENT, email=f"{user}@example.org", nonce=request["nonce"]))
        access = self._signed(sub=user, **{"aud": audience} if audience else {})
        return {"id_token": self.issued[-1], "access_token": access, "refresh_token": refresh, "token_type": "Bearer"}

    def _signed(self, **claims):
        now = int(time.time())
        usual = {"iss": self.url, "iat": now, "exp": now + self.seconds, "jti": secrets.token_hex(8)}
        return jwt.encode(usual | claims, self.signer, "RS256", headers={"kid": "one"})

    def _revoke(self, given):
        self.refresh_tokens.pop(given["token"], None)
        return {}

    def _logout(self, given):
        if self.is_cognito:
            need((given["client_id"], given["logout_uri"]) == (CLIENT, self.page), "invalid_request")
        else:
            need(given["id_token_hint"] in self.issued, "invalid_request")
            need(given["post_logout_redirect_uri"] == self.page, "invalid_request")
        return self.page


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._reply(urlsplit(self.path).query)

    def do_POST(self):
        self._reply(self.rfile.read(int(self.headers["Content-Length"])).decode())

    def _reply(self, form):
        issuer, path = self.server.issuer, urlsplit(self.path).path
        try:
            answer = issuer.answer(path, dict(parse_qsl(form)))
            status = 302 if isinstance(answer, str) else 200
        except (Refusal, KeyError) as error:
            issuer.refused.append((path, str(error)))
            status, answer = 400, {"error": str(error)}
        self.send_response(status)
        self.send_header("Access-Control-Allow-Origin", "*")
        self.send_header(*(("Location", answer) if status == 302 else ("Content-Type", "application/json")))
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    servers = [ThreadingHTTPServer(("127.0.0.1", 0), _Handler) for _ in range(2)]
    issuer = Issuer(*(f"http://127.0.0.1:{server.server_port}" for server in servers))
    for server in servers:
        server.issuer = issuer
        threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield issuer
    finally:
        for server in servers:
            server.shutdown()
            server.server_close()
