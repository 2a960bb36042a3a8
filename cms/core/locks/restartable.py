"""Starting a transaction again, so that it need not keep other writers out while it works."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from django.db import OperationalError, connection

from cms.core.db.backends.sqlite3.statement_log import DataMoved
from cms.core.db.sql import on_postgresql
from cms.core.locks.heavy_work import WorthACopy, ready_to_move_to_a_copy
from cms.core.locks.private_copies import NoRoomForACopy, run_on_a_copy
from cms.core.outages import is_deadlock

P = ParamSpec("P")
R = TypeVar("R")
logger = logging.getLogger(__name__)
_TRIES_ON_A_COPY = _TRIES_AFTER_A_DEADLOCK = 2


def restartable(write: Callable[P, R]) -> Callable[P, R]:
    """For a function that is one transaction, and can be run again. Only the outermost one is.

    On SQLite it starts again on a private copy when it turns out to be heavy, and on PostgreSQL after a deadlock.
    """

    @wraps(write)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        if connection.in_atomic_block:
            return write(*args, **kwargs)
        attempt = partial(write, *args, **kwargs)
        if on_postgresql():
            return _past_deadlocks(attempt)
        with suppress(WorthACopy), ready_to_move_to_a_copy():
            return attempt()
        return _on_a_copy(attempt)

    return run


def _on_a_copy(attempt: Callable[[], R]) -> R:
    for _ in range(_TRIES_ON_A_COPY):
        try:
            return run_on_a_copy(attempt)
        except DataMoved as moved:
            logger.debug("Heavy work starts again, since this has changed: %s", moved)
        except NoRoomForACopy as cause:
            logger.warning("Heavy work holds the lock, since its temporary copy failed: %s", cause)
            break
    # Under the lock nothing moves, so this one ends.
    return attempt()


def _past_deadlocks(attempt: Callable[[], R]) -> R:
    for _ in range(_TRIES_AFTER_A_DEADLOCK):
        try:
            return attempt()
        except OperationalError as error:
            if not is_deadlock(error):
                raise
    return attempt()
