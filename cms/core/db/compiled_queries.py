"""ORM queries that every request runs. Django takes far longer to build such a query than the database to answer it."""

from collections.abc import Callable, Collection, Sequence
from functools import cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet

from cms.core.db.sql import fetch_all, list_parameter

Argument = str | int | Collection[str]
Rows = list[tuple[Any, ...]]
_UNLIKELY_NUMBER = 1_234_567_000


def compiled_query(build: Callable[..., QuerySet[Any, Any]]) -> Callable[..., Rows]:
    """For a function that returns a `values_list`. The decorated function returns the rows.

    The function is called with placeholders, and its SQL is kept. So it may only pass its arguments on: a string or
    a number to an exact lookup, and a collection to `in_list`. It must depend on nothing else that changes.
    """

    @cache
    def compile_for(*placeholders: Argument) -> Callable[[Sequence[Argument]], Rows]:
        compiler = build(*placeholders).query.get_compiler(DEFAULT_DB_ALIAS)
        sql, constants = compiler.as_sql()
        marks = [_parameter(each) for each in placeholders]
        if not all(mark in constants for mark in marks):
            raise TypeError(f"{build.__name__} must pass each argument unchanged to a lookup.")
        slots = [(slot, marks.index(each)) for slot, each in enumerate(constants) if each in marks]
        converters = compiler.get_converters([column for column, *_ in compiler.select])

        def run(arguments: Sequence[Argument]) -> Rows:
            parameters = list(constants)
            for slot, index in slots:
                parameters[slot] = _parameter(arguments[index])
            rows = fetch_all(sql, parameters)
            return list(map(tuple, compiler.apply_converters(rows, converters))) if converters else rows

        return run

    def query(*arguments: Argument) -> Rows:
        return compile_for(*map(_placeholder, arguments, range(len(arguments))))(arguments)

    return query


def _placeholder(argument: Argument, index: int) -> str | int | tuple[str, ...]:
    if isinstance(argument, int):
        return _UNLIKELY_NUMBER + index
    text = f"<argument {index}>"
    if isinstance(argument, str):
        return text
    # `in_list` has other SQL for a single value.
    return (text,) if len(argument) == 1 else (text, text)


def _parameter(argument: Argument) -> Any:
    return argument if isinstance(argument, (str, int)) else list_parameter(argument)
