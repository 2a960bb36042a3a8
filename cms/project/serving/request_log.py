"""A log line and a measurement for each request. The request only queues them; a thread does the rest."""

import os
import sys
import threading
import time
from collections import deque
from contextlib import suppress

from django.conf import settings
from django.http import HttpRequest

from cms.core.actor import Author
from cms.core.current_request import request_author
from cms.project.logs import log_line, redact_secrets

# In a heavy process's WSGI environment, a list for its web worker: each process that measures leaves a file behind.
LOGGED_ELSEWHERE = "remit.logged_elsewhere"
_FLUSH_SECONDS = 0.2
_MOST_QUEUED = 50_000
_LONGEST_PATH = 300
# A pipe keeps writes of up to this size whole, so the lines of several workers never mix.
_ATOMIC_BYTES = 4096
_Queued = tuple[float, str, str, str, int, float, str, str, Author | None]


class RequestLog:
    def __init__(self) -> None:
        self._least_status = {"all": 0, "errors": 400, "none": 1000}[settings.REMIT_REQUEST_LOG]
        self._queue: deque[_Queued] = deque(maxlen=_MOST_QUEUED)
        self._idle = True
        self._starting = threading.Lock()

    def add(self, request: HttpRequest, status: int, request_id: str, seconds: float) -> None:
        match = request.resolver_match
        # Never the query string, which may hold a preview token or searched text.
        path, route = request.path[:_LONGEST_PATH], match.route if match else ""
        client, author = request.META.get("REMOTE_ADDR", ""), request_author.get()
        queued = (time.time(), request.method or "", path, route, status, seconds, request_id, client, author)
        if LOGGED_ELSEWHERE in request.META:
            request.META[LOGGED_ELSEWHERE].append(queued)
        else:
            self.queue(queued)

    def queue(self, request: _Queued) -> None:
        self._queue.append(request)
        # Started by the first request, and so in the worker: a thread would not survive the fork.
        if self._idle and self._starting.acquire(blocking=False):
            self._idle = False
            threading.Thread(target=self._keep_flushing, daemon=False).start()

    def _keep_flushing(self) -> None:
        running = True
        while running:
            threading.main_thread().join(_FLUSH_SECONDS)
            running = threading.main_thread().is_alive()
            self._flush()

    def _flush(self) -> None:
        requests = [self._queue.popleft() for _ in range(len(self._queue))]
        if requests and settings.REMIT_METRICS_TOKEN:
            from cms.project.serving.metrics import count_request

            for _, method, _, route, status, seconds, *_ in requests:
                count_request(method, route, status, seconds)
        pending = b""
        for at, method, path, _, status, seconds, request_id, client, author in requests:
            if status < self._least_status or (status == 200 and path in ("/healthz", "/metrics")):
                continue
            fields = {
                "status": status,
                "ms": round(seconds * 1000, 1),
                "client": client,
                "request_id": request_id,
            }
            if author:
                fields |= {"actor": author.name, "actor_kind": author.kind}
            level = "error" if status >= 500 else "info"
            line = log_line(at, level, "remit.request", redact_secrets(f"{method} {path}"), fields).encode()
            if len(pending) + len(line) >= _ATOMIC_BYTES:
                _write(pending)
                pending = b""
            pending += line + b"\n"
        _write(pending)


def _write(lines: bytes) -> None:
    if lines:
        with suppress(OSError):
            os.write(sys.stderr.fileno(), lines)
