"""Following a log in the order of commit, with no lock and no counter.

The database gives each row a `commit_key` as it is inserted. On PostgreSQL that is its transaction's id, and a reader
remembers which transactions it could not yet see. On SQLite writers take turns, so the keys simply grow.
"""

from typing import Any, NamedTuple, TypeVar

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, router
from django.db.models import BooleanField, Model, QuerySet
from django.db.models.expressions import RawSQL

from cms.core.db.sql import execute_many, fetch_all, on_postgresql

M = TypeVar("M", bound=Model)
# A row's `commit_key` and `id`.
RowKey = tuple[int, str]


class Horizon(NamedTuple):
    """What was committed at one moment: every key below `next`, except those that were `open`."""

    next: int
    open: tuple[int, ...] = ()

    def ended_by(self, later: "Horizon") -> list[int]:
        """The keys that were open, and no longer are."""
        return [key for key in self.open if key not in later.open]


class LogHead(NamedTuple):
    horizon: Horizon
    highest_key: int
    # Horizons of different eras cannot be compared: the database was restored, or moved to another server.
    era: str
    # The value of the caller's own expression, as of the same moment.
    also: Any

    def may_have_rows_after(self, seen: Horizon) -> bool:
        return self.highest_key >= seen.next or bool(seen.ended_by(self.horizon))


def next_key_sql(model: type[Model]) -> str:
    """For an INSERT on SQLite. The clock keeps a key from being given twice after the newest rows are erased."""
    highest = f"coalesce((SELECT max(commit_key) FROM {model._meta.db_table}), 0)"
    return f"max({highest} + 1, CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER) * 1000)"


def read_head(model: type[Model], also: str = "NULL", *parameters: Any) -> LogHead:
    """One statement, or two for a log in the side database. `also` is an SQL expression, with its parameters."""
    table = model._meta.db_table
    common = f"(SELECT max(commit_key) FROM {table}), (SELECT max(restored_at) FROM core_restoration), {also}"
    if not on_postgresql():
        [(highest, restored, value)] = fetch_all(f"SELECT {common}", parameters)
        if (alias := router.db_for_read(model)) != DEFAULT_DB_ALIAS:
            [(highest,)] = fetch_all(f"SELECT max(commit_key) FROM {table}", (), alias)
        return LogHead(Horizon((highest or 0) + 1), highest or 0, str(restored), value)
    # `pg_dump` gives the table another id. A recovery or a failover begins a timeline, which gives keys out again.
    [(highest, restored, value, snapshot, own, table_id, timeline)] = fetch_all(
        f"""SELECT {common}, pg_current_snapshot()::text, pg_current_xact_id_if_assigned()::text,
            '{table}'::regclass::oid, (pg_control_checkpoint()).timeline_id""",
        parameters,
    )
    _, first_unseen, running = snapshot.split(":")
    unfinished = {int(each) for each in (*running.split(","), own) if each}
    horizon = Horizon(
        int(first_unseen), tuple(sorted(each for each in unfinished if each < int(first_unseen)))
    )
    return LogHead(horizon, highest or 0, f"{restored and restored.timestamp()} {table_id} {timeline}", value)


def rows_between(rows: QuerySet[M], seen: Horizon, upto: Horizon, start: RowKey, limit: int) -> list[M]:
    """Those committed between two horizons, from `start` on, by key and id. Begin with `(0, "")`."""
    finished = [(key, key + 1) for key in seen.ended_by(upto)]
    in_order = rows.exclude(commit_key__in=upto.open).order_by("commit_key", "id")
    table = rows.model._meta.db_table
    found: list[M] = []
    for low, high in (*finished, (seen.next, upto.next)):
        if max(low, start[0]) < high and len(found) < limit:
            sql = f"({table}.commit_key, {table}.id) >= (%s, %s) AND {table}.commit_key < %s"
            within = RawSQL(sql, (*max(start, (low, "")), high), BooleanField())
            found += in_order.filter(within)[: limit - len(found)]
    return found


def reset_commit_keys() -> None:
    """For rows that come from another database. They are then older than every other, in order of id."""
    for model in _logs():
        execute_many(f"UPDATE {model._meta.db_table} SET commit_key = 0 WHERE commit_key <> 0", [()])


def reset_keys_from_another_server() -> None:
    """`pg_dump` carries ids of transactions that this server has yet to reach, and no reader would see their rows."""
    # This transaction's own key may be past the horizon too.
    heads = (read_head(model, "pg_current_xact_id_if_assigned()::text::bigint") for model in _logs())
    if on_postgresql() and any(head.horizon.next <= head.highest_key != head.also for head in heads):
        reset_commit_keys()


def _logs() -> list[type[Model]]:
    return [model for model in apps.get_models() if hasattr(model, "commit_key")]
