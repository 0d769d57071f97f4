import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa
from tests.gateway.site import Site


class Issuer(ThreadingHTTPServer):
    """An OpenID Connect issuer with one key."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Documents)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.key = rsa.generate_private_key(65537, 2048)

    def token(self, key=None, algorithm="RS256", **changes):
        claims = {"sub": "other", "iss": self.url, "aud": "benchside", "exp": int(time.time()) + 600, **changes}
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, self.key if key is None else key, algorithm, headers={"kid": "one"})


class _Documents(BaseHTTPRequestHandler):
    def do_GET(self):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.server.key.public_key(), as_dict=True)
        keys = {"keys": [{**public, "kid": "one", "use": "sig", "alg": "RS256"}]}
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(keys if self.path == "/keys" else {"jwks_uri": f"{self.server.url}/keys"}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture(scope="session")
def issuer():
    with Issuer() as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def site(tmp_path, database_url, issuer, embedder):
    site = Site(tmp_path, database_url, issuer.url, embedder)
    site.start()
    yield site
    site.close()
