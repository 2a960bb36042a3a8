"""Every table, copied out of one snapshot. No `pg_dump` is needed, so no version of it has to match."""

from typing import Any
from zipfile import ZipFile

from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from cms.core.errors import Invalid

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
                cursor.copy(f"COPY {_target(table, columns)} TO STDOUT") as rows,
            ):
                for row in rows:
                    member.write(row)
        cursor.execute(_SEQUENCES)
        return {"tables": tables, "sequences": dict(cursor.fetchall())}


@transaction.atomic(durable=True)
def load(archive: ZipFile, manifest: dict[str, Any]) -> None:
    _migrate_to({(app, name) for app, name in manifest["migrations"]})
    tables = manifest["tables"]
    if missing := sorted(set(tables) - set(connection.introspection.table_names())):
        raise Invalid.at(
            "", f"The backup has a table that Remit did not make: `{missing[0]}`. Create it first."
        )
    with connection.cursor() as cursor:
        # Checks that a migration left pending would forbid the truncation.
        cursor.execute("SET CONSTRAINTS ALL IMMEDIATE")
        cursor.execute(f"TRUNCATE {', '.join(map(_quoted, tables))}")
        cursor.execute("SET CONSTRAINTS ALL DEFERRED")
        for table, columns in tables.items():
            with (
                archive.open(f"tables/{table}") as member,
                connection.wrap_database_errors,
                cursor.copy(f"COPY {_target(table, columns)} FROM STDIN") as rows,
            ):
                while chunk := member.read(_CHUNK_BYTES):
                    rows.write(chunk)
        for sequence, value in manifest["sequences"].items():
            cursor.execute("SELECT setval(%s, %s)", [_quoted(sequence), value])
        cursor.execute("ANALYZE")


def _migrate_to(migrations: set[tuple[str, str]]) -> None:
    """Migrates to the schema that the backup was made with, since its rows fit only that."""
    executor = MigrationExecutor(connection)
    applied = set(executor.loader.applied_migrations)
    if applied - migrations:
        raise Invalid.at("", "This backup is older than the tables here. Restore it into a new database.")
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    plan = [(step, False) for step, _ in everything if (step.app_label, step.name) in migrations]
    executor.migrate(targets=[], plan=plan)


def _target(table: str, columns: list[str]) -> str:
    return f"{_quoted(table)} ({', '.join(map(_quoted, columns))})"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
