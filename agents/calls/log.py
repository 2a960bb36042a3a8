"""Writes the call log. On PostgreSQL that takes one statement for each call."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from time import perf_counter
from typing import Any

from django.db import connection, transaction
from django.utils import timezone

from agents.calls.models import Call, CallOutcome
from agents.calls.sliding_window import UNFLUSHED
from agents.calls.types_read import type_bits
from cms.core.current_request import request_id
from cms.core.db.commit_order import next_key_sql
from cms.core.db.side_database import SIDE
from cms.core.db.sql import dump_json, execute_many, fetch_all, on_postgresql, to_db_datetime
from cms.core.events import NewEvent
from cms.core.ids import new_id

_ADD_TO_TALLY = """
    INSERT INTO calls_tally AS tally (credential_id, day, tool, outcome, types_read, calls)
    VALUES (%s, %s, %s, %s, %s, 1) ON CONFLICT (credential_id, day, tool, outcome)
    DO UPDATE SET calls = tally.calls + 1, types_read = tally.types_read | excluded.types_read"""
_COLUMNS = "credential_id, at, tool, outcome, id, duration_ms, problem, request_id, on_behalf_of, entries_read, event_id"
_SLOTS = ", ".join("%s" for _ in _COLUMNS.split())
_INSERT_ON_SQLITE = f"INSERT INTO calls_call ({_COLUMNS}, commit_key) VALUES ({_SLOTS}, {next_key_sql(Call)})"
_BOTH = f"WITH counted AS ({_ADD_TO_TALLY}) INSERT INTO calls_call ({_COLUMNS}) VALUES ({_SLOTS})"


@dataclass(slots=True)
class CallInProgress:
    credential_id: str
    tool: str
    # It fills while the call runs.
    types_read: Collection[int] = ()
    entries_read: Collection[str] = ()
    on_behalf_of: str | None = None
    event: NewEvent | None = None
    id: str = field(default_factory=new_id)
    at: datetime = field(default_factory=lambda: timezone.now())
    began: float = field(default_factory=perf_counter)

    def save(self, outcome: CallOutcome, problem: dict[str, Any] | None = None) -> None:
        duration_ms = round((perf_counter() - self.began) * 1000, 2)
        row: list[Any] = [
            self.credential_id,
            to_db_datetime(self.at),
            self.tool,
            outcome.value,
            self.id,
            duration_ms,
        ]
        row += [problem and dump_json(problem), request_id.get(), self.on_behalf_of]
        row += [" ".join(sorted(self.entries_read)) or None, self.event and self.event.id]
        if on_postgresql():
            _write(_BOTH, self._tally(outcome) + row)
        else:
            with transaction.atomic(SIDE, savepoint=False):
                self.count(outcome)
                _write(_INSERT_ON_SQLITE, row)

    def count(self, outcome: CallOutcome) -> None:
        """Adds it to the day's sums, with no row of its own."""
        _write(_ADD_TO_TALLY, self._tally(outcome))

    def _tally(self, outcome: CallOutcome) -> list[Any]:
        return [
            self.credential_id,
            self.at.date().isoformat(),
            self.tool,
            outcome.value,
            type_bits(self.types_read),
        ]


def _write(statement: str, values: list[Any]) -> None:
    if not on_postgresql():
        fetch_all(statement, values, SIDE)
    elif connection.in_atomic_block:
        execute_many(statement, [values])
    else:
        execute_many(f"{statement} RETURNING {UNFLUSHED}", [values])
