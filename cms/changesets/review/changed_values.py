"""The stored values that a change replaces, and the numbers among them."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, NamedTuple

from cms.entries.diff import changed_paths, value_at
from cms.schema.definition import Data, Definition
from cms.schema.field import Field
from cms.schema.values import leaves_of


class ChangedValue(NamedTuple):
    """One top-level field in one locale, which is "" if it is not localized."""

    entry: str
    field: Field
    locale: str
    before: Any
    after: Any


class ChangedEntry(NamedTuple):
    """What happens to an entry, for one reader. The data is None where the entry is not there."""

    id: str
    # Without the fields that are hidden from the reader.
    content_type: Definition
    before: Data | None
    after: Data | None
    values: list[ChangedValue]


def entry_change(entry: str, seen: Definition, before: Data | None, after: Data | None) -> ChangedEntry:
    old, new = before or {}, after or {}
    values = [
        ChangedValue(entry, seen.by_id[path.field], path.locale, value_at(old, path), value_at(new, path))
        for path in changed_paths(seen, old, new)
    ]
    return ChangedEntry(entry, seen, before, after, values)


def is_number(field: Field) -> bool:
    return field.kind.name in ("integer", "decimal")


def changed_numbers(value: ChangedValue) -> Iterator[tuple[Field, Any, Any]]:
    """Each number that moves, with its own field, also inside lists, groups and blocks."""
    if not (value.field.is_nested or value.field.many):
        if is_number(value.field):
            yield value.field, value.before, value.after
        return
    fields: dict[str, Field] = {}
    sides: dict[str, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
    for side, part in enumerate((value.before, value.after)):
        for leaf, item in leaves_of(value.field, part):
            if is_number(leaf):
                fields[leaf.id] = leaf
                sides[leaf.id][side].append(item)
    for key, (old, new) in sides.items():
        if len(old) != len(new):
            # Items came or went, so their places no longer tell which is which.
            kept = set(old) & set(new)
            old, new = ([each for each in items if each not in kept] for items in (old, new))
        yield from ((fields[key], *pair) for pair in zip_longest(old, new) if pair[0] != pair[1])
