"""The process that runs jobs until it is told to stop."""

import logging
import os
import signal
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings
from django.db import Error, close_old_connections, connection

from cms.core.locks.deferred_writes import make_deferred_writes
from cms.jobs.decorator import DEFAULT_QUEUE
from cms.jobs.runner import ALL_QUEUES, run_next_job, schedule_periodic_jobs

logger = logging.getLogger("remit.jobs")

POLL_SECONDS = 1.0


def run_worker() -> None:
    """Runs jobs until SIGTERM or SIGINT, then lets those in hand finish. Call it from the main thread."""
    stop = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stop.set())
    while not _try_scheduling_periodic_jobs() and not stop.wait(POLL_SECONDS):
        pass

    count = settings.REMIT_JOB_THREADS
    threads = [
        threading.Thread(
            target=_take_jobs,
            # The first thread leaves slow jobs alone, so that they never hold up a scheduled publish.
            args=(stop, [DEFAULT_QUEUE] if index == 0 and count > 1 else ALL_QUEUES, index / count),
            daemon=True,
        )
        for index in range(count)
    ]
    for thread in threads:
        thread.start()
    while not stop.wait(POLL_SECONDS):
        pass
    # A job that takes longer than this is cut off with the process, and the next worker picks it up.
    signal.signal(signal.SIGALRM, lambda *_: os._exit(0))
    signal.alarm(settings.REMIT_SHUTDOWN_SECONDS)
    for thread in threads:
        thread.join()
    signal.alarm(0)


def _try_scheduling_periodic_jobs() -> bool:
    try:
        schedule_periodic_jobs()
    except Error:
        return False
    finally:
        connection.close()
    return True


def _take_jobs(stop: threading.Event, queues: Sequence[str], phase: float) -> None:
    name = f"{socket.gethostname()[:40]}:{os.getpid()}"
    reachable = True
    stop.wait(phase * POLL_SECONDS)
    while not stop.is_set():
        ran = False
        try:
            if phase == 0:
                make_deferred_writes()
            ran, reachable = run_next_job(name, queues), True
            close_old_connections()
        except Error as error:
            if reachable:
                logger.warning("Jobs wait for the database: %s", str(error).partition("\n")[0])
            reachable = False
            with suppress(Error):
                connection.close()
        except BaseException:
            logger.exception("A job broke out of its worker")
        if not ran:
            stop.wait(POLL_SECONDS)
    connection.close()
