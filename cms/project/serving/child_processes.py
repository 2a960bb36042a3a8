"""What runs in the processes that `remit serve` starts."""

import logging
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import Any

import django
from django.conf import settings
from django.core.servers.basehttp import get_internal_wsgi_application

from cms.project.serving.heavy_queues import Queues
from cms.project.telemetry import flush_spans_at_exit

logger = logging.getLogger("remit.serve")

# Of jobs and heavy requests. Two of them then weigh as much as one web worker. No lower, since they hold locks.
NICENESS = 3


def load_application(queues: Queues) -> Callable[..., Any]:
    stop_with_parent()
    flush_spans_at_exit()
    # A request changes threads several times, and beside a long one waits this long at each. Python's own is 5 ms.
    sys.setswitchinterval(0.001)
    application = get_internal_wsgi_application()
    # It needs Django to be set up, as it only now is in a worker that was not forked.
    from cms.project.serving.asgi_bridge import AsgiBridge

    return AsgiBridge(application, settings.REMIT_THREADS, queues)


class JobProcess:
    """A job worker that is started again if it dies."""

    def __init__(self, stopping: Callable[[], bool]) -> None:
        self._stopping = stopping
        self._stopped = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    def start(self) -> None:
        self._spawn()
        self._watcher.start()

    def stop(self) -> None:
        self._stopped.set()
        self._watcher.join()

    def _spawn(self) -> None:
        self._process = multiprocessing.Process(target=_work, name="remit-jobs")
        self._process.start()

    def _watch(self) -> None:
        while not self._stopped.wait(0.25) and not self._stopping():
            if not self._process.is_alive() and not self._stopped.wait(1):
                logger.error("The job worker died, and is started again")
                self._spawn()
        self._process.terminate()
        self._process.join()


def _work() -> None:
    # Until the worker sets its own, the handlers are the parent's, which would swallow the signal.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    os.nice(NICENESS)
    django.setup()
    from cms.jobs.worker import run_worker

    stop_with_parent()
    flush_spans_at_exit()
    run_worker()


def stop_with_parent(by: signal.Signals = signal.SIGTERM) -> None:
    """A parent that is killed outright must not leave workers holding the port."""
    # Not whoever is the parent by now: ours may have died already.
    parent = multiprocessing.parent_process()

    def watch() -> None:
        while parent and os.getppid() == parent.pid:
            time.sleep(1)
        os.kill(os.getpid(), by)

    threading.Thread(target=watch, daemon=True).start()
