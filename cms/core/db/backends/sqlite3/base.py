"""SQLite has one write lock. Its own wait for it is fixed, and sleeps ever longer, so a waiter can starve."""

import sqlite3
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from time import monotonic, sleep
from typing import Any

from django.db.backends.sqlite3 import base

from cms.core.db.backends.sqlite3.schema import SqliteSchemaEditor
from cms.core.db.backends.sqlite3.statement_log import LoggingCursor, StatementLog
from cms.core.db.before_commit import run_before_commit
from cms.core.db.lock_waits import LockWait, note_commit

# How long SQLite itself tries, before the cursor decides whether to go on.
BUSY_TIMEOUT = "PRAGMA busy_timeout = 8"
_PAUSE_SECONDS = 0.001


def _is_worth_waiting(error: sqlite3.OperationalError) -> bool:
    """No waiting lets a reader of an older snapshot write."""
    name = getattr(error, "sqlite_errorname", "")
    return name.startswith("SQLITE_BUSY") and name != "SQLITE_BUSY_SNAPSHOT"


class WaitingCursor(base.SQLiteCursorWrapper):
    def execute(self, query: str, params: Any = None) -> Any:
        try:
            return base.SQLiteCursorWrapper.execute(self, query, params)
        except sqlite3.OperationalError as error:
            if not _is_worth_waiting(error):
                raise
        return self._execute_when_free(query, params)

    def executemany(self, query: str, param_list: Any) -> Any:
        if self.connection.in_transaction:
            return super().executemany(query, param_list)
        # Half of the rows could not be tried again.
        self.execute("BEGIN IMMEDIATE")
        with self.connection:
            return super().executemany(query, param_list)

    def _execute_when_free(self, query: str, params: Any) -> Any:
        wait, in_vain = LockWait(), False
        last_commit, holder_since = None, wait.began
        try:
            while True:
                try:
                    return super().execute(query, params)
                except sqlite3.OperationalError as error:
                    if not _is_worth_waiting(error):
                        raise
                    now, commit = monotonic(), self._last_commit()
                    if last_commit not in (None, commit):
                        holder_since = now
                    last_commit = commit
                    if now - holder_since >= wait.seconds() or now - wait.began >= wait.seconds_in_all():
                        in_vain = True
                        raise
                sleep(_PAUSE_SECONDS)
        finally:
            wait.end(in_vain=in_vain)

    def _last_commit(self) -> int | None:
        """A number that changes whenever another connection commits."""
        try:
            return int(self.connection.execute("PRAGMA data_version").fetchone()[0])
        except sqlite3.OperationalError:
            return None


class SqliteWrapper(base.DatabaseWrapper):
    SchemaEditorClass = SqliteSchemaEditor

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._held, self._held_names = ExitStack(), set[str]()
        # Set while the connection is to a private copy: see `cms.core.locks.private_copies`.
        self.statement_log: StatementLog | None = None

    def get_new_connection(self, conn_params: Any) -> Any:
        opened = super().get_new_connection(conn_params)
        opened.execute(BUSY_TIMEOUT)
        return opened

    def create_cursor(self, name: Any = None) -> Any:
        if self.statement_log is None:
            return self.connection.cursor(factory=WaitingCursor)
        cursor = self.connection.cursor(factory=LoggingCursor)
        cursor.log = self.statement_log
        return cursor

    def hold_until_transaction_ends(
        self, name: str, lock: Callable[[str], AbstractContextManager[object]]
    ) -> None:
        if self.statement_log:
            self.statement_log.add_step(lambda: self.hold_until_transaction_ends(name, lock))
        elif self.in_atomic_block and name not in self._held_names:
            self._held.enter_context(lock(name))
            self._held_names.add(name)

    def commit(self) -> None:
        run_before_commit(self)
        super().commit()
        self._release()
        note_commit()

    def rollback(self) -> None:
        try:
            super().rollback()
        finally:
            self._release()

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._release()

    def _release(self) -> None:
        if self._held_names:
            self._held_names.clear()
            self._held.close()


# The name that Django looks for.
DatabaseWrapper = SqliteWrapper
