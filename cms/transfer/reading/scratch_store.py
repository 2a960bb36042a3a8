"""A key-value store in a temporary file, so that an importer's memory does not grow with its input."""

import pickle
import sqlite3
from collections.abc import Iterator
from itertools import groupby
from typing import Any, Self


def scratch_database(schema: str) -> sqlite3.Connection:
    # With no name, SQLite spills to a private file that goes when the connection does.
    database = sqlite3.connect("")
    database.executescript(f"PRAGMA journal_mode=OFF; PRAGMA synchronous=OFF; {schema}")
    return database


class ScratchStore:
    """Values by key, several to a key."""

    def __init__(self) -> None:
        self._db = scratch_database(
            "CREATE TABLE shelf (key TEXT, value BLOB); CREATE INDEX by_key ON shelf (key);"
            "CREATE TABLE tally (key TEXT PRIMARY KEY, times INTEGER);"
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def count(self, key: str) -> int:
        """How often `key` has been counted, this time included."""
        sql = "INSERT INTO tally VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 RETURNING times"
        return int(self._db.execute(sql, (key,)).fetchone()[0])

    def put(self, key: str, value: Any) -> None:
        self._db.execute("INSERT INTO shelf VALUES (?, ?)", (key, pickle.dumps(value)))

    def first(self, key: str) -> Any:
        row = self._db.execute(
            "SELECT value FROM shelf WHERE key = ? ORDER BY rowid LIMIT 1", (key,)
        ).fetchone()
        return pickle.loads(row[0]) if row else None

    def all(self, key: str) -> list[Any]:
        return [
            pickle.loads(row[0]) for row in self._db.execute("SELECT value FROM shelf WHERE key = ?", (key,))
        ]

    def values(self) -> Iterator[Any]:
        return (pickle.loads(row[0]) for row in self._db.execute("SELECT value FROM shelf ORDER BY rowid"))

    def groups(self) -> Iterator[list[Any]]:
        """Each key's values, with the keys in the order in which they first came."""
        rows = self._db.execute(
            "SELECT key, value FROM shelf JOIN (SELECT key, min(rowid) AS start FROM shelf GROUP BY key) "
            "USING (key) ORDER BY start, shelf.rowid"
        )
        for _, group in groupby(rows, key=lambda row: row[0]):
            yield [pickle.loads(value) for _, value in group]
