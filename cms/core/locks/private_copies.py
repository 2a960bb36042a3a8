"""Heavy work on SQLite runs on a private copy of the database, and takes the one write lock only to store its result."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections, transaction
from django.db.backends.signals import connection_created

from cms.core.db.backends.sqlite3.statement_log import StatementLog
from cms.core.db.sql import fetch_all, on_postgresql

R = TypeVar("R")
# Past these, the copy would take several times as long as the work, or too much of the disk.
_COPIED_BYTES_PER_ENTRY, _COPIED_BYTES = 1024**2, 4 * 1024**3
_CACHE_KB = 32_000


class NoRoomForACopy(Exception):
    """The temporary folder is full, or cannot be written. Nothing was stored."""


def is_worth_a_copy(entries: int) -> bool:
    ((size,),) = fetch_all("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    return bool(size <= min(entries * _COPIED_BYTES_PER_ENTRY, _COPIED_BYTES))


def check_again_under_the_lock(check: Callable[[], object]) -> None:
    """For a check of something outside the main database, which a replay would not see change."""
    if log := getattr(connections[DEFAULT_DB_ALIAS], "statement_log", None):
        log.add_step(check)


def run_on_a_copy(work: Callable[[], R]) -> R:
    """As one transaction. What stores nothing, such as a dry run or a refusal, never takes the lock.

    Raises `DataMoved`, with nothing stored, if another write has changed what the work read, or `NoRoomForACopy`.
    """
    wrapper: Any = connections[DEFAULT_DB_ALIAS]
    wrapper.ensure_connection()
    real = wrapper.connection
    with ExitStack() as stack:
        try:
            copy, log = _copy_of(wrapper, stack), stack.enter_context(closing(StatementLog()))
        except (OSError, sqlite3.OperationalError) as error:
            raise NoRoomForACopy(error) from error
        stack.enter_context(larger_sqlite_cache())
        wrapper.connection = copy
        try:
            connection_created.send(sender=type(wrapper), connection=wrapper)
            # One block for both databases, so that `on_commit` waits for the real commit.
            with transaction.atomic():
                wrapper.statement_log = log
                result = work()
                log.finish()
                wrapper.statement_log, wrapper.connection = None, real
                if log.stores_anything and not wrapper.needs_rollback:
                    _store(wrapper, log)
        except Exception:
            if log.failure:
                raise NoRoomForACopy(log.failure) from log.failure
            raise
        finally:
            wrapper.statement_log = None
            if wrapper.connection in (copy, None):
                wrapper.connection = real
    return result


def _copy_of(wrapper: Any, stack: ExitStack) -> Any:
    # With no name, it is a temporary file that goes with its connection, also if the process is killed.
    copy = wrapper.get_new_connection(wrapper.get_connection_params() | {"database": ""})
    stack.callback(copy.close)
    copy.isolation_level = None
    copy.executescript(f"PRAGMA synchronous=OFF; PRAGMA cache_size=-{_CACHE_KB}")
    wrapper.connection.backup(copy)
    return copy


def _store(wrapper: Any, log: StatementLog) -> None:
    with wrapper.wrap_database_errors, closing(wrapper.create_cursor()) as cursor:
        cursor.execute("BEGIN IMMEDIATE")
        log.replay(cursor)


@contextmanager
def larger_sqlite_cache() -> Iterator[None]:
    """With its usual 2 MB, SQLite writes the same pages of an index again and again before the commit."""
    if on_postgresql():
        yield
        return
    wrapper = connections[DEFAULT_DB_ALIAS]
    wrapper.ensure_connection()
    database = wrapper.connection
    (usual,) = database.execute("PRAGMA cache_size").fetchone()
    database.execute(f"PRAGMA cache_size=-{_CACHE_KB}")
    try:
        yield
    finally:
        # A connection that failed has been closed.
        if wrapper.connection is database:
            database.execute(f"PRAGMA cache_size={usual}")
