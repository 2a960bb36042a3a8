"""Named locks across every process of an installation, released the moment that their holder dies."""

import fcntl
import hashlib
import os
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from django.db import Error, connection

from cms.core.db.sql import fetch_all, on_postgresql
from cms.core.db.transaction_pooler import is_behind_transaction_pooler, pooled_advisory_lock
from cms.core.locks.read_snapshots import in_read_snapshot

# Left alone, PostgreSQL takes two hours to notice that a holder's whole machine has gone.
_KEEPALIVES = ", ".join(
    f"set_config('tcp_keepalives_{name}', '{value}', false)"
    for name, value in {"idle": 30, "interval": 10, "count": 3}.items()
)


def process_lock(name: str, *, wait: bool = True) -> AbstractContextManager[bool]:
    """Gives True while the lock is held. Without `wait`, gives False at once if another has it."""
    digest = hashlib.sha256(name.encode()).digest()[:8]
    if connection.vendor == "postgresql":
        lock = pooled_advisory_lock if is_behind_transaction_pooler(connection) else _advisory_lock
        return lock(int.from_bytes(digest, signed=True), wait)
    return _file_lock(Path(f"{connection.settings_dict['NAME']}-lock-{digest.hex()}"), wait)


def transaction_lock(kind: int, name: str, *, exclusive: bool) -> None:
    """The lock is held until the transaction ends.

    On SQLite every transaction is alone already, so there it only serves `wait_for_transaction_lock`.
    """
    if in_read_snapshot():
        return None
    if not on_postgresql():
        return connection.hold_until_transaction_ends(f"{kind} {name}", process_lock)  # type: ignore[attr-defined]
    function = "pg_advisory_xact_lock" if exclusive else "pg_advisory_xact_lock_shared"
    fetch_all(f"SELECT {function}(%s, hashtext(%s))", [kind, name])
    return None


def wait_for_transaction_lock(kind: int, name: str) -> None:
    """Until whoever holds it now has finished. It takes no lock on content. Call it outside any transaction."""
    if on_postgresql():
        transaction_lock(kind, name, exclusive=True)
    else:
        with process_lock(f"{kind} {name}"):
            pass


def transaction_locks(kind: int, numbers: Collection[int]) -> None:
    """Several exclusive ones in one statement. They are taken in order, so that two holders cannot deadlock."""
    fetch_all(
        "SELECT pg_advisory_xact_lock(%s, number) FROM unnest(%s::int[]) number", [kind, sorted(numbers)]
    )


@contextmanager
def _advisory_lock(key: int, wait: bool) -> Iterator[bool]:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT pg_{'' if wait else 'try_'}advisory_lock(%s), {_KEEPALIVES}", [key])
        held = wait or cursor.fetchone()[0]
    try:
        yield held
    finally:
        if held:
            # A connection that was lost took the lock with it.
            with suppress(Error), connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [key])


@contextmanager
def _file_lock(path: Path, wait: bool) -> Iterator[bool]:
    while True:
        with path.open("a") as file:
            if not _flock(file.fileno(), wait):
                break
            # The last holder removed its file, and a lock on a removed file excludes nobody.
            if os.fstat(file.fileno()).st_nlink:
                try:
                    yield True
                finally:
                    path.unlink(missing_ok=True)
                return
    yield False


def _flock(descriptor: int, wait: bool) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
