"""Every commit waits for the disk, so that a power cut undoes nothing that was acknowledged. Here are the exceptions.

SQLite's side database waits only where it is told to.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import connection, connections, transaction

from cms.core.db.side_database import SIDE
from cms.core.db.sql import on_postgresql


def bookkeeping_transaction() -> AbstractContextManager[object]:
    """For the record of a run, on either database. The run's outcome flushes it, and is lost with it otherwise."""
    return transaction.atomic() if on_postgresql() else unflushed_sqlite_transaction()


@contextmanager
def unflushed_sqlite_transaction() -> Iterator[None]:
    """For the record of runs and their spend only. Its commit reaches the disk with the next ordinary one.

    Inside another transaction it is part of that one, and as durable.
    """
    if connection.in_atomic_block:
        with transaction.atomic(savepoint=False):
            yield
        return
    connection.ensure_connection()
    database = connection.connection
    database.execute("PRAGMA synchronous=NORMAL")
    try:
        with transaction.atomic():
            yield
    finally:
        # A connection that failed has been closed, and the next one starts as FULL.
        if connection.connection is database:
            database.execute("PRAGMA synchronous=FULL")


@contextmanager
def flushed_side_transaction() -> Iterator[None]:
    side = connections[SIDE]
    if on_postgresql() or side.in_atomic_block:
        with transaction.atomic(SIDE):
            yield
        return
    side.ensure_connection()
    database = side.connection
    database.execute("PRAGMA synchronous=FULL")
    try:
        with transaction.atomic(SIDE):
            yield
    finally:
        if side.connection is database:
            database.execute("PRAGMA synchronous=NORMAL")
