"""How long a thread may wait for a database's lock. The backends in `cms.core.db.backends` ask here.

A waiting request keeps one of its worker's threads. So half of the threads have a seat, and may wait for
REMIT_LOCK_WAIT_SECONDS. The others wait only as long as ordinary writes take, and hardly at all once that has failed.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from enum import Enum, auto
from time import monotonic

from django.conf import settings
from django.db import OperationalError, connection

from cms.core.heavy_requests import stay_in_this_process
from cms.core.outages import is_lock_timeout

# For jobs and commands, on SQLite. On PostgreSQL they wait for as long as it takes.
PATIENT_SECONDS = 600
# As shares of REMIT_LOCK_WAIT_SECONDS.
_WITHOUT_A_SEAT, _A_MOMENT, _AFTER_A_COMMIT = 0.1, 0.01, 10


class Patience(Enum):
    # For what can be put off instead.
    MOMENT = auto()
    REQUEST = auto()
    PATIENT = auto()


@dataclass(slots=True)
class WaitBudget:
    patience: Patience
    has_committed: bool = False
    is_first_try: bool = False


_budget: ContextVar[WaitBudget | None] = ContextVar("wait_budget", default=None)


@contextmanager
def waiting(patience: Patience) -> Iterator[WaitBudget]:
    """For the transactions that begin inside. Outside any such block a thread is patient."""
    budget = WaitBudget(patience)
    token = _budget.set(budget)
    try:
        yield budget
    finally:
        _budget.reset(token)


@contextmanager
def skipped_if_locked_for_long() -> Iterator[None]:
    """A request's transaction gives up soon if one holder keeps it waiting. What follows the block then runs."""
    budget = _budget.get() or WaitBudget(Patience.PATIENT)
    budget.is_first_try = True
    try:
        yield
    except OperationalError as error:
        if budget.patience is not Patience.REQUEST or budget.has_committed or not is_lock_timeout(error):
            raise
    finally:
        budget.is_first_try = False


def note_commit() -> None:
    stay_in_this_process()
    if budget := _budget.get():
        budget.has_committed = True


class WaitingRoom:
    """One for each process."""

    def __init__(self) -> None:
        self.seated: set[LockWait] = set()
        self.stalled_until = -math.inf
        self._lock = threading.Lock()

    @property
    def is_stalled(self) -> bool:
        """Whether a wait has just been in vain."""
        return monotonic() < self.stalled_until

    def seat(self, wait: "LockWait") -> bool:
        with self._lock:
            if len(self.seated) < max(1, settings.REMIT_THREADS // 2):
                self.seated.add(wait)
            return wait in self.seated


room = WaitingRoom()


class LockWait:
    """One thread's wait, or on PostgreSQL one transaction that may have to wait. It must be ended."""

    def __init__(self) -> None:
        self.began = monotonic()
        self._budget = _budget.get() or WaitBudget(Patience.PATIENT)
        self._is_telling = False

    @property
    def is_patient(self) -> bool:
        return self._budget.patience is Patience.PATIENT

    def seconds(self) -> float:
        """For how long one holder may keep it waiting. Asking takes a seat, if one is free."""
        whole: float = settings.REMIT_LOCK_WAIT_SECONDS
        self._is_telling = False
        if self.is_patient:
            return PATIENT_SECONDS
        if self._budget.patience is Patience.MOMENT:
            return whole * _A_MOMENT
        if self._budget.has_committed:
            # Giving up now would leave the request half done.
            return whole * _AFTER_A_COMMIT
        if self._budget.is_first_try:
            # SQLite waits before any work. PostgreSQL waits in the middle of it, which would then be lost.
            return whole * (_A_MOMENT if connection.vendor == "sqlite" else _WITHOUT_A_SEAT)
        is_seated = room.seat(self)
        if not is_seated and room.is_stalled:
            return whole * _A_MOMENT
        self._is_telling = True
        return whole if is_seated else whole * _WITHOUT_A_SEAT

    def seconds_in_all(self) -> float:
        """For how long a series of short holders may keep it waiting."""
        if self._budget.patience is Patience.MOMENT:
            return self.seconds()
        return max(self.seconds(), settings.REMIT_LOCK_WAIT_SECONDS)

    def end(self, *, in_vain: bool = False) -> None:
        room.seated.discard(self)
        if in_vain and self._is_telling:
            room.stalled_until = monotonic() + settings.REMIT_LOCK_WAIT_SECONDS
