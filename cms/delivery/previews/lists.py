"""Lists in a preview: what the indexes find, without the overlay's entries, merged with the overlay's matches."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from cms.core.paging import KeysetPaginator, RowSource
from cms.delivery.previews.matching import ListMatcher
from cms.delivery.previews.overlay import Overlay, SitemapRow
from cms.entries.models import LIVE
from cms.entries.reading.entry_selection import MatchedEntry
from cms.entries.reading.filtersets import EntryFilterSet
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.snapshots import iter_snapshots, load_snapshots
from cms.entries.reading.value_sql import compose_sql
from cms.search.index_sql import one_of

_KEPT_LISTS = 32


def previewed_list(overlay: Overlay, filters: EntryFilterSet, plan: EntryQueryPlan) -> RowSource:
    touched = overlay.ids_by_type.keys() | overlay.revised_types
    if not touched:
        return plan
    matcher, content_type = ListMatcher(filters), filters.readable.content_type
    ids = overlay.ids_by_type.get(content_type.id, [])
    if matcher.other_types & touched or (content_type.id in overlay.revised_types and filters.data):
        # The indexes are wrong even for entries that the overlay leaves alone.
        stored = iter_snapshots(filters.actor, filters.site, content_type, LIVE)
        rows = [
            matcher.row(each) for each in stored if each.id not in overlay.entries and matcher.matches(each)
        ]
        return _MergedList(matcher, None, matcher.in_order([*rows, *_matches(overlay, matcher, ids)]))
    if not ids:
        return plan
    query = (content_type.id, filters.locale, filters.fallback, *filters.data.items())
    if matcher.other_types or (own := overlay.matches.get(query)) is None:
        own = matcher.in_order(_matches(overlay, matcher, ids))
        if len(overlay.matches) < _KEPT_LISTS:
            overlay.matches[query] = own
    others = replace(plan, tests=[*plan.tests, compose_sql("NOT ({})", one_of("e.id", ids))])
    return _MergedList(matcher, others, own)


def _matches(overlay: Overlay, matcher: ListMatcher, ids: Sequence[str]) -> list[tuple[Any, str]]:
    return [matcher.row(each) for key in ids if (each := overlay.entries[key]) and matcher.matches(each)]


@dataclass(frozen=True)
class _MergedList:
    """A position is a number of rows, since an overlay's times change whenever it is built."""

    matcher: ListMatcher
    stored: EntryQueryPlan | None
    own: list[tuple[Any, str]]

    def take(self, position: Sequence[Any] | None, count: int) -> list[MatchedEntry]:
        start, filters = position[0] if position else 0, self.matcher.filters
        ids = [row.entry for row in self.stored.take(None, start + count)] if self.stored else []
        found = load_snapshots(filters.actor, filters.site, ids, LIVE).values()
        rows = self.matcher.in_order([*self.own[: start + count], *map(self.matcher.row, found)])
        return [MatchedEntry(row[1], at) for at, row in enumerate(rows[start : start + count], start + 1)]

    def position_of(self, row: MatchedEntry) -> list[Any]:
        return [row.value]

    def count(self, most: int | None) -> int:
        return len(self.own) + (self.stored.count(most) if self.stored else 0)


@dataclass(frozen=True)
class PreviewedSitemap:
    stored: KeysetPaginator
    own: list[SitemapRow]

    def take(self, position: Sequence[Any] | None, count: int) -> list[Any]:
        own = [row for row in self.own if position is None or row[:2] > tuple(position)][:count]
        return sorted([*self.stored.take(position, count), *own], key=self.position_of)[:count]

    def position_of(self, row: Any) -> list[Any]:
        return self.stored.position_of(row)

    def count(self, most: int | None) -> int:
        return self.stored.count(most) + len(self.own)
