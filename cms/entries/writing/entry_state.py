"""Entries in memory while a batch works on them. Nothing here touches the database after loading."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from django.db.models import F, FilteredRelation, Q, QuerySet

from cms.core.actor import Operation
from cms.core.db.compiled_queries import compiled_query
from cms.core.db.sql import fetched_beside, in_clause, on_postgresql
from cms.core.strict_json import same_json
from cms.entries import events
from cms.entries.diff import FieldPath, changed_paths
from cms.entries.models import DRAFT, Entry, Version, version_id, version_number
from cms.schema.definition import Data, Definition
from cms.schema.site_schema import SiteSchema


@dataclass(frozen=True, slots=True)
class VersionData:
    """A version, with its data in the shape of today's definition."""

    number: int
    data: Data
    deleted: bool
    revision: int
    # The ids of the fields whose stored values do not fit that shape, and so are not in `data`.
    unfit: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class NewVersion:
    content: VersionData
    parent: int | None
    # create, update, delete or restore. Or, for live alone, publish or unpublish of some locales.
    operation: str
    changed: tuple[FieldPath, ...]
    live_only: bool
    message: str
    # Of the write that made it.
    index: int


@dataclass(slots=True)
class EntryState:
    id: str
    content_type: Definition
    draft: VersionData
    live: VersionData | None = None
    # As the batch found them. `was_draft` is None for an entry that the batch creates.
    was_draft: VersionData | None = None
    was_live: VersionData | None = None
    created_at: datetime | None = None
    published_at: datetime | None = None
    first_published_at: datetime | None = None
    published_by_locale: bool = False
    # The locales in which an update changed only the draft, since they wait to be published.
    waiting_locales: frozenset[str] = frozenset()
    versions: list[NewVersion] = field(default_factory=list)
    publications: list[tuple[int | None, int | None]] = field(default_factory=list)
    # What the batch put live and then replaced or took down. It is on record as published all the same.
    briefly_live: tuple[VersionData, ...] = ()
    events: list[tuple[str, dict[str, Any], int]] = field(default_factory=list)
    # The index of the last write that touched it. Errors found after the last write are reported on that one.
    index: int = 0

    @classmethod
    def create(
        cls, entry_id: str, content_type: Definition, data: Data, message: str, index: int
    ) -> "EntryState":
        state = cls(entry_id, content_type, VersionData(0, {}, False, content_type.revision), index=index)
        state.move_draft(data, Operation.CREATE, events.CREATED, message)
        return state

    def move_draft(self, data: Data, operation: str, event: str | None, message: str) -> None:
        if self.live and data == self.live.data and same_json(data, self.live.data):
            # In the same order of keys, since the status compares the two as they are stored.
            data = self.live.data
        deleted = operation == Operation.DELETE if event else self.draft.deleted
        self.draft = self._append(self.draft, data, operation, deleted, message, live_only=False)
        if event:
            self.events.append(
                (event, {"version": self.draft.number, "changed": self.versions[-1].changed}, self.index)
            )

    def amend(self, draft: Data, live: Data | None, event: str, message: str) -> tuple[FieldPath, ...]:
        """Gives the draft, and live unless None, this data, in as few versions as keep the draft the newest.

        Returns what the draft gained.
        """
        draft_moves = not same_json(draft, self.draft.data)
        branch = None
        if live is not None and self.live is not None:
            if same_json(live, self.live.data):
                live = None
            elif self.draft.deleted or not same_json(live, draft):
                branch = self._append(self.live, live, Operation.UPDATE, False, message, live_only=True)
        if draft_moves or branch:
            self.move_draft(draft, Operation.UPDATE, event if draft_moves else None, message)
        if live is not None:
            self.move_live(branch or self.draft)
        return self.versions[-1].changed if draft_moves else ()

    def move_live(self, content: VersionData | None) -> None:
        before, after = (each.number if each else None for each in (self.live, content))
        if before != after:
            changed = self._difference_from_live(content) if content else ()
            if self.publications and self.live:
                self.briefly_live += (self.live,)
            self.live = content
            self.publications.append((before, after))
            event = events.PUBLISHED if content else events.UNPUBLISHED
            self.events.append((event, {"version": after, "before": before, "changed": changed}, self.index))

    def move_locales(self, data: Data, source: VersionData | None, locales: Sequence[str]) -> None:
        """Makes `data` live: live with some locales of `source`, or if that is None, without them."""
        if self.live and same_json(data, self.live.data):
            return
        self.published_by_locale = True
        if source and source.number and same_json(data, source.data):
            content = source
        else:
            # A first one has no parent, since nothing but its own values was ever live.
            parent = self.live or VersionData(0, {}, False, self.content_type.revision)
            content = self._append(
                parent, data, "publish" if source else "unpublish", False, "", live_only=True
            )
        self.move_live(content)
        _, details, index = self.events.pop()
        event = events.PUBLISHED if source else events.UNPUBLISHED
        self.events.append((event, details | {"locales": list(locales)}, index))
        if content is not source:
            self.move_draft(self.draft.data, Operation.UPDATE, None, "")

    def is_already_live(self, draft: int, version: int) -> bool:
        """Whether the batch found that version live, and the draft where it was expected."""
        found = [each and each.number for each in (self.was_draft, self.was_live)]
        return found == [draft, version]

    def before_and_after(self, view: str) -> tuple[Data | None, Data | None]:
        """None where the entry is not in that view."""
        before, after = (self.was_draft, self.draft) if view == DRAFT else (self.was_live, self.live)
        return (
            before.data if before and not before.deleted else None,
            after.data if after and not after.deleted else None,
        )

    def leaves(self, view: str) -> bool:
        before, after = self.before_and_after(view)
        return before is not None and after is None

    def _difference_from_live(self, content: VersionData) -> tuple[FieldPath, ...]:
        newest = self.versions[-1] if self.versions else None
        if newest and newest.content is content and newest.parent == (self.live and self.live.number):
            return newest.changed
        return changed_paths(self.content_type, self.live.data if self.live else {}, content.data)

    def _append(
        self, parent: VersionData, data: Data, operation: str, deleted: bool, message: str, *, live_only: bool
    ) -> VersionData:
        number = (self.versions[-1].content if self.versions else self.draft).number + 1
        content = VersionData(number, data, deleted, self.content_type.revision)
        changed = changed_paths(self.content_type, parent.data, data)
        self.versions.append(
            NewVersion(content, parent.number or None, operation, changed, live_only, message, self.index)
        )
        return content


def load_states(
    site: SiteSchema, entry_ids: Collection[str], also: Collection[tuple[str, int]], *, lock: bool
) -> tuple[dict[str, EntryState], dict[str, VersionData]]:
    """The site's entries among `entry_ids`, and by version id their draft, live and `also` versions."""
    if not entry_ids:
        return {}, {}
    if lock and on_postgresql():
        # Two statements: one would miss a version that was written while it waited for the lock.
        with fetched_beside(*locking_statement(site, entry_ids)) as locked:
            rows = _entries_with_versions(entry_ids, site.id)
        held = {entry_id for (entry_id,) in locked}
        rows = [row for row in rows if row[0] in held]
    else:
        rows = _entries_with_versions(entry_ids, site.id)
    states, contents = {}, {}
    for entry_id, type_id, created_at, published_at, first_published_at, by_locale, *versions in rows:
        if (content_type := site.types_by_id.get(type_id)) is None:
            continue
        draft_id, live_id = versions[0], versions[4]
        draft = contents[draft_id] = _version_data(content_type, *versions[:4])
        if live_id not in (None, draft_id):
            contents[live_id] = _version_data(content_type, *versions[4:])
        live = contents.get(live_id)
        states[entry_id] = EntryState(
            entry_id,
            content_type,
            draft,
            live,
            was_draft=draft,
            was_live=live,
            created_at=created_at,
            published_at=published_at,
            first_published_at=first_published_at,
            published_by_locale=bool(by_locale),
        )
    if older := {version_id(*pair) for pair in also if pair[0] in states} - contents.keys():
        for entry_id, *version in _versions(older):
            contents[version[0]] = _version_data(states[entry_id].content_type, *version)
    return states, contents


def locking_statement(site: SiteSchema, entry_ids: Collection[str]) -> tuple[str, list[Any]]:
    """For PostgreSQL. In order of id, so that two batches cannot deadlock."""
    condition, ids = in_clause("id", entry_ids)
    sql = f"SELECT id FROM entries_entry WHERE {condition} AND site_id = %s ORDER BY id FOR NO KEY UPDATE"
    return sql, [ids, site.id]


def _version_data(
    content_type: Definition, pointer: str, stored: Data, deleted: bool, revision: int
) -> VersionData:
    data, faults = content_type.try_upgrade(stored, revision)
    return VersionData(version_number(pointer) or 0, data, deleted, revision, tuple(faults))


@compiled_query
def _entries_with_versions(entry_ids: Collection[str], site_id: int) -> QuerySet[Any, Any]:
    """Live's data comes only where that is another version than the draft."""
    entries = Entry.objects.filter(id__in_list=entry_ids, site=site_id).order_by("id")
    return entries.annotate(other=FilteredRelation("live", condition=~Q(live_id=F("draft_id")))).values_list(
        *("id", "content_type_id", "created_at", "published_at", "first_published_at", "published_by_locale"),
        *("draft_id", "draft__data", "draft__deleted", "draft__revision"),
        *("live_id", "other__data", "other__deleted", "other__revision"),
    )


@compiled_query
def _versions(version_ids: Collection[str]) -> QuerySet[Any, Any]:
    versions = Version.objects.filter(id__in_list=version_ids)
    return versions.values_list("entry_id", "id", "data", "deleted", "revision")
