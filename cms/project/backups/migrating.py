"""Migrating the database that a backup is restored into."""

from typing import Any

from django.core.management.sql import emit_post_migrate_signal
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader

from cms.core.db.new_database import create_tables_if_new


def migrate_to_backup(manifest: dict[str, Any]) -> None:
    """To the schema that the backup was made with, since its rows fit only that."""
    wanted = {(app, name) for app, name in manifest["migrations"]}
    if wanted >= MigrationLoader(None).graph.nodes.keys():
        create_tables_if_new()
    executor = MigrationExecutor(connection, _after_each)
    everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(
        [], plan=[(step, False) for step, _ in everything if (step.app_label, step.name) in wanted]
    )


def migrate_to_today() -> None:
    executor = MigrationExecutor(connection, _after_each)
    if plan := executor.migration_plan(executor.loader.graph.leaf_nodes()):
        executor.migrate([], plan=plan)
        emit_post_migrate_signal(0, False, connection.alias)


def _after_each(action: str, *_: Any) -> None:
    # On PostgreSQL they share one transaction, and a table with pending checks cannot be altered.
    if action == "apply_success" and connection.vendor == "postgresql":
        connection.check_constraints()
