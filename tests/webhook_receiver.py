"""An HTTP server on loopback that keeps what it is sent, for tests of outgoing requests."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Received:
    method: str
    path: str
    headers: dict
    body: bytes


class Receiver(ThreadingHTTPServer):
    """Answers `status`, `headers` and `body`. Set `answer` to a function of the handler to do otherwise."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.status, self.headers, self.body = 200, {}, b"ok"

    def answer(self, handler):
        handler.send_response(self.status)
        for name, value in self.headers.items():
            handler.send_header(name, value)
        handler.end_headers()
        handler.wfile.write(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        self.server.requests.append(Received(self.command, self.path, headers, body))
        with suppress(OSError):
            self.server.answer(self)

    do_POST = do_GET

    def log_message(self, *args):
        pass


@pytest.fixture
def receiver(settings):
    """A receiver that the address rule allows."""
    settings.REMIT_OUTBOUND_ALLOW = ["127.0.0.1"]
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
