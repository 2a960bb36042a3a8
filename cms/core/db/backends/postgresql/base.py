"""Django's own backend, in which a request's transaction begins with a `lock_timeout` of its own.

Behind a pooler in transaction mode it leaves nothing in a session.
"""

import math
from typing import Any

from django.db.backends.postgresql import base
from django.db.utils import DatabaseErrorWrapper
from django.utils.functional import cached_property
from psycopg.errors import LockNotAvailable

from cms.core.db.before_commit import run_before_commit
from cms.core.db.lock_waits import LockWait, note_commit
from cms.core.db.prepared_statements import Parameters, Rows, StatementPipeline
from cms.core.db.transaction_pooler import is_behind_transaction_pooler


class _TimeoutWatcher(DatabaseErrorWrapper):
    def __exit__(self, exc_type: Any, exc_value: Any, traceback: Any) -> None:
        if exc_type is LockNotAvailable:
            self.wrapper.end_wait(in_vain=True)  # type: ignore[attr-defined]
        super().__exit__(exc_type, exc_value, traceback)


class PostgresqlWrapper(base.DatabaseWrapper):
    _wait: LockWait | None = None
    # A `StatementPipeline`, once there is a connection.
    pipeline: Any = None

    @cached_property
    def wrap_database_errors(self) -> DatabaseErrorWrapper:
        return _TimeoutWatcher(self)

    def init_connection_state(self) -> None:
        self.pipeline = None
        super().init_connection_state()
        # The driver would drop the pipeline's prepared statements with its own.
        self.connection.prepare_threshold = None
        self.pipeline = StatementPipeline(self.connection, prepare=not is_behind_transaction_pooler(self))
        if self.pipeline.prepares:
            # Its guesses about the filter index are far too high, and compiling takes longer than the query.
            with self.wrap_database_errors:
                self.connection.execute("SET jit = off")

    def queue(self, sql: str, parameters: Parameters) -> Rows:
        """The statement runs before any later one, and its rows are there from then on."""
        if self.connection is None:
            self.ensure_connection()
        self.validate_no_broken_transaction()
        with self.wrap_database_errors:
            return self.pipeline.queue(sql, parameters)

    def run_queued(self) -> None:
        if self.pipeline and self.pipeline.queued:
            with self.wrap_database_errors:
                self.pipeline.run()

    def create_cursor(self, name: str | None = None) -> Any:
        self.run_queued()
        return super().create_cursor(name)

    def chunked_cursor(self) -> Any:
        if not self.in_atomic_block and is_behind_transaction_pooler(self):
            return self.cursor()
        return super().chunked_cursor()

    def _set_autocommit(self, autocommit: bool) -> None:
        super()._set_autocommit(autocommit)  # type: ignore[misc]
        self.end_wait()
        if autocommit or (wait := LockWait()).is_patient:
            return
        self._wait = wait
        # It goes with the transaction's first statement.
        self.pipeline.queue(f"SET LOCAL lock_timeout = {max(1, math.ceil(wait.seconds() * 1000))}")

    def commit(self) -> None:
        run_before_commit(self)
        self.run_queued()
        super().commit()
        note_commit()

    def rollback(self) -> None:
        if self.pipeline:
            self.pipeline.queued.clear()
        super().rollback()

    def close(self) -> None:
        self.end_wait()
        super().close()

    def end_wait(self, *, in_vain: bool = False) -> None:
        if self._wait:
            self._wait.end(in_vain=in_vain)
            self._wait = None


# The name that Django looks for.
DatabaseWrapper = PostgresqlWrapper
