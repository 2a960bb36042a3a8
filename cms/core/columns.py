"""Model fields that behave the same on SQLite and PostgreSQL."""

from typing import TYPE_CHECKING, Any

import orjson
from django.db import models

from cms.core.db.sql import in_clause

if TYPE_CHECKING:
    _CharField = models.CharField[Any, Any]
    _Field = models.Field[Any, Any]
else:
    _CharField, _Field = models.CharField, models.Field


class ExactText(_CharField):
    """Text that compares by code point, whatever the database's locale."""

    def db_type(self, connection: Any) -> str:
        # Not `varchar`, for which Django adds a second, pattern index on PostgreSQL.
        collation = ' COLLATE "C"' if connection.vendor == "postgresql" else ""
        return f"character varying({self.max_length}){collation}"


@ExactText.register_lookup
class InList(models.Lookup):
    """`id__in_list=ids` is `id__in=ids` with one parameter, so SQLite's limit on parameters does not apply."""

    lookup_name = "in_list"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        condition, values = in_clause(column, self.rhs)
        return condition, (*parameters, values)


class JsonText(_Field):
    """JSON kept as text, since `jsonb` reorders keys and rewrites numbers. It cannot be queried into."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else orjson.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else orjson.dumps(value).decode()


class TransactionId(models.Func):
    """The default of a `commit_key`. On SQLite the INSERT works the key out: see `cms.core.db.commit_order`."""

    template = "0"
    allowed_default = True
    output_field = models.BigIntegerField()

    def as_postgresql(self, compiler: Any, connection: Any) -> tuple[str, list[Any]]:
        return "pg_current_xact_id()::text::bigint", []
