"""Whether an entry meets a grant's `where` or `read_where`."""

import operator
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from cms.permissions.resources import ComparableValues
from cms.permissions.scope import Clause

_COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "in": lambda item, operand: item in operand,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
    "contains": operator.contains,
}


def entry_matches(where: Sequence[Clause], entry: ComparableValues) -> bool:
    # Plain loops, since every entry of a page passes here.
    for clause in where:  # noqa: SIM110
        if not _meets_clause(clause, entry.get((clause.field, clause.locale, clause.kind))):
            return False
    return True


def _meets_clause(clause: Clause, items: Sequence[Any] | None) -> bool:
    if items is None:
        return False
    if clause.lookup == "isnull":
        return bool(clause.compared) == (not items)
    if clause.lookup == "exact":
        return clause.compared in items
    return any(_COMPARISONS[clause.lookup](item, clause.compared) for item in items)


def where_document(where: Sequence[Clause], field_names: Mapping[str, str]) -> dict[str, Any]:
    """As an operator writes it. A field that was dropped shows as its id."""
    return {
        field_names.get(clause.field, clause.field)
        + (f".{clause.locale}" if clause.locale else "")
        + ("" if clause.lookup == "exact" else f"__{clause.lookup}"): clause.operand
        for clause in where
    }
