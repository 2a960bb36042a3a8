"""The statements that work ran on a private copy of the database, with what each gave back.

If each gives the same on the real database, the work would have done the same there. So replaying them is all that
needs the lock, and no rule has to be judged a second time.
"""

import pickle
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from tempfile import TemporaryFile
from typing import Any, NamedTuple

from django.db.backends.sqlite3.base import SQLiteCursorWrapper

_SAVEPOINT, _ROLLBACK = "SAVEPOINT ", "ROLLBACK TO SAVEPOINT "


class DataMoved(Exception):
    """Another write has changed something that the work read. Its argument is the statement."""


class StatementOutcome(NamedTuple):
    rows: list[Any]
    row_count: int
    # Work may go on after a constraint has refused a statement.
    is_refused: bool = False


class _StatementPickler(pickle.Pickler):
    dispatch_table = {memoryview: lambda view: (bytes, (view.tobytes(),))}


class StatementLog:
    """Kept in a temporary file, so that memory does not grow with the work."""

    def __init__(self) -> None:
        self._file = TemporaryFile()  # noqa: SIM115
        self._count = self._writes = 0
        self._writes_at_savepoint: dict[str, int] = {}
        self._steps: dict[int, list[Callable[[], object]]] = {}
        # Why the copy or this log could not be written. It is kept here, since the work may catch the error.
        self.failure: Exception | None = None

    def close(self) -> None:
        with suppress(OSError):
            self._file.close()

    def finish(self) -> None:
        """Raises unless it holds every statement."""
        with self.noting_failure():
            self._file.flush()
        if self.failure:
            raise self.failure

    @contextmanager
    def noting_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            self.failure = self.failure or error
            raise

    @property
    def stores_anything(self) -> bool:
        return self._writes > 0

    def add(self, sql: str, parameters: Any, many: bool, outcome: StatementOutcome, *, wrote: bool) -> None:
        _StatementPickler(self._file).dump((sql, parameters, many, tuple(outcome)))
        self._count += 1
        if sql.startswith(_SAVEPOINT):
            self._writes_at_savepoint[sql.removeprefix(_SAVEPOINT)] = self._writes
        elif sql.startswith(_ROLLBACK):
            self._writes = self._writes_at_savepoint[sql.removeprefix(_ROLLBACK)]
        elif not sql.startswith("RELEASE "):
            # FTS5 counts its own housekeeping at a savepoint as changes.
            self._writes += wrote

    def add_step(self, step: Callable[[], object]) -> None:
        """For what is not in this database. The replay calls it at this point."""
        self._steps.setdefault(self._count, []).append(step)

    def replay(self, cursor: SQLiteCursorWrapper) -> None:
        self._file.seek(0)
        for number in range(self._count + 1):
            for step in self._steps.get(number, ()):
                step()
            if number < self._count:
                sql, parameters, many, expected = pickle.load(self._file)
                try:
                    outcome = _run(cursor, sql, parameters, many)
                except sqlite3.IntegrityError:
                    outcome = _REFUSED
                if outcome != expected:
                    raise DataMoved(sql)


_REFUSED = StatementOutcome([], -1, is_refused=True)


def _run(cursor: SQLiteCursorWrapper, sql: str, parameters: Any, many: bool) -> StatementOutcome:
    (SQLiteCursorWrapper.executemany if many else SQLiteCursorWrapper.execute)(cursor, sql, parameters)
    return StatementOutcome(sqlite3.Cursor.fetchall(cursor), cursor.rowcount)


class LoggingCursor(SQLiteCursorWrapper):
    """It fetches every row at once, and hands them out from memory."""

    log: StatementLog
    _rows: Iterator[Any] = iter(())

    def execute(self, query: str, params: Any = None) -> Any:
        with self.log.noting_failure():
            return self._run_and_log(query, params, False)

    def executemany(self, query: str, param_list: Any) -> Any:
        rows = list(param_list)
        with self.log.noting_failure():
            return self._run_and_log(query, rows, True)

    def _run_and_log(self, sql: str, parameters: Any, many: bool) -> "LoggingCursor":
        changes = self.connection.total_changes
        try:
            outcome = _run(self, sql, parameters, many)
        except sqlite3.IntegrityError:
            self.log.add(sql, parameters, many, _REFUSED, wrote=self.connection.total_changes != changes)
            raise
        self.log.add(sql, parameters, many, outcome, wrote=self.connection.total_changes != changes)
        self._rows = iter(outcome.rows)
        return self

    def __next__(self) -> Any:
        return next(self._rows)

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchmany(self, size: int | None = 1) -> list[Any]:
        return list(islice(self._rows, size))

    def fetchall(self) -> list[Any]:
        return list(self._rows)
