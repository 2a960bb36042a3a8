"""Splitting many entries into chunks that fit in memory, however large each entry is."""

from collections.abc import Collection, Iterable, Iterator
from typing import TypeVar

from django.db.models import Case, F, IntegerField, QuerySet, When
from django.db.models.functions import Coalesce

from cms.core.batches import batched
from cms.core.heavy_requests import move_to_a_heavy_process
from cms.entries.models import Entry

T = TypeVar("T")
CHUNK_BYTES = 4 * 1024 * 1024
_ENTRIES_AT_A_TIME = 200


def stored_sizes(entry_ids: Collection[str]) -> dict[str, int]:
    """Of each entry's draft and live data together."""
    if not entry_ids:
        return {}
    live_size = Case(
        When(live=F("draft"), then=0), default=Coalesce("live__size", 0), output_field=IntegerField()
    )
    return dict(Entry.objects.filter(id__in_list=entry_ids).values_list("id", F("draft__size") + live_size))


def chunks_by_size(sized: Iterable[tuple[T, int]]) -> Iterator[list[T]]:
    """A chunk ends with the item that fills it."""
    chunk: list[T] = []
    total = 0
    for item, size in sized:
        chunk.append(item)
        if (total := total + size) >= CHUNK_BYTES:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk


def chunks_of(entry_ids: Iterable[str]) -> Iterator[list[str]]:
    """In their own order."""
    for some in batched(entry_ids, _ENTRIES_AT_A_TIME):
        sizes = stored_sizes(some)
        yield from chunks_by_size((each, sizes.get(each, 0)) for each in some)


def next_chunk(entries: QuerySet[Entry], after: str) -> list[str]:
    """The ids that follow `after`, or none at the end."""
    ids = list(entries.filter(id__gt=after).order_by("id").values_list("id", flat=True)[:_ENTRIES_AT_A_TIME])
    return next(chunks_of(ids), [])


def in_chunks(entries: QuerySet[Entry]) -> Iterator[list[str]]:
    ids = [""]
    while following := next_chunk(entries, ids[-1]):
        if ids[-1]:
            move_to_a_heavy_process()
        ids = following
        yield ids
