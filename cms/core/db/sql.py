"""Running SQL that is written by hand. `docs/architecture.md` lists where that is done, and why."""

import glob
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cache
from itertools import chain, islice
from typing import Any

import orjson
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model

_ROWS_WORTH_A_COPY = 16
_IDS_WORTH_A_NEW_PLAN = 50
# A word ends in another small sigma.
_SIGMAS = {"σ": {"ς"}, "Σ": {"ς"}}
_writes_may_wait = ContextVar("writes_may_wait", default=False)

# These change no value. Without them `sqlite3` searches for an adapter at each None, a fifth of a bulk insert's time.
sqlite3.register_adapter(type(None), {None: None}.get)
sqlite3.register_adapter(bool, int)


@cache
def on_postgresql() -> bool:
    """Cached, since each use of `connection` first looks up the thread's own, which is slow."""
    return connection.vendor == "postgresql"


def fetch_all(
    sql: str, parameters: Sequence[Any] | Mapping[str, Any] = (), using: str = DEFAULT_DB_ALIAS
) -> list[tuple[Any, ...]]:
    database: Any = connections[using]
    rows = _queue_or_fetch(database, sql, parameters)
    if database.vendor == "postgresql":
        database.run_queued()
    return rows


@contextmanager
def fetched_beside(
    sql: str, parameters: Sequence[Any] | Mapping[str, Any]
) -> Iterator[list[tuple[Any, ...]]]:
    """For PostgreSQL. It runs first, in one round trip with the block's first statement. Read its rows afterwards."""
    yield _queue_or_fetch(connection, sql, parameters)
    connection.run_queued()  # type: ignore[attr-defined]


def _queue_or_fetch(database: Any, sql: str, parameters: Any) -> list[tuple[Any, ...]]:
    if _can_prepare(database, parameters):
        return database.queue(sql, parameters)
    with database.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()


@contextmanager
def sent_together() -> Iterator[None]:
    """For a part of a transaction that any error ends. On PostgreSQL its small writes then share a round trip.

    Each waits for the next statement that is read, or for the end of the block. Its error is raised only there.
    """
    token = _writes_may_wait.set(True)
    try:
        yield
    finally:
        _writes_may_wait.reset(token)
    if on_postgresql():
        connection.run_queued()  # type: ignore[attr-defined]


def _can_prepare(database: Any, parameters: Iterable[Any]) -> bool:
    # Whoever watches Django's cursors must see every statement.
    is_watched = database.queries_logged or database.execute_wrappers
    return database.vendor == "postgresql" and not is_watched and not _is_bulk(parameters)


def _is_bulk(parameters: Iterable[Any]) -> bool:
    """Bulk work is planned afresh each time, since it may be what makes a table grow."""
    return list in map(type, parameters) and any(
        type(each) is list and len(each) > _IDS_WORTH_A_NEW_PLAN for each in parameters
    )


def in_clause(column: str, values: Collection[str]) -> tuple[str, Any]:
    """An SQL condition that the column is one of the values, and its single parameter."""
    several = "= ANY(%s)" if on_postgresql() else "IN (SELECT value FROM json_each(%s))"
    return f"{column} {'= %s' if len(values) == 1 else several}", list_parameter(values)


def text_position(column: str) -> str:
    """SQL for where its parameter starts in the column, or 0. Unlike `LIKE`, it heeds case on both databases."""
    return f"{'strpos' if on_postgresql() else 'instr'}({column}, %s)"


def contains_in_any_case(column: str, text: str) -> tuple[str, str]:
    """An SQL condition and its parameter. Each letter's cases are spelled out, since SQLite knows only ASCII's."""
    parts = []
    for character in text:
        forms = {character, character.lower(), character.upper(), character.upper().lower()}
        cases = "".join(sorted(form for form in forms | _SIGMAS.get(character, set()) if len(form) == 1))
        if len(cases) > 1:
            parts.append(f"[{cases}]")
        else:
            parts.append(re.escape(character) if on_postgresql() else glob.escape(character))
    pattern = "".join(parts)
    return (f"{column} ~ %s", pattern) if on_postgresql() else (f"{column} GLOB %s", f"*{pattern}*")


def list_parameter(values: Collection[str]) -> Any:
    if len(values) == 1:
        return next(iter(values))
    return list(values) if on_postgresql() else dump_json(list(values))


def execute_many(sql: str, rows: Sequence[Sequence[Any]]) -> None:
    if not rows:
        return
    database: Any = connections[DEFAULT_DB_ALIAS]
    if len(rows) == 1 and _can_prepare(database, rows[0]):
        database.queue(sql, rows[0])
        if not _writes_may_wait.get():
            database.run_queued()
        return
    with database.cursor() as cursor:
        if len(rows) == 1:
            cursor.execute(sql, rows[0])
        else:
            cursor.executemany(sql, rows)


def delete_rows(model: type[Model], columns: Sequence[str], keys: Sequence[Sequence[Any]]) -> None:
    """Deletes the rows that have one of `keys` in these columns."""
    condition = " AND ".join(f'"{column}" = %s' for column in columns)
    execute_many(f"DELETE FROM {model._meta.db_table} WHERE {condition}", keys)


def insert_rows(
    model: type[Model],
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    on_sqlite: Mapping[str, str] | None = None,
) -> None:
    """Values must be as the database takes them: see `dump_json` and `to_db_datetime`.

    PostgreSQL stores the first rows of a generator while it makes the rest, so it must run no query itself.
    `on_sqlite` has SQL for further columns, which PostgreSQL fills by their defaults.
    """
    rest = iter(rows)
    if not (first := list(islice(rest, _ROWS_WORTH_A_COPY))):
        return
    computed = on_sqlite if on_sqlite and not on_postgresql() else {}
    target = f"""{model._meta.db_table} ("{'", "'.join([*columns, *computed])}")"""
    slots = f"({', '.join([*['%s'] * len(columns), *computed.values()])})"
    if not on_postgresql():
        execute_many(f"INSERT INTO {target} VALUES {slots}", [*first, *rest])
    elif len(first) < _ROWS_WORTH_A_COPY:
        values = [value for row in first for value in row]
        execute_many(f"INSERT INTO {target} VALUES {', '.join([slots] * len(first))}", [values])
    else:
        with (
            connection.wrap_database_errors,
            connection.cursor() as cursor,
            cursor.copy(f"COPY {target} FROM STDIN") as copy,
        ):
            for row in chain(first, rest):
                copy.write_row(row)


def dump_json(value: Any) -> str:
    return orjson.dumps(value).decode()


def to_db_datetime(moment: datetime) -> str:
    """As text, which a driver need not work out again for each of many rows."""
    return str(connection.ops.adapt_datetimefield_value(moment))


def from_db_datetime(value: datetime) -> datetime:
    """SQLite returns naive datetimes, which are in UTC."""
    return value if value.tzinfo else value.replace(tzinfo=UTC)
