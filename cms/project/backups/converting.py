"""Restoring a backup of one kind of database into the other. Both have the same tables, so the rows are copied."""

import re
import sqlite3
from array import array
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import UTC, datetime, timedelta
from typing import IO, Any
from zipfile import ZipFile

from django.db import connection, transaction
from django.utils.dateparse import parse_duration
from django.utils.duration import duration_microseconds

from cms.core.scratch_folders import scratch_folder
from cms.project.backups import postgresql, sqlite
from cms.project.backups.migrating import migrate_to_backup

_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# From PostgreSQL's text to what Django stores, by the column's type on SQLite. Other types take the text as it is.
_TO_SQLITE: dict[str, Callable[[str], Any]] = {
    "bool": lambda text: text == "t",
    "datetime": lambda text: str(datetime.fromisoformat(text).astimezone(UTC).replace(tzinfo=None)),
    "real": float,
    "blob": lambda text: bytes.fromhex(text[2:]),
    "vector_blob": lambda text: array("f", map(float, text.strip("{}").split(","))).tobytes(),
    "char(32)": lambda text: text.replace("-", "") if _UUID.fullmatch(text) else text,
    # A duration is one too.
    "bigint": lambda text: int(text) if text.lstrip("-").isdecimal() else _microseconds(text),
}


def sqlite_into_postgresql(archive: ZipFile, manifest: dict[str, Any]) -> None:
    with (
        scratch_folder(beside_the_data=True) as folder,
        closing(sqlite3.connect(archive.extract(sqlite.MEMBER, folder))) as source,
        connection.cursor() as cursor,
    ):
        tables = {
            table: [name for (name,) in source.execute("SELECT name FROM pragma_table_info(?)", [table])]
            for table in _plain_tables(source)
        }
        postgresql.make_empty_tables(manifest, list(tables))
        for table, columns in tables.items():
            described = connection.introspection.get_table_description(cursor, table)
            durations = [
                columns.index(each.name)
                for each in described
                if connection.introspection.data_types_reverse.get(each.type_code) == "DurationField"
            ]
            kinds = source.execute("SELECT cid FROM pragma_table_info(?) WHERE type = 'vector_blob'", [table])
            vectors = [place for (place,) in kinds]
            names = ", ".join(map(postgresql.quoted, columns))
            with postgresql.copy_into(cursor, table, columns) as rows:
                for row in map(list, source.execute(f"SELECT {names} FROM {postgresql.quoted(table)}")):
                    for place in durations:
                        row[place] = None if row[place] is None else timedelta(microseconds=row[place])
                    for place in vectors:
                        row[place] = array("f", row[place]).tolist()
                    rows.write_row(row)
        for table, last in source.execute("SELECT name, seq FROM sqlite_sequence WHERE seq > 0"):
            for sequence in connection.introspection.get_sequences(cursor, table):
                cursor.execute("SELECT setval(%s, %s)", [postgresql.quoted(sequence["name"]), last])
        connection.check_constraints()
        cursor.execute("ANALYZE")


def postgresql_into_sqlite(archive: ZipFile, manifest: dict[str, Any]) -> None:
    migrate_to_backup(manifest)
    postgresql.check_tables_exist(list(manifest["tables"]))
    database = connection.connection
    with transaction.atomic(), connection.wrap_database_errors:
        for table, columns in manifest["tables"].items():
            types = dict(database.execute("SELECT name, lower(type) FROM pragma_table_info(?)", [table]))
            converters = [_TO_SQLITE.get(types[column], str) for column in columns]
            database.execute(f"DELETE FROM {postgresql.quoted(table)}")
            with archive.open(f"tables/{table}") as member:
                database.executemany(
                    f"INSERT INTO {postgresql.target(table, columns)} VALUES ({', '.join('?' * len(columns))})",
                    _copied_rows(member, converters),
                )
            last = manifest["sequences"].get(f"{table}_id_seq", 0)
            database.execute("UPDATE sqlite_sequence SET seq = max(seq, ?) WHERE name = ?", [last, table])
        for index in map(postgresql.quoted, _full_text_indexes(database)):
            database.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")


def _plain_tables(database: sqlite3.Connection) -> list[str]:
    """Without SQLite's own, and without full-text indexes, which PostgreSQL keeps in another way."""
    own = ("sqlite_", *_full_text_indexes(database))
    names = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'")
    return [name for (name,) in names if not name.startswith(own)]


def _full_text_indexes(database: sqlite3.Connection) -> list[str]:
    found = database.execute(
        "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5%'"
    )
    return [name for (name,) in found]


def _copied_rows(member: IO[bytes], converters: list[Callable[[str], Any]]) -> Iterator[list[Any]]:
    """Reads the text format of PostgreSQL's COPY."""
    for line in member:
        cells = line.decode().removesuffix("\n").split("\t")
        yield [
            None
            if cell == r"\N"
            else convert(_ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), cell))
            for cell, convert in zip(cells, converters, strict=True)
        ]


def _microseconds(interval: str) -> int:
    return duration_microseconds(parse_duration(interval) or timedelta())
