"""A request that turns out to be heavy leaves its web worker, whose threads share one interpreter with the reads.

It is given up where it stands, and the server runs it again from the start in a heavy process
(`cms/project/serving/heavy_processes.py`). So it may move only while it has done nothing that lasts.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from enum import Enum, auto

from django.http import HttpRequest

# Keys of the WSGI environment. A server without heavy processes sets neither.
MAY_MOVE, MOVED_TO = "remit.may_move", "remit.moved_to"
# If no heavy process came free, the problem to answer with in place of moving again.
NOWHERE_TO_MOVE = "remit.nowhere_to_move"


class Lane(Enum):
    """Each has its own queue and processes."""

    WORK = auto()
    # One process, so that an overlay is worked out once and then found again.
    PREVIEWS = auto()
    # One process too, for the admin's home and calendar. Whoever would stop an agent's heavy work starts there.
    OVERVIEWS = auto()


class RequestMoves(BaseException):
    """No handler of errors may catch it."""

    lane = Lane.WORK


movable_request: ContextVar[HttpRequest | None] = ContextVar("movable_request", default=None)


def move_to_a_heavy_process() -> None:
    """Returns if the work is to be done here: in a job, a command or a heavy process, or when it is too late."""
    request = movable_request.get()
    match = request and request.resolver_match
    # A team's own view may have sent mail by now, or stored something outside a transaction.
    if match and match.func.__module__.startswith(("cms.", "agents.")):
        raise RequestMoves


@contextmanager
def in_lane(lane: Lane) -> Iterator[None]:
    try:
        yield
    except RequestMoves as move:
        move.lane = lane
        raise


def stay_in_this_process() -> None:
    """Something has been done that must not be done twice."""
    movable_request.set(None)


@contextmanager
def harmless_to_repeat() -> Iterator[None]:
    request = movable_request.get()
    yield
    movable_request.set(request)
