"""Slow work that a write needs first, such as a model's verdict, is done while no lock is held."""

from collections.abc import Callable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import connection

from cms.core.errors import ChecksRunning
from cms.core.locks.restartable import restartable

P = ParamSpec("P")
R = TypeVar("R")


class PreparationNeeded(ChecksRunning):
    """The write can be tried again after `prepare`, which must run outside any transaction."""

    def __init__(self, detail: str, prepare: Callable[[], object], **members: Any) -> None:
        super().__init__(detail, **members)
        self.prepare = prepare


def in_transaction() -> bool:
    return connection.in_atomic_block


def prepare_and_retry(write: Callable[P, R]) -> Callable[P, R]:
    """For a function that is one transaction. If it is the outermost, it prepares and tries once more."""
    attempt = restartable(write)

    @wraps(write)
    def run(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return attempt(*args, **kwargs)
        except PreparationNeeded as unprepared:
            if in_transaction():
                raise
            unprepared.prepare()
        return attempt(*args, **kwargs)

    return run
