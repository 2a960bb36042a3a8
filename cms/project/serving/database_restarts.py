"""Keeps the server working across a restart of the database, and answers 503 while it is down."""

import logging
import math
import select
import threading

from django.db import InterfaceError, OperationalError, connection
from django.http import HttpRequest, HttpResponse

from cms.api.json_http import problem_response
from cms.core.errors import Unavailable

_IDLE_SECONDS = 0.25
_RETRY_SECONDS = 2


class _ThreadState(threading.local):
    last_used = math.inf


_thread = _ThreadState()


def drop_dead_connection(now: float) -> None:
    """Closes a connection that PostgreSQL has dropped. Its socket is then readable, so checking needs no round trip."""
    was_idle, _thread.last_used = now - _thread.last_used > _IDLE_SECONDS, now
    if was_idle and connection.vendor == "postgresql" and connection.connection is not None:
        poller = select.poll()
        if not connection.connection.closed:
            poller.register(connection.connection.fileno(), select.POLLIN)
        if connection.connection.closed or poller.poll(0):
            connection.close()


def database_is_down() -> bool:
    """Whether this thread's request failed because it lost the database."""
    return connection.errors_occurred and (connection.connection is None or not connection.is_usable())


def shorten_outage_errors(record: logging.LogRecord) -> bool:
    """A log filter: an outage costs a line for each request, not a traceback."""
    error = record.exc_info[1] if record.exc_info else None
    if isinstance(error, OperationalError | InterfaceError) and database_is_down():
        record.msg, record.args = "The database is unreachable: %s", (str(error).partition("\n")[0],)
        record.exc_info = None
    return True


def database_unavailable_response(request: HttpRequest) -> HttpResponse:
    problem = Unavailable(
        "Remit cannot reach its database just now. Try again in a few seconds.", retry_after=_RETRY_SECONDS
    )
    if "text/html" in request.META.get("HTTP_ACCEPT", ""):
        headers = {"Retry-After": _RETRY_SECONDS}
        return HttpResponse(problem.detail, status=503, content_type="text/plain", headers=headers)
    return problem_response(problem)
