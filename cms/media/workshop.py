"""Making renditions and visitors' copies, away from the threads that answer requests.

Each is made once, however many ask. Making goes on when they stop waiting, so that their next try finds it.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from django.core.files.storage import default_storage
from django.db import connections

from cms.core.db.lock_waits import LockWait, room
from cms.core.errors import Unavailable
from cms.core.locks.process_locks import process_lock
from cms.core.parked_requests import PARKED_SECONDS

# Past this, a request is asked to come back.
_BACKLOG = 500
# One may wait for a large picture's child process while the other does small ones.
_makers = ThreadPoolExecutor(2, "remit-rendition")
_in_hand: dict[str, Future[None]] = {}
_lock = threading.Lock()


class StillBeingMade(Unavailable):
    def __init__(self, work: Future[None] | None = None) -> None:
        super().__init__("This copy of the file is still being made. Try again shortly.", retry_after=2)
        self.work = work


def order(name: str, make_and_store: Callable[[], None]) -> Future[None]:
    with _lock:
        if name not in _in_hand:
            if len(_in_hand) >= _BACKLOG:
                raise StillBeingMade
            _in_hand[name] = _makers.submit(_make, name, make_and_store)
        return _in_hand[name]


def wait_for(work: Future[None]) -> None:
    """On this thread, which shares the seats of those that wait for the database. Without one it hardly waits."""
    waiter = LockWait()
    try:
        if waiter.is_patient:
            wait([work])
        else:
            wait([work], PARKED_SECONDS if room.seat(waiter) else waiter.seconds())
    finally:
        waiter.end()
    check_made(work)


def check_made(work: Future[None]) -> None:
    if not work.done():
        raise StillBeingMade(work)
    work.result()


def _make(name: str, make_and_store: Callable[[], None]) -> None:
    try:
        # Another process may be making it too.
        with process_lock(name):
            if not default_storage.exists(name):
                make_and_store()
    finally:
        with _lock:
            del _in_hand[name]
        connections.close_all()
