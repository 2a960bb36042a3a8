"""Writing a finished batch to the database, in the same few statements whatever its size."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.utils import timezone

from cms.core.actor import Author
from cms.core.db.sql import dump_json, execute_many, from_db_datetime, insert_rows, to_db_datetime
from cms.core.events import NewEvent, record_events
from cms.core.ids import new_id
from cms.entries import events
from cms.entries.derived.base import EntryData, Row
from cms.entries.derived.registry import update_derived_data
from cms.entries.diff import FieldPath
from cms.entries.long_values import Pieces, split_data, store_pieces
from cms.entries.models import (
    DRAFT,
    LIVE,
    NO_RUN,
    RUN_COLUMNS,
    Entry,
    Publication,
    RunValues,
    Version,
    version_id,
)
from cms.entries.reading.snapshots import Snapshot
from cms.entries.writing.entry_state import EntryState
from cms.entries.writing.findings import Finding
from cms.entries.writing.publish_checks import override_record
from cms.entries.writing.publishing_time import keep_publishing_time_fresh
from cms.schema.kinds.links import ASSET_TYPE
from cms.schema.site_schema import SiteSchema

_AUTHORED = ("author_kind", "author_id", "author_name", "at")
_VERSION = (
    *("id", "entry_id", "number", "parent", "operation", "revision", "deleted", "live_only", "changed"),
    *("message", "change_set_id", "call_id", "size", "data", *_AUTHORED, *RUN_COLUMNS),
)
_PUBLICATION = ("id", "entry_id", "before", "after", "automatic", "change_set_id", *_AUTHORED)
_ENTRY = (
    "site_id",
    "content_type_id",
    "created_at",
    "updated_at",
    "published_at",
    "first_published_at",
    "published_by_locale",
    "draft_id",
    "live_id",
    "deleted",
    "id",
)
_MOVE = """
    UPDATE entries_entry SET updated_at = COALESCE(%s, updated_at), published_at = COALESCE(%s, published_at),
    first_published_at = COALESCE(first_published_at, %s), published_by_locale = %s,
    draft_id = %s, live_id = %s, deleted = %s WHERE id = %s
"""


@dataclass(frozen=True)
class Attribution:
    """Whose work the versions are, and who put them live."""

    # By the write's index.
    authors: Sequence[Author]
    publisher: Author
    # By the write's index, the agent's call that made or proposed it.
    calls: Sequence[str | None]
    change_set: str | None
    automatic: bool
    # The reason given, if a check was overridden.
    override: str | None
    # By the write's index, as `authors` are.
    runs: Sequence[RunValues] = ()
    overridden: Sequence[Finding] = ()


def save_batch(site: SiteSchema, states: Sequence[EntryState], attribution: Attribution) -> datetime:
    """Returns the time that the new versions carry."""
    now = timezone.now()
    instant = to_db_datetime(now)
    _store_pointers(site, states, instant)
    update_derived_data(site, [_entry_data(state) for state in states])
    pieces: Pieces = {}
    insert_rows(Version, _VERSION, _version_rows(states, attribution, instant, pieces))
    store_pieces(pieces)
    insert_rows(Publication, _PUBLICATION, _publication_rows(states, attribution, instant))
    record_events(*_events(site, states, attribution), at=now)
    keep_publishing_time_fresh({s.content_type.id for s in states if s.publications and s.live}, now)
    return now


def stored_draft(state: EntryState, attribution: Attribution, now: datetime) -> Snapshot | None:
    """The new draft as a loader would now find it. None if the write made no version."""
    if not state.versions:
        return None
    draft, live = state.draft, state.live
    published_at = now if state.publications else state.published_at
    first_published_at = state.first_published_at or (now if live else None)
    return Snapshot(
        state.id,
        state.content_type,
        draft.number,
        live.number if live else None,
        from_db_datetime(state.created_at or now),
        from_db_datetime(published_at) if live and published_at else None,
        draft.number,
        draft.revision,
        draft.deleted,
        attribution.authors[state.versions[-1].index],
        now,
        draft.data,
        live is not None and live.number != draft.number and not draft.deleted and draft.data is live.data,
        from_db_datetime(first_published_at) if first_published_at else None,
        state.published_by_locale,
        (live.data, state.content_type.revision) if live else None,
    )


def _store_pointers(site: SiteSchema, states: Sequence[EntryState], now: Any) -> None:
    created, moved = [], []
    for state in states:
        published_at = now if state.publications and state.live else None
        imported = state.first_published_at if state.was_draft is None else None
        row = (
            now if state.versions else None,
            published_at,
            to_db_datetime(imported) if imported else published_at,
            state.published_by_locale,
            version_id(state.id, state.draft.number),
            version_id(state.id, state.live.number) if state.live else None,
            state.draft.deleted,
            state.id,
        )
        if state.was_draft is None:
            created.append((site.id, state.content_type.id, now, *row))
        else:
            moved.append(row)
    insert_rows(Entry, _ENTRY, created)
    execute_many(_MOVE, moved)


def _version_rows(
    states: Sequence[EntryState], attribution: Attribution, now: Any, pieces: Pieces
) -> Iterator[Row]:
    for state in states:
        for new in state.versions:
            content, author = new.content, attribution.authors[new.index]
            data, size = split_data(state.id, content.data, pieces)
            yield (
                *(version_id(state.id, content.number), state.id, content.number, new.parent),
                *(str(new.operation), content.revision, content.deleted, new.live_only),
                *(dump_json(_as_json(new.changed)), new.message, attribution.change_set),
                attribution.calls[new.index],
                *(size, data, author.kind, author.id, author.name, now),
                *(attribution.runs[new.index] if attribution.runs else NO_RUN),
            )


def _publication_rows(states: Sequence[EntryState], attribution: Attribution, now: Any) -> Iterator[Row]:
    publisher = (attribution.publisher.kind, attribution.publisher.id, attribution.publisher.name, now)
    for state in states:
        for before, after in state.publications:
            yield new_id(), state.id, before, after, attribution.automatic, attribution.change_set, *publisher


# The entries of one batch mostly change in the same fields.
@lru_cache(maxsize=64)
def _as_json(paths: tuple[FieldPath, ...]) -> tuple[tuple[str, ...], ...]:
    return tuple(map(tuple, paths))


def _entry_data(state: EntryState) -> EntryData:
    (was_draft, draft), (was_live, live) = state.before_and_after(DRAFT), state.before_and_after(LIVE)
    return EntryData(state.id, state.content_type, draft, live, was_draft, was_live)


def _events(site: SiteSchema, states: Sequence[EntryState], attribution: Attribution) -> Iterator[NewEvent]:
    overridden: dict[str | None, list[Finding]] = {}
    for finding in attribution.overridden:
        overridden.setdefault(finding.entry, []).append(finding)
    of_all = {"automatic": attribution.automatic} | (
        {"override": attribution.override} if attribution.override else {}
    )
    for state in states:
        passed = overridden.get(state.id, []) + overridden.get(None, [])
        of_publishing = of_all | override_record(attribution.override, passed)
        for name, details, index in state.events:
            moves_live = name in (events.PUBLISHED, events.UNPUBLISHED)
            details = details | {"changed": _as_json(details["changed"])}
            event = NewEvent(
                name,
                attribution.publisher if moves_live else attribution.authors[index],
                site_id=site.id,
                type_id=state.content_type.id,
                entry_id=state.id,
                change_set_id=attribution.change_set,
                details=details | of_publishing if moves_live else details,
                site_sends_draft_edits=site.sends_draft_edits,
            )
            yield event
            if state.content_type.name == ASSET_TYPE and _has_new_file(state, event):
                yield replace(event, name=events.UPLOADED, id=new_id())


def _has_new_file(state: EntryState, event: NewEvent) -> bool:
    digest = (state.content_type.by_name["sha256"].id, "")
    return event.name in (events.CREATED, events.UPDATED) and digest in event.details["changed"]
