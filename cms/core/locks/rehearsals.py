"""Refusing a write, or trying it out, without waiting for the lock on content.

A rehearsal runs the write's own code on a snapshot, up to its first statement that would store something. Every
refusal comes before that. It costs the work twice, so it is kept for when a refusal is likely or the lock is taken.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from django.db import DatabaseError, connection

from cms.core.db.lock_waits import room, skipped_if_locked_for_long
from cms.core.errors import CapExceeded, ChecksRunning, Denied
from cms.core.locks.heavy_work import prefer_a_copy
from cms.core.locks.read_snapshots import read_snapshot

R = TypeVar("R")
# The actors whose last write in this process was refused.
_refused: set[str] = set()


def refusing_without_lock(
    actor_id: str, write: Callable[[], R], rehearse: Callable[[], object], *, dry_run: bool
) -> R:
    """`write` is one transaction."""
    if connection.in_atomic_block:
        return write()
    was_refused = actor_id in _refused
    _refused.discard(actor_id)
    try:
        if not (was_refused or room.is_stalled):
            with skipped_if_locked_for_long():
                return write()
        with suppress(DatabaseError, ChecksRunning), read_snapshot():
            rehearse()
        if dry_run and (room.is_stalled or not was_refused):
            prefer_a_copy()
        return write()
    except (Denied, CapExceeded):
        _refused.add(actor_id)
        raise
