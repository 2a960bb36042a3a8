"""Work on many entries says so. It then leaves the web worker, and on SQLite the write lock, to others."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from cms.core.heavy_requests import movable_request, move_to_a_heavy_process
from cms.core.locks.private_copies import is_worth_a_copy

# Work on fewer entries than this is over before anybody has waited long.
HEAVY_ENTRIES = 200

_may_move_to_a_copy = ContextVar("may_move_to_a_copy", default=False)


class WorthACopy(BaseException):
    """Ends the transaction, for `restartable` to start it again on a copy. No handler of errors may catch it."""


@contextmanager
def ready_to_move_to_a_copy() -> Iterator[None]:
    token = _may_move_to_a_copy.set(True)
    try:
        yield
    finally:
        _may_move_to_a_copy.reset(token)


def expect_heavy_work(entries: int | Callable[[], int]) -> None:
    """An action says how many entries it is about to work on, as early as it knows."""
    if not (_may_move_to_a_copy.get() or movable_request.get()):
        return
    if (count := entries() if callable(entries) else entries) >= HEAVY_ENTRIES:
        move_to_a_heavy_process()
        if _may_move_to_a_copy.get() and is_worth_a_copy(count):
            raise WorthACopy


def prefer_a_copy() -> None:
    """For work of any size that will be rolled back, and should neither hold SQLite's lock nor wait for it."""
    if _may_move_to_a_copy.get():
        expect_heavy_work(HEAVY_ENTRIES)
