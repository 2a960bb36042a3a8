"""A page of the feed: every entry, and then those that changed since the cursor."""

from collections.abc import Callable, Iterator, Sequence
from datetime import timedelta
from itertools import islice
from typing import Any, NamedTuple

from django.db.models import F, QuerySet
from django.utils import timezone

from cms.core.db.commit_order import Horizon, LogHead, read_head, rows_between
from cms.core.db.compiled_queries import compiled_query
from cms.core.errors import CursorExpired
from cms.core.models import Event
from cms.core.paging import take_within_bytes
from cms.core.sealed_cursors import open_cursor, seal_cursor
from cms.definitions.actions import REVISED
from cms.feed.dependents import changed_with_entry, changed_with_revision
from cms.feed.moves import LoggedEvent, logged_events, moves_of
from cms.feed.reader import ROWS_AT_A_TIME, FeedReader, in_order_of_id, short_hash
from cms.permissions.resources import Action, Resource

Document = dict[str, Any]
# Given entries' ids, a document for each in turn, or None for one that has just left the reader's sight.
ShowEntries = Callable[[Sequence[str]], Iterator[Document | None]]

# Past this, starting again is mostly less work than catching up.
_CURSOR_LIFETIME = timedelta(days=30)
_STAMP = "(SELECT stamp FROM core_site WHERE id = %s)"
# By name, since most of the folders that record them stand above this one.
_MAY_END_A_CURSOR = ("site.erased", "site.imported", "site.updated", "type.removed")


class FeedPosition(NamedTuple):
    """The reader has had all that was committed at `seen`, and goes on from here."""

    seen: Horizon
    # While it reads the events between two horizons, the later one. None while it is given every entry.
    upto: Horizon | None
    # The next event's key and id, or else the next type's id.
    key: int = 0
    event: str = ""
    # The next entry, of that type or of those that changed with that event.
    entry: str = ""


class FeedItem(NamedTuple):
    entry: str
    type_id: int
    removed: bool
    # From where it would be given again.
    position: FeedPosition


def read_feed(
    reader: FeedReader, after: str | None, limit: int, max_bytes: int, show: ShowEntries | None = None
) -> Document:
    site = reader.site
    reader.actor.check_site(site.slug)
    # First, so that whatever is read from here on is at least as new.
    head = read_head(Event, _STAMP, site.id)
    cursors = _Cursors(reader, head)
    start = FeedPosition(head.horizon, None) if after is None else cursors.open(after)
    if head.also != site.stamp:
        # The site changed this instant, and the reader was made for it as it was.
        return {"after": cursors.seal(start), "more": True, "results": []}
    items = list(islice(_once_each(_items(reader, head, start)), limit + 1))
    results = take_within_bytes(_documents(reader, items[:limit], show), max_bytes)
    more = len(results) < len(items)
    end = items[len(results)].position if more else FeedPosition(head.horizon, head.horizon)
    return {"after": cursors.seal(end), "more": more, "results": results}


class _Cursors:
    def __init__(self, reader: FeedReader, head: LogHead) -> None:
        self.name, self.head = f"changes {reader.site.id} {reader.view}", head
        self.era, self.scope = short_hash(head.era), reader.fingerprint()
        self.now = int(timezone.now().timestamp())

    def seal(self, position: FeedPosition) -> str:
        seen, upto, *rest = position
        return seal_cursor(
            [self.era, self.scope, self.now, _packed(seen), upto and _packed(upto), *rest], self.name
        )

    def open(self, cursor: str) -> FeedPosition:
        era, scope, given_at, seen, upto, *rest = open_cursor(cursor, self.name)
        seen, upto = _unpacked(seen), upto and _unpacked(upto)
        if era != self.era or (upto or seen).next > self.head.horizon.next:
            raise CursorExpired("The installation was restored after this cursor was given.")
        if scope != self.scope:
            raise CursorExpired("What you may read, or what is delivered, has changed since this cursor.")
        if timedelta(seconds=self.now - given_at) > _CURSOR_LIFETIME:
            raise CursorExpired(f"This cursor is over {_CURSOR_LIFETIME.days} days old.")
        return FeedPosition(seen, upto, *rest)


def _packed(horizon: Horizon) -> list[int]:
    return [horizon.next, *(horizon.next - key for key in horizon.open)]


def _unpacked(numbers: list[int]) -> Horizon:
    return Horizon(numbers[0], tuple(numbers[0] - each for each in numbers[1:]))


def _items(reader: FeedReader, head: LogHead, start: FeedPosition) -> Iterator[FeedItem]:
    if start.upto is None:
        yield from _every_entry(reader, start)
    elif start.upto != start.seen:
        yield from _changes(reader, start, start.upto)
    seen = start.upto or start.seen
    lowest = min([seen.next, *seen.ended_by(head.horizon)])
    if head.may_have_rows_after(seen) and _an_event_from(reader.site.id, lowest):
        yield from _changes(reader, FeedPosition(seen, head.horizon), head.horizon)


@compiled_query
def _an_event_from(site_id: int, key: int) -> QuerySet[Any, Any]:
    """Far cheaper than `_changes`, for when only other sites or other tables were written."""
    # The sum keeps a planner from the site's index, which holds all its events.
    events = Event.objects.alias(of_site=F("site") + 0).filter(of_site=site_id, commit_key__gte=key)
    return events.order_by("commit_key").values_list("id")[:1]


def _every_entry(reader: FeedReader, start: FeedPosition) -> Iterator[FeedItem]:
    for type_id in sorted(each for each in reader.types if each >= start.key):
        first = start.entry if type_id == start.key else ""
        for entry_id, _ in in_order_of_id(reader.entries_of(type_id), first):
            yield FeedItem(entry_id, type_id, False, start._replace(key=type_id, entry=entry_id))


def _changes(reader: FeedReader, start: FeedPosition, upto: Horizon) -> Iterator[FeedItem]:
    log, first = logged_events(reader, also=(REVISED, *_MAY_END_A_CURSOR)), (start.key, start.event)
    while True:
        logged = rows_between(log, start.seen, upto, first, ROWS_AT_A_TIME + 1)
        yield from _changed_by(reader, logged[:ROWS_AT_A_TIME], start)
        if len(logged) <= ROWS_AT_A_TIME:
            return
        first = logged[-1].commit_key, logged[-1].id


def _changed_by(reader: FeedReader, logged: Sequence[LoggedEvent], start: FeedPosition) -> Iterator[FeedItem]:
    """For each event its own entry, and then those that changed with it."""
    moves = moves_of(reader, logged)
    own = {move.entry for move in moves.values() if move.content_type.id in reader.types}
    in_sight = reader.in_sight(own) if own else set()
    for event in logged:
        here = start._replace(
            key=event.commit_key, event=event.id, entry=start.entry if event.id == start.event else ""
        )
        others = None
        if move := moves.get(event.id):
            is_removed = move.entry not in in_sight
            is_news = move.was_in_sight or (move.is_in_sight and not is_removed)
            if is_news and move.entry in own and not here.entry:
                yield FeedItem(move.entry, event.type_id, is_removed, here)
            others = changed_with_entry(reader, move)
        elif event.name == REVISED:
            others = changed_with_revision(reader, event.type_id, event.details["revision"])
        elif reason := _reason_to_start_again(reader, event):
            raise CursorExpired(reason)
        for entry_id, type_id in in_order_of_id(others, here.entry) if others is not None else ():
            yield FeedItem(entry_id, type_id, False, here._replace(entry=entry_id))


def _reason_to_start_again(reader: FeedReader, event: LoggedEvent) -> str | None:
    """These rewrite entries, or take events out of the log."""
    match event.name:
        case "site.erased":
            return "Content was erased after this cursor was given. Drop your copy."
        case "site.imported":
            return "An export was imported into the site after this cursor was given."
        case "site.updated" if "locales" in event.details.get("settings", ()):
            return "The site's locales have changed since this cursor."
        case "type.removed" if event.details["entries"]:
            if reader.actor.can(Action.READ, Resource(reader.site.slug, event.details["removed"])):
                return "A type was removed after this cursor was given."
    return None


def _once_each(items: Iterator[FeedItem]) -> Iterator[FeedItem]:
    given: set[str] = set()
    for item in items:
        if item.entry not in given:
            given.add(item.entry)
            yield item


def _documents(reader: FeedReader, items: Sequence[FeedItem], show: ShowEntries | None) -> Iterator[Document]:
    shown = show([item.entry for item in items if not item.removed]) if show and items else None
    for item in items:
        more = None if item.removed else next(shown) if shown else {}
        name = reader.types[item.type_id].content_type.name
        reader.actor.types_read.add(item.type_id)
        yield {"id": item.entry, "type": name, "removed": more is None} | (more or {})
