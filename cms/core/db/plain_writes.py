"""Single-table writes for code that makes many. Django takes far longer to build one than the database to do it."""

from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Model

from cms.core.db.sql import insert_rows


def insert_instance(instance: Model) -> None:
    """As `save(force_insert=True)`, but with no signals. It must already have its primary key."""
    database, fields = connections[DEFAULT_DB_ALIAS], instance._meta.concrete_fields
    values = [field.get_db_prep_save(field.pre_save(instance, True), database) for field in fields]
    insert_rows(type(instance), [str(field.column) for field in fields], [values])
    instance._state.adding = False


def update_where(model: type[Model], where: dict[str, Any], **values: Any) -> int:
    """As `filter(**where).update(**values)`, for plain values. Nothing in `where` may be None."""
    database, columns, parameters = connections[DEFAULT_DB_ALIAS], [], []
    for name, value in (*values.items(), *where.items()):
        field: Any = model._meta.get_field(name)
        columns.append(f'"{field.column}" = %s')
        parameters.append(field.get_db_prep_save(value, database))
    changes, tests = ", ".join(columns[: len(values)]), " AND ".join(columns[len(values) :])
    with database.cursor() as cursor:
        cursor.execute(f"UPDATE {model._meta.db_table} SET {changes} WHERE {tests}", parameters)
        return int(cursor.rowcount)
