import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture
def site(tmp_path):
    """Serves a folder and records every request, also those that take it for a proxy, which it refuses."""
    folder, requests = tmp_path / "site", []
    folder.mkdir()

    class Recording(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            requests.append(self.requestline)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Recording, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield SimpleNamespace(url=f"http://127.0.0.1:{server.server_port}", folder=folder, requests=requests)
        server.shutdown()
