from typing import Any

from django.db.backends.sqlite3.schema import DatabaseSchemaEditor


class SqliteSchemaEditor(DatabaseSchemaEditor):
    def table_sql(self, model: Any) -> tuple[str, Any]:
        """A table with a composite key is kept in that key's order. Otherwise an index would repeat most of it."""
        sql, parameters = super().table_sql(model)
        return f"{sql} WITHOUT ROWID" if model._meta.is_composite_pk else sql, parameters
