from typing import Any

from django.db.backends.sqlite3.schema import DatabaseSchemaEditor


class SqliteSchemaEditor(DatabaseSchemaEditor):
    def table_sql(self, model: Any) -> tuple[str, Any]:
        """A table with a composite key is kept in that key's order. Otherwise an index would repeat most of it."""
        sql, parameters = super().table_sql(model)
        return f"{sql} WITHOUT ROWID" if model._meta.is_composite_pk else sql, parameters

    def _create_index_sql(self, model: Any, **options: Any) -> Any:
        """In such a table SQLite fetches every row of a partial index that lacks a column of its own condition."""
        if model._meta.is_composite_pk and (condition := options.get("condition")):
            named = (
                each for each in model._meta.concrete_fields if self.quote_name(each.column) in condition
            )
            options["fields"] = list(dict.fromkeys([*options["fields"], *named]))
        return super()._create_index_sql(model, **options)  # type: ignore[misc]
