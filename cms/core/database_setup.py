"""Bringing the database up to date."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.exceptions import MigrationSchemaMissing
from django.db.migrations.executor import MigrationExecutor

from cms.core.db.commit_order import reset_keys_from_another_server
from cms.core.db.data_api import closed_to_data_api
from cms.core.db.new_database import create_tables_if_new
from cms.core.db.side_database import fill_side_database, side_database_is_ready
from cms.core.errors import Unavailable
from cms.core.hash_keys import load_hash_key
from cms.core.locks.process_locks import process_lock
from cms.core.restoration import check_bucket_of_copy

# It brought `RETURNING`.
_OLDEST_SQLITE = (3, 35)


def prepare_database(*, to_leave_it: bool = False) -> None:
    """Every command and server starts with this. Content can be taken out of a database that is otherwise refused."""
    with closed_to_data_api() if to_leave_it and database_fault() else changing_tables():
        _migrate()
    prepare_side_database()
    reset_keys_from_another_server()
    check_bucket_of_copy()
    load_hash_key()


@contextmanager
def changing_tables() -> Iterator[None]:
    """Whatever may make tables runs inside it."""
    if fault := database_fault():
        raise Unavailable(f"{fault} `remit backup` and `remit export` still run here.")
    with closed_to_data_api():
        yield


def database_fault() -> str | None:
    """Why Remit cannot work on this database."""
    if connection.vendor == "sqlite":
        if sqlite3.sqlite_version_info >= _OLDEST_SQLITE:
            return None
        return (
            f"Remit needs SQLite 3.35 or later, and this Python has {sqlite3.sqlite_version}. "
            "Use a newer Python, or PostgreSQL."
        )
    connect()
    if (encoding := connection.connection.info.parameter_status("server_encoding")) == "UTF8":
        return None
    return (
        f"Remit needs a database in UTF-8, and `{connection.settings_dict['NAME']}` is in {encoding}. "
        "Make one with `createdb --encoding UTF8 --template template0`, and restore a backup into it."
    )


def prepare_side_database() -> None:
    if not side_database_is_ready():
        with process_lock("migrate"):
            if not side_database_is_ready():
                fill_side_database()


def _migrate() -> None:
    """Migrates if anything is pending. Of processes that start together, one does it and the rest wait."""
    if can_connect_without_lock():
        connect()
        if not _migrations_pending():
            return
    # SQLite connects under the lock: two processes that turn a new file to WAL at once fail without waiting.
    try:
        with process_lock("migrate"):
            connect()
            if _migrations_pending():
                if sys.stderr.isatty():
                    print("Making or updating the database's tables. This takes a moment.", file=sys.stderr)
                create_tables_if_new()
                call_command("migrate", interactive=False, verbosity=0)
    except (FileNotFoundError, PermissionError, NotADirectoryError) as error:
        raise _unreachable(error.strerror) from None
    except MigrationSchemaMissing as error:
        reason = str(error.__context__ or error).strip().splitlines()[0]
        raise _unreachable(f"Remit may not make its tables there ({reason})") from None


def can_connect_without_lock() -> bool:
    """Only a new SQLite file needs the lock for migrating, which a backup holds too."""
    if connection.vendor == "postgresql" or connection.connection is not None:
        return True
    path = connection.settings_dict["NAME"]
    return os.path.isfile(path) and os.path.getsize(path) > 0


def connect() -> None:
    try:
        connection.ensure_connection()
    except DatabaseError as error:
        raise _unreachable(str(error).strip().splitlines()[0].rpartition("failed: ")[2]) from None


def _unreachable(reason: str | None) -> Unavailable:
    database = connection.settings_dict
    where = f" at {database['HOST']}:{database['PORT'] or 5432}" if database["HOST"] else ""
    reason = " ".join(str(reason).split())
    return Unavailable(f"Cannot open the database `{database['NAME']}`{where}: {reason}. Check DATABASE_URL.")


def _migrations_pending() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))
