"""A PostgreSQL cursor on which the server plans a statement once, and not at every call.

Django's own cursor puts the values into the text, so it never can. Planning is most of what a short statement costs.
"""

import threading
from typing import Any

import psycopg
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper

_TIMESTAMP = psycopg.adapters.types["timestamptz"].oid


class _ThreadCursor(threading.local):
    cursor: Any = None


_thread = _ThreadCursor()


def prepared_statement_cursor(connection: BaseDatabaseWrapper) -> CursorWrapper:
    """It lasts as long as the connection, so do not close it."""
    connection.ensure_connection()
    cursor = _thread.cursor
    if cursor is None or cursor.connection is not connection.connection:
        with connection.wrap_database_errors:
            cursor = _thread.cursor = psycopg.Cursor(connection.connection)
        # Django swaps in a loader written in Python, to set a zone that the connection has already.
        if loader := psycopg.adapters.get_loader(_TIMESTAMP, psycopg.pq.Format.TEXT):
            cursor.adapters.register_loader(_TIMESTAMP, loader)
    return connection.make_cursor(cursor)
