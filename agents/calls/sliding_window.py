"""One sliding window for every cap: exact across processes, at a cost that does not grow with what was used.

The statements are written by hand because every call runs them.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, transaction
from django.utils import timezone

from agents.calls.models import Meter, Usage
from agents.credentials.stops import CREDENTIAL_LOCKS, lock_credential
from cms.core.actor import Cap
from cms.core.db.durability import unflushed_sqlite_transaction
from cms.core.db.side_database import SIDE
from cms.core.db.sql import fetch_all, fetched_beside, on_postgresql
from cms.core.locks.read_snapshots import in_read_snapshot

TICK = timedelta(microseconds=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
DENIALS, REFUSALS = "denials", "refusals:"
_SIDE_METERS = (Cap.CALLS.value, DENIALS)
SIDE_METERS_SQL = f"(cap IN {_SIDE_METERS} OR cap GLOB '{REFUSALS}*')"
_UNLIMITED = 2**62

# PostgreSQL then commits without waiting for the disk, so calls do not queue behind each other's flush.
# The next write of content flushes this too.
UNFLUSHED = "set_config('synchronous_commit', 'off', true)"
_LOCK = f"pg_advisory_xact_lock({CREDENTIAL_LOCKS}, hashtext(%(credential)s))"
_THIS_METER = "credential_id = %(credential)s AND cap = %(cap)s"
# The second choice serves when older draws have been pruned.
_BEFORE_THE_WINDOW = f"""COALESCE(
    (SELECT running_total FROM calls_usage WHERE {_THIS_METER} AND tick <= %(start)s ORDER BY tick DESC LIMIT 1),
    (SELECT running_total - amount FROM calls_usage WHERE {_THIS_METER} ORDER BY tick LIMIT 1), 0)"""
# A draw that waited for the row's lock is checked against the updated row, so the cap is exact.
_ADVANCE = f"""
    INSERT INTO calls_meter AS meter (credential_id, cap, tick, running_total)
    SELECT %(credential)s, %(cap)s, %(now)s, %(amount)s {{source}} WHERE true
    ON CONFLICT (credential_id, cap) DO UPDATE SET
        running_total = meter.running_total + excluded.running_total,
        tick = CASE WHEN meter.tick < excluded.tick THEN excluded.tick ELSE meter.tick + 1 END
    WHERE meter.running_total + excluded.running_total - {_BEFORE_THE_WINDOW} <= %(limit)s
    RETURNING tick, running_total"""
_APPEND = """
    INSERT INTO calls_usage (credential_id, cap, tick, amount, running_total)
    SELECT credential_id, cap, tick, %(amount)s, running_total FROM {meter} RETURNING tick"""
_ON_SQLITE = (_ADVANCE.format(source=""), _APPEND.format(meter=f"calls_meter WHERE {_THIS_METER}"))
_ON_POSTGRESQL = {
    first: f"WITH advanced AS ({_ADVANCE.format(source=f'FROM (SELECT {first}) AS first')}, credential_id, cap)"
    + _APPEND.format(meter="advanced")
    for first in (UNFLUSHED, _LOCK, "1")
}
_USED_AND_WAIT = f"""
    SELECT running_total - {_BEFORE_THE_WINDOW}, (
        SELECT tick FROM calls_usage
        WHERE {_THIS_METER} AND running_total >= meter.running_total + %(amount)s - %(limit)s
        ORDER BY running_total, tick LIMIT 1)
    FROM calls_meter AS meter WHERE {_THIS_METER}"""
_DRAWN = f"SELECT amount FROM calls_usage WHERE {_THIS_METER} AND tick = %(tick)s"
# The meter first: its row waits for a draw under way, whose usage the next statement then sees.
_AMEND = (
    f"UPDATE calls_meter SET running_total = running_total + %(change)s WHERE {_THIS_METER} RETURNING 1",
    f"""UPDATE calls_usage SET running_total = running_total + %(change)s,
        amount = CASE WHEN tick = %(tick)s THEN %(amount)s ELSE amount END
    WHERE {_THIS_METER} AND tick >= %(tick)s RETURNING 1""",
)


def to_tick(moment: datetime) -> int:
    return (moment - _EPOCH) // TICK


def database_of(meter: str) -> str:
    """What counts calls and refusals never waits for content. What counts writes commits with them."""
    return SIDE if meter in _SIDE_METERS or meter.startswith(REFUSALS) else DEFAULT_DB_ALIAS


@dataclass(frozen=True, slots=True)
class SlidingWindow:
    """What one credential may draw on one meter in any `period`. With no limit it only counts."""

    credential_id: str
    meter: str
    limit: int | None
    period: timedelta

    def draw(
        self, amount: int, *, hold: bool = False, then: Callable[[], object] = lambda: None
    ) -> int | None:
        """Returns the draw's tick, or None if it does not fit.

        A transaction that may draw on several meters must `hold` the credential, or two could deadlock.
        `then` runs once it is held: on PostgreSQL in the same round trip, since the holder keeps others waiting.
        In a snapshot it only asks.
        """
        if self.limit is not None and amount > self.limit:
            return None
        values = self._values(amount)
        if in_read_snapshot():
            rows = [(values["now"],)] if self.used_and_wait()[0] + amount <= values["limit"] else []
        elif on_postgresql():
            first = _LOCK if hold else "1" if connection.in_atomic_block else UNFLUSHED
            with fetched_beside(_ON_POSTGRESQL[first], values) as rows:
                then()
            return rows[0][0] if rows else None
        elif database_of(self.meter) == SIDE:
            with transaction.atomic(SIDE, savepoint=False):
                rows = fetch_all(_ON_SQLITE[0], values, SIDE) and fetch_all(_ON_SQLITE[1], values, SIDE)
        else:
            with unflushed_sqlite_transaction():
                if hold:
                    lock_credential(self.credential_id)
                rows = fetch_all(_ON_SQLITE[0], values) and fetch_all(_ON_SQLITE[1], values)
        then()
        return rows[0][0] if rows else None

    def used_and_wait(self, amount: int = 0) -> tuple[int, timedelta]:
        """Returns how much is used, and how long it will be until `amount` more would fit."""
        values = self._values(amount)
        rows = fetch_all(_USED_AND_WAIT, values, database_of(self.meter))
        used, last_in_the_way = rows[0] if rows else (0, None)
        if last_in_the_way is None or used + amount <= values["limit"]:
            return used, timedelta()
        return used, (last_in_the_way - values["start"]) * TICK

    def amend(self, tick: int, amount: int) -> None:
        """Changes the amount of an earlier draw. A separate refund would stay in the window after the draw had left
        it.
        """
        values, using = self._values(amount) | {"tick": tick}, database_of(self.meter)
        with transaction.atomic(using):
            # A call is taken back by itself, and must not wait for the credential's writes.
            if self.meter != Cap.CALLS:
                lock_credential(self.credential_id)
            for (before,) in fetch_all(_DRAWN, values, using):
                for statement in _AMEND:
                    fetch_all(statement, values | {"change": amount - before}, using)

    def clear(self) -> None:
        using = database_of(self.meter)
        with transaction.atomic(using):
            for model in (Meter, Usage):
                model.objects.using(using).filter(credential_id=self.credential_id, cap=self.meter).delete()

    def _values(self, amount: int) -> dict[str, Any]:
        now = to_tick(timezone.now())
        return {
            "credential": self.credential_id,
            "cap": self.meter,
            "amount": amount,
            "limit": _UNLIMITED if self.limit is None else self.limit,
            "now": now,
            "start": now - self.period // TICK,
        }
