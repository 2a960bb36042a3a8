"""Every table, copied out of one snapshot. No `pg_dump` is needed, so no version of it has to match."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from zipfile import ZipFile

from django.db import DataError, connection, transaction
from django.db.migrations.loader import MigrationLoader

from cms.core.errors import Invalid
from cms.project.backups.migrating import migrate_to_backup, migrate_to_today

_COLUMNS = """
    SELECT table_name, array_agg(column_name::text ORDER BY ordinal_position)
    FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
    WHERE table_schema = current_schema() AND table_type = 'BASE TABLE' AND is_generated = 'NEVER'
    GROUP BY table_name
"""
_SEQUENCES = """
    SELECT sequencename, last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL
"""
_CHUNK_BYTES = 1024 * 1024


@transaction.atomic(durable=True)
def dump(archive: ZipFile) -> dict[str, Any]:
    with connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
        cursor.execute(_COLUMNS)
        tables = dict(cursor.fetchall())
        for table, columns in tables.items():
            with (
                archive.open(f"tables/{table}", "w", force_zip64=True) as member,
                connection.wrap_database_errors,
                cursor.copy(f"COPY {target(table, columns)} TO STDOUT") as rows,
            ):
                for row in rows:
                    member.write(row)
        cursor.execute(_SEQUENCES)
        return {"tables": tables, "sequences": dict(cursor.fetchall())}


def all_or_nothing() -> AbstractContextManager[None]:
    return transaction.atomic(durable=True)


def load(archive: ZipFile, manifest: dict[str, Any]) -> None:
    make_empty_tables(manifest, list(manifest["tables"]))
    with connection.cursor() as cursor:
        for table, columns in manifest["tables"].items():
            with archive.open(f"tables/{table}") as member, copy_into(cursor, table, columns) as rows:
                while chunk := member.read(_CHUNK_BYTES):
                    rows.write(chunk)
        for sequence, value in manifest["sequences"].items():
            cursor.execute("SELECT setval(%s, %s)", [quoted(sequence), value])
        connection.check_constraints()
        cursor.execute("ANALYZE")


def make_empty_tables(manifest: dict[str, Any], tables: list[str]) -> None:
    """As they were when the backup was made. The caller has checked that nothing of value is in them."""
    applied = set(MigrationLoader(connection).applied_migrations)
    with connection.cursor() as cursor:
        if applied - {(app, name) for app, name in manifest["migrations"]}:
            # First up to date, so that Django knows the name of every table.
            migrate_to_today()
            ours = [*connection.introspection.django_table_names(only_existing=True), "django_migrations"]
            cursor.execute(f"DROP TABLE {', '.join(map(quoted, ours))}")
        migrate_to_backup(manifest)
        check_tables_exist(tables)
        cursor.execute(f"TRUNCATE {', '.join(map(quoted, tables))}")


def check_tables_exist(tables: list[str]) -> None:
    if missing := sorted(set(tables) - set(connection.introspection.table_names())):
        raise Invalid.at(
            "", f"The backup has a table that Remit did not make: `{missing[0]}`. Create it first."
        )


@contextmanager
def copy_into(cursor: Any, table: str, columns: list[str]) -> Iterator[Any]:
    try:
        with (
            connection.wrap_database_errors,
            cursor.copy(f"COPY {target(table, columns)} FROM STDIN") as rows,
        ):
            yield rows
    except DataError as error:
        cause = " ".join(str(error).split())[:300]
        raise Invalid.at(
            "", f"PostgreSQL refuses a value in `{table}`, so nothing was restored: {cause}"
        ) from None


def target(table: str, columns: list[str]) -> str:
    return f"{quoted(table)} ({', '.join(map(quoted, columns))})"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
