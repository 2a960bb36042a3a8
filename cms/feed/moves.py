"""An event about an entry, as one reader would have seen it: the version in sight before, and the one after."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import F, OuterRef, Q, QuerySet, Subquery

from cms.core.models import Event
from cms.entries import events
from cms.entries.models import DRAFT, LIVE, Entry, Link, Version, version_id, version_number
from cms.entries.readable import get_read_limit, matches_clauses
from cms.entries.reading.snapshots import Snapshot, load_versions_unchecked
from cms.feed.reader import FeedReader
from cms.permissions.read_limits import ReadLimit
from cms.schema.definition import Definition

LIVE_EVENTS = (events.PUBLISHED, events.UNPUBLISHED)
DRAFT_EVENTS = (events.CREATED, events.UPDATED, events.REVERTED, events.DELETED, events.RESTORED)
_COLUMNS = ("commit_key", "id", "name", "type_id", "entry_id", "details", "at", "linked_from", "created_at")
# A row of `logged_events`.
LoggedEvent = Any
# By view, the number of an entry's version.
Pointers = dict[str, int | None]


@dataclass(frozen=True, slots=True)
class EntryMove:
    entry: str
    content_type: Definition
    was_in_sight: bool
    is_in_sight: bool
    # Whether other entries may show something of it. Only then are the versions sure to be loaded.
    reaches_others: bool = False
    before: Snapshot | None = None
    after: Snapshot | None = None


def logged_events(reader: FeedReader, also: Sequence[str] = ()) -> QuerySet[Any, LoggedEvent]:
    """The site's events that may concern the reader's entries, and those named in `also`."""
    with_drafts = [
        type_id
        for type_id, each in reader.site.types_by_id.items()
        if reader.view_of(type_id) == DRAFT or _draft_decides(get_read_limit(reader.actor, each))
    ]
    moves = Q(name__in=LIVE_EVENTS) | Q(name__in=DRAFT_EVENTS, type_id__in=with_drafts)
    matters = Q(type_id__in=list(reader.types)) | Q(linked_from__isnull=False)
    return (
        # The sum keeps a planner from the site's index, which would mean sorting all its events.
        Event.objects.alias(of_site=F("site") + 0)
        .annotate(
            linked_from=Subquery(Link.objects.filter(target=OuterRef("entry_id")).values("entry")[:1]),
            created_at=Subquery(Entry.objects.filter(id=OuterRef("entry_id")).values("created_at")),
        )
        .filter((moves & matters) | Q(name__in=also), of_site=reader.site.id)
        .values_list(*_COLUMNS, named=True)
    )


def moves_of(reader: FeedReader, logged: Sequence[LoggedEvent]) -> dict[str, EntryMove]:
    """By event id, in a fixed number of queries. An event that the reader could not have noticed has none."""
    site, moves, examined = reader.site, {}, []
    limits = {
        type_id: get_read_limit(reader.actor, site.types_by_id[type_id])
        for type_id in {event.type_id for event in logged} & site.types_by_id.keys()
    }
    for event in logged:
        if event.entry_id is None or event.type_id not in limits:
            continue
        content_type, limit = site.types_by_id[event.type_id], limits[event.type_id]
        if limit and not limit.allows_id(event.entry_id):
            continue
        if event.name in LIVE_EVENTS and reader.view_of(event.type_id) == DRAFT:
            # Its draft has a new status, and perhaps a new number.
            moves[event.id] = EntryMove(event.entry_id, content_type, False, True)
        elif (limit and limit.where) or _reaches_others(event):
            examined.append(event)
        else:
            moves[event.id] = EntryMove(event.entry_id, content_type, _was_there(event), _is_there(event))
    return moves | _examine(reader, examined, limits) if examined else moves


def _examine(
    reader: FeedReader, logged: Sequence[LoggedEvent], limits: dict[int, ReadLimit | None]
) -> dict[str, EntryMove]:
    """By the versions themselves."""
    pointers = _moved_pointers(logged)
    by_both = [e for e in logged if reader.view_of(e.type_id) == LIVE and _draft_decides(limits[e.type_id])]
    if by_both:
        pointers |= _both_pointers(by_both)
    wanted = {
        (event.entry_id, number)
        for event in logged
        for side in pointers[event.id]
        for number in side.values()
        if number
    }
    versions = load_versions_unchecked(reader.site, wanted)

    def in_sight(event: LoggedEvent, side: Pointers) -> Snapshot | None:
        limit = limits[event.type_id]
        shown = versions.get((event.entry_id, side.get(reader.view_of(event.type_id)) or 0))
        if shown is None or shown.deleted:
            return None
        if limit is None or not limit.where:
            return shown
        draft = versions.get((event.entry_id, side.get(DRAFT) or 0), shown)
        tests = ((limit.where, shown), (limit.draft_where, draft))
        return (
            shown if all(matches_clauses(v.content_type, clauses, v.data) for clauses, v in tests) else None
        )

    moves = {}
    for event in logged:
        before, after = (in_sight(event, side) for side in pointers[event.id])
        if before is not after:
            content_type = reader.site.types_by_id[event.type_id]
            reaches = _reaches_others(event)
            moves[event.id] = EntryMove(
                event.entry_id, content_type, bool(before), bool(after), reaches, before, after
            )
    return moves


def _moved_pointers(logged: Sequence[LoggedEvent]) -> dict[str, tuple[Pointers, Pointers]]:
    """By event id, the pointer that it moved, before and after."""
    drafts = {e.id: version_id(e.entry_id, e.details["version"]) for e in logged if e.name in DRAFT_EVENTS}
    found = Version.objects.filter(id__in_list=list(drafts.values())).values_list("id", "parent")
    parents = dict(found) if drafts else {}
    return {
        event.id: ({DRAFT: parents.get(drafts[event.id])}, {DRAFT: event.details["version"]})
        if event.id in drafts
        else ({LIVE: event.details["before"]}, {LIVE: event.details["version"]})
        for event in logged
    }


def _both_pointers(logged: Sequence[LoggedEvent]) -> dict[str, tuple[Pointers, Pointers]]:
    """With the pointer that each event left alone. The entries' later events are undone, newest first."""
    entry_ids = {event.entry_id for event in logged}
    now = Entry.objects.filter(id__in_list=entry_ids).values_list("id", "draft_id", "live_id")
    state = {key: {DRAFT: version_number(draft), LIVE: version_number(live)} for key, draft, live in now}
    since = Event.objects.filter(
        entry_id__in_list=entry_ids,
        entry_id__isnull=False,
        id__gte=min(event.id for event in logged),
        name__in=(*LIVE_EVENTS, *DRAFT_EVENTS),
    )
    history: list[LoggedEvent] = list(
        since.order_by("-id").values_list("id", "name", "entry_id", "details", named=True)
    )
    moved, both = _moved_pointers(history), {}
    for event in history:
        before, after = (state.get(event.entry_id or "", {}) | side for side in moved[event.id])
        both[event.id], state[event.entry_id or ""] = (before, after), before
    return both


def _draft_decides(limit: ReadLimit | None) -> bool:
    """Whether a live version leaves the reader's sight with its draft."""
    return bool(limit and limit.draft_where)


def _reaches_others(event: LoggedEvent) -> bool:
    """Whatever shows a new entry was written with it or later, and so has an event of its own.

    A child links to its parent too.
    """
    is_new = event.created_at == event.at and not _was_there(event)
    return not is_new and bool(event.linked_from)


def _was_there(event: LoggedEvent) -> bool:
    if event.name in LIVE_EVENTS:
        return event.details["before"] is not None
    return event.name not in (events.CREATED, events.RESTORED)


def _is_there(event: LoggedEvent) -> bool:
    return event.details["version"] is not None and event.name != events.DELETED
