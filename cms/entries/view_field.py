"""The column that says whether a derived row comes from an entry's draft, its live version, or both alike."""

from typing import Any

from django.db.models import Lookup

from cms.core.columns import ExactText

BOTH = "both"


class ViewField(ExactText):
    """`filter(view="live")` finds the rows that the two views share too. `view__in` takes the stored words."""


@ViewField.register_lookup
class InView(Lookup):
    lookup_name = "exact"

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, own = self.process_lhs(compiler, connection)
        view, given = self.process_rhs(compiler, connection)
        return f"{column} IN ({view}, '{BOTH}')", (*own, *given)
