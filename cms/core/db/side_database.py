"""What must be written while the content is locked, such as the call log.

SQLite has one write lock for a file, so there these rows live in a second file. On PostgreSQL there is only the one
database. Migrations make and change the tables in the main file alone. The second file copies their schema, and rows
that turn up in the main file, from an older release or a backup, are moved over at start-up.
"""

import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Model

from cms.core.db.lock_waits import PATIENT_SECONDS

# The alias to use. No query may join its tables to others.
SIDE = "side" if "side" in settings.DATABASES else DEFAULT_DB_ALIAS
_ALL_ROWS = "true"
# By table, an SQL condition for the rows that live there.
_tables: dict[str, str] = {}


def keep_in_side_database(model: type[Model], where: str = _ALL_ROWS) -> None:
    """With `where`, the other rows stay with the content, and a query for these must say `using(SIDE)`."""
    _tables[model._meta.db_table] = where


class SideRouter:
    def db_for_read(self, model: type[Model], **hints: Any) -> str:
        is_in_migration = model.__module__ == "__fake__"
        return (
            SIDE
            if _tables.get(model._meta.db_table) == _ALL_ROWS and not is_in_migration
            else DEFAULT_DB_ALIAS
        )

    db_for_write = db_for_read

    def allow_relation(self, one: Model, other: Model, **hints: Any) -> bool:
        return True

    def allow_migrate(self, db: str, app_label: str, **hints: Any) -> bool | None:
        return None if db == DEFAULT_DB_ALIAS else False


def side_database_is_ready() -> bool:
    if SIDE == DEFAULT_DB_ALIAS:
        return True
    with connection.cursor() as cursor, _opened(SIDE) as side:
        for table, where in _tables.items():
            cursor.execute(f"SELECT 1 FROM {table} WHERE {where} LIMIT 1")
            if cursor.fetchone() or _schema(connection.connection, table) != _schema(side, table):
                return False
    return True


def fill_side_database() -> None:
    """Rows are copied before they are deleted, so it can be cut short and run again."""
    with _opened(DEFAULT_DB_ALIAS) as main, _opened(SIDE) as side:
        side.execute("PRAGMA journal_mode=WAL")
        outdated = [table for table in _tables if _schema(main, table) != _schema(side, table)]
        copy_side_rows(main, outdated)
        with side:
            side.execute("BEGIN IMMEDIATE")
            for table in outdated:
                side.execute(f"DROP TABLE IF EXISTS {table}")
                for statement in _schema(main, table):
                    side.execute(statement)
        _copy(DEFAULT_DB_ALIAS, side, _tables)
        _delete(main, _tables)


def return_rows_for_migrating(app_config: Any, plan: Sequence[Any] = (), **_: Any) -> None:
    """A `pre_migrate` receiver. An app's migrations then find its rows where they expect them."""
    if SIDE != DEFAULT_DB_ALIAS and any(step.app_label == app_config.label for step, _ in plan):
        tables = [each._meta.db_table for each in app_config.get_models() if each._meta.db_table in _tables]
        with _opened(DEFAULT_DB_ALIAS) as main, _opened(SIDE) as side:
            copy_side_rows(main, tables)
            _delete(side, tables)


def fill_after_migrating(plan: Sequence[Any] | None = None, **_: Any) -> None:
    """A `post_migrate` receiver. A restore sends no plan, and has not replaced the main file yet."""
    if SIDE == DEFAULT_DB_ALIAS or plan is None:
        return
    if _tables.keys() <= set(connection.introspection.table_names()) and not side_database_is_ready():
        fill_side_database()


def copy_side_rows(target: sqlite3.Connection, tables: Collection[str] | None = None) -> None:
    """Into the main file or a copy of it."""
    _copy(SIDE, target, _tables if tables is None else tables)


def empty_side_database() -> None:
    with _opened(SIDE) as side:
        _delete(side, _tables)


@contextmanager
def _opened(alias: str) -> Iterator[sqlite3.Connection]:
    with (
        connection.wrap_database_errors,
        closing(sqlite3.connect(_path(alias), timeout=PATIENT_SECONDS, isolation_level=None)) as opened,
    ):
        opened.execute("PRAGMA secure_delete=ON")
        yield opened


def _path(alias: str) -> str:
    return str(connections[alias].settings_dict["NAME"])


def _schema(database: sqlite3.Connection, table: str) -> list[str]:
    found = "SELECT sql FROM sqlite_master WHERE tbl_name = ? AND sql IS NOT NULL ORDER BY type DESC, name"
    return [statement for (statement,) in database.execute(found, [table])]


def _columns(database: sqlite3.Connection, table: str, schema: str = "main") -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?, ?)", [table, schema])}


def _copy(source: str, target: sqlite3.Connection, tables: Iterable[str]) -> None:
    target.execute("ATTACH ? AS source", [_path(source)])
    shared = {table: _columns(target, table) & _columns(target, table, "source") for table in tables}
    with target:
        # Not IMMEDIATE, which would lock the source too.
        target.execute("BEGIN")
        for table in filter(shared.get, shared):
            names = ", ".join(f'"{name}"' for name in shared[table])
            target.execute(
                f"REPLACE INTO main.{table} ({names}) SELECT {names} FROM source.{table} WHERE {_tables[table]}"
            )
    target.execute("DETACH source")


def _delete(database: sqlite3.Connection, tables: Iterable[str]) -> None:
    present = [table for table in tables if _columns(database, table)]
    with database:
        database.execute("BEGIN")
        for table in present:
            database.execute(f"DELETE FROM {table} WHERE {_tables[table]}")
