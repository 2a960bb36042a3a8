"""Whether there is an installation here, and where "here" is."""

from pathlib import Path

from django.conf import settings
from django.db import connection

from cms.core.database_setup import can_connect_without_lock, connect
from cms.core.errors import NotFound
from cms.core.locks.process_locks import process_lock
from cms.core.models import Site


def installation_exists() -> bool:
    """It creates nothing."""
    if connection.vendor == "postgresql" or connection.connection is not None:
        return _has_tables()
    if can_connect_without_lock() and _has_tables():
        return True
    if not Path(connection.settings_dict["NAME"]).exists():
        return False
    # Two processes that turn a new SQLite file to WAL at once fail without waiting.
    with process_lock("migrate"):
        return _has_tables()


def check_installation_exists() -> None:
    if not installation_exists():
        raise NotFound(
            f"There is no Remit installation in {installation_place()}. Set REMIT_HOME or DATABASE_URL to yours, "
            "or start one with `remit serve`, `remit import` or `remit user add`."
        )


def new_installation_notice() -> str:
    return f"Made a new installation in {installation_place()}."


def installation_place() -> str:
    database = connection.settings_dict
    if connection.vendor == "postgresql":
        return f"the database `{database['NAME']}` at {database['HOST'] or 'localhost'}:{database['PORT'] or 5432}"
    path = Path(database["NAME"])
    return f"`{path.parent if path == settings.REMIT_HOME / 'remit.sqlite3' else path}`"


def _has_tables() -> bool:
    connect()
    return Site._meta.db_table in connection.introspection.table_names()
