"""Making the tables of a new database in one step. Replaying every migration would take five times as long."""

from django.db import connection
from django.db.migrations import Migration
from django.db.migrations.executor import MigrationExecutor

# A `RunPython` that a database without content needs too says so with these hints. No other one is run.
ALSO_WHEN_NEW = {"also_when_new": True}
_OWN_PACKAGES = ("cms.", "agents.")
# Up to these numbers, a library's migrations only make tables or change rows. Later ones, and those of a team's own
# apps, are left to `migrate`.
_LIBRARY_MIGRATIONS = {
    "account": 9,
    "admin": 3,
    "auth": 12,
    "axes": 10,
    "contenttypes": 2,
    "django_tasks_database": 21,
    "mfa": 3,
    "oauth2_provider": 22,
    "sessions": 1,
    "socialaccount": 6,
}


def create_tables_if_new() -> None:
    """As the migrations would leave them. These are then recorded as applied."""
    executor = MigrationExecutor(connection)
    if executor.loader.applied_migrations:
        return
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    known = [migration for migration, _ in plan if _is_known(migration)]
    state = executor.loader.project_state([(each.app_label, each.name) for each in known])
    executor.recorder.ensure_schema()
    with connection.schema_editor() as editor:
        for model in state.apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        for migration in known:
            for operation in migration.operations:
                if getattr(operation, "hints", None) == ALSO_WHEN_NEW:
                    operation.database_forwards(migration.app_label, editor, state, state)
            executor.record_migration(migration)


def _is_known(migration: Migration) -> bool:
    if migration.app_label in _LIBRARY_MIGRATIONS:
        return int(migration.name[:4]) <= _LIBRARY_MIGRATIONS[migration.app_label]
    return migration.__module__.startswith(_OWN_PACKAGES)
