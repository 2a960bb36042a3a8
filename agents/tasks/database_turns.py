"""On SQLite, one run at a time uses the database, while any number wait for the model.

Otherwise the threads would sleep in SQLite's busy handler, and stretch each other's transactions by taking Python's
lock in the middle of them. Editors' saves wait for those transactions.
"""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

from cms.core.db.sql import on_postgresql

_lock = threading.Lock()


def database_turn() -> AbstractContextManager[object]:
    return nullcontext() if on_postgresql() else _lock


@contextmanager
def between_database_turns() -> Iterator[None]:
    """For a thread that is in its turn."""
    if on_postgresql():
        yield
        return
    _lock.release()
    try:
        yield
    finally:
        _lock.acquire()
