"""Work for the last moment of a transaction. Django has a hook only for afterwards."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.db import transaction


@dataclass(frozen=True)
class _LastStep:
    """It waits among the `on_commit` callbacks, so that it is dropped with a savepoint that is rolled back."""

    work: Callable[[list[Any]], None]
    note: Any

    def __call__(self) -> None:
        pass


def before_commit(work: Callable[[list[Any]], None], note: Any) -> None:
    """`work` runs once, inside the transaction, with all the notes that were left for it."""
    transaction.on_commit(_LastStep(work, note))


def run_before_commit(connection: Any) -> None:
    notes: dict[Callable[[list[Any]], None], list[Any]] = {}
    for _, callback, _ in connection.run_on_commit:
        if isinstance(callback, _LastStep):
            notes.setdefault(callback.work, []).append(callback.note)
    for work, own in notes.items():
        work(own)
