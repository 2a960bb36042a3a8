"""SQLite's own online backup, which copies one snapshot while writers go on.

The side database's rows are put into the copy, so a backup has one database whichever kind it came from.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.db import connection

from cms.core.db.side_database import SIDE, copy_side_rows, empty_side_database
from cms.core.db.sql import fetch_all
from cms.core.models import DeferredWrite
from cms.core.scratch_folders import scratch_folder

MEMBER = "database.sqlite3"
_DEFERRED = DeferredWrite._meta.db_table


def dump(archive: ZipFile) -> dict[str, Any]:
    with scratch_folder(beside_the_data=True) as folder:
        path = Path(folder) / MEMBER
        # Read first as well, since one that is made during the copying would be in neither snapshot.
        deferred = fetch_all(f"SELECT id, kind, subject_id, arguments FROM {_DEFERRED}", using=SIDE)
        with closing(sqlite3.connect(path, isolation_level=None)) as copy:
            connection.connection.backup(copy)
            copy_side_rows(copy)
            copy.executemany(
                f"REPLACE INTO {_DEFERRED} (id, kind, subject_id, arguments) VALUES (?, ?, ?, ?)", deferred
            )
        archive.write(path, MEMBER)
    return {}


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Inside, the connection is to a new database, which at the end replaces the real one in one commit."""
    real = connection.settings_dict["NAME"]
    with scratch_folder(beside_the_data=True) as folder:
        draft = Path(folder) / MEMBER
        connection.close()
        connection.settings_dict["NAME"] = str(draft)
        try:
            connection.ensure_connection()
            connection.connection.execute("PRAGMA synchronous=OFF")
            yield
        finally:
            connection.close()
            connection.settings_dict["NAME"] = real
        empty_side_database()
        _replace_database_with(draft)


def load(archive: ZipFile, manifest: dict[str, Any]) -> None:
    with scratch_folder(beside_the_data=True) as folder:
        _replace_database_with(Path(archive.extract(MEMBER, folder)))


def _replace_database_with(path: Path) -> None:
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as source, connection.wrap_database_errors:
        source.backup(connection.connection)
