"""The processes that answer heavy requests, at a lower priority. `remit serve` starts them when they are needed.

Each answers one request at a time. SQLite lets go of the interpreter for each row, so a thread that stored its work
beside a busy one would hold the write lock many times as long.
"""

import logging
import multiprocessing
import os
import pickle
import select
import signal
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any

from django.core.servers.basehttp import get_internal_wsgi_application

from cms.core.heavy_requests import Lane
from cms.project.serving.child_processes import NICENESS, stop_with_parent
from cms.project.serving.heavy_queues import Queues
from cms.project.telemetry import flush_spans_at_exit

logger = logging.getLogger("remit.serve")

# Then a process ends, and its memory comes back. Until then it keeps the review or the previews that it worked out.
IDLE_SECONDS = {Lane.WORK: 120, Lane.PREVIEWS: 600, Lane.OVERVIEWS: 120}
# By then an idle process has taken the request.
_TAKEN_SECONDS = 0.03


class HeavyProcesses:
    """In the server's parent. It starts one more for a request that no process takes."""

    def __init__(self, queues: Queues, most: int) -> None:
        self._queues, self._most = queues, dict.fromkeys(Lane, 1) | {Lane.WORK: most}
        self._running: dict[BaseProcess, Lane] = {}
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._watcher.start()

    def stop(self) -> None:
        """After the web workers, so nobody waits for an answer any more."""
        self._stopped.set()
        self._watcher.join()
        for process in self._running:
            process.kill()
            process.join()

    def _watch(self) -> None:
        while not self._stopped.is_set():
            self._running = {process: lane for process, lane in self._running.items() if process.is_alive()}
            lanes = list(self._running.values())
            with_room = [lane for lane in Lane if lanes.count(lane) < self._most[lane]]
            if waiting := self._waiting(with_room, 0.25):
                self._stopped.wait(_TAKEN_SECONDS)
                for lane in self._waiting(waiting, 0):
                    self._spawn(lane)

    def _waiting(self, lanes: list[Lane], seconds: float) -> list[Lane]:
        ready = select.select([self._queues[lane].exit for lane in lanes], [], [], seconds)[0]
        return [lane for lane in lanes if self._queues[lane].exit in ready]

    def _spawn(self, lane: Lane) -> None:
        """Returns when it is ready or dead, or more would be started for the same request."""
        try:
            started, ready = multiprocessing.Pipe(duplex=False)
            with started, ready:
                arguments = self._queues[lane].exit, IDLE_SECONDS[lane], ready
                process = multiprocessing.Process(target=_work, args=arguments, name="remit-heavy")
                process.start()
                self._running[process] = lane
                wait([started, process.sentinel])
        except OSError as error:
            logger.error("A process for a large request could not be started: %s", error)
            self._stopped.wait(1)


def _work(queue: socket.socket, idle_seconds: float, ready: Connection) -> None:
    # These reach the whole group of processes, while a web worker may still wait for its answer.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    stop_with_parent(signal.SIGKILL)
    os.nice(NICENESS)
    application = get_internal_wsgi_application()
    flush_spans_at_exit()
    queue.settimeout(idle_seconds)
    with ready:
        ready.send(True)
    with suppress(TimeoutError):
        while True:
            answer_next_request(queue, application)


def answer_next_request(queue: socket.socket, application: Callable[..., Any]) -> None:
    # They need Django to be set up, as it only now is in a process that was not forked.
    from cms.project.serving.asgi_bridge import CHUNK_BYTES, call_wsgi
    from cms.project.serving.request_log import LOGGED_ELSEWHERE

    (descriptor,) = socket.recv_fds(queue, 1, 1)[1]
    # The web worker may have stopped waiting.
    with (
        suppress(ConnectionError, EOFError),
        socket.socket(fileno=descriptor) as connection,
        connection.makefile("rb") as request,
    ):
        connection.sendall(b".")
        environ = pickle.load(request) | {"wsgi.input": request, "wsgi.errors": sys.stderr}
        environ[LOGGED_ELSEWHERE] = logged = list[Any]()
        status, headers, content = call_wsgi(application, environ)
        # The worker reads nothing until it has sent the whole body.
        while request.read(CHUNK_BYTES):
            pass
        connection.sendall(pickle.dumps((status, headers, logged)))
        if isinstance(content, bytes):
            connection.sendall(content)
        else:
            with closing(content):
                for chunk in content:
                    connection.sendall(chunk)
