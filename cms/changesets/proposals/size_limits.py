"""Bounding the work that a change set's operations ask for, before any of it is done."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

import orjson
from django.db.models import QuerySet

from cms.core import limits
from cms.core.actor import Actor
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import Problem, TooLarge
from cms.core.ids import is_id
from cms.entries.models import Entry, Version, version_id
from cms.entries.readable import get_readable_types
from cms.entries.reading.snapshots import hidden_entry_ids, version_data
from cms.entries.writes import Create, EntryWrite, Write, versions_named
from cms.schema.definition import Definition
from cms.schema.site_schema import SiteSchema

# A version's id, the id of its entry's type, and its size.
Row = tuple[str, int, int]


def check_list_items(values: Iterable[Any]) -> None:
    """Each list item is cleaned again whenever the set is read, which takes far longer than its few bytes do."""
    items, waiting = 0, list(values)
    while waiting:
        value = waiting.pop()
        if isinstance(value, dict):
            waiting += value.values()
        elif isinstance(value, list):
            if (items := items + len(value)) > limits.ITEMS_PER_CHANGE_SET:
                raise TooLarge(
                    f"A change set's data may hold at most {limits.ITEMS_PER_CHANGE_SET:,} list items. Split it.",
                    limit=limits.ITEMS_PER_CHANGE_SET,
                )
            waiting += value


def size_limit_problems(actor: Actor, site: SiteSchema, writes: Mapping[int, Write]) -> dict[int, Problem]:
    """A problem for each write from the one that passes the limit on, by its key."""
    existing = {
        key: each for key, each in writes.items() if not isinstance(each, Create) and is_id(each.entry)
    }
    versions = _versions_needed(site, list(existing.values()))
    if sum(size for rows in versions.values() for _, _, size in rows) <= limits.TOUCHED_BYTES:
        return {}
    # Only what the actor may read counts. Otherwise a refusal would reveal the size of the rest.
    seen = {each.id: each.seen for each in get_readable_types(actor, site)}
    types = {entry_id: site.types_by_id[rows[0][1]] for entry_id, rows in versions.items()}
    for entry_id in hidden_entry_ids(actor, site, types):
        del versions[entry_id]
    problems: dict[int, Problem] = {}
    weight = 0
    for key, write in existing.items():
        if weight <= limits.TOUCHED_BYTES:
            rows = versions.pop(write.entry, [])
            weight += sum(_size_as_seen(row, seen[row[1]]) for row in rows if row[1] in seen)
        if weight > limits.TOUCHED_BYTES:
            problems[key] = TooLarge(
                "The entries that a change set changes may hold at most 128 MB between them. Split it.",
                limit=limits.TOUCHED_BYTES,
            )
    return problems


def _versions_needed(site: SiteSchema, writes: list[EntryWrite]) -> dict[str, list[Row]]:
    """By entry: its draft, its live version, and any other that a write names."""
    if not writes:
        return {}
    named = {version_id(write.entry, number) for write in writes for number in versions_named(write)}
    versions: dict[str, list[Row]] = {}
    for entry_id, pointer, type_id, size in _sizes({write.entry for write in writes}, named):
        if type_id in site.types_by_id:
            versions.setdefault(entry_id, []).append((pointer, type_id, size))
    return versions


@compiled_query
def _sizes(entry_ids: Collection[str], version_ids: Collection[str]) -> QuerySet[Any, Any]:
    entries = Entry.objects.filter(id__in_list=entry_ids)
    return entries.values_list("id", "draft_id", "content_type_id", "draft__size").union(
        entries.filter(live__isnull=False).values_list("id", "live_id", "content_type_id", "live__size"),
        Version.objects.filter(id__in_list=version_ids).values_list(
            "entry_id", "id", "entry__content_type_id", "size"
        ),
    )


def _size_as_seen(row: Row, seen: Definition) -> int:
    pointer, _, size = row
    if not seen.has_hidden_fields:
        return size
    [(data,)] = version_data(pointer)
    return len(orjson.dumps({key: value for key, value in data.items() if key in seen.by_id}))
