"""Sums in exact decimals. The index holds doubles, and each stands for the decimal that was written."""

from decimal import Context, Decimal
from functools import partial
from typing import Any

from cms.core.db.sql import on_postgresql

# Wide enough for products of the largest and the smallest doubles, so that nothing is rounded.
EXACT = Context(prec=2000)
_COMBINE = {"sum": EXACT.add, "min": EXACT.min, "max": EXACT.max}


def exact_aggregate(function: str, factors: list[tuple[str, str]]) -> str:
    """SQL for the `sum`, `min` or `max` of a product. A factor is a column and the name of its field's kind."""
    if not on_postgresql():
        return f"exact_{function}({', '.join(column for column, _ in factors)})"
    # A double becomes `numeric` at 15 digits. That is all a decimal has, but an integer may have 16.
    exact = [f"{column}{'::bigint' * (kind == 'integer')}::numeric" for column, kind in factors]
    return f"{function}({' * '.join(exact)})"


def add_exact_aggregates(connection: Any, **signal: Any) -> None:
    """SQLite has no decimal type, so each of its connections borrows Python's."""
    if connection.vendor == "sqlite":
        for function in _COMBINE:
            connection.connection.create_aggregate(
                f"exact_{function}", -1, partial(_ExactAggregate, function)
            )


class _ExactAggregate:
    def __init__(self, function: str) -> None:
        self.combine = _COMBINE[function]
        self.result: Decimal | None = None

    def step(self, first: float | None, second: float | None = 1) -> None:
        if first is not None and second is not None:
            value = EXACT.multiply(Decimal(repr(first)), Decimal(repr(second)))
            self.result = value if self.result is None else self.combine(self.result, value)

    def finalize(self) -> str | None:
        return None if self.result is None else str(self.result)
