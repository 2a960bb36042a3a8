"""A transaction that sees one state of the database, takes no lock on content, and cannot write."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection, transaction

from cms.core.db.lock_waits import Patience, waiting
from cms.core.db.sql import on_postgresql

_is_open = ContextVar("in_read_snapshot", default=False)


def in_read_snapshot() -> bool:
    """Whatever takes a lock asks this, and does without."""
    return _is_open.get()


@contextmanager
def read_snapshot() -> Iterator[None]:
    """A write inside raises a `DatabaseError`. Inside another transaction it is simply part of that one."""
    if connection.in_atomic_block:
        yield
        return
    token = _is_open.set(True)
    try:
        # It waits for nobody, so it needs no seat.
        with waiting(Patience.MOMENT), _on_postgresql() if on_postgresql() else _on_sqlite():
            yield
            transaction.set_rollback(True)
    finally:
        _is_open.reset(token)


@contextmanager
def _on_postgresql() -> Iterator[None]:
    with transaction.atomic():
        with connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        yield


@contextmanager
def _on_sqlite() -> Iterator[None]:
    wrapper: Any = connection
    wrapper.ensure_connection()
    database, mode = wrapper.connection, wrapper.transaction_mode
    database.execute("PRAGMA query_only=ON")
    wrapper.transaction_mode = "DEFERRED"
    try:
        with transaction.atomic():
            yield
    finally:
        wrapper.transaction_mode = mode
        if wrapper.connection is database:
            database.execute("PRAGMA query_only=OFF")
