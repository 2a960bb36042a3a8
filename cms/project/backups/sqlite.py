"""SQLite's own online backup, which copies one snapshot while writers go on."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from django.db import connection

MEMBER = "database.sqlite3"


def dump(archive: ZipFile) -> dict[str, Any]:
    with _scratch_folder() as folder:
        path = Path(folder) / MEMBER
        with closing(sqlite3.connect(path)) as copy:
            connection.connection.backup(copy)
        archive.write(path, MEMBER)
    return {}


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Inside, the connection is to a new database, which at the end replaces the real one in one commit."""
    real = connection.settings_dict["NAME"]
    with _scratch_folder() as folder:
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
        _replace_database_with(draft)


def load(archive: ZipFile, manifest: dict[str, Any]) -> None:
    with _scratch_folder() as folder:
        _replace_database_with(Path(archive.extract(MEMBER, folder)))


def _replace_database_with(path: Path) -> None:
    connection.ensure_connection()
    with closing(sqlite3.connect(path)) as source, connection.wrap_database_errors:
        source.backup(connection.connection)


def _scratch_folder() -> TemporaryDirectory[str]:
    return TemporaryDirectory(dir=Path(connection.settings_dict["NAME"]).parent)
