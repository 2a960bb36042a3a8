"""Paging that gives no entry twice, though the values that it is sorted by change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from cms.core.actor import Actor
from cms.core.batches import batched
from cms.core.db.sql import fetch_all, text_position, to_db_datetime
from cms.entries.diff import FieldPath, value_at
from cms.entries.models import DraftOrLive, Entry, Publication, Version
from cms.entries.readable import get_read_limit, matches_clauses
from cms.entries.reading.conditions import FieldInLocale
from cms.entries.reading.entry_selection import MatchedEntry
from cms.entries.reading.query_planner import EntryQueryPlan
from cms.entries.reading.snapshots import Snapshot, load_versions, load_versions_unchecked
from cms.entries.reading.value_sql import Sql, compose_sql
from cms.entries.text_keys import index_key
from cms.schema.site_schema import SiteSchema

_CHUNK = 500


@dataclass
class SteadyWalk:
    """By a field. An entry keeps the place that it had when the first page was read.

    The index serves the entries that have not moved since `began`. The others are placed by their old versions.
    """

    actor: Actor
    site: SiteSchema
    plan: EntryQueryPlan
    order: FieldInLocale
    began: datetime = field(default_factory=lambda: timezone.now())

    def take(self, position: Sequence[Any] | None, count: int) -> list[MatchedEntry]:
        if position is None or len(position) < 3:
            return self.plan.take(position, count)
        self.began = datetime.fromisoformat(position[2])
        unmoved = replace(self.plan, tests=[*self.plan.tests, compose_sql("NOT ({})", self._has_moved())])
        # In this order, an entry that moves between the two queries is found by both, and not by neither.
        rows = {row.entry: row for row in unmoved.take(position[:2], count)}
        last = self._place(MatchedEntry(*position[:2]))
        for row in self._moved():
            if self._place(row) < last if self.plan.descending else self._place(row) > last:
                rows[row.entry] = row
        return sorted(rows.values(), key=self._place, reverse=self.plan.descending)[:count]

    def position_of(self, row: MatchedEntry) -> list[Any]:
        return [*self.plan.position_of(row), self.began.isoformat()]

    def count(self, most: int | None) -> int:
        return self.plan.count(most)

    def _place(self, row: MatchedEntry) -> tuple[bool, Any, str]:
        """Absent values come last in both directions."""
        return (row.value is None) != self.plan.descending, row.value, row.entry

    def _has_moved(self) -> Sql:
        began = to_db_datetime(self.began)
        if self.plan.view == DraftOrLive.LIVE:
            return Sql("e.published_at > %s", [began])
        return Sql(
            f"""e.updated_at > %s AND (SELECT 1 FROM entries_version v WHERE v.entry_id = e.id AND v.at > %s
                AND {text_position("v.changed")} > 0 LIMIT 1) IS NOT NULL""",
            [began, began, self.order.field.id],
        )

    def _moved(self) -> Iterator[MatchedEntry]:
        """One that could not be read when the walk began has no place in it."""
        moved = compose_sql(
            "SELECT e.id AS entry_id FROM entries_entry e WHERE {} AND {}",
            Sql("e.content_type_id = %s", [self.plan.type_id]),
            self._has_moved(),
        )
        ids = [each for (each,) in fetch_all(*replace(self.plan, sets=[moved, *self.plan.sets]).matches())]
        path = FieldPath(*self.order.key)
        for some in batched(ids, _CHUNK):
            entries = Entry.objects.filter(id__in_list=some)
            wanted = [row for row in entries.values_list("id", self._version_then()) if row[1]]
            for old in self._old_versions(wanted):
                value = value_at(old.data, path)
                yield MatchedEntry(old.id, None if value is None else index_key(self.order.field, value))

    def _old_versions(self, wanted: list[tuple[str, int]]) -> Iterable[Snapshot]:
        """A live-only reader has no history, but could have read what was live when its own walk began."""
        content_type = self.site.types_by_id[self.plan.type_id]
        limit = get_read_limit(self.actor, content_type)
        if not limit or not limit.live_only or limit.draft_where:
            return load_versions(self.actor, self.site, wanted).values()
        found = load_versions_unchecked(self.site, wanted).values()
        return [each for each in found if matches_clauses(content_type, limit.where, each.data)]

    def _version_then(self) -> Subquery:
        until = {"entry": OuterRef("id"), "at__lte": self.began}
        if self.plan.view == DraftOrLive.LIVE:
            return Subquery(Publication.objects.filter(**until).order_by("-id").values("after")[:1])
        drafts = Version.objects.filter(**until, live_only=False)
        return Subquery(drafts.order_by("-number").values("number")[:1])


@dataclass
class WalkUpToNow:
    """By a time. What is written or unpublished after the first page is left for the next walk.

    Keeping its old place instead would show a later time than that of a change which the walk does not give, and a
    program that goes on from the latest time that it saw would lose that change.
    """

    plan: EntryQueryPlan
    column: str
    began: datetime = field(default_factory=lambda: timezone.now())

    def take(self, position: Sequence[Any] | None, count: int) -> list[MatchedEntry]:
        if position is None or len(position) < 3:
            return self.plan.take(position, count)
        self.began = datetime.fromisoformat(position[2])
        began = [to_db_datetime(self.began)]
        tests = [Sql(f"(e.{self.column} IS NULL OR e.{self.column} <= %s)", began)]
        if self.column == "published_at":
            moved = "SELECT 1 FROM entries_publication p WHERE p.entry_id = e.id AND p.at > %s LIMIT 1"
            tests.append(Sql(f"(e.live_id IS NOT NULL OR ({moved}) IS NULL)", began))
        return replace(self.plan, tests=[*self.plan.tests, *tests]).take(position[:2], count)

    def position_of(self, row: MatchedEntry) -> list[Any]:
        return [*self.plan.position_of(row), self.began.isoformat()]

    def count(self, most: int | None) -> int:
        return self.plan.count(most)
