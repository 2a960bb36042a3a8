"""Deleting rows for good, and what the database keeps of them."""

import sqlite3
from contextlib import closing
from time import sleep
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, models
from django.db.models import Model, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete

from cms.core.db.side_database import SIDE
from cms.core.db.sql import on_postgresql

_TURNS, _TURN_SECONDS = 50, 0.1


def purge(rows: QuerySet[Any], _within: tuple[type[Model], ...] = ()) -> None:
    """Deletes the rows and all that point at them, whatever protects those, and loads none."""
    within = (*_within, rows.model)
    relations: Any = get_candidate_relations_to_delete(rows.model._meta)
    for relation in relations:
        if relation.related_model not in within:
            name = relation.field.name
            pointing = relation.related_model._base_manager.filter(**{f"{name}__in": rows.values("pk")})
            if relation.on_delete is models.SET_NULL:
                pointing.update(**{name: None})
            else:
                purge(pointing, within)
    rows._raw_delete(rows.db)


def compact_database() -> None:
    """A deleted row stays in the database's files until they are rewritten. Call it outside a transaction."""
    with connection.cursor() as cursor:
        if on_postgresql():
            # The planner's statistics hold samples of values too.
            tables = connection.introspection.django_table_names(only_existing=True)
            cursor.execute(f"VACUUM (ANALYZE) {', '.join(map(connection.ops.quote_name, tables))}")
        else:
            cursor.execute("VACUUM")


def empty_write_ahead_log() -> bool:
    """False if a reader of SQLite's log kept it from being emptied."""
    if on_postgresql():
        return True
    return all([_empty_log_of(DEFAULT_DB_ALIAS), _empty_log_of(SIDE)])


def _empty_log_of(alias: str) -> bool:
    # Writers wait while it waits for readers, so it does that in short turns.
    with closing(
        sqlite3.connect(connections[alias].settings_dict["NAME"], timeout=_TURN_SECONDS)
    ) as database:
        for _ in range(_TURNS):
            if not database.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return True
            sleep(_TURN_SECONDS)
    return False
