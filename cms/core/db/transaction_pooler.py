"""Working behind a pooler in transaction mode, where each transaction may run in another session of PostgreSQL.

Nothing may then outlast its transaction: no prepared statement, cursor or lock.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections

_PROBES = 8
_shares_sessions: dict[tuple[Any, ...], bool] = {}


class _LockConnection(threading.local):
    current: Any = None


_locks = _LockConnection()


def is_behind_transaction_pooler(database: Any) -> bool:
    """A process finds out once."""
    database.ensure_connection()
    place = tuple(database.settings_dict[part] for part in ("HOST", "PORT", "NAME"))
    if place not in _shares_sessions:
        with database.wrap_database_errors:
            _shares_sessions[place] = _probe(database)
    return _shares_sessions[place]


def _probe(database: Any) -> bool:
    def session(client: Any) -> int:
        return int(client.execute("SELECT pg_backend_pid()").fetchone()[0])

    # A pooler makes up the process id that it gives a client on connecting.
    if session(database.connection) == database.connection.info.backend_pid:
        return False
    # In session mode, two clients each keep a session of their own. Otherwise they share one, or move between many.
    with closing(_another_connection(database)) as other:
        # Ours asks twice running, since two sessions that are handed out in turn would keep step with two clients.
        clients = (database.connection, database.connection, other)
        seen = {tuple(map(session, clients)) for _ in range(_PROBES)}
    return len(seen) > 1 or any(ours != again or ours == theirs for ours, again, theirs in seen)


def _another_connection(database: Any) -> Any:
    return database.Database.connect(**database.get_connection_params(), autocommit=True)


@contextmanager
def pooled_advisory_lock(key: int, wait: bool) -> Iterator[bool]:
    """An open transaction on a second connection holds it. A thread's further locks are savepoints in that."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    with ExitStack() as release:
        with database.wrap_database_errors:
            if _locks.current is None:
                _locks.current = release.enter_context(closing(_another_connection(database)))
                release.callback(setattr, _locks, "current", None)
                begin = (
                    "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = 0"
                )
                end = "ROLLBACK"
            else:
                begin, end = "SAVEPOINT held", "ROLLBACK TO held; RELEASE held"
            _locks.current.execute(begin)
            release.callback(_let_go, database, end)
            function = "pg_advisory_xact_lock" if wait else "pg_try_advisory_xact_lock"
            answer = _locks.current.execute(f"SELECT {function}(%s)", [key]).fetchone()[0]
        yield wait or answer


def _let_go(database: Any, statement: str) -> None:
    # A connection that was lost took the lock with it.
    with suppress(database.Database.Error):
        _locks.current.execute(statement)
