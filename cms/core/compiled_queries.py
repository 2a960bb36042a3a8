"""ORM queries that every request runs. Django takes far longer to build such a query than the database to answer it."""

from collections.abc import Callable
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet

from cms.core.sql import fetch_all

Rows = list[tuple[Any, ...]]


def compiled_query(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., Rows]:
    """For a function that takes strings and returns a `values_list`. The result returns the rows.

    The function is called only once, with placeholders. So it may only hand its arguments to exact lookups on text
    columns, and must depend on nothing else that changes, such as the time.
    """

    @cache
    def compile_once(count: int) -> Callable[[tuple[str, ...]], Rows]:
        placeholders = {f"<argument {index}>": index for index in range(count)}
        compiler = build(*placeholders).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        if not placeholders.keys() <= set(parameters):
            raise TypeError(f"{build.__name__} must pass each argument unchanged to a lookup.")
        converters = compiler.get_converters([column for column, *_ in compiler.select])

        def run(arguments: tuple[str, ...]) -> Rows:
            rows = fetch_all(
                sql, [arguments[placeholders[p]] if p in placeholders else p for p in parameters]
            )
            return list(map(tuple, compiler.apply_converters(rows, converters))) if converters else rows

        return run

    return lambda *arguments: compile_once(len(arguments))(arguments)
