"""Running collected tests in a copy of this process, which has Django and the test database ready."""

import os
import pickle
import resource
import signal
import traceback

from _pytest.runner import runtestprotocol
from django.db import connections

_MEMORY_BYTES = 4 * 2**30
_WAITING_SECONDS = 120


class Endless(BaseException):
    """Not an Exception, so that the code under test does not catch it."""


def in_a_fork(work):
    """Returns what `work` does. Its own failure is raised here, so that it is never taken for a kill."""
    connections.close_all()
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_BYTES, _MEMORY_BYTES))
            silence = os.open(os.devnull, os.O_WRONLY)
            for stream in (1, 2):
                os.dup2(silence, stream)
            try:
                answer = work(), None
            except BaseException:
                answer = None, traceback.format_exc()
            with open(writing, "wb") as pipe:
                pickle.dump(answer, pipe)
        finally:
            os._exit(0)
    os.close(writing)
    with open(reading, "rb") as pipe:
        sent = pipe.read()
    _, status = os.waitpid(child, 0)
    result, failure = pickle.loads(sent) if sent else (None, f"A fork ended with status {status}.")
    if failure:
        raise RuntimeError(failure)
    return result


def passes(test, cpu_seconds=60):
    """The session's fixtures stay for the next test. One that never ends fails."""
    for alarm in (signal.SIGPROF, signal.SIGALRM):
        signal.signal(alarm, _give_up)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    signal.alarm(_WAITING_SECONDS)
    # Wording a failure would take longer than most tests do.
    test.repr_failure = test._repr_failure_py = lambda *_, **__: "failed"
    try:
        return not any(report.failed for report in runtestprotocol(test, log=False, nextitem=test.session))
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.alarm(0)


def _give_up(*_):
    raise Endless
